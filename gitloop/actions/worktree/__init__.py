"""The files of a worktree that no commit has: those that are copied in, and those that commands make."""
