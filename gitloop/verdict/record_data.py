"""What each kind of record says in its `data`, as it is read and written. A cycle's are in `cycles/signed.py`."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gitloop.git.repository import Oid
from gitloop.trust.records import Record
from gitloop.verdict.result import BriefLine, Topic

Texts = tuple[str, ...]


class Selection(NamedTuple):
    """Of `select`. A `skip` has only `skip`."""

    walk: Texts = ()
    skip: Texts = ()
    opt_in: Texts = ()
    offered: Texts = ()
    """The nodes that the loop had then."""
    settings: Mapping[str, str] = {}
    """Any of `agent`, `model` and `effort`."""

    @property
    def agent(self) -> str:
        return self.settings.get("agent", "")

    @property
    def model(self) -> str:
        return self.settings.get("model", "")

    @classmethod
    def of(cls, record: Record) -> "Selection":
        settings = {key: record.data[key] for key in ("agent", "model", "effort") if record.data.get(key)}
        return cls(record.texts("walk"), record.texts("skip"), record.texts("with"), record.texts("offered"), settings)

    def data(self) -> dict[str, Any]:
        return {"walk": self.walk, "skip": self.skip, "with": self.opt_in, "offered": self.offered, **self.settings}


class Force(NamedTuple):
    source: str
    bypassed: Texts
    rejections: Texts
    """Those of the bypassed gates that its signer knew of."""

    @classmethod
    def of(cls, record: Record) -> "Force":
        return cls(record.data.get("from") or "", record.texts("bypassed"), record.texts("rejections"))

    def data(self) -> dict[str, Any]:
        return {"from": self.source, "bypassed": self.bypassed, "rejections": self.rejections}


class Seen(NamedTuple):
    """Of `approve`, `reject` and `attest`."""

    blobs: Mapping[str, Oid]
    """By document. They bind nothing: they let a later review find the text, to show what changed."""

    @classmethod
    def of(cls, record: Record) -> "Seen":
        return cls(record.data.get("blobs") or {})

    def data(self) -> dict[str, Any]:
        return {"blobs": dict(self.blobs)} if self.blobs else {}


class Premises(NamedTuple):
    """Of `approve`: what earlier gates had approved when it was given."""

    documents: Mapping[str, str]

    @classmethod
    def of(cls, record: Record) -> "Premises":
        return cls(record.data.get("restsOn") or {})

    def data(self) -> dict[str, Any]:
        return {"restsOn": dict(self.documents)} if self.documents else {}


class LineComment(NamedTuple):
    """A reviewer's remark on one line of a file, as they were shown it. Any record may hold some."""

    path: str
    line: int
    text: str
    removed: bool = False
    """The line is one that the change takes out, and is counted in the file as it was."""
    quote: str = ""
    """The start of that line, by which it can be found once it has moved."""

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}"
        return f"{place} (a removed line): {self.text}" if self.removed else f"{place}: {self.text}"


def line_comments(record: Record) -> list[LineComment]:
    """They decide nothing, so one that cannot be read is passed over."""
    comments = []
    for row in record.data.get("comments") or ():
        with contextlib.suppress(KeyError, TypeError, ValueError):
            fields = {key: str(value) for key, value in dict(row).items()}
            is_removed = fields["side"] == "old"
            comments.append(
                LineComment(fields["path"], int(fields["line"]), fields["text"], is_removed, fields["quote"])
            )
    return comments


def with_line_comments(record: Record) -> str:
    """All that its signer said, with each line comment on a line of its own."""
    return "\n".join(filter(None, [record.comment, *map(str, line_comments(record))]))


def comments_data(comments: Sequence[LineComment]) -> dict[str, Any]:
    rows = [
        {"path": path, "line": str(line), "side": "old" if removed else "new", "quote": quote, "text": text}
        for path, line, text, removed, quote in comments
    ]
    return {"comments": rows} if rows else {}


class Rejection(NamedTuple):
    evidence: Mapping[str, str]
    """The digest of each review that was there, which cannot be the answer to it."""

    @classmethod
    def of(cls, record: Record) -> "Rejection":
        return cls(record.data.get("evidence") or {})

    def data(self) -> dict[str, Any]:
        return {"evidence": dict(self.evidence)}


class ReviewRound(NamedTuple):
    """The code that a review must leave as it is. A brief opens a round, and so does a rejection of a review."""

    tree: Oid
    edited: Texts
    """`MODE BLOB PATH` for each path that differed from that tree already."""
    untracked: Texts

    @classmethod
    def of(cls, record: Record) -> "ReviewRound":
        return cls(record.data["tree"], record.texts("edited"), record.texts("untracked"))

    def data(self) -> dict[str, Any]:
        return self._asdict()


def opens_round(record: Record) -> bool:
    return bool(record.data.get("tree"))


class Statement(NamedTuple):
    """Of `goal`, which has only `criteria`, or of `brief`."""

    criteria: Texts = ()
    questions: Texts = ()
    angles: Texts = ()
    validations: Texts = ()
    pull_requests: Texts = ()
    answered: Texts = ()
    """The digests of the reviews that were there already, which cannot be a brief's answer."""

    @classmethod
    def of(cls, record: Record) -> "Statement":
        keys = ("criteria", "questions", "angles", "validations", "pullRequests", "answered")
        return cls(*map(record.texts, keys))

    def data(self) -> dict[str, Any]:
        if self.criteria:
            return {"criteria": self.criteria}
        asked = {"questions": self.questions, "angles": self.angles, "validations": self.validations}
        return {**asked, "pullRequests": self.pull_requests, "answered": self.answered}

    def lines(self) -> list[BriefLine]:
        lists = {
            Topic.CRITERION: self.criteria,
            Topic.QUESTION: self.questions,
            Topic.ANGLE: self.angles,
            Topic.VALIDATION: self.validations,
            Topic.PULL_REQUEST: self.pull_requests,
        }
        return [BriefLine(topic, text) for topic, texts in lists.items() for text in texts]
