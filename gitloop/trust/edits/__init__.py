"""Whether the approved edits explain what happened to each file, through merges and renames."""
