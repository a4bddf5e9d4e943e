"""A seeded mutation fuzzer for gitloop's own parsers. `make fuzz` runs it for longer than the suite does."""
