"""Finds the question with which a task's agent ends its answer."""

import re

AGENT_QUESTION = "agent-question"
_MARKED = re.compile(r"(?m)^[ \t>#*_`]{0,8}QUESTION[*_`]{0,3}:[*_`]{0,3}")
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")
_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\(?\w[.)])\s")
_NO_QUESTION = ("", "none", "n/a", "no")


def question_in(text: str, *, changed: bool) -> str:
    """Nothing, if it asks nothing. An agent that has `changed` files must mark it: it may only be offering more."""
    marks = list(_MARKED.finditer(text))
    if marks:
        question = text[marks[-1].end() :].strip()
        _, *after = _BLANK_LINE.split(question)
        ends_the_answer = all(map(_LIST_ITEM.match, after))  # its options may follow it
        if ends_the_answer and question.strip(".*_` ").casefold() not in _NO_QUESTION:
            return question
    last = _BLANK_LINE.split(text.strip())[-1].strip()
    return last if not changed and last.rstrip("*_").endswith(("?", "\uff1f")) else ""
