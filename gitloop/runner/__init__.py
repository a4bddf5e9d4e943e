"""`run`: drives agents through an item, judges each step, and commits it."""
