"""One attempt at a node or a stage. Each gives what is still wrong, judged by the gates and the diff."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from threading import Event

from gitloop.cycle import scope, stages
from gitloop.cycle.feedback import Remark
from gitloop.cycle.model import APPRAISE, FORGE
from gitloop.cycle.progress import Progress
from gitloop.errors import Finding, InputError, Refusal
from gitloop.graph.claims import claim
from gitloop.graph.judge import Judge
from gitloop.graph.verdict import ItemVerdict, NodeVerdict
from gitloop.runner import prompts
from gitloop.runner.answers import appraisal
from gitloop.runner.step_tracker import Workbench, chosen_models
from gitloop.trust.layout import is_managed, is_record_path

Findings = Sequence[Finding]


def work_on_node(bench: Workbench, verdict: ItemVerdict, node: NodeVerdict, findings: Findings, anew: bool) -> Findings:
    """With `anew` the gates cannot tell whether the work was done, so something has to change."""
    workspace, policy = bench.workspace, bench.workspace.policy
    item = workspace.judge().item(bench.address)
    declared = item.graph.nodes[node.id]
    agent = bench.roster.agent(declared.stage or node.id, chosen_models(verdict.brief))
    folder = item.snapshot.fingerprint(item.folder)  # git does not see a guest's
    with bench.guard.watching("") as edits:
        answer = bench.ask(agent, prompts.node_prompt(item, verdict, node, findings), node.id, {"node": node.id})
    judge = workspace.judge()
    may_code = verdict.guest and not verdict.unmet(verdict.code_position)

    def allowed(path: str) -> bool:
        if owner := policy.item_of(path):
            return owner == bench.address.item and not is_managed(policy, path)
        return may_code or not policy.guards(path) or verdict.opens_path(path)

    own = [artifact.path for artifact in node.artifacts] or ["the files of its step"]
    if faults := [*filter(None, [answer.failure]), *edits, *_strays(bench, judge, node.id, allowed, own)]:
        return faults
    changed = [path for path in bench.changed(judge) if not is_managed(policy, path)]
    no_code = declared.phase == "implementation" and all(
        policy.item_of(delta.path) for delta in judge.change.deltas(changed)
    )
    if no_code or (anew and not changed and judge.snapshot.fingerprint(item.folder) == folder):
        what = "nothing outside the item's folder" if no_code else "nothing"
        return [Finding("agent-idle", f"the agent changed {what}", hint="do the work in the files, and not in words")]
    return claim_node(bench, node.id)


def claim_node(bench: Workbench, node: str) -> Findings:
    outcome = claim(bench.workspace, bench.address, node)
    if outcome.result != "replayed":
        return () if outcome.accepted or outcome.result == "returned" else outcome.findings
    now = bench.workspace.judge().verdict(bench.address).node(node)
    return () if now.met else now.findings


def forge(bench: Workbench, progress: Progress, verdict: ItemVerdict, findings: Findings) -> Findings:
    stage, cycle = progress.route.stage, progress.cycle
    agent = bench.roster.agent(FORGE, _models(progress, verdict, FORGE))
    if all(is_managed(bench.workspace.policy, path) for path in bench.changed(progress.judge)):
        stages.require_in_scope(progress)  # a stray that is there already is not the agent's to mend
    prompt = prompts.forge_prompt(progress, verdict, findings)
    with bench.guard.watching(stage) as edits:
        answer = bench.ask(agent, prompt, stage, {"node": progress.node.id, "stage": stage})
    own = {artifact.path for artifact in verdict.node(progress.node.id).artifacts}
    judge, patterns = bench.workspace.judge(), cycle.output.patterns.written
    strays = _strays(bench, judge, stage, lambda path: progress.may_write(path) or path in own, patterns)
    if faults := [*filter(None, [answer.failure]), *edits, *strays]:
        return faults
    # On a first pass no review has left a digest to compare with, and the artefacts may be an earlier cycle's.
    first = all(entry.stage != stage for entry in progress.history)
    if first and progress.artefacts and not any(map(progress.may_write, bench.changed(judge))):
        hint = "do the work in the files; if there is none to do, a person ends the stage with `gitloop complete`"
        return [Finding("agent-idle", f"the agent changed nothing that matches {', '.join(patterns)}", hint=hint)]
    try:
        stages.finish_forge(
            bench.workspace, progress, f"pass {progress.passes + 1} of {progress.limit}", answer_all=True
        )
    except Refusal as refusal:
        return refusal.causes or (refusal.finding,)
    return ()


def appraise(bench: Workbench, progress: Progress, verdict: ItemVerdict) -> None:
    """Every seat must answer. There is no vote: what one finds is filed."""
    stage, seats, cancel = progress.route.stage, progress.cycle.output.seats, Event()
    stages.require_in_scope(progress)
    models = _models(progress, verdict, APPRAISE)
    agents = [bench.roster.agent(APPRAISE, [seat.model, *models], read_only=True) for seat in seats]
    asked = [prompts.appraise_prompt(progress, verdict, seat) for seat in seats]

    def sit(number: int) -> list[Remark] | Finding:
        seat, prompt = seats[number], asked[number]
        facts = {"node": progress.node.id, "stage": stage, "appraiser": seat.id, "seat": str(number + 1)}
        for attempt in (1, 2):
            answer = bench.ask(agents[number], prompt, f"{stage}-{number + 1}-{seat.id}-{attempt}", facts, cancel)
            if answer.failure:
                return answer.failure
            try:
                return appraisal(answer.text)
            except InputError as error:
                why = error.finding.message
                prompt += f"\nYour last answer could not be read ({why}). Answer with the YAML list alone.\n"
        message = f"the appraiser {seat.id} twice gave an answer that cannot be read: {why}"
        return Finding("bad-answer", message, hint=f"its output is in {answer.log}.out")

    with bench.guard.watching("") as edits, ThreadPoolExecutor(len(seats)) as pool:
        try:
            sittings = [pool.submit(copy_context().run, sit, number) for number in range(len(seats))]
            results = [session.result() for session in sittings]
        finally:
            cancel.set()
    faults = [result for result in results if isinstance(result, Finding)]
    if faults := [*faults, *edits, *_strays(bench, bench.workspace.judge(), stage, lambda path: False, ())]:
        bench.forget()  # what the appraiser changed is not the stage's to commit
        raise Refusal("stage-unfinished", f"{stage} is not finished", causes=tuple(faults))
    remarks = [remark for result in results if isinstance(result, list) for remark in result]
    stages.file_review(bench.workspace, progress, remarks, "")


def _models(progress: Progress, verdict: ItemVerdict, base: str) -> list[str]:
    models = progress.cycle.models
    return [models.get(base, ""), *chosen_models(verdict.brief), models.get("default", "")]


def _strays(bench: Workbench, judge: Judge, step: str, allowed: Callable[[str], bool], said: Sequence[str]) -> Findings:
    """The guard has dealt with the item's own bookkeeping. A record that a person's key has signed is no stray."""
    item = judge.item(bench.address)
    signed = {item.folder + "/" + record.file_name for record in item.trusted if item.policy.signatures != "off"}

    def is_ours(path: str) -> bool:
        if is_record_path(item.policy, path):
            return path.removesuffix(".sig") in signed
        return path.startswith(f"{item.folder}/") and is_managed(item.policy, path)

    return scope.violations(
        step, [path for path in bench.changed(judge) if not is_ours(path) and not allowed(path)], said
    )
