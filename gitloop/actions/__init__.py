"""What commands do to an item: every write to its folder, the index or a branch."""
