"""Drives coding agents: what is said to them, how they are started, and how their work is judged."""
