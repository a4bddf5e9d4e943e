"""gitloop makes a team's process a property of its git repository."""

__version__ = "0.1.0"
