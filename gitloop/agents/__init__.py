"""Starts a coding agent, and reads its answer."""
