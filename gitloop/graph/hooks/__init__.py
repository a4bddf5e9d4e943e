"""The shipped hooks."""
