"""What an item needs now. `next` says it, and so does every verb that moves the item."""

from gitloop.cli.terminal import Reply
from gitloop.report.data import next_json
from gitloop.report.items import next_rows
from gitloop.trust.layout import Address
from gitloop.verdict.judge import Judge
from gitloop.verdict.next_step import assignment


def upcoming(judge: Judge, address: Address) -> Reply:
    verdict = judge.verdict(address)
    node = assignment(verdict).node
    if not (node and node.stage):
        return Reply(next_json(verdict), next_rows(verdict))
    from gitloop.report.cycles import briefing_json, briefing_rows
    from gitloop.verdict.cycles.briefing import briefing
    from gitloop.verdict.cycles.status import CycleStatus

    item = judge.item(address)
    facts = briefing(CycleStatus(judge.change, item, item.graph.nodes[node.id]))
    return Reply({**next_json(verdict), "cycle": briefing_json(facts)}, next_rows(verdict, briefing_rows(facts)))
