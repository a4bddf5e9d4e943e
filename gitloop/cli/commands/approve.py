"""`approve`."""

from gitloop.actions.approve import propose_approval
from gitloop.cli.signing import gate_options, sign, sign_appraisal
from gitloop.cli.terminal import Reply, Terminal, command
from gitloop.verdict.next_step import awaits_appraisal


@command("approve", "gitloop approve login")
@gate_options()
def approve(
    terminal: Terminal,
    item: str | None,
    pr: int | None,
    pr_repo: str | None,
    message: str,
    node: str | None,
    base: str | None,
    yes: bool,
) -> Reply:
    """Sign an approval of the gate that waits."""
    workspace = terminal.signing_workspace(base, yes)
    address = workspace.find(item, pr, pr_repo)
    if not node and awaits_appraisal(workspace.judge().verdict(address)):
        return sign_appraisal(terminal, workspace, address, message, yes)
    return sign(terminal, propose_approval(workspace, address, node, message), yes)
