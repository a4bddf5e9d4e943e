"""An act is a module with `play(stage)`, and its docstring is its title. Each begins where the last one ended."""

from demo.acts import (
    approval,
    batch,
    bypass,
    early_code,
    honest_change,
    review_cycle,
    second_clone,
    set_up,
    small_fix,
    spec_edit,
)

ACTS = (set_up, early_code, approval, spec_edit, bypass, honest_change, small_fix, second_clone, review_cycle, batch)
