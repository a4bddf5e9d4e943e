"""What becomes of a ready branch: its pull request, the proof that it has landed, and its worktree's removal."""
