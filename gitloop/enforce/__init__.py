"""The commit, push and merge rules, and the git hooks that apply them."""
