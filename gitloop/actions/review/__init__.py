"""`inbox` and `review`: a decision on a branch that need not be checked out."""
