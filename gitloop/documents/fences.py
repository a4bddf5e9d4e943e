"""Quoting anyone's text in Markdown."""

import re


def fence_for(text: str) -> str:
    """A code fence that nothing in the text can close."""
    return "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
