"""Batches: many tasks, scheduled into worktrees by what they touch, and landed in order."""
