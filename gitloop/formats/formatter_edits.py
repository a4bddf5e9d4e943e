"""What formatters do to a text."""

import re

FORMATTERS_WIDTH = 80
"""Prettier's default. It breaks a list that makes a line longer."""

_IN_CODE = re.compile(r"""[\s"';,()\\]+""")
_IN_MARKDOWN = re.compile(r"""[\s"';,()\\*_+|`~#=>-]+""")


def without_formatting(text: str, *, markdown: bool) -> str:
    """Without the spaces and the punctuation that formatters add, drop or exchange. No approval rests on this."""
    return (_IN_MARKDOWN if markdown else _IN_CODE).sub("", text)
