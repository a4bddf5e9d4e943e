# Make the `gitloop` job a required check, and protect this file: a pull request runs its own copy of it.
name: gitloop

on:
  pull_request:
    # `edited` judges a pull request again when its target changes.
    types: [opened, synchronize, reopened, edited]
  merge_group:
  push:
    branches: ["{{base}}"]

permissions:
  contents: read

jobs:
  gitloop:
    runs-on: ubuntu-latest
    env:
      GITLOOP_SOURCE: "{{source}}"
      BASE_BRANCH: "{{base}}"
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # Before the checkout, so that nothing in the change can stand in for gitloop.
      - name: Install gitloop
        run: |
          python3 -I -m venv "$RUNNER_TEMP/gitloop"
          "$RUNNER_TEMP/gitloop/bin/pip" install --quiet "$GITLOOP_SOURCE"
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      # Add steps here that install what the policy's tests need.
      - name: Check
        env:
          TARGET: ${{ github.event.pull_request.base.ref || github.event.merge_group.base_ref }}
          BEFORE: ${{ github.event.before }}
        run: |
          git config gitloop.base "$BASE_BRANCH"
          if [ -n "$TARGET" ]; then
            base="origin/${TARGET#refs/heads/}"
          elif [ -z "${BEFORE//0/}" ] && [ "$GITHUB_REF" != "refs/heads/$BASE_BRANCH" ] &&
            git merge-base --is-ancestor "refs/remotes/origin/$BASE_BRANCH" HEAD; then
            base="origin/$BASE_BRANCH" # a new branch that starts at the base branch's tip
          else
            base="$BEFORE" # all zeros on a first push; gitloop then judges where the branch starts
          fi
          "$RUNNER_TEMP/gitloop/bin/gitloop" check --base "$base" --run --format github
