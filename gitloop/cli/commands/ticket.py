"""`ticket`."""

import click

from gitloop.actions.item_tickets import landed_tickets
from gitloop.actions.start_ticket import spelled
from gitloop.actions.workspace import Workspace
from gitloop.cli.terminal import Reply, Terminal, command
from gitloop.errors import GitloopError
from gitloop.git.snapshot import Tree
from gitloop.trackers.refs import typed_key
from gitloop.trackers.tracker import ClosingTracker
from gitloop.trackers.upkeep import close_ticket, set_phase_label
from gitloop.trust.policy import CONFIG_PATH, TrackerSetting
from gitloop.verdict.find_base import named_tip


@command("ticket", "gitloop ticket --since HEAD~1")
@click.argument("items", nargs=-1, metavar="[ITEM]...")
@click.option("--since", metavar="REV", help="The tickets of all that has landed on the base since then.")
def ticket(terminal: Terminal, items: tuple[str, ...], since: str | None) -> Reply:
    """Close a landed item's ticket, or label one that is in flight.

    It does what the policy's `tracker` asks for. Run it after a merge on the host, or when a warning says so.
    """
    workspace = terminal.workspace()
    setting = workspace.policy.tracker
    if setting is None or not (setting.close or setting.labels):
        hint = f"land `close: true` or `labels: true` under `tracker` in {CONFIG_PATH}"
        raise GitloopError("usage", "the policy asks for nothing to be done to a ticket", hint=hint)
    base = workspace.base.tree
    if since == "":
        raise GitloopError("usage", "--since is empty", hint="give it a revision")
    named = [_key(typed, setting) for typed in items or ([] if since else [workspace.find(None).item])]
    just_landed = []
    if since:
        before = Tree.of(workspace.repo, named_tip(workspace.repo, since).commit)
        just_landed = landed_tickets(workspace.policy, base, before)
    keys = [*named, *just_landed]
    if not keys:
        return Reply({"tickets": []}, [f"no ticket's item has landed on {workspace.base.name} since {since}"])
    tracker = workspace.trackers.of_policy
    if tracker is None:
        hint = "unset GITLOOP_NO_TRACKER, and git's setting gitloop.tracker"
        raise GitloopError("usage", "the tracker is turned off here", hint=hint)
    # Only a ticket that is named calls for a reading of every item on the base.
    landed, results = set(landed_tickets(workspace.policy, base) if named else just_landed), []
    for key in dict.fromkeys(keys):
        try:
            said = (
                _close(workspace, tracker, key, setting) if key in landed else _label(workspace, tracker, key, setting)
            )
            results.append({"key": key, "ok": True, "message": said})
        except GitloopError as error:
            if error.finding.rule == "tracker-token":
                raise
            results.append({"key": key, "ok": False, "message": f"{error.finding.message}; {error.finding.hint}"})
    is_done = all(result["ok"] for result in results)
    rows = [f"{result['key']}: {result['message']}" for result in results]
    return Reply({"tickets": results}, rows, is_done, code=None if is_done else 2)


def _key(typed: str, setting: TrackerSetting) -> str:
    key = typed_key(typed, setting)
    if key is None:
        hint = f"give a key such as {setting.projects[0]}-7"
        raise GitloopError("unknown-issue", f"`{typed}` is not a ticket of {setting.site}", hint=hint)
    return key


def _close(workspace: Workspace, tracker: ClosingTracker, key: str, setting: TrackerSetting) -> str:
    if not setting.close:
        return "it has landed, and the policy does not ask to close its ticket"
    return "closed" if close_ticket(workspace.trackers, tracker, key) else "closed already"


def _label(workspace: Workspace, tracker: ClosingTracker, key: str, setting: TrackerSetting) -> str:
    judge = workspace.judge()
    phase = judge.verdict_without_code(workspace.find(spelled(judge, key))).phase
    unlanded = f"it has not landed on {workspace.base.name}"
    return f"labelled {set_phase_label(tracker, key, phase)}; {unlanded}" if setting.labels and phase else unlanded
