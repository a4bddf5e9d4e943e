"""One work item as a snapshot has it: its files, its state, the records to believe, and its graph."""

import contextlib
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from gitloop.errors import Finding, InputError
from gitloop.git.snapshot import Snapshot
from gitloop.limits import ARTIFACT_BYTES, DATA_BYTES
from gitloop.loops.catalog import Catalog
from gitloop.loops.model import PR_LOOP, TASK_LOOP, Graph, alternatives, names_among
from gitloop.loops.named_files import TASK_NOTES
from gitloop.trust.item_folder import ItemFolder
from gitloop.trust.layout import STATE, WORK, Address, is_artifact_name, is_bound_by_digest, is_litter
from gitloop.trust.path_rules import SignoffBounds
from gitloop.trust.policy import ADHOC_LOOP, GateRule
from gitloop.trust.records import Kind, Record, unsuperseded
from gitloop.trust.verification import Verifier
from gitloop.verdict.layout_folder import current_layout_folder
from gitloop.verdict.litter import untracked_work
from gitloop.verdict.record_data import Force, Selection
from gitloop.verdict.selection import Skips, declared_skips, gate_rule, selections
from gitloop.verdict.state import State, parse_state

if TYPE_CHECKING:
    from gitloop.loops.promotions import Promotion
    from gitloop.loops.task_notes import TaskNotes
    from gitloop.markdown.document import Document
    from gitloop.trust.charter import CharterTask

EVIDENCE = "evidence/"


