"""One attempt at a node or an appraisal. Each gives what is still wrong, judged by the gates and the diff."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from threading import Event

from gitloop.actions.complete import ClaimResult, claim
from gitloop.actions.cycles import stages
from gitloop.agents.calls import Answer
from gitloop.errors import Finding, InputError, Refusal
from gitloop.loops.cycles.model import APPRAISE
from gitloop.runner import critics, prompts
from gitloop.runner.answers import appraisal
from gitloop.runner.availability import require_available, why_unavailable
from gitloop.runner.step_tracker import StepTracker
from gitloop.trust.layout import is_managed, is_record_path
from gitloop.trust.policy import Signatures
from gitloop.trust.steps import Step
from gitloop.verdict.cycles import scope
from gitloop.verdict.cycles.feedback import NewFeedback
from gitloop.verdict.cycles.status import CycleStatus
from gitloop.verdict.judge import Judge
from gitloop.verdict.result import ItemVerdict, NodeVerdict

Findings = Sequence[Finding]


def work_on_node(
    tracker: StepTracker,
    verdict: ItemVerdict,
    node: NodeVerdict,
    findings: Findings,
    needs_change: bool,
    critiques: Sequence[critics.Critique],
) -> Findings:
    """With `needs_change` the gates cannot tell whether the work was done, so something has to change.

    `critiques` are the reviews that sent the work back to this node. If its own review asks for changes, nothing is
    wrong with the attempt, and the node is not claimed.
    """
    workspace, policy = tracker.workspace, tracker.workspace.policy
    judge = workspace.judge()
    item, before = judge.item(tracker.address), tracker.whole_change(judge.change)
    declared = item.graph.nodes[node.id]
    agent = tracker.selector.agent(declared.model_label or node.id, [item.selection.model])
    folder_before = item.snapshot.fingerprint(item.folder)  # git does not see a guest's
    with tracker.guard.watching("") as undone:
        facts = {"node": node.id, "folder": item.work_folder}
        answer = tracker.ask(agent, prompts.node_prompt(item, verdict, node, findings, critiques), node.id, facts)
    judge = workspace.judge()
    folder_changed = judge.snapshot.fingerprint(item.folder) != folder_before
    require_available(answer, changed=has_edited(tracker, judge, before) or (verdict.guest and folder_changed))
    may_code = verdict.guest and not verdict.unmet(verdict.code_position)

    def allowed(path: str) -> bool:
        if owner := policy.item_of(path):
            return owner == tracker.address.item and not is_managed(policy, path)
        if policy.layout_item_of(path) == tracker.address.item:
            return True
        return may_code or not policy.guards(path) or verdict.opens_path(path)

    own = [artifact.path for artifact in node.artifacts] or ["the files of its step"]
    if faults := faults_of(answer, undone, scope.violations(node.id, paths_outside(tracker, judge, allowed), own)):
        return faults

    now = judge.item(tracker.address)
    if critics.critique_of(judge.change, now, declared):
        return ()
    for critique in critiques:
        if critics.has_sent_back(judge.change, now, critique.node):
            message = f"the code is as {critique.node} saw it when it asked for changes"
            return [Finding("agent-idle", message, hint=f"mend in the code what {critique.path} lists")]
    changed = [path for path in tracker.changed(judge.change) if not is_managed(policy, path)]
    hint = "do the work in the files, and not in words"
    if declared.phase == "implementation":
        changed_code = any(not policy.any_item_of(delta.path) for delta in judge.change.deltas(changed))
        if not changed_code:
            return [Finding("agent-idle", "the agent changed nothing outside the item's folder", hint=hint)]
    if needs_change and not changed and not folder_changed:
        return [Finding("agent-idle", "the agent changed nothing", hint=hint)]
    return claim_node(tracker, node.id)


def claim_node(tracker: StepTracker, node: str) -> Findings:
    outcome = claim(tracker.workspace, tracker.address, node)
    if outcome.result is ClaimResult.REPLAYED:
        now = tracker.workspace.judge().verdict(tracker.address).node(node)
        return () if now.met else now.findings
    if outcome.accepted or outcome.result is ClaimResult.RETURNED:
        return ()
    return outcome.findings


def appraise(tracker: StepTracker, status: CycleStatus, verdict: ItemVerdict) -> None:
    """Every seat must answer. There is no vote: what one finds is filed."""
    stage, seats, cancel = status.route.stage, status.cycle.output.seats, Event()
    stages.require_in_scope(status)
    models = models_for(status, APPRAISE)
    agents = [tracker.selector.agent(APPRAISE, [seat.model, *models], read_only=True) for seat in seats]
    asked = [prompts.appraise_prompt(status, verdict, seat) for seat in seats]
    unavailable: list[Refusal] = []

    def ask_appraiser(number: int) -> list[NewFeedback] | Finding:
        seat, prompt = seats[number], asked[number]
        facts = {"node": status.node.id, "stage": stage, "appraiser": seat.id, "seat": str(number + 1)}
        for attempt in (1, 2):
            answer = tracker.ask(agents[number], prompt, f"{stage}-{number + 1}-{seat.id}-{attempt}", facts, cancel)
            if refusal := why_unavailable(answer):
                unavailable.append(refusal)
                cancel.set()
                return refusal.finding
            if answer.failure:
                return answer.failure
            try:
                return appraisal(answer.text)
            except InputError as error:
                why = error.finding.message
                prompt += f"\nYour last answer could not be read ({why}). Answer with the YAML list alone.\n"
        message = f"the appraiser {seat.id} twice gave an answer that cannot be read: {why}"
        return Finding("bad-answer", message, hint=f"its output is in {answer.log}.out")

    with tracker.guard.watching("") as undone, ThreadPoolExecutor(len(seats)) as pool:
        try:
            futures = [pool.submit(copy_context().run, ask_appraiser, number) for number in range(len(seats))]
            results = [future.result() for future in futures]
        finally:
            cancel.set()
    failures = [result for result in results if isinstance(result, Finding)]
    outside = scope.violations(stage, paths_outside(tracker, tracker.workspace.judge(), lambda path: False))
    if faults := [*failures, *undone, *outside]:
        tracker.forget()  # what the appraiser changed is not the stage's to commit
        if unavailable:
            unavailable[0].causes = (*undone, *outside)  # the other seats failed because they were ended
            raise unavailable[0]
        raise Refusal("stage-unfinished", f"{stage} is not finished", causes=tuple(faults))
    feedback = [one for result in results if isinstance(result, list) for one in result]
    stages.file_review(tracker.workspace, status, feedback, "")


def has_edited(tracker: StepTracker, judge: Judge, before: Sequence[Step]) -> bool:
    edited = scope.changed_since(before, tracker.whole_change(judge.change))
    return not all(is_managed(judge.policy, path) for path in edited)


def models_for(status: CycleStatus, base: str) -> list[str]:
    models = status.cycle.models
    return [models.get(base, ""), status.item.selection.model, models.get("default", "")]


def faults_of(answer: Answer, undone: Findings, outside: Findings) -> Findings:
    failure = [answer.failure] if answer.failure else []
    return [*failure, *undone, *outside]


def paths_outside(tracker: StepTracker, judge: Judge, allowed: Callable[[str], bool]) -> list[str]:
    """The guard has dealt with the item's managed files. A record that a person's key has signed is in scope."""
    item = judge.item(tracker.address)
    signed = set()
    if item.policy.signatures is not Signatures.OFF:
        signed = {f"{item.folder}/{record.file_name}" for record in item.trusted}

    def is_gitloops(path: str) -> bool:
        if is_record_path(item.policy, path):
            return path.removesuffix(".sig") in signed
        return path.startswith(f"{item.folder}/") and is_managed(item.policy, path)

    return [path for path in tracker.changed(judge.change) if not is_gitloops(path) and not allowed(path)]
