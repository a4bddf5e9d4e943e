"""A person's decision: shown, signed and written."""
