"""What the entries of a task's file list cover. An entry is a path, a folder that ends in `/`, or a glob."""

import re
from collections.abc import Sequence

from gitloop.formats.globs import translate
from gitloop.trust.charter import WILDCARD
from gitloop.trust.path_rules import Globs

EVERYTHING = "**"


def covering(entries: Sequence[str], files: Sequence[str] = ()) -> Globs:
    """A path without a slash at its end may still be a folder, and then covers what is in it.

    Each of `files` covers itself alone, whatever is in its name.
    """
    expressions = list(map(re.escape, files))
    for entry in entries:
        if WILDCARD.search(entry):
            expressions += translate(re.sub(r"[\[\]()]", r"\\\g<0>", entry))
        else:
            expressions.append(f"(?s){re.escape(entry.removesuffix('/'))}(?:/.+)?")
    return Globs((*entries, *files), tuple(expressions))
