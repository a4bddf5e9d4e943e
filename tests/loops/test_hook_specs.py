"""What a graph may say of a hook, against the code that there is."""

from gitloop.actions.pointer.effects import EFFECTS
from gitloop.loops.hook_specs import SHIPPED_HOOKS
from gitloop.verdict.gates.table import GATES, document_gates


def test_each_shipped_hook_is_a_gate_or_an_effect_as_its_spec_says():
    code = {**dict.fromkeys(GATES | document_gates(), False), **dict.fromkeys(EFFECTS, True)}
    assert {name: spec.effect for name, spec in SHIPPED_HOOKS.items()} == code
