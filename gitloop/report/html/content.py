"""What a report has: every item that is in flight or has landed, and this clone's batches."""

import os
import shlex
from collections import Counter

from gitloop import __version__
from gitloop.actions.branch_items import BranchItems, branch_items
from gitloop.actions.review.inbox import waiting_item
from gitloop.actions.workspace import Workspace
from gitloop.errors import GitloopError
from gitloop.limits import SHOWN_FILES
from gitloop.loops.model import PHASES
from gitloop.loops.terms import Actor
from gitloop.report.data import Json, findings_json, policy_json
from gitloop.report.html.batch_details import batches_json
from gitloop.report.html.item_details import ItemDetails, in_flight_details, landed_details, unreadable
from gitloop.report.html.landings import Landings
from gitloop.report.html.source_budget import REPORT_BYTES, sources_json
from gitloop.report.html.sources import SourcesInFlight
from gitloop.report.items import group_order
from gitloop.system.clock import now
from gitloop.trust.change import Change
from gitloop.verdict.judge import Judge


def report_json(workspace: Workspace, *, with_source: bool = True) -> Json:
    """Without source, it has no line of any file, and nothing that a test printed."""
    repo, found = workspace.repo, branch_items(workspace)
    in_flight, landed = _in_flight(found), _landed(workspace)
    in_flight.sort(key=lambda one: (one.content["waitsFor"] != Actor.HUMAN, one.content["archived"] is not None))
    landed.sort(key=lambda one: one.content.get("landing", {}).get("at", ""), reverse=True)
    everything = [*in_flight, *landed]
    sources = sources_json(repo, [one.sources for one in everything], with_source=with_source)
    items = [one.content | shown for one, shown in zip(everything, sources, strict=True)]
    if not with_source:
        for item in items:
            _drop_quotes(item)
    return {
        "repository": os.path.basename(repo.root),
        "branch": repo.branch(),
        "commit": repo.commit("HEAD"),
        "base": workspace.base.name,
        "at": now(),
        "version": __version__,
        "policy": {**policy_json(workspace.base), "adopted": workspace.base.adopted},
        "budget": {"bytes": REPORT_BYTES, "files": SHOWN_FILES} if with_source else None,
        "groups": list(group_order(PHASES)),
        "items": sorted(items, key=lambda item: item["id"]),
        "withoutItems": [
            {"branch": place.name, "command": shlex.join(["gitloop", "review", place.name])}
            for place in found.without_items
        ],
        "problems": findings_json(found.problems),
        "batches": batches_json(repo, {one.content["id"] for one in landed}),
    }


def _landed(workspace: Workspace) -> list[ItemDetails]:
    """From the base itself: this worktree may have an older copy, or none."""
    base = workspace.base
    if base.commit is None:
        return []
    judge = Judge(Change(base, base.tree, [base.commit]), workspace.cache, catalog=lambda: workspace.catalog)
    landings = Landings(base, workspace.cache)
    return [
        landed_details(judge, address, landings, workspace.cache)
        for address in filter(judge.change.landed, judge.change.addresses())
    ]


def _drop_quotes(item: Json) -> None:
    if item.get("failedTests"):
        item["failedTests"]["output"] = ""
    for entry in item["history"]:
        for comment in entry.get("comments", ()):
            comment["quote"] = ""


def _in_flight(found: BranchItems) -> list[ItemDetails]:
    """Copies of one item that have each gone their own way are all there, each with an address of its own."""
    copies = Counter(address for address, _ in found.items)
    sources = {place: SourcesInFlight(place) for place in found.places}
    seen, listed = set(), []
    for address, place in found.items:
        try:
            waiting = waiting_item(address, place, is_only_copy=copies[address] == 1)
            details = in_flight_details(address, place, waiting, sources[place])
        except (GitloopError, OSError) as error:
            details = unreadable(address, error)
        if copies[address] > 1 or not (place.is_here and place.is_on_disk):
            details.content["branch"] = place.name or os.path.basename(place.folder or "")
        if address in seen:
            details.content["key"] = f"{address.key}@{details.content['branch']}"
        details.content["copies"] = copies[address]
        seen.add(address)
        listed.append(details)
    return listed
