"""Reads an agent's answer where it has to be YAML."""

import re
from typing import NamedTuple

from gitloop.errors import InputError
from gitloop.formats.fields import Field
from gitloop.formats.yaml import load_yaml
from gitloop.verdict.cycles.feedback import NewFeedback, storable

_FENCE = re.compile(r"(?m)^(?P<indent> {0,8}+)(?P<ticks>`{3,}+)[ \t]*+(?P<language>[^\s`]*+)[^`\n]*+$")
_DATA = ("", "yaml", "yml", "json")
_EMPTY_LIST = re.compile(r"(?:#[^\n]*+\n\s*+)*+\[\s*+\]\s*+(?:#[^\n]*+\s*+)*+")
# A key that a finding or a task has, where YAML or JSON would have it.
_KEY = re.compile(r"""(?m)(?:^|[{,])[ \t-]{0,40}+["']?(?:law|issue|tasks|filesToTouch|title)["']?:""")
_OPENS_A_LIST = re.compile(r"\s*+- (?:file|law|issue|id):")
_WHERE = "the answer"


class _Block(NamedTuple):
    language: str
    text: str
    start: int
    end: int

    @property
    def is_empty_list(self) -> bool:
        return _EMPTY_LIST.fullmatch(self.text.strip()) is not None

    @property
    def may_be_the_answer(self) -> bool:
        return self.language in _DATA and (self.is_empty_list or _KEY.search(self.text) is not None)


def yaml_answer(text: str) -> Field:
    """The whole text, or the one fenced block that is no quotation. Of two that may be the answer, none is picked."""
    is_bare_list = _OPENS_A_LIST.match(text)  # a fence in it is part of a finding's text
    blocks = [] if is_bare_list else _fenced_blocks(text)
    return load_yaml((_answer_among(blocks, text) if blocks else text).encode(errors="replace"), _WHERE)


def _answer_among(blocks: list[_Block], text: str) -> str:
    unfenced = _Block("", text[blocks[-1].end :], blocks[-1].end, len(text))
    candidates = [block for block in (*blocks, unfenced) if block.may_be_the_answer]
    if len(candidates) > 1:
        raise _bad(f"{len(candidates)} parts of it could each be the answer")
    if not candidates:
        raise _bad("none of its fenced blocks is in the form asked for")
    (answer,) = candidates
    if answer.is_empty_list:
        # It would pass the work, so nothing may suggest that it is a quotation.
        is_one_more_quotation = answer is not unfenced and not answer.language and len(blocks) > 1
        if is_one_more_quotation or text[answer.end :].strip() or _KEY.search(text, 0, answer.start):
            raise _bad("its `[]` may be a quotation: an empty list must come last, with no finding beside it")
    return answer.text


def _fenced_blocks(text: str) -> list[_Block]:
    blocks, opener = [], None
    for fence in _FENCE.finditer(text):
        if not opener:
            opener = fence
            continue
        is_as_deep = len(fence["indent"]) <= len(opener["indent"])  # a deeper one is inside a YAML text
        if is_as_deep and len(fence["ticks"]) >= len(opener["ticks"]) and not fence["language"]:
            inside = text[opener.end() + 1 : fence.start()]
            blocks.append(_Block(opener["language"].lower(), inside, opener.start(), fence.end()))
            opener = None
    if opener:
        raise _bad("the answer has a fenced block that is not closed")
    return blocks


def _bad(message: str) -> InputError:
    return InputError("bad-answer", message, path=_WHERE)


def appraisal(text: str) -> list[NewFeedback]:
    """Silence is no verdict: a clean review is the empty list, written out."""
    root = yaml_answer(text)
    if not root.is_list:
        raise _bad("the answer is not a YAML list")
    feedback = []
    for row in root.items():
        fields = row.mapping(required=("file", "law", "issue"))
        file, law, issue = (storable(fields[key].text()) for key in ("file", "law", "issue"))
        if not (file and law.removeprefix("law:") and issue):
            raise row.error("`file`, `law` and `issue` cannot be empty", rule="bad-answer")
        feedback.append(NewFeedback(file.removeprefix("./"), f"law:{law.removeprefix('law:')}", issue))
    return feedback
