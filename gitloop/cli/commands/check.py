"""`check`."""

import click

from gitloop.actions.find_item import find_item
from gitloop.actions.run_checks import with_tests
from gitloop.cache import Cache
from gitloop.cli.output import Format
from gitloop.cli.terminal import SERVICE_FORMATS, Reply, Terminal, base_option, command
from gitloop.errors import GitloopError
from gitloop.git.branches import resolve
from gitloop.git.index import staged_tree
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.report.annotations import ruling_annotations
from gitloop.report.data import ruling_json
from gitloop.report.items import check_rows
from gitloop.rules.check import check_items, check_merge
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
    fail_on: str,
) -> Reply:
    """Judge items, the staged change, or a branch against its base.

    --staged applies the commit rule, and --base or --merge the merge rule. Otherwise each item must be complete.
    """
    if (staged and (rev or merge)) or (everything and items):
        clash = "--all and ITEM" if everything and items else "--staged and --rev or --merge"
        raise GitloopError("usage", f"{clash} cannot be given together", hint="choose one")
    repo = terminal.repo
    by_merge = not staged and (merge or base is not None)
    cache = Cache(None if recompute or by_merge else repo.common_dir)
    head = _commit(repo, rev) if rev else repo.commit("HEAD")
    if staged or rev or by_merge:
        tree = staged_tree(repo) if staged else Tree.of(repo, head)
        rule = (
            judge_staged(repo, tree, cache, base)
            if staged
            else check_merge(repo, base, head, tests_run=run)
            if by_merge
            else None
        )
        found = rule.base if rule else find_base(repo, tree, cache)
        heads = [head] if head else []
        if rule and rule.result and found.commit:
            tree, heads = rule.result, [found.commit, *heads]
        judge = Judge(Change(found, tree, heads), cache, JudgeOptions(tests_run=run))
    else:
        rule, judge = None, terminal.workspace(recompute=recompute).judge(tests_run=run)
    named = items or (() if everything or rule else (None,))
    addresses = judge.change.addresses() if everything else [find_item(judge, item, pr, pr_repo) for item in named]
    if rule:
        # A rule decides alone. Items that were asked for are reported beside those that it judged.
        judged = {verdict.address for verdict in rule.items}
        ruling = rule._replace(items=(*rule.items, *(judge.verdict(a) for a in addresses if a not in judged)))
    else:
        ruling = check_items(judge, addresses, fail_on, recompute=recompute)
    if run:
        ruling = with_tests(ruling, judge, terminal.progress)
    data = ruling_json(ruling) if terminal.format is Format.JSON else {}
    annotations = ruling_annotations(ruling) if terminal.format in SERVICE_FORMATS else []
    return Reply(data, check_rows(ruling), ruling.ok, annotations=annotations)


def _commit(repo: Repository, revision: str) -> Oid:
    if commit := resolve(repo, revision):
        return commit
    raise GitloopError(
        "unknown-revision", f"`{revision}` is not a commit in this clone", hint="check the name, or fetch it"
    )
