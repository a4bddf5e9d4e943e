"""The one seam between a work item's loop and its pull requests' loops."""

import contextlib

from gitloop.errors import Finding, InputError
from gitloop.trust.layout import STATE, inner_loops, is_repository_name
from gitloop.verdict.gates.context import GateContext
from gitloop.verdict.gates.result import HookResult


def await_inner_loops(context: GateContext) -> HookResult:
    item, change = context.item, context.evaluation.judge.change
    if item.address.pr:
        return HookResult.skip("a pull request has no inner loops")
    declared: tuple[str, ...] = ()
    with contextlib.suppress(InputError):  # unreadable state blocks the item as a whole
        declared = item.state.repos if item.state else ()
    if bad := [name for name in declared if not is_repository_name(name)]:
        hint = f"declare them again with `gitloop repos {item.address.item} OWNER/REPO…`"
        message = f"`{bad[0]}` is not a repository name, so no loop could ever answer for it"
        return HookResult.block(Finding("bad-repository", message, f"{item.folder}/{STATE}", hint=hint))
    loops = [loop for loop in inner_loops(item.snapshot, item.policy, item.address.item) if change.exists(loop)]
    findings = []
    for address in loops:
        inner = context.verdict_on(address)
        if not inner.complete:
            where = f"cannot be read: {inner.findings[0].message}" if inner.findings else f"is at {inner.current}"
            message = f"pull request {address.pr_repo}#{address.pr} {where}"
            hint, folder = f"see `gitloop next {address.arguments}`", address.folder(item.policy)
            if not change.base.tree.files(folder):
                hint += f"; if it was abandoned, delete {folder}/"
            findings.append(Finding("inner-loop-open", message, hint=hint))
    started = {loop.pr_repo.casefold() for loop in loops}
    for name in (name for name in declared if name.casefold() not in started):
        hint = f"a person runs `gitloop start {item.address.item} --pr N --pr-repo {name}`"
        hint += "; if it needs none, declare the others again with `gitloop repos`"
        findings.append(Finding("inner-loop-open", f"{name} is declared and has no pull request yet", hint=hint))
    return HookResult.wait(*findings) if findings else HookResult.ok()
