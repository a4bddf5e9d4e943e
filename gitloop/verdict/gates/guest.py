"""The gates of the guest loops: a contribution's goal, and a review's brief and rounds."""

from gitloop.errors import Finding
from gitloop.git.changes import diff
from gitloop.git.snapshot import Tree
from gitloop.loops.terms import Verb
from gitloop.markdown import checks
from gitloop.markdown.prose import words
from gitloop.trust.policy import Policy
from gitloop.trust.records import Kind, Record, live
from gitloop.verdict.approvals import gate_tally
from gitloop.verdict.gates.approval import signers
from gitloop.verdict.gates.context import GateContext
from gitloop.verdict.gates.result import HookResult
from gitloop.verdict.item import Item

BRIEF_PARTS = {"questions": "Question", "angles": "Angle", "validations": "Validation"}


def classify_goal(context: GateContext) -> HookResult:
    if goals := live(context.item.decisions(context.node.id, Kind.GOAL)):
        return HookResult.ok(f"stated by {signers(goals)}", outcome="defined")
    hint = f"a person runs `gitloop goal {context.item.address.arguments} -m GOAL --criterion TEXT`"
    return HookResult.wait(Finding("awaiting-goal", "no one has stated the goal and how to tell it is met", hint=hint))


def classify_review_brief(context: GateContext) -> HookResult:
    if briefs := live(context.item.decisions(context.node.id, Kind.BRIEF)):
        return HookResult.ok(f"briefed by {signers(briefs)}", outcome="briefed")
    hint = f"a person runs `gitloop brief {context.item.address.arguments} --question TEXT`"
    return HookResult.wait(Finding("awaiting-brief", "no one has said what the review should answer", hint=hint))


def lists_criteria(context: GateContext) -> HookResult:
    """Each signed criterion is a box, so ticking every box cannot leave one out."""
    item, findings = context.item, []
    for name in item.present(*context.node.produces):
        document = item.document(name)
        boxes = {words(box.text) for box in document.boxes}
        line = section.line if (section := document.section("Success criteria")) else None
        for text in _stated(item, Kind.GOAL, "criteria"):
            if words(text) not in boxes:
                message, hint = f"no box holds the criterion: {text}", "add it as `- [ ] …`, in the goal's own words"
                findings.append(Finding("criterion-missing", message, document.path, line, hint))
    return HookResult.of(findings)


def answers_brief(context: GateContext) -> HookResult:
    """Each point of the brief has a section of its own, with an answer that was not there before the brief."""
    item, findings = context.item, []
    headings = [heading for heading, _ in _brief_points(item)]
    for name in item.present(*context.params["validates"]):
        if item.exact_digest(name) in _stated(item, Kind.BRIEF, "answered"):
            hint = f"answer the new brief, which {context.command('next')} shows"
            findings.append(
                Finding("review-reopened", "this review is from before the brief", item.path(name), hint=hint)
            )
        findings += checks.check_sections(item.document(name), headings)
    return HookResult.of(findings)


def no_code_change(context: GateContext) -> HookResult:
    """The code is as it was when a person last asked for a round. Once they accept the review, it may move on."""
    item, repo = context.item, context.item.snapshot.repo
    asked = live([record for record in item.records if record.data.get("tree")])
    if not asked or _accepted(item, context.node.id):
        return HookResult.skip("no round is open")
    tree = repo.info(asked[-1].data["tree"])
    code = item.snapshot.code(item.snapshot.untracked() - set(asked[-1].texts("untracked")))
    edits = edits_on(Tree(repo, tree.oid) if tree else Tree.of(repo, None), code, item.policy)
    paths = sorted({edit.split(" ", 2)[2] for edit in {*edits} ^ {*asked[-1].texts("edited")}})
    message = "changed since the round was asked for, and a review changes no code"
    hint = "if the reviewer did it, undo it: a fix is a new work item. "
    hint += f"If the author did, a person asks again with {context.command('brief')}"
    return HookResult.of([Finding("review-changed-code", message, path, hint=hint) for path in paths])


def edits_on(tree: Tree, code: Tree, policy: Policy) -> list[str]:
    """`MODE BLOB PATH` for each guarded path on which the code is not the tree."""
    deltas = policy.guarded(diff(tree, code))
    return [f"{d.new.mode} {d.new.oid} {d.path}" if d.new else f"- - {d.path}" for d in deltas]


def earlier_answers(item: Item) -> dict[str, list[str]]:
    """What a brief records of the review that is already there, which cannot be its answer."""
    calls = [call for node in item.graph.nodes.values() for call in node.exit if call.hook == "answers-brief"]
    names = [name for call in calls for name in item.present(*call.params["validates"])]
    return {"answered": [item.exact_digest(name) for name in names]}


def template_fields(item: Item) -> dict[str, str]:
    """What `draft` puts for `{{goal}}`, `{{criteria}}` and `{{brief}}`. A person's text opens no comment or section."""
    goals = [_one_line(record.comment).replace("<", "\\<") for record in _standing(item, Kind.GOAL)]
    criteria = [text.replace("<", "\\<") for text in _stated(item, Kind.GOAL, "criteria")]
    points = [(heading, text.replace("-->", "-- >")) for heading, text in _brief_points(item)]
    return {
        "goal": "\n\n".join(f"> {text}" for text in goals),
        "criteria": "\n".join(f"- [ ] {text}" for text in criteria),
        "brief": "\n\n".join(f"## {heading}\n\n<!-- {text} -->" for heading, text in points),
    }


def _brief_points(item: Item) -> list[tuple[str, str]]:
    """The heading that answers each point of the brief, and the point."""
    return [
        (f"{label} {number}", text)
        for key, label in BRIEF_PARTS.items()
        for number, text in enumerate(_stated(item, Kind.BRIEF, key), start=1)
    ]


def _accepted(item: Item, node: str) -> bool:
    """Whether the next gate after a node has approved its documents as they are."""
    later = list(item.graph.nodes.values())[item.graph.position(node) :]
    gate = next((other.id for other in later if other.verb is Verb.APPROVE), None)
    return gate is not None and not item.rejections(gate) and gate_tally(item, gate).has_quorum


def _standing(item: Item, kind: Kind) -> list[Record]:
    return live([record for record in item.records if record.kind == kind])


def _stated(item: Item, kind: Kind, key: str) -> list[str]:
    return [_one_line(text) for record in _standing(item, kind) for text in record.texts(key)]


def _one_line(text: str) -> str:
    return " ".join(text.split())
