"""The gates of the guest loops: a contribution's goal, and a review's brief and rounds."""

from gitloop.errors import Finding
from gitloop.git.changes import diff
from gitloop.git.snapshot import Tree
from gitloop.loops.hook_specs import ANSWERS_BRIEF
from gitloop.loops.terms import Verb
from gitloop.markdown import checks
from gitloop.markdown.prose import words
from gitloop.trust.policy import Policy
from gitloop.trust.records import Kind, unsuperseded
from gitloop.verdict.approvals import gate_tally
from gitloop.verdict.gates.approval import signers
from gitloop.verdict.gates.context import GateContext
from gitloop.verdict.gates.result import HookResult
from gitloop.verdict.item import Item
from gitloop.verdict.record_data import ReviewRound, Statement, opens_round


def classify_goal(context: GateContext) -> HookResult:
    if goals := unsuperseded(context.item.decisions(context.node.id, Kind.GOAL)):
        return HookResult.ok(f"stated by {signers(goals)}", outcome="defined")
    hint = f"a person runs `gitloop goal {context.item.address.arguments} -m GOAL --criterion TEXT`"
    return HookResult.wait(Finding("awaiting-goal", "no one has stated the goal and how to tell it is met", hint=hint))


def classify_review_brief(context: GateContext) -> HookResult:
    if briefs := unsuperseded(context.item.decisions(context.node.id, Kind.BRIEF)):
        return HookResult.ok(f"briefed by {signers(briefs)}", outcome="briefed")
    hint = f"a person runs `gitloop brief {context.item.address.arguments} --question TEXT`"
    return HookResult.wait(Finding("awaiting-brief", "no one has said what the review should answer", hint=hint))


def lists_criteria(context: GateContext) -> HookResult:
    """Each signed criterion is a box, so ticking every box cannot leave one out."""
    item, findings = context.item, []
    for name in item.present(*context.node.produces):
        document = item.document(name)
        boxes = {words(box.text) for box in document.boxes}
        section = document.section("Success criteria")
        line = section.line if section else None
        for text in _criteria(item):
            if words(text) not in boxes:
                message, hint = f"no box holds the criterion: {text}", "add it as `- [ ] …`, in the goal's own words"
                findings.append(Finding("criterion-missing", message, document.path, line, hint))
    return HookResult.of(findings)


def answers_brief(context: GateContext) -> HookResult:
    """Each point of the brief has a section of its own, with an answer that was not there before the brief."""
    item, findings = context.item, []
    earlier = {digest for record in item.statements(Kind.BRIEF) for digest in Statement.of(record).answered}
    headings = [heading for heading, _ in _brief_points(item)]
    for name in item.present(*context.params["validates"]):
        if item.exact_digest(name) in earlier:
            hint = f"answer the new brief, which {context.command('next')} shows"
            findings.append(
                Finding("review-reopened", "this review is from before the brief", item.path(name), hint=hint)
            )
        findings += checks.check_sections(item.document(name), headings)
    return HookResult.of(findings)


def no_code_change(context: GateContext) -> HookResult:
    """The code is as it was when a person last asked for a round. Once they accept the review, it may move on."""
    item, repo = context.item, context.item.snapshot.repo
    asked = unsuperseded(list(filter(opens_round, item.records)))
    if not asked or _accepted(item, context.node.id):
        return HookResult.skip("no round is open")
    before = ReviewRound.of(asked[-1])
    tree = Tree(repo, before.tree) if repo.info(before.tree) else Tree.of(repo, None)
    code = item.snapshot.code(item.new_files - set(before.untracked))
    differing = set(edits_on(tree, code, item.policy)) ^ set(before.edited)
    paths = sorted({edit.split(" ", 2)[2] for edit in differing})
    message = "changed since the round was asked for, and a review changes no code"
    hint = "if the reviewer did it, undo it: a fix is a new work item. "
    hint += f"If the author did, a person asks again with {context.command('brief')}"
    return HookResult.of([Finding("review-changed-code", message, path, hint=hint) for path in paths])


def edits_on(tree: Tree, code: Tree, policy: Policy) -> list[str]:
    """`MODE BLOB PATH` for each guarded path on which the code is not the tree."""
    deltas = policy.guarded(diff(tree, code))
    return [f"{d.new.mode} {d.new.oid} {d.path}" if d.new else f"- - {d.path}" for d in deltas]


def earlier_answers(item: Item) -> tuple[str, ...]:
    """The digests of the reviews that are there already."""
    slots = [slot for node, call in item.graph.calls(ANSWERS_BRIEF) for slot in node.judged_by(call.params)]
    return tuple(item.exact_digest(name) for name in item.present(*slots))


def template_fields(item: Item) -> dict[str, str]:
    """What `draft` puts for `{{goal}}`, `{{criteria}}` and `{{brief}}`. A person's text opens no comment or section."""
    goals = [_one_line(record.comment).replace("<", "\\<") for record in item.statements(Kind.GOAL)]
    criteria = [text.replace("<", "\\<") for text in _criteria(item)]
    points = [(heading, text.replace("-->", "-- >")) for heading, text in _brief_points(item)]
    return {
        "goal": "\n\n".join(f"> {text}" for text in goals),
        "criteria": "\n".join(f"- [ ] {text}" for text in criteria),
        "brief": "\n\n".join(f"## {heading}\n\n<!-- {text} -->" for heading, text in points),
    }


def _brief_points(item: Item) -> list[tuple[str, str]]:
    """The heading that answers each point of the brief, and the point."""
    briefs = [Statement.of(record) for record in item.statements(Kind.BRIEF)]
    points = {
        "Question": [text for brief in briefs for text in brief.questions],
        "Angle": [text for brief in briefs for text in brief.angles],
        "Validation": [text for brief in briefs for text in brief.validations],
    }
    return [
        (f"{label} {number}", _one_line(text))
        for label, texts in points.items()
        for number, text in enumerate(texts, start=1)
    ]


def _accepted(item: Item, node: str) -> bool:
    """Whether the next gate after a node has approved its documents as they are."""
    later = list(item.graph.nodes.values())[item.graph.position(node) :]
    gate = next((other.id for other in later if other.verb is Verb.APPROVE), None)
    return gate is not None and not item.rejections(gate) and gate_tally(item, gate).has_quorum


def _criteria(item: Item) -> list[str]:
    return [_one_line(text) for record in item.statements(Kind.GOAL) for text in Statement.of(record).criteria]


def _one_line(text: str) -> str:
    return " ".join(text.split())
