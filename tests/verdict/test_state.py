import json

from hypothesis import example, given
from hypothesis import strategies as st

from gitloop.verdict.state import State, Transition, dump_state, parse_state


@given(st.text())
@example("a \x7f\x85\x9b \u2028 \ufeff\uffff 👨‍🔧 \\ud83d\\udc68 \\👨 /")
def test_a_state_reads_back_as_gitloop_or_any_other_json_writer_saves_it(goal):
    state = State("login", "loop", "design", goal=goal, transitions=(Transition("", "design", "started", "now"),))
    written = dump_state(state)
    resaved = json.dumps(json.loads(written), indent="\t").replace("\n", "\r\n").encode("utf-8-sig")

    assert parse_state(written, "state.json") == parse_state(resaved, "state.json") == state
