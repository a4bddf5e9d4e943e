"""`check`."""

import click

from gitloop.actions.find_item import find_item
from gitloop.actions.run_checks import with_tests
from gitloop.cache import Cache
from gitloop.cli.output import Format
from gitloop.cli.terminal import SERVICE_FORMATS, Reply, Terminal, base_option, command
from gitloop.errors import Finding, GitloopError
from gitloop.git.branches import resolve
from gitloop.git.index import staged_tree
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.report.annotations import ruling_annotations
from gitloop.report.data import ruling_json
from gitloop.report.items import check_rows
from gitloop.rules.check import FailOn, check_items, check_merge, naming_staged_records
from gitloop.rules.ruling import Ruling
from gitloop.rules.staged import judge_staged
from gitloop.trust.change import Change
from gitloop.verdict.find_base import find_base
from gitloop.verdict.judge import Judge, JudgeOptions


@command("check", "gitloop check --base origin/main --run", formats=SERVICE_FORMATS)
@click.argument("items", nargs=-1, metavar="[ITEM]...")
@click.option("--all", "everything", is_flag=True, help="Every item.")
@click.option("--pr", type=click.IntRange(1, 10**9 - 1), metavar="N", help="That pull request's loop.")
@click.option("--pr-repo", metavar="OWNER/REPO", help="The pull request's repository, if another.")
@click.option("--staged", is_flag=True, help="Judge the index as the commit hook would.")
@click.option("--rev", metavar="REV", help="Judge a commit, not the working tree.")
@base_option
@click.option("--merge", is_flag=True, help="The merge rule against the base branch; on it, for its latest change.")
@click.option("--recompute", is_flag=True, help="Ignore the cache.")
@click.option("--run", is_flag=True, help="Run the policy's tests, and ignore receipts.")
@click.option("--setup", is_flag=True, help="With --run: run the policy's setup in this checkout first, as CI needs.")
@click.option("--verdict-only", is_flag=True, help="The merge rule with none of the change's code, and no receipts.")
@click.option("--fail-on", type=click.Choice(["unmet", "block"]), default="unmet", help="What fails an item.")
def check(
    terminal: Terminal,
    items: tuple[str, ...],
    everything: bool,
    pr: int | None,
    pr_repo: str | None,
    staged: bool,
    rev: str | None,
    base: str | None,
    merge: bool,
    recompute: bool,
    run: bool,
    setup: bool,
    verdict_only: bool,
    fail_on: str,
) -> Reply:
    """Judge items, the staged change, or a branch against its base.

    --staged applies the commit rule, and --base or --merge the merge rule. Otherwise each item must be complete.
    """
    if everything and items:
        raise GitloopError("usage", "--all and ITEM cannot be given together", hint="choose one")
    if staged and (rev or merge):
        raise GitloopError("usage", "--staged and --rev or --merge cannot be given together", hint="choose one")
    if setup and not run:
        raise GitloopError("usage", "--setup needs --run", hint="add --run")
    by_merge = not staged and (merge or base is not None)
    if verdict_only and (run or items or everything or not by_merge):
        message = "--verdict-only needs --base or --merge, and takes no ITEM, --all, --staged or --run"
        raise GitloopError("usage", message, hint="run `gitloop check --base REF --verdict-only`")
    repo = terminal.repo
    cache = Cache(None if recompute or by_merge else repo.common_dir)
    head = _commit(repo, rev) if rev else repo.commit("HEAD")
    ruling = None
    if staged:
        tree = staged_tree(repo)
        ruling = judge_staged(repo, tree, cache, base)
        judge = _judge_of(repo, tree, head, ruling, cache, tests_run=run)
    elif by_merge:
        ruling = check_merge(repo, base, head, tests_run=run or verdict_only, runs_its_hooks=not verdict_only)
        judge = _judge_of(repo, Tree.of(repo, head), head, ruling, cache, tests_run=run)
        if ruling.findings and not (rev or repo.bare):
            ruling = naming_staged_records(repo, ruling)
    elif rev:
        judge = _judge_of(repo, Tree.of(repo, head), head, None, cache, tests_run=run)
    else:
        judge = terminal.workspace(recompute=recompute).judge(tests_run=run)
    if everything:
        addresses = judge.change.addresses()
    elif items or ruling:
        addresses = [find_item(judge, item, pr, pr_repo) for item in items]
    else:
        addresses = [find_item(judge, None, pr, pr_repo)]
    if ruling:
        # A rule decides alone. Items that were asked for are reported beside those that it judged.
        judged = {verdict.address for verdict in ruling.items}
        asked_for = [judge.verdict(address) for address in addresses if address not in judged]
        ruling = ruling._replace(items=(*ruling.items, *asked_for))
    else:
        ruling = check_items(judge, addresses, FailOn(fail_on), recompute=recompute)
    if run:
        ruling = with_tests(ruling, judge, terminal.progress, set_up_here=setup)
    elif verdict_only and ruling.ok and ruling.base.policy.tests:
        ruling = ruling.adding(notices=[Finding("tests-not-run", "this verdict leaves the tests to `check --run`")])
    data = ruling_json(ruling) if terminal.format is Format.JSON else {}
    annotations = ruling_annotations(ruling) if terminal.format in SERVICE_FORMATS else []
    return Reply(data, check_rows(ruling), ruling.ok, annotations=annotations)


def _judge_of(
    repo: Repository, tree: Tree, head: Oid | None, ruling: Ruling | None, cache: Cache, *, tests_run: bool
) -> Judge:
    """Sees what the rule saw, if there was one: its base, and for a merge the files that would land."""
    base = ruling.base if ruling else find_base(repo, tree, cache)
    heads = [head] if head else []
    if ruling and ruling.result and base.commit:
        tree, heads = ruling.result, [base.commit, *heads]
    return Judge(Change(base, tree, heads), cache, JudgeOptions(tests_run=tests_run))


def _commit(repo: Repository, revision: str) -> Oid:
    if commit := resolve(repo, revision):
        return commit
    raise GitloopError(
        "unknown-revision", f"`{revision}` is not a commit in this clone", hint="check the name, or fetch it"
    )
