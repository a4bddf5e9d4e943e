"""A new Markdown file under front matter. One that exists is edited in place, since a signature may rest on it."""

from collections.abc import Mapping
from typing import Any

import frontmatter
from frontmatter.default_handlers import YAMLHandler

from gitloop.formats.yaml_writing import dump_formatted


class _StrictYaml(YAMLHandler):
    """The library's own would sort the keys, and may write aliases, which gitloop does not read."""

    def export(self, metadata: dict[str, object], **options: object) -> str:
        return dump_formatted(metadata).removesuffix("\n")


def new_document(fields: Mapping[str, Any], body: str) -> str:
    post = frontmatter.Post(body)
    post.metadata.update(fields)
    return frontmatter.dumps(post, handler=_StrictYaml()) + "\n"
