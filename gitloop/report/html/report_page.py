"""The report as one HTML file."""

from gitloop.report.data import Json
from gitloop.report.html.document import document, shipped
from gitloop.report.html.file_views import FILE_SCRIPTS, FILE_STYLES

OPENING = "<!doctype html>\n<!-- gitloop report -->\n"
"""How every report begins. A file that does not is someone else's."""
_PACKAGE = "gitloop.report.html"
_STYLES = (*FILE_STYLES, "views.css")
_SCRIPTS = (
    *FILE_SCRIPTS, "parts.js", "search.js", "board.js", "graph.js", "decisions.js", "sources.js", "item.js",
    "batches.js", "app.js",
)  # fmt: skip


def report_page(content: Json) -> str:
    """ASCII only."""
    style, script = shipped(_PACKAGE, *_STYLES), shipped(_PACKAGE, *_SCRIPTS)
    return document("gitloop report", shipped(_PACKAGE, "report.html"), content, style=style, script=script)
