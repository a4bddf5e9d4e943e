"""What an agent is told. A prompt has all that the work needs: a headless agent may read no project file."""

import json
from collections.abc import Iterable, Iterator, Sequence

from gitloop.actions.cycles.memory import Memory
from gitloop.actions.draft import template_for
from gitloop.errors import Finding
from gitloop.formats.placeholders import fill
from gitloop.formats.text import decode, fence_for
from gitloop.git.changes import all_paths, patch
from gitloop.limits import ARTIFACT_BYTES
from gitloop.loops.catalog import PROMPTS, TEMPLATES, Catalog
from gitloop.loops.cycles.model import APPRAISE, Appraiser, Law, base_of
from gitloop.loops.model import alternatives
from gitloop.runner.critics import CHANGES_REQUESTED, Critique
from gitloop.trust.policy import Policy
from gitloop.verdict.cycles.briefing import briefing
from gitloop.verdict.cycles.feedback import ANSWERED, Feedback, FeedbackState
from gitloop.verdict.cycles.scope import unlisted
from gitloop.verdict.cycles.status import CycleStatus
from gitloop.verdict.item import Item
from gitloop.verdict.result import Artifact, ItemVerdict, NodeVerdict

_INLINE_CHARACTERS = 200_000
_ROWS_SHOWN = 200
_VERDICT = (
    "Judge the code as it is now, whatever an earlier round found, and add this round to the review. If a finding "
    f"stays open, list it and write `verdict: {CHANGES_REQUESTED}`: the work then goes back to its author."
)
_FOR_A_CYCLE = {"questions": "No one can answer a question, so decide.", "beyond": "Any other change fails this stage."}
_FOR_A_TASK = {
    "questions": (
        "Decide what you can yourself: a question stops this task until a person comes. If you truly cannot decide, "
        "end your answer with a line `QUESTION: ...`, and your edits so far are kept. Otherwise end with a short "
        "summary of what you did, for the person who reviews it. If there is nothing to do, change nothing and say why."
    ),
    "beyond": "Change another file only if the task needs it: that is flagged, and fails if another task claims it.",
}
Part = tuple[str, str]
"""A heading, and the text under it. One with no text is left out."""


def node_prompt(
    item: Item, verdict: ItemVerdict, node: NodeVerdict, findings: Sequence[Finding], critiques: Sequence[Critique]
) -> str:
    parts = [_brief(verdict), ("The step", node.description)]
    for critique in critiques:
        title = f"{critique.node} asks for changes: mend them in the code, and leave {critique.path} as it is"
        parts.append((title, _fenced(critique.text[:_INLINE_CHARACTERS])))
    if item.graph.nodes[node.id].verdict_documents:
        parts.append(("Your verdict", _VERDICT))
    if node.command:
        parts.append(("The project's command for it", f"/{node.command}"))
    parts += [_artifact(item, artifact) for artifact in node.artifacts]
    if verdict.opens_code():
        parts.append(("The tests that must pass", _tests(item.policy)))
    return _filled(item, "node", node.id, [*parts, _unmet(findings)])


def forge_prompt(status: CycleStatus, verdict: ItemVerdict, findings: Sequence[Finding]) -> str:
    cycle, facts = status.cycle, briefing(status)
    since = max((entry.timestamp for entry in status.history), default="")
    marked = [
        item for item in status.unresolved if item.state is FeedbackState.ACTIONED and item.history[0].timestamp > since
    ]
    checks = [validator.command for validator in cycle.output.validators]
    parts = [
        _brief(verdict),
        (f"The cycle: {cycle.name}", f"This is {facts.reason}.\n\n{cycle.text}"),
        (f"What to make: {cycle.output.id}", cycle.output.definition),
        ("The paths that you may change", _bullets(facts.patterns)),
        ("An example of the form", cycle.output.example and _fenced(cycle.output.example)),
        ("Inputs, to read and not to change", _bullets(_inputs(status))),
        ("Made so far", _bullets(facts.artefacts)),
        _laws(facts.laws),
        ("Commands that will check the result", _bullets(checks)),
        *_memory(status),
        _answers(status),
        ("A question of yours that no one has answered: decide it if you can", status.notes.open_question),
        ("Feedback to answer", _items(facts.feedback)),
        ("Feedback that an unfinished attempt marked as mended: see that it is", _items(marked)),
        _unmet(findings),
    ]
    return _filled(status.item, "forge", facts.stage, parts, **(_FOR_A_TASK if status.task else _FOR_A_CYCLE))


def appraise_prompt(status: CycleStatus, verdict: ItemVerdict, seat: Appraiser) -> str:
    cycle, facts = status.cycle, briefing(status)
    earlier = [item for item in status.unwaived if base_of(item.source) == APPRAISE]
    changed = patch(status.change.fork, status.tree, facts.artefacts)
    cut = "\n\nThe rest is left out here: read the files." if len(changed) > _INLINE_CHARACTERS else ""
    beyond = unlisted(status.change, [status.task], facts.artefacts) if status.task else []
    why_empty = _fenced(status.notes.summary) if status.task and not facts.artefacts else ""
    parts = [
        ("Who you are", seat.personality),
        _brief(verdict),
        (f"The cycle: {cycle.name}", cycle.text),
        _answers(status),
        (f"What was made: {cycle.output.id}", cycle.output.definition),
        _laws(facts.laws),
        ("The files to judge", _bullets(facts.artefacts)),
        ("What changed in them", changed and _fenced(changed[:_INLINE_CHARACTERS]) + cut),
        ("Files that the task does not list: judge whether it needed each edit", _bullets(beyond)),
        ("Nothing was changed. Judge whether the task is done already, as its agent says", why_empty),
        ("Earlier findings that were answered", _items([item for item in earlier if item.state in ANSWERED])),
    ]
    return _filled(status.item, "appraise", facts.stage, parts)


