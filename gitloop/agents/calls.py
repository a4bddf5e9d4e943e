"""Starts an agent, keeps what it printed, and unwraps its answer."""

import contextlib
import json
import os
import re
from collections.abc import Mapping
from threading import Event
from typing import Any, NamedTuple

from gitloop.agents.selector import Agent
from gitloop.errors import Finding, GitloopError
from gitloop.git.repository import Repository
from gitloop.system.clock import now
from gitloop.system.process import UNDER_RUN, run_command


class Answer(NamedTuple):
    text: str
    tokens: int | None
    """None if the agent does not report them."""
    log: str
    failure: Finding | None
    cost: float | None = None
    """In US dollars. None if the agent does not report it."""
    unavailable: str = ""
    """Why it could not work at all, if it says so: a limit, an overload, or that it is signed out."""
    exit_code: int | None = 0
    """None if gitloop ended it, as after a timeout."""


class _Printed(NamedTuple):
    text: str
    tokens: int | None = None
    reports_error: bool = False


def logs_folder(repo: Repository, item: str) -> str:
    return f"{repo.common_dir}/gitloop/logs/{item}"


def log_path(repo: Repository, item: str, name: str) -> str:
    """A new name, with no suffix, among an item's logs. They sort by time."""
    folder = logs_folder(repo, item)
    os.makedirs(folder, exist_ok=True)
    return f"{folder}/{re.sub('[-:.]', '', now())}-{re.sub(r'[^A-Za-z0-9.]+', '-', name)[:80]}"


def call_agent(
    agent: Agent, repo: Repository, prompt: str, log: str, facts: Mapping[str, str], cancel: Event | None = None
) -> Answer:
    """`facts` reach the agent's environment too, each as `GITLOOP_<NAME>`."""
    with open(f"{log}.prompt.md", "w", encoding="utf-8", errors="replace") as file:
        file.write(prompt)
    told = {f"GITLOOP_{name.upper()}": value for name, value in {**facts, "model": agent.model}.items()}
    env = {**told, UNDER_RUN: repo.root}
    try:
        outcome = run_command(
            agent.arguments, repo.root, agent.timeout, stdin=prompt, env=env, whole=True, log=log, cancel=cancel
        )
    except OSError as error:
        if error.filename != agent.arguments[0]:
            raise
        message = f"the agent `{agent.arguments[0]}` cannot be started: {error.strerror}"
        raise GitloopError("missing-program", message, hint="install it, or name another with --agent") from None
    printed = _unwrapped(outcome.output)
    if outcome.code != 0:
        how = outcome.describe(agent.timeout)
    elif printed.reports_error:
        how = "reported an error"
    else:
        return Answer(printed.text, printed.tokens, log, None)
    message = f"the agent {how}\n{outcome.tail(8)}".strip()
    failure = Finding("agent-failed", message, hint=f"its output is in {log}.out and .err")
    return Answer(printed.text, printed.tokens, log, failure, exit_code=outcome.code)


def _unwrapped(output: str) -> _Printed:
    """claude and gemini put their answer in a JSON envelope, beside its cost. Any agent may do the same."""
    try:
        envelope = json.loads(output)
    except (ValueError, RecursionError):
        envelope = None
    if not isinstance(envelope, dict):
        return _Printed(output)
    text = envelope.get("result", envelope.get("response"))
    if not isinstance(text, str):
        text = output
    reports_error = bool(envelope.get("is_error") or envelope.get("error"))
    return _Printed(text, _tokens(envelope), reports_error)


def _tokens(envelope: dict[str, Any]) -> int | None:
    counts = []
    with contextlib.suppress(LookupError, AttributeError, TypeError):
        counts += [count for key, count in (envelope.get("usage") or {}).items() if key.endswith("put_tokens")]
        counts += [model["tokens"]["total"] for model in envelope["stats"]["models"].values()]
    counts = [count for count in counts if isinstance(count, int)]
    return sum(counts) if counts else None
