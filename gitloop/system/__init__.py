"""All that depends on the operating system: locks, atomic writes, child processes and the clock."""
