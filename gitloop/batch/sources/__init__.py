"""Where tasks come from: work items, a host's issues, written plans, task files and goals."""
