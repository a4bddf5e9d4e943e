"""Judges a work item: every gate of its loop, on one snapshot. It writes nothing but the cache."""
