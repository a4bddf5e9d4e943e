"""What a person asks of a run that has started, whether or not a process is driving it."""
