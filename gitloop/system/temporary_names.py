"""How gitloop's unfinished files are named. Those who only read import this, and no writer."""

UNFINISHED = f".gitloop-{'[0-9a-f]' * 16}.tmp"
"""The name of a file that gitloop is writing, or was killed writing. It is nobody's change."""
