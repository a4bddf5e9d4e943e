"""From tasks to a battle plan: each task's triage, what it waits for, its worktree and its wave."""
