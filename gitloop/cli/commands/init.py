"""`init`."""

import sys
from functools import partial
from pathlib import Path

import click

from gitloop.actions.workspace import setting_up
from gitloop.cli.output import show
from gitloop.cli.signer import enrol_passkey
from gitloop.cli.terminal import Reply, Terminal, command
from gitloop.errors import GitloopError
from gitloop.install.ci_recipes import CiHost
from gitloop.install.first_key import Enrol, KeyRequest
from gitloop.install.first_loops import FoundLayout
from gitloop.install.init import Request, SetUp, has_key_to_choose, layouts_to_propose, set_up
from gitloop.keys.own_key import signing_key
from gitloop.report.installation import installation_json, installation_rows
from gitloop.report.text import problem_rows
from gitloop.trust.policy import Layout
from gitloop.trust.set_up import GITLAB_RECIPE


@command("init", "gitloop init --passkey --loop spec --test 'pytest -q'")
@click.option("--passkey", is_flag=True, help="Sign with Touch ID, a phone or a security key, through your browser.")
@click.option("--key", metavar="PATH", help="Your SSH key, if not the one that git signs with.")
@click.option("--new-key", is_flag=True, help="Make a key in ~/.ssh.")
@click.option("--unattended-key", is_flag=True, help="Accept a key that signs with no prompt, as any agent could.")
@click.option("--unsigned", is_flag=True, help="No signatures: records name a person and prove nothing.")
@click.option("--test", "tests", metavar="CMD", multiple=True, help="A command that must pass. May be repeated.")
@click.option(
    "--loop", "loops", metavar="NAME", multiple=True, help="The default loop. Repeat it to let anyone start more."
)
@click.option("--layout", type=click.Choice([tool.value for tool in Layout]), help="Gate that tool's specs in place.")
@click.option("--base", metavar="BRANCH", help="The base branch, if not the repository's default one.")
@click.option("--no-hooks", is_flag=True, help="Do not install the git hooks.")
@click.option("--ci", type=click.Choice([host.value for host in CiHost]), help="Write a CI recipe for that host too.")
@click.option("--ci-source", metavar="URL", help="Where CI installs gitloop from, if not where this copy came from.")
def init(
    terminal: Terminal,
    passkey: bool,
    key: str | None,
    new_key: bool,
    unattended_key: bool,
    unsigned: bool,
    tests: tuple[str, ...],
    loops: tuple[str, ...],
    layout: str | None,
    base: str | None,
    no_hooks: bool,
    ci: str | None,
    ci_source: str | None,
) -> Reply:
    """Give a repository a policy, hooks and `make check`.

    In a clone that has a policy it sets only your key, the hooks, the base and a --ci recipe. It commits nothing.
    """
    if [passkey, key is not None, new_key, unsigned].count(True) > 1:
        raise GitloopError(
            "usage", "--passkey, --key, --new-key and --unsigned cannot be given together", hint="choose one"
        )
    if key == "":
        raise GitloopError("usage", "--key is empty", hint="give it the path of an SSH key")
    if ci_source is not None and not ci:
        raise GitloopError("usage", "--ci-source needs --ci", hint="add --ci github or --ci gitlab")
    enrol = partial(enrol_passkey, terminal)
    own_key = KeyRequest(key, new_key, unattended_key, sys.stdin.isatty(), enrol if passkey else None)
    host, tool = CiHost(ci) if ci else None, Layout(layout) if layout else None
    request = Request(own_key, unsigned, tests, base, not no_hooks, host, ci_source, loops, tool)
    found = layouts_to_propose(terminal.repo, request)
    if own_key.ask and found:
        request, found = request._replace(layout=_chosen_layout(terminal, found)), []
    if own_key.ask and has_key_to_choose(terminal.repo, request):
        request = request._replace(key=_chosen_key(terminal, own_key, enrol))
    with setting_up(terminal.repo):
        done = set_up(terminal.repo, request)
    hooks = done.installation._replace(notices=[*done.installation.notices, *(one.notice for one in found)])
    steps = _next_steps(done, request.layout)
    rows = [f"wrote {path}" for path in done.written] or ["the policy is here already"]
    setup, copy = (done.proposal.setup, done.proposal.copy) if done.proposal else ([], [])
    rows += [
        *(f"setup, from a lock file: {line}" for line in setup),
        *(f"copy to each worktree: {path}" for path in copy),
    ]
    rows += [f"base branch: {done.base}", f"signing key: {done.key or 'none'}", *installation_rows(hooks)]
    rows += [*problem_rows(hooks.findings, hooks.notices), "next:", *(f"  {step}" for step in steps)]
    data = {"created": done.created, "base": done.base, "key": done.key, "written": done.written, "next": steps}
    return Reply({**data, "setup": setup, "copy": copy, **installation_json(hooks)}, rows, not hooks.findings)


def _chosen_layout(terminal: Terminal, found: list[FoundLayout]) -> Layout | None:
    for layout, folder in found:
        answer = terminal.ask(f"{folder}/ looks like {layout}'s. Gate its specs where they are? [Y/n]", "--layout")
        if not answer.lower().startswith("n"):
            return layout
    return None


def _chosen_key(terminal: Terminal, request: KeyRequest, enrol: Enrol) -> KeyRequest:
    choices = {
        "a passkey: Touch ID, a phone or a security key, whose touch no agent can give": request._replace(enrol=enrol),
        "a new SSH key, with a passphrase": request._replace(new=True),
    }
    if configured := signing_key(terminal.repo):
        choices[f"the key that git is set up with, {configured}"] = request
    by_number = {str(number): choice for number, choice in enumerate(choices, start=1)}
    show(["How will you sign?", *(f"  {number}. {choice}" for number, choice in by_number.items())], error=True)
    while True:
        answer = terminal.ask("Choose [1]:", "--passkey, --new-key or --key PATH") or "1"
        if answer in by_number:
            return choices[by_number[answer]]
        show([f"answer with a number from 1 to {len(by_number)}"], error=True)


def _next_steps(done: SetUp, layout: Layout | None) -> list[str]:
    if not done.written:
        return ["gitloop doctor", "gitloop status"]
    prefix = "" if Path(done.written[0]).exists() else ":/"
    to_edit = [GITLAB_RECIPE] if any(one.rule == "ci-include" for one in done.installation.notices) else []
    paths = " ".join(prefix + path for path in (*done.written, *to_edit))
    if not done.created:
        return [f'git add {paths} && gitloop signoff -m "Run gitloop in CI" && git commit -m "Run gitloop in CI"']
    begin = f"on a branch, write a spec with {layout}; then: gitloop next" if layout else "gitloop start ITEM"
    return [f'git add {paths} && git commit -m "Adopt gitloop"', begin]
