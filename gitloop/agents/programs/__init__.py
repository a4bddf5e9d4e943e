"""One module for each preset: its command lines, its permissions and its output."""
