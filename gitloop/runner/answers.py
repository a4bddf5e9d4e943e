"""Reads an agent's answer where it has to be YAML."""

import re
from collections.abc import Iterator

from gitloop.errors import InputError
from gitloop.formats.fields import Field
from gitloop.formats.yaml import load_yaml
from gitloop.verdict.cycles.feedback import NewFeedback, storable

_FENCE = re.compile(r"(?m)^(?P<ticks>`{3,})[ \t]*+(?P<language>ya?ml|json)?[ \t]*+\r?$")
_WHERE = "the answer"


def yaml_answer(text: str) -> Field:
    """The one fenced block, or else the whole text. Of several blocks none is picked: it might be the wrong one."""
    blocks = list(_fenced_blocks(text))
    if len(blocks) > 1:
        raise InputError("bad-answer", f"the answer has {len(blocks)} fenced blocks, not one", path=_WHERE)
    return load_yaml((blocks[0] if blocks else text).encode(errors="replace"), _WHERE)


def _fenced_blocks(text: str) -> Iterator[str]:
    """A lone bare fence may end a block in another language. Closers are listed first, so no fence has to search."""
    last_closer = {fence["ticks"]: fence.start() for fence in _FENCE.finditer(text) if not fence["language"]}
    opener = None
    for fence in _FENCE.finditer(text):
        if not opener:
            if last_closer.get(fence["ticks"], 0) > fence.start():
                opener = fence
            elif fence["language"]:
                raise InputError("bad-answer", "the answer has a fenced block that is not closed", path=_WHERE)
        elif fence["ticks"] == opener["ticks"] and not fence["language"]:
            yield text[opener.end() + 1 : fence.start()]
            opener = None


def appraisal(text: str) -> list[NewFeedback]:
    """Silence is no verdict: a clean review is the empty list, written out."""
    root = yaml_answer(text)
    if not root.is_list:
        raise InputError("bad-answer", "the answer is not a YAML list", path=_WHERE)
    feedback = []
    for row in root.items():
        fields = row.mapping(required=("file", "law", "issue"))
        file, law, issue = (storable(fields[key].text()) for key in ("file", "law", "issue"))
        if not (file and law.removeprefix("law:") and issue):
            raise row.error("`file`, `law` and `issue` cannot be empty", rule="bad-answer")
        feedback.append(NewFeedback(file.removeprefix("./"), f"law:{law.removeprefix('law:')}", issue))
    return feedback
