"""What `make bench` measures. Every figure is a ratio of two commands timed in one run."""
