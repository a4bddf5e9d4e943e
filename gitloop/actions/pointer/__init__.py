"""Moves an item's pointer, and runs the hooks that act as it moves."""
