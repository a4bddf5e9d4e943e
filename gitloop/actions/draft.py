"""`draft`: puts an artifact's template in an item's folder."""

from gitloop.actions.pointer.move import require_usable
from gitloop.actions.workspace import Workspace
from gitloop.errors import Finding, GitloopError, Refusal, nearest
from gitloop.formats.placeholders import fill_bytes
from gitloop.loops.model import alternatives, is_pattern
from gitloop.trust.layout import Address
from gitloop.verdict.gates.guest import template_fields
from gitloop.verdict.item import Item


def write_drafts(
    workspace: Workspace, address: Address, artifact: str | None, node: str | None
) -> tuple[list[str], list[Finding]]:
    """One artifact by name, or those of a node. A file that is there is never overwritten."""
    judge = workspace.judge()
    verdict, item = judge.verdict(address), judge.item(address)
    require_usable(verdict)
    slots = [slot for slot in item.graph.artifact_slots() if not is_pattern(slot)]
    due = verdict.node(node).artifacts if node else ()
    wanted = [_named(artifact, slots)] if artifact else [(own.name, alternatives(own.name)[0]) for own in due]
    if not wanted:
        hint = f"see `gitloop next {address.arguments}`"
        if unwritten := [alternatives(slot)[0] for slot in slots if not item.present(slot)]:
            hint += f", or name one, as in `gitloop draft {address.arguments} {unwritten[0]}`"
        raise Refusal("nothing-to-draft", f"{node or address.key} has no artifact to write", hint=hint)
    written, notices = [], []
    for slot, name in wanted:
        names = {choice.casefold() for choice in alternatives(slot)}
        if present := [other for other in item.siblings(name) if other.casefold() in names]:
            path = item.path(present[0])
            notices.append(Finding("artifact-exists", f"{path} is already there, and was left as it is", path))
        elif item.is_the_tools(name):
            message = f"{item.path(name)} is a document of {item.graph.layout}, which has its template"
            raise Refusal("nothing-to-draft", message, hint=f"write it with {item.graph.layout}, as usual")
        else:
            workspace.write(item.path(name), template_for(item, slot, name))
            written.append(item.path(name))
    return written, notices


def _named(artifact: str, slots: list[str]) -> tuple[str, str]:
    """`self-review`, `self-review.md` and `evidence/self-review.md` all name one."""
    names = {name: slot for slot in slots for name in alternatives(slot)}
    for name, slot in names.items():
        if artifact.lower().removesuffix(".md") in (name[:-3].lower(), name[:-3].rpartition("/")[2].lower()):
            return slot, name
    raise GitloopError(
        "unknown-artifact", f"there is no item or artifact `{artifact}`", hint=nearest(artifact, [*names])
    )


def template_for(item: Item, slot: str, name: str) -> bytes:
    """An artifact with no template gets the headings that its gates ask for."""
    bare = "# {{item}}\n" + "".join(f"\n## {section}\n" for section in item.graph.gated_sections(slot))
    fields = {"item": item.address.item, **template_fields(item)}
    text = item.catalog.template(name) or bare.encode()
    return fill_bytes(text, fields)
