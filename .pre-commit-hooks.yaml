# For the pre-commit framework; see docs/guides/git-hooks.md. `verbose` shows the notices of a hook that passes.
- id: gitloop-pre-commit
  name: gitloop (commit)
  description: Refuses a commit that breaks the repository's process.
  entry: gitloop hook pre-commit
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"
- id: gitloop-pre-merge-commit
  name: gitloop (merge)
  description: The same, for a merge that needs no editing.
  entry: gitloop hook pre-merge-commit
  language: python
  stages: [pre-merge-commit]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"
- id: gitloop-pre-push
  name: gitloop (push)
  description: Refuses a push that breaks the repository's process.
  entry: gitloop hook pre-push
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"
