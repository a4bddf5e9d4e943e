"""A person's SSH key, and the list of signers: finding, making, signing and editing. Verifying is in `trust`."""
