# Turn on "Pipelines must succeed", and protect this file: a merge request runs its own copy of it.
gitloop:
  image: python:3.12
  variables:
    GIT_DEPTH: "0"
    GITLOOP_SOURCE: "{{source}}"
    BASE_BRANCH: "{{base}}"
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == "{{base}}"
  before_script:
    # Away from the checkout, so that nothing in the change can stand in for gitloop.
    - |
      gitloop_venv="$(mktemp -d)"
      (cd "$gitloop_venv" && python3 -I -m venv . && bin/pip install --quiet "$GITLOOP_SOURCE")
    # Add commands here that install what the policy's tests need.
  script:
    - |
      git config gitloop.base "$BASE_BRANCH"
      # A fork's pipeline must not take the fork's copy of the target for the real one.
      project=origin
      if [ "${CI_MERGE_REQUEST_PROJECT_ID:-$CI_PROJECT_ID}" != "$CI_PROJECT_ID" ]; then
        project="$CI_MERGE_REQUEST_PROJECT_URL.git"
      fi
      target="${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$BASE_BRANCH}"
      git fetch --quiet --no-tags "$project" "+refs/heads/$target:refs/remotes/origin/$target"
      if [ "$CI_PIPELINE_SOURCE" = merge_request_event ]; then
        base="origin/$target"
      elif [ -z "${CI_COMMIT_BEFORE_SHA//0/}" ] && [ "$CI_COMMIT_BRANCH" != "$BASE_BRANCH" ] &&
        git merge-base --is-ancestor "refs/remotes/origin/$BASE_BRANCH" HEAD; then
        base="origin/$BASE_BRANCH" # a new branch that starts at the base branch's tip
      else
        base="$CI_COMMIT_BEFORE_SHA" # all zeros on a first push; gitloop then judges where the branch starts
      fi
      "$gitloop_venv/bin/gitloop" check --base "$base" --run
