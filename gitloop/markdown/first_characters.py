"""Asks only those block rules that a line's first character could start. The library asks each rule of every line."""

import re
from collections.abc import Sequence

from markdown_it.parser_block import RuleFuncBlockType
from markdown_it.ruler import Ruler
from markdown_it.rules_block import StateBlock

# A rule that is not here can start with any character.
_STARTS = {
    "fence": "`~",
    "blockquote": ">",
    "hr": "*-_",
    "list": "*+-0123456789",
    "reference": "[",
    "html_block": "<",
    "heading": "#",
}
_UNDERLINE = re.compile(r"\n(?<=[^\n]\n)[ \t>]*+(?:-++|=++)[ \t]*+\n")


def may_have_underlined_heading(text: str) -> bool:
    """Without one, the rule for those would read every paragraph a second time for nothing."""
    return _UNDERLINE.search(text) is not None


class ByFirstCharacter(Ruler[RuleFuncBlockType]):
    """The rules of another ruler, with each chain of them as one."""

    def __init__(self, ruler: Ruler[RuleFuncBlockType]) -> None:
        super().__init__()
        self.__rules__ = ruler.__rules__
        self._chains: dict[str, list[RuleFuncBlockType]] = {}

    def getRules(self, chainName: str = "") -> list[RuleFuncBlockType]:
        if chainName not in self._chains:
            rules = [rule for rule in self.__rules__ if rule.enabled and (not chainName or chainName in rule.alt)]
            self._chains[chainName] = [_as_one([(_STARTS.get(rule.name), rule.fn) for rule in rules])]
        return self._chains[chainName]


def _as_one(rules: Sequence[tuple[str | None, RuleFuncBlockType]]) -> RuleFuncBlockType:
    for_any = [rule for starts, rule in rules if starts is None]
    by_character = {
        character: [rule for starts, rule in rules if starts is None or character in starts]
        for character in "".join(_STARTS.values())
    }

    def first_that_matches(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        first = state.bMarks[start] + state.tShift[start]
        for rule in by_character.get(state.src[first : first + 1], for_any):  # noqa: SIM110 (a generator is slower)
            if rule(state, start, end, silent):
                return True
        return False

    return first_that_matches
