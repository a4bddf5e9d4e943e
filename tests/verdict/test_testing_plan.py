"""The testing plan is approved with the design, and answered after the implementation."""

import json

from tests.support import specs

ITEM = "docs/specs/login"


def test_the_plan_is_approved_with_the_design_and_gated_again_at_verification(repo):
    repo.designed()
    assert repo.json("reject", "-m", "Cover a lockout", "--yes", code=0)["pointer"] == "design"
    repo.gitloop("complete")
    assert json.loads(repo.read(f"{ITEM}/work-item-state.json"))["phase"] == "test-planning"
    repo.replace(f"{ITEM}/testing-plan.md", "A right password", "- [ ] A lockout\n\nA right password")
    repo.gitloop("approve", "--yes")
    repo.gitloop("complete", code=1)
    for name in ("design.md", "testing-plan.md"):
        assert "status: approved" in repo.read(f"{ITEM}/{name}")
        assert "Cover a lockout" in repo.read(f"{ITEM}/{name}")

    repo.write(f"{ITEM}/tasks.md", specs.TASKS_DONE)
    repo.gitloop("complete")
    repo.gitloop("complete")
    assert json.loads(repo.read(f"{ITEM}/work-item-state.json"))["phase"] == "verification"
    assert repo.gitloop("complete", "--format=json").rules == {"section-empty", "task-open"}
