"""Sets a clone up, and examines the result: the policy, git's hooks, CI and coding agents' settings."""
