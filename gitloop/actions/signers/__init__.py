"""What the `signers` commands do beyond editing the list."""
