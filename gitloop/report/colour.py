"""Colour for verdict words. It goes on text that is already escaped, and only where gitloop's own rows have them."""

import re

_GREEN, _YELLOW, _RED = 32, 33, 31
_COLOURS = {
    **dict.fromkeys(("pass", "passes", "ok"), _GREEN),
    **dict.fromkeys(("wait", "warning", "would be refused"), _YELLOW),
    **dict.fromkeys(("block", "fault", "refused"), _RED),
}
_VERDICT = re.compile(
    r"""(?mx)
      ^\ \ (pass|block|wait)(?=\ \ )
    | ^(ok|warning|fault)(?=\ \ )
    | ^gitloop:\ the\ \w+\ rule\ (passes)
    | ^gitloop:\ (?:commit|push|merge)\b.*?\ (would\ be\ refused(?=\ \(enforce:\ warn\)$)|refused$)
    """
)


def coloured(text: str) -> str:
    def paint(found: re.Match[str]) -> str:
        word = found[found.lastindex or 0]
        return f"{found[0].removesuffix(word)}\x1b[{_COLOURS[word]}m{word}\x1b[0m"

    return _VERDICT.sub(paint, text)
