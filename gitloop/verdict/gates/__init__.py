"""The hooks that judge. `table.py` has them by name."""
