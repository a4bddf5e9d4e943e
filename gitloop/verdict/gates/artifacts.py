"""Hooks that judge an item's Markdown."""

from collections.abc import Callable, Iterable, Sequence

from gitloop.errors import Finding, InputError
from gitloop.loops.model import RETURNING, alternatives, is_pattern
from gitloop.markdown import checks
from gitloop.verdict.gates.approval import is_approved
from gitloop.verdict.gates.context import GateContext
from gitloop.verdict.gates.result import HookResult
from gitloop.verdict.item import Item
from gitloop.verdict.record_data import Rejection

_CONTENT_CHECKS = ("sections", "frontMatter", "checkmarks", "locked")


def validate_artifacts(context: GateContext) -> HookResult:
    item, params = context.item, context.params
    if not all(map(item.is_planned_absence, params.get("onlyWhenSkipped", ()))):
        return HookResult.skip("it applies only when its artifact was skipped")
    slots = context.node.judged_by(params)
    if not slots and any(params.get(check) for check in _CONTENT_CHECKS):
        message = f"node {context.node.id} checks content but names no artifact"
        hint = "give the node `produces`, or the hook `validates`"
        return HookResult.block(
            Finding("bad-graph", message, item.graph.path, context.node.line, hint), retriable=False
        )
    slots = tuple(slot for slot in slots if not item.is_planned_absence(slot))
    if not slots:
        return HookResult.skip("its artifact is absent by plan")
    findings = [finding for slot in slots for finding in _slot_findings(context, slot)]
    names = item.present(*slots)
    findings += _each(names, lambda name: _content_findings(context, name))
    if findings:
        return HookResult.of(findings)
    unapproved = [name for name in names if params.get("locked") and not is_approved(item, name)]
    if unapproved:
        hint = f"a person runs {context.command('approve')}; `status: approved` written by hand counts for nothing"
        paths = map(item.path, unapproved)
        return HookResult.wait(*(Finding("not-approved", "no approval binds it", path, hint=hint) for path in paths))
    return HookResult.ok()


def lint_artifacts(context: GateContext) -> HookResult:
    item = context.item
    names = item.present(*context.node.judged_by(context.params))
    return HookResult.of(_each(names, lambda name: checks.lint(item.document(name))))


def written_out(context: GateContext) -> HookResult:
    """It asks for no heading, so it holds in any language."""
    from gitloop.markdown import unfinished  # the commit hook of a loop without this gate should not wait for it

    item, lists = context.item, context.params.get("lists")

    def check(name: str) -> list[Finding]:
        return unfinished.findings(item.document(name), item.template(name), lists)

    return HookResult.of(_each(item.present(*context.node.judged_by(context.params)), check))


def enforces_boundaries_from(context: GateContext) -> HookResult:
    """Whatever marker the upstream artifact raises, this node's artifact must answer."""
    item = context.item
    upstream = item.present(*context.params["upstream"])
    own = item.present(*context.node.produces)
    if not upstream or (context.node.produces and not own):
        return HookResult.skip("there is nothing to compare")
    findings = []
    markers = context.params["markers"]
    for marker in markers:
        raised = _mention(item, upstream, marker, upstream=True)
        if raised and not _mention(item, own, marker, beside=markers):
            message = f"{raised} raises `{marker}`, and this document does not answer it"
            hint = f"say how each {marker} is handled, in those words"
            findings.append(Finding("boundary-unanswered", message, item.path(own[0]) if own else None, hint=hint))
    return HookResult.of(findings)


def _mention(
    item: Item, names: Iterable[str], marker: str, *, upstream: bool = False, beside: Sequence[str] = ()
) -> str | None:
    for name in names:
        template = item.template(name)
        if line := checks.find_marker(item.document(name), marker, template, upstream=upstream, beside=beside):
            return f"{name}:{line}"
    return None


def _each(names: Iterable[str], check: Callable[[str], list[Finding]]) -> list[Finding]:
    """One file that cannot be read does not hide what is wrong with the next."""
    findings = []
    for name in names:
        try:
            findings += check(name)
        except InputError as error:
            findings.append(error.finding)
    return findings


def _slot_findings(context: GateContext, slot: str) -> list[Finding]:
    item, names = context.item, alternatives(slot)
    present = item.present(slot)
    if strays := [name for name in present if item.is_the_tools(name) and name in item.files]:
        message = f"this stands in for {item.documents_folder}/{strays[0]}, which is the one that counts"
        return [Finding("artifact-ambiguous", message, item.path(strays[0]), hint="move it there, or delete it")]
    if is_pattern(slot):
        return []
    if len(present) > 1:
        message = f"{' and '.join(present)} are both here, and only one can be the source of truth"
        return [Finding("artifact-ambiguous", message, item.path(present[0]), hint="keep one of them")]
    if present:
        return []
    hint = f"write it: `gitloop draft {item.address.arguments} {names[0]}` gives the template"
    if item.is_the_tools(names[0]):
        hint = f"write it with {item.graph.layout}, as usual"
        if item.files and not item.siblings(names[0]):
            hint += f"; if it was renamed or given up, a person runs {context.command('cleanup')}"
    twin = item.in_another_case(slot)
    if twin:
        hint = f"rename {twin[0]} to {twin[1]}: letter case matters in a file's name"
    message = "this file is missing" + (f" (or write {' or '.join(names[1:])})" if names[1:] else "")
    return [Finding("artifact-missing", message, item.path(names[0]), hint=hint)]


def _content_findings(context: GateContext, name: str) -> list[Finding]:
    item, params = context.item, context.params
    document, template = item.document(name), item.template(name)
    findings = checks.check_sections(document, params.get("sections", ()), template, params.get("placeholders", ()))
    findings += checks.check_front_matter(document, params.get("frontMatter", {}))
    if "checkmarks" in params:
        findings += checks.check_boxes(document, need_one=params["checkmarks"] == "complete")
    if params.get("review"):
        findings += _reopened(context, name)
    return findings


def _reopened(context: GateContext, name: str) -> list[Finding]:
    """A rejection reopens each review on the way back to its gate whose evidence has not changed since."""
    item, graph = context.item, context.item.graph
    for (gate, outcome), target in graph.edges.items():
        if outcome in RETURNING and graph.position(target) <= graph.position(context.node.id) < graph.position(gate):
            for record in item.rejections(gate):
                if Rejection.of(record).evidence.get(name) == item.exact_digest(name):
                    message = f"this review is from before {record.signer} asked for changes at {gate}"
                    return [
                        Finding("review-reopened", message, item.path(name), hint="review again, and record it here")
                    ]
    return []