def conflict_prompt(catalog: Catalog, item: str, tasks: Sequence[str], paths: Sequence[str]) -> str:
    parts = [("What the branch is for", "\n\n".join(tasks)), ("The files that conflict", _bullets(paths))]
    return _from_template(catalog, "conflict", parts, item=item)


def scout_prompt(catalog: Catalog, task: str, text: str, known: str, tasks: Sequence[str]) -> str:
    parts = [
        ("The task", text),
        ("What is on record for it, which may be out of date", known and _fenced(known)),
        ("The tasks of this batch", _bullets(tasks[:_ROWS_SHOWN])),
        ("The project's tests", _tests(catalog.policy)),
    ]
    return _from_template(catalog, "scout", parts, item=task)


def split_prompt(catalog: Catalog, goal: str) -> str:
    parts = [("The goal", goal), ("The project's tests", _tests(catalog.policy))]
    return _from_template(catalog, "split", parts)


def _filled(item: Item, template: str, step: str, parts: Iterable[Part], **names: str) -> str:
    return _from_template(
        item.catalog, template, parts, item=item.address.arguments, step=step, folder=item.work_folder, **names
    )


def _from_template(catalog: Catalog, template: str, parts: Iterable[Part], **names: str) -> str:
    facts = "\n\n".join(f"## {title}\n\n{body.strip()}" for title, body in parts if body.strip())
    name = f"{PROMPTS}/{template}.md"
    return fill(_template_text(catalog.template(name) or b"", name), {**names, "facts": facts})


def _template_text(data: bytes, name: str) -> str:
    """An error names the team's file: a shipped template has none."""
    return decode(data, f"{TEMPLATES}/{name}", ARTIFACT_BYTES)


def _brief(verdict: ItemVerdict) -> Part:
    return "What people asked for", _bullets(f"{label}: {text}" for label, text in verdict.brief)


def _answers(status: CycleStatus) -> Part:
    said = (
        f"The agent asked: {question}\nThe answer: {answer}" if question else answer
        for question, answer in status.notes.answered
    )
    return "What a person has said since the task began", _bullets(said)


def _artifact(item: Item, artifact: Artifact) -> Part:
    sections = f"It needs the sections: {', '.join(artifact.sections)}.\n\n" if artifact.sections else ""
    if artifact.exists:
        return f"Edit {artifact.path}", sections or "It is there already."
    name = alternatives(artifact.name)[0]
    if item.is_the_tools(name):
        return f"Write {artifact.path}", f"{sections}Write it as {item.graph.layout} does, from that tool's template."
    template = _template_text(template_for(item, artifact.name, name), name)
    start = f"Start from this template, and replace its own text:\n\n{_fenced(template)}"
    return f"Write {artifact.path}", sections + start


def _laws(laws: Sequence[Law]) -> Part:
    return "The laws", "\n\n".join(f"### {law.id}\n\n{law.text}" for law in laws)


def _unmet(findings: Sequence[Finding]) -> Part:
    def line(finding: Finding) -> str:
        text = finding.after_place(finding.message)
        return f"{text}\nTo mend it: {finding.hint}" if finding.hint else text

    return "What is wrong at the moment", _bullets(map(line, findings))


def _items(items: Sequence[Feedback]) -> str:
    def described(item: Feedback) -> str:
        replies = [f"{move.state} by {move.stage}: {move.reason}" for move in reversed(item.history) if move.reason]
        head = f"### {item.id}: {item.file}, {item.tag}, {item.state}, from {item.source}"
        return f"{head}\n\n{_fenced(item.text)}\n\n{_bullets(replies[-2:])}".strip()

    more = f"\n\n`gitloop feedback list` has {len(items) - _ROWS_SHOWN} more." if len(items) > _ROWS_SHOWN else ""
    return "\n\n".join(map(described, items[:_ROWS_SHOWN])) + more


def _inputs(status: CycleStatus) -> list[str]:
    kinds = status.cycle.inputs
    paths = all_paths(status.tree) if kinds else []
    return [path for path in paths if any(kind.patterns.match(path) for kind in kinds)][:_ROWS_SHOWN]


def _memory(status: CycleStatus) -> Iterator[Part]:
    reads = status.cycle.reads
    if not reads:
        return
    memory = Memory(status.item, status.item.catalog.cycles.vocabulary)
    kinds = {kind: memory.vocabulary.entities[kind] for kind in reads}
    for kind, edge in memory.vocabulary.edges.items():
        if {*edge.sources, *edge.targets} & {*reads}:
            kinds[kind] = edge.text
    yield "Where the memory comes from", "\n\n".join(extractor.text for extractor in status.cycle.extractors)
    for kind, text in kinds.items():
        rows = [json.dumps(row, ensure_ascii=False) for row in memory.relation(kind).values()]
        more = f"`gitloop memory list {kind}` has {len(rows) - _ROWS_SHOWN} more." if len(rows) > _ROWS_SHOWN else ""
        yield f"Memory: {kind}", "\n\n".join([text, _fenced("\n".join(rows[:_ROWS_SHOWN])), more])


def _tests(policy: Policy) -> str:
    rows = []
    for command, paths in policy.test_commands:
        rows.append(f"{command}  (for a change of {', '.join(paths.written)})" if paths.written else command)
    return _bullets(rows)


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join("- " + line.replace("\n", "\n  ") for line in lines)


def _fenced(text: str) -> str:
    fence = fence_for(text)
    return f"{fence}\n{text.rstrip()}\n{fence}"
