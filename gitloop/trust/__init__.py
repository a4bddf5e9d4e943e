"""The policy, signed records, and what a record is bound to."""
