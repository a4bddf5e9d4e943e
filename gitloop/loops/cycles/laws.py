"""Reads a law file: prose under `## id` headings, each with an optional `validators:` block.

The block looks like YAML and is not: a value is the rest of its line, so a command needs no quoting.
"""

import re
from collections.abc import Sequence

from gitloop.errors import InputError, nearest
from gitloop.loops.cycles.model import Law, Validator

_KEYS = ("id", "command", "failure-means", "output")
_OUTPUTS = ("auto", "json", "text")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_ENTRY = re.compile(r"\s*(-\s+)?([A-Za-z][\w-]*):(?:\s+(.*))?")
_STRAY = re.compile(r"\s*validators:\s*\[\s*\{|\s*-\s+id:.*\n\s+(?:command|failure-means|output):", re.IGNORECASE)
_EMPTIED_FENCE = re.compile(r"^(`{3,})text\n\1$", re.MULTILINE)
Lines = Sequence[tuple[int, str]]


def parse_laws(text: str, path: str) -> list[Law]:
    laws: dict[str, Law] = {}
    for number, name, prose, block in _sections(text, path):
        if not name or name in laws:
            why = f"the law `{name}` is given twice" if name else "this law has no id"
            raise _fault(path, number, why, "write a name of its own after `## `")
        wording = _EMPTIED_FENCE.sub("", "\n".join(prose))
        laws[name] = Law(name, wording.strip(), _validators(name, block, path))
    return list(laws.values())


def _sections(text: str, path: str) -> list[tuple[int, str, list[str], list[tuple[int, str]]]]:
    sections: list[tuple[int, str, list[str], list[tuple[int, str]]]] = []
    fence, in_block = "", False
    lines = text.split("\n")
    for number, line in enumerate(lines, start=1):
        if in_block and (not line.strip() or line[0] in " \t" or re.match(r"-\s+id:", line, re.IGNORECASE)):
            sections[-1][3].append((number, line))
            continue
        in_block = False
        # A heading in an example is no law. A block in a fence still counts: dropping a check must not be silent.
        if mark := _FENCE.match(line):
            if not fence:
                fence = mark[1]
            elif mark[1].startswith(fence):
                fence = ""
        if line.startswith("## ") and not fence:
            sections.append((number, line[3:].strip(), [], []))
        elif line.strip().lower() == "validators:":
            if not sections:
                raise _fault(path, number, "these validators belong to no law", "put `## LAW-ID` above them")
            in_block = True
            sections[-1][3].append((number, ""))
        elif not fence and line.strip() and _STRAY.match("\n".join(lines[number - 1 : number + 1])):
            hint = "list it under a line that holds only `validators:`, or fence it if it is an example"
            raise _fault(path, number, "this validator is in no block, so it would never run", hint)
        elif sections:
            sections[-1][2].append(line)
    return sections


def _validators(law: str, block: Lines, path: str) -> tuple[Validator, ...]:
    entries: list[tuple[int, dict[str, str]]] = []
    for number, line in block:
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        found = _ENTRY.fullmatch(line.rstrip())
        if not found or not (found[1] or entries):
            raise _fault(path, number, "expected `- id: NAME` or `key: value`", "write each value on one line")
        key, value = found[2].lower(), (found[3] or "").strip()
        if key not in _KEYS:
            raise _fault(path, number, f"a validator has no key `{key}`", nearest(key, _KEYS))
        if found[1]:
            entries.append((number, {}))
        if key in entries[-1][1]:
            raise _fault(path, number, f"`{key}` is given twice", "start each validator with `- id: NAME`")
        if key == "output" and (value := value.lower()) not in _OUTPUTS:
            raise _fault(path, number, f"`{value}` is no kind of output", nearest(value, _OUTPUTS))
        entries[-1][1][key] = value
    if block and not entries:
        raise _fault(path, block[0][0], "`validators:` lists none", "add `- id:` and `command:`, or delete the line")
    validators: dict[str, Validator] = {}
    for number, entry in entries:
        for key in ("id", "command"):
            if entry.get(key, "") in ("", "|", ">", "|-", ">-"):
                raise _fault(path, number, f"this validator has no `{key}`", f"write `{key}: …` on one line")
        if (name := entry["id"]) in validators:
            raise _fault(path, number, f"the validator `{name}` is given twice in `{law}`", "rename one")
        meaning, output = entry.get("failure-means", ""), entry.get("output", "auto")
        validators[name] = Validator(law, name, entry["command"], meaning, output)
    return tuple(validators.values())


def _fault(path: str, line: int, message: str, hint: str) -> InputError:
    return InputError("bad-definition", message, path=path, line=line, hint=hint)
