"""All that depends on the operating system: locks, atomic writes, child processes and the clock."""

BEFORE_SIGNING = "GITLOOP_BEFORE_SIGNING"
"""Set while a signing command runs the commit hook for its formatters. gitloop's own part then judges nothing."""
