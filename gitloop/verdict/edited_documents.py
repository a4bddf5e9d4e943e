"""Which of an item's documents are no longer what a record bound, or rested on."""

from collections.abc import Mapping

from gitloop.trust.records import Record
from gitloop.verdict.item import Item
from gitloop.verdict.record_data import Premises

Edits = dict[str, str]
"""`added`, `removed` or `edited`, by the document's path."""


def premises(item: Item, gate: str) -> dict[str, str]:
    """The documents that earlier gates approve, on which an approval of this one rests without binding them."""
    earlier, bound = item.document_binding(item.graph.approved_before(gate)), item.binding(gate)
    return {name: value for name, value in earlier.items() if name not in bound}


def edited_documents(item: Item, gate: str, record: Record) -> Edits:
    return _edits(item, record.binding.documents, item.binding(gate), closing=gate == item.graph.closing_gate)


def edited_premises(item: Item, gate: str, record: Record) -> Edits:
    """A record that names none rests on none."""
    signed = Premises.of(record).documents
    return _edits(item, signed, premises(item, gate), closing=False) if signed else {}


def fits_digest(item: Item, name: str, signed: str, *, closing: bool = False) -> bool:
    """A document has one digest to sign, and may fit others that were signed earlier."""
    from gitloop.markdown import digest

    if not closing:
        return digest.fits_digest(item.document(name), signed, item.graph.mutable_sections)
    if name not in item.approved_at_closing:
        return item.exact_digest(name) == signed
    return digest.fits_digest(item.document(name), signed, [digest.REVIEW_COMMENTS], keep_ticks=True)


def _edits(item: Item, signed: Mapping[str, str], now: Mapping[str, str], *, closing: bool) -> Edits:
    edits = {}
    for name in sorted({*signed, *now}):
        if name not in signed:
            edits[item.path(name)] = "added"
        elif name not in now:
            edits[item.path(name)] = "removed"
        elif signed[name] != now[name] and not fits_digest(item, name, signed[name], closing=closing):
            edits[item.path(name)] = "edited"
    return edits
