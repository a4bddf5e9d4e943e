"""What is read from the output of a command of the user's own, and what a person is shown of it."""

import json
from types import SimpleNamespace

import pytest

from gitloop.agents.calls import call_agent
from gitloop.agents.selector import Agent
from gitloop.agents.transcripts import readable

CLAUDE = {"session_id": "s", "uuid": "u"}
FAILED_TURN = {"type": "turn.failed", "error": {"message": "You've hit your usage limit."}}


@pytest.fixture
def answer_to(tmp_path):
    def called(*lines, code=0):
        printed = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
        agent = Agent(("sh", "-c", f"cat; exit {code}"), "", 60)
        return call_agent(agent, SimpleNamespace(root=str(tmp_path)), printed, str(tmp_path / "log"), {})

    return called


def test_an_envelope_gives_the_tokens_of_every_model_and_the_cost(answer_to):
    models = {"main": {"inputTokens": 90, "outputTokens": 10}, "sub": {"cacheReadInputTokens": 900, "costUSD": 3}}
    answer = answer_to({"result": "[]", "usage": {"input_tokens": 90}, "modelUsage": models, "total_cost_usd": 0.25})
    assert (answer.text, answer.tokens, answer.cost, answer.failure) == ("[]", 1000, 0.25, None)


@pytest.mark.parametrize("amount", [-1, True, "3", float("nan"), float("inf"), 10**400, [1]], ids=lambda a: str(a)[:9])
def test_what_is_no_amount_is_not_counted(answer_to, amount):
    answer = answer_to({"result": "[]", "usage": {"input_tokens": amount}, "total_cost_usd": amount})
    assert (answer.text, answer.tokens, answer.cost) == ("[]", None, None)


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        ([{"is_error": True, "api_error_status": 429, "result": "Spent\nmore"}], "its usage limit is reached: Spent"),
        ([{"error": {"code": 503, "message": "Busy"}}], "it is overloaded: Busy"),
        ([{"type": "thread.started"}, FAILED_TURN], "its usage limit is reached: You've hit your usage limit."),
        (
            [
                {**CLAUDE, "type": "assistant", "error": "authentication_failed"},
                {**CLAUDE, "type": "result", "is_error": True, "api_error_status": None, "result": "Not logged in"},
            ],
            "it is signed out: Not logged in",
        ),
    ],
)
def test_a_report_of_an_outage_is_a_failure_too(answer_to, lines, reason):
    answer = answer_to(*lines)
    assert answer.unavailable == reason and answer.failure


@pytest.mark.parametrize(
    "lines",
    [
        ["429: rate limit. You've hit your usage limit"],
        [{"is_error": True, "result": "I could not build the rate limit, or return 429"}],
        [{"result": "Done", "api_error_status": 429}],
        ["The log has this line:", FAILED_TURN],
    ],
)
def test_an_answer_that_speaks_of_a_limit_is_no_outage(answer_to, lines):
    answer = answer_to(*lines, code=1)
    assert answer.failure and answer.unavailable == ""


def test_a_stream_that_breaks_off_fails_with_its_last_readable_lines(answer_to):
    use = {"type": "tool_use", "name": "Bash", "input": {"command": "make test"}}
    answer = answer_to({**CLAUDE, "type": "system"}, {**CLAUDE, "type": "assistant", "message": {"content": [use]}})
    assert (answer.text, answer.failure.message) == ("", "the agent reported an error\nrun make test")


@pytest.mark.parametrize("line", ["plain words", "", "  {not json", '{"file": "a.py"}', "[]", '{"a":' * 5000])
def test_what_is_no_event_is_shown_as_it_is(line):
    assert readable(f"{line}\n") == [line]


def test_an_envelope_is_shown_as_its_answer():
    assert readable(json.dumps({"response": "One\n\nTwo \ud800"})) == ["One", "Two ?"]


@pytest.mark.parametrize("odd", [None, 7, "text", [None], {"content": 1}])
def test_an_event_with_fields_of_other_types_is_still_read(answer_to, odd):
    keys = ("message", "item", "part", "error", "usage", "stats", "parameters", "modelUsage", "code", "text")
    forms = (CLAUDE, {"timestamp": "t"}, {"sessionID": "s", "timestamp": 1}, {})
    types = ("assistant", "tool_use", "step_finish", "error", "result", "item.completed", "turn.failed", "acp.result")
    for form in forms:
        events = [{**dict.fromkeys(keys, odd), **form, "type": one} for one in types]
        assert all("\n" not in row for event in events for row in readable(json.dumps(event)))
        for first in (0, 1, 5, 7):
            assert answer_to(*events[first:], code=1).unavailable == ""
