"""Pages that a command serves on loopback while it runs: a review, and the touch of a passkey."""
