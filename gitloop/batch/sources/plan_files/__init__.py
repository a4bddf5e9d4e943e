"""Plans as people write them: Superpowers plans, spec-kit and OpenSpec task lists, and gitloop's own `tasks.md`."""
