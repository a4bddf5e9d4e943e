"""A scratch repository in which the real gitloop runs, act by act."""
