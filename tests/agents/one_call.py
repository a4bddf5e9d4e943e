"""A program that puts its stdin to the agent that its argument names, and prints the `Answer` as JSON."""

import json
import sys

from gitloop.agents.calls import call_agent, log_path
from gitloop.agents.selector import AgentSelector
from gitloop.git.repository import Repository
from gitloop.trust.policy import Policy

ONE_CALL = (sys.executable, __file__)

if __name__ == "__main__":
    repo = Repository.discover(".")
    agent = AgentSelector.load(repo, Policy(), sys.argv[1]).agent("forge")
    answer = call_agent(agent, repo, sys.stdin.read(), log_path(repo, "item", "call"), {})
    print(json.dumps({**answer._asdict(), "failure": answer.failure and answer.failure.message}))
