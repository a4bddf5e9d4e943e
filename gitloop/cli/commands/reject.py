"""`reject`."""

from gitloop.actions.approve import propose_rejection
from gitloop.cli.signing import gate_options, sign
from gitloop.cli.terminal import Reply, Terminal, command
from gitloop.errors import Refusal
from gitloop.verdict.next_step import awaits_appraisal


@command("reject", 'gitloop reject login -m "Cover expired tokens"')
@gate_options(needs_message=True)
def reject(
    terminal: Terminal,
    item: str | None,
    pr: int | None,
    pr_repo: str | None,
    message: str,
    node: str | None,
    base: str | None,
    yes: bool,
) -> Reply:
    """Send the work back, with a reason."""
    workspace = terminal.signing_workspace(base, yes)
    address = workspace.find(item, pr, pr_repo)
    if not node and awaits_appraisal(workspace.judge().verdict(address)):
        arguments = address.arguments
        hint = f"run `gitloop feedback add {arguments} --file PATH --text TEXT`, then `gitloop approve {arguments}`"
        reason = f"{address.key} is at a person's stage, where feedback sends the work back"
        raise Refusal("wrong-stage", reason, hint=hint)
    return sign(terminal, propose_rejection(workspace, address, node, message), yes)
