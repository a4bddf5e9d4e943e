"""What the merge rule found along a branch, as evidence: of each landing, of a period, and of a line of a file."""