class Item(ItemFolder):
    """`loop` is for an item that is about to be started. Otherwise the records say which loop it walks."""

    def __init__(
        self, address: Address, snapshot: Snapshot, catalog: Catalog, verifier: Verifier, loop: str | None = None
    ) -> None:
        super().__init__(address, snapshot, verifier)
        self.catalog, self._loop = catalog, loop
        self._documents: dict[str, Document] = {}
        self._digests: dict[str, str] = {}
        self._present: dict[tuple[str, ...], list[str]] = {}

    @cached_property
    def state(self) -> State | None:
        """Raises InputError if the file cannot be read."""
        try:
            data = self.snapshot.read(f"{self.folder}/{STATE}", DATA_BYTES)
            return None if data is None else parse_state(data, f"{self.folder}/{STATE}")
        except InputError as error:
            if error.finding.rule != "version":
                error.finding = error.finding._replace(hint=self.state_hint)
            raise

    @property
    def state_hint(self) -> str:
        return f"it is only a cache: restore it with git, or delete it and run `gitloop start {self.address.arguments}`"

    @cached_property
    def loop(self) -> str:
        """Any record names one, so an item outlives a change of the default."""
        if self._loop:
            return self._loop
        if self.address.pr:
            return PR_LOOP
        named = sorted({record.loop for record in self.starts or self.trusted})
        if len(named) > 1 or PR_LOOP in named:
            hint = f"a person chooses with `gitloop start {self.address.arguments} --loop NAME`"
            raise InputError("loop-ambiguous", f"its records name {' and '.join(named)}", path=self.folder, hint=hint)
        return named[0] if named else self._unsigned_loop()

    def _unsigned_loop(self) -> str:
        """Until someone signs, the state may choose, but only among the loops that the policy lets anyone start."""
        started_on = None
        with contextlib.suppress(InputError):  # the verdict reports it
            started_on = self.state.loop if self.state else None
        if started_on and started_on in self.catalog.free_loops:
            return started_on
        if self._layout_folder and self.snapshot.files(self._layout_folder) and self.catalog.layout_loop:
            return self.catalog.layout_loop
        return self.catalog.default_loop

    @cached_property
    def _layout_folder(self) -> str | None:
        return current_layout_folder(self.address, self.policy, self.snapshot, self.base_tree)

    @cached_property
    def documents_folder(self) -> str:
        """Where its spec is. A pull request shares its item's, and a layout's tool has a folder of its own."""
        if self._layout_folder and self.graph.layout:
            return self._layout_folder
        return self.address.outer.folder(self.policy)

    @property
    def work_folder(self) -> str:
        """Where its author writes."""
        return self.documents_folder if self.graph.layout else self.folder

    @cached_property
    def _files_beside_spec(self) -> dict[str, str]:
        return self.files if self.documents_folder == self.folder else self.snapshot.files(self.documents_folder)

    @cached_property
    def graph(self) -> Graph:
        if self.loop == TASK_LOOP:
            from gitloop.loops.task_loop import task_graph
            from gitloop.trust.charter import signed_charter

            charter, _ = signed_charter(self)
            unlisted = {
                task: [path for path in notes.unlisted if not self.policy.item_of(path)]
                for task, notes in self.task_notes.items()
            }
            return task_graph(self.catalog.graph(TASK_LOOP), charter, self.promotions, unlisted)
        return self.catalog.graph(self.loop)

    @cached_property
    def new_files(self) -> frozenset[str]:
        """The untracked files that may be part of its change."""
        return untracked_work(self.snapshot, self.graph.cycle_patterns)

    @cached_property
    def tasks(self) -> "tuple[CharterTask, ...]":
        """As they were signed. Only a batch's item has any."""
        from gitloop.trust.charter import signed_charter

        return signed_charter(self)[0].tasks if self.loop == TASK_LOOP else ()

    @property
    def task_notes(self) -> "dict[str, TaskNotes]":
        """By task."""
        from gitloop.loops.task_notes import parse_task_notes

        return self.parsed(TASK_NOTES, parse_task_notes) if TASK_NOTES in self.files else {}

    @property
    def promotions(self) -> "dict[str, Promotion]":
        """Of a batch's tasks, by task."""
        from gitloop.loops.promotions import PROMOTIONS, parse_promotions

        return self.parsed(PROMOTIONS, parse_promotions) if PROMOTIONS in self.files else {}

    @cached_property
    def records(self) -> list[Record]:
        """The trusted records that were made on this item's loop."""
        return [record for record in self.trusted if record.loop == self.loop]

    @property
    def is_bounded_signoff(self) -> bool:
        return self.loop == ADHOC_LOOP and self.policy.signoff != SignoffBounds()

    def rule(self, node: str) -> GateRule:
        return gate_rule(self.policy, self.graph, node)

    def may_decide(self, node: str, signer: str) -> bool:
        if node == self.graph.closing_gate and not self.graph.guest:
            return self.policy.may_close(signer)
        return self.rule(node).admits(signer) and not self.policy.is_robot(signer)

    def decisions(self, node: str, *kinds: Kind) -> list[Record]:
        """A gate's records from the people who may decide it."""
        return [r for r in self.records if r.node == node and r.kind in kinds and self.may_decide(node, r.signer)]

    def rejections(self, node: str) -> list[Record]:
        """Those that no approval has answered."""
        decisions = self.decisions(node, Kind.APPROVE, Kind.REJECT)
        answered = {other for record in decisions if record.kind is Kind.APPROVE for other in record.supersedes}
        return [record for record in decisions if record.kind is Kind.REJECT and record.id not in answered]

    @cached_property
    def _skips(self) -> Skips:
        return declared_skips(self.policy, self.graph, self.records)

    @property
    def skips(self) -> dict[str, str]:
        """The reason for each node that is routed round."""
        return self._skips.reasons

    def ignored_skips(self) -> list[Finding]:
        return [
            Finding(
                "skip-ignored",
                f"{node} is not skipped, though {record.signer} declared it: {reason}",
                f"{self.folder}/{record.file_name}",
            )
            for record, node, reason in self._skips.ignored
        ]

    @property
    def selection(self) -> Selection:
        """The newest in force."""
        records = selections(self.policy, self.graph, self.records)
        return Selection.of(records[-1]) if records else Selection()

    def statements(self, *kinds: Kind) -> list[Record]:
        """The goals or briefs in force."""
        return unsuperseded([record for record in self.records if record.kind in kinds])

    @cached_property
    def forced(self) -> set[str]:
        """The gates that every force in effect bypassed, but for those that a person has rejected since."""
        forces = [Force.of(record) for record in unsuperseded([one for one in self.records if one.kind is Kind.FORCE])]

        def bypasses(force: Force, node: str) -> bool:
            return node in force.bypassed and all(record.id in force.rejections for record in self.rejections(node))

        return {node for node in self.graph.nodes if forces and all(bypasses(force, node) for force in forces)}

    def path(self, name: str) -> str:
        """Where an artifact lives. Evidence and gitloop's own files are never beside another folder's spec."""
        folder = self.folder if self._is_own(name) else self.documents_folder
        return f"{folder}/{name}"

    def siblings(self, name: str) -> dict[str, str]:
        """The files of the folder in which an artifact would be."""
        return self.files if self._is_own(name) else self._files_beside_spec

    def present(self, *slots: str) -> list[str]:
        if slots not in self._present:
            wanted = [name for slot in slots for name in alternatives(slot)]
            self._present[slots] = [found for name in wanted for found in names_among(name, self.siblings(name))]
        return self._present[slots].copy()

    def in_another_case(self, slot: str) -> tuple[str, str] | None:
        """A file whose name is an artifact's but for letter case, and that artifact's name."""
        twins = [
            (other, name)
            for name in alternatives(slot)
            for other in self.siblings(name)
            if other.casefold() == name.casefold()
        ]
        return twins[-1] if twins else None

    def is_planned_absence(self, slot: str) -> bool:
        """Absent because the node that would have written it was skipped."""
        author = self.graph.author_of(slot)
        if author is None or self.present(slot):
            return False
        return author.optional or author.id in self.skips

    def read(self, name: str) -> bytes:
        return self.snapshot.read_stored(self.path(name), ARTIFACT_BYTES) or b""

    def document(self, name: str) -> "Document":
        if name not in self._documents:
            from gitloop.markdown.document import parse_markdown

            self._documents[name] = parse_markdown(self.read(name), self.path(name), self._verifier.cache)
        return self._documents[name]

    def is_the_tools(self, name: str) -> bool:
        """Whether an artifact is one that the layout's tool makes, from its own template."""
        return bool(self.graph.layout) and not name.startswith(EVIDENCE)

    def template(self, name: str) -> "Document | None":
        if self.is_the_tools(name):
            return None
        return self.catalog.template_outline(name, self.address.item, self._verifier.cache)

    def document_binding(self, slots: Iterable[str]) -> dict[str, str]:
        """A digest of each artifact that is present, without what is meant to change after its approval."""
        from gitloop.markdown.digest import document_digest

        names = self.present(*slots)
        for name in names:
            if name not in self._digests:
                self._digests[name] = document_digest(self.document(name), self.graph.mutable_sections)
        return {name: self._digests[name] for name in names}

    @cached_property
    def closing_binding(self) -> dict[str, str]:
        """A digest of every document in the folder, ticks and results too."""
        annotated = self.approved_at_closing
        own = [name for name, mode in self.files.items() if is_bound_by_digest(name, mode)]
        unstaged = self.snapshot.ignored([self.path(name) for name in own])
        unstaged |= {self.path(name) for name in filter(is_litter, own) if self.path(name) in self.snapshot.untracked()}
        binding = {name: self.exact_digest(name) for name in own if self.path(name) not in unstaged}
        if not annotated:
            return binding
        from gitloop.markdown.digest import REVIEW_COMMENTS, document_digest

        # The gate's own hooks write the status and the comments into these, after the signature.
        return binding | {
            name: document_digest(self.document(name), [REVIEW_COMMENTS], keep_ticks=True) for name in annotated
        }

    def binding(self, node: str) -> dict[str, str]:
        """The documents that an approval of a gate is bound to."""
        if node == self.graph.closing_gate:
            return self.closing_binding
        return self.document_binding(self.graph.nodes[node].approves)

    @property
    def approved_at_closing(self) -> list[str]:
        gate = self.graph.closing_gate
        return self.present(*self.graph.nodes[gate].approves) if gate else []

    def _is_own(self, name: str) -> bool:
        return not is_artifact_name(name) or name.startswith(EVIDENCE) or name == WORK or name in self.files
