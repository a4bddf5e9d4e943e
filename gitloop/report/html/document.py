"""Any gitloop page: one HTML document that has its data, its style and its script, and may load nothing else."""

import json
from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files
from string import Template

from gitloop.report.data import Json

_PACKAGE = "gitloop.report.html"


def document(title: str, body: str, data: Json, *, style: str = "", script: str = "", served: bool = False) -> str:
    """The page, with `style` after theme.css and elements.css, and `script` after elements.js.

    `body`, `style` and `script` are gitloop's own. The repository's text goes in `data` alone, which the script reads
    from the element `#data`. A page that is `served` may send requests to the server that it came from.
    """
    style = shipped(_PACKAGE, "theme.css", "elements.css") + style
    script = '"use strict";\n' + shipped(_PACKAGE, "elements.js") + script
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    if served:
        policy += "; connect-src 'self'"
    # Only `<` can end a script element, or open a comment in one.
    encoded = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return Template(shipped(_PACKAGE, "page.html")).substitute(
        title=escape(title), policy=policy, style=style, body=body, data=encoded, script=script
    )


def shipped(package: str, *names: str) -> str:
    """The text of a package's files, one after another. They are ASCII."""
    return "".join(files(package).joinpath(name).read_text("ascii") for name in names)


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
