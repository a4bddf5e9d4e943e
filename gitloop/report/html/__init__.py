"""The report: one HTML file, which has its data, its style and its script, and may load nothing else."""

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template

from gitloop.report.data import Json

OPENING = "<!doctype html>\n<!-- gitloop report -->\n"
"""How every report begins. A file that does not is someone else's."""
_STYLES = ("theme.css", "views.css")
_SCRIPTS = ("parts.js", "board.js", "graph.js", "item.js", "batches.js", "app.js")


def page(content: Json) -> str:
    """ASCII only. The repository's text is in the page as JSON alone, and the script makes text nodes of it."""
    style = "".join(map(_shipped, _STYLES))
    script = '"use strict";\n' + "".join(map(_shipped, _SCRIPTS))
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    # Only `<` can end a script element, or open a comment in one.
    data = json.dumps(content, separators=(",", ":")).replace("<", "\\u003c")
    return OPENING + Template(_shipped("page.html")).substitute(policy=policy, style=style, script=script, data=data)


def _shipped(name: str) -> str:
    return files(__name__).joinpath(name).read_text("ascii")


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
