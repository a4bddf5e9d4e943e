"""The merge rule along many commits: where to cut them, and each stretch's ruling."""
