"""GitLab, hosted or self-managed, through its REST API. Its merge requests are called pull requests here."""

import re
from collections.abc import Sequence
from typing import Any

from gitloop.hosts.host import (
    CheckResult,
    CheckStatus,
    Host,
    HostError,
    Issue,
    Pull,
    PullState,
    escaped,
    field,
    objections_of,
    text,
)

_PIPELINE_UNDER_WAY = ("created", "waiting_for_resource", "preparing", "pending", "running", "scheduled")
_MERGE_UNDECIDED = ("unchecked", "checking", "preparing", "approvals_syncing", "ci_still_running")
_STATES = {"opened": PullState.OPEN, "locked": PullState.OPEN, "merged": PullState.MERGED}


class GitLab(Host):
    kind, program = "gitlab", "glab"

    @property
    def _project(self) -> str:
        return f"projects/{escaped(self.place.path)}"

    def _request(self, number: int) -> str:
        return f"{self._project}/merge_requests/{number}"

    def issue(self, number: int) -> Issue:
        return _issue(self._call("GET", f"{self._project}/issues/{number}"))

    def labelled(self, label: str, *, closed_too: bool = False) -> list[Issue]:
        listed = self._pages(
            f"{self._project}/issues", labels=label, state="all" if closed_too else "opened", sort="asc"
        )
        # To GitLab, the labels `None` and `Any` are wildcards.
        return [issue for issue in map(_issue, listed) if label.casefold() in map(str.casefold, issue.labels)]

    def in_milestone(self, title: str) -> list[Issue]:
        return [*map(_issue, self._pages(f"{self._project}/issues", milestone=title, state="opened", sort="asc"))]

    def file_issue(self, title: str, body: str, label: str) -> Issue:
        asked = {"title": title, "description": _without_quick_actions(body), "labels": label}
        return _issue(self._call("POST", f"{self._project}/issues", asked))

    def relabel(self, number: int, add: str, remove: Sequence[str]) -> None:
        self._call("PUT", f"{self._project}/issues/{number}", {"add_labels": add, "remove_labels": ",".join(remove)})

    def pull(self, number: int) -> Pull:
        return _pull(self._call("GET", self._request(number)))

    def pulls_from(self, branch: str) -> list[Pull]:
        listed = self._pages(f"{self._project}/merge_requests", source_branch=branch)
        return [_pull(one) for one in listed if field(int, one, "target_project_id") == one.get("source_project_id")]

    def open_pull(self, branch: str, target: str, title: str, body: str) -> Pull:
        asked = {
            "source_branch": branch,
            "target_branch": target,
            "title": title,
            "description": _without_quick_actions(body),
        }
        return _pull(self._call("POST", f"{self._project}/merge_requests", asked))

    def retarget(self, number: int, target: str) -> None:
        self._call("PUT", self._request(number), {"target_branch": target})

    def checks(self, pull: Pull) -> CheckStatus:
        pipeline = field(dict, self._call("GET", self._request(pull.number)), "head_pipeline", null={})
        if not pipeline or not self._is_run_for(field(str, pipeline, "sha"), pull.head):
            return CheckStatus(CheckResult.PENDING, "no check has run")
        status = field(str, pipeline, "status")
        if status == "success":
            return CheckStatus(CheckResult.PASSED, "checks are green")
        result = CheckResult.PENDING if status in _PIPELINE_UNDER_WAY else CheckResult.FAILED
        return CheckStatus(result, f"checks are {result}: the pipeline's status is `{status}`")

    def _is_run_for(self, commit: str, head: str) -> bool:
        """A merged results pipeline runs on a merge of the head into the target."""
        if commit == head:
            return True
        reply = self._call("GET", f"{self._project}/repository/commits/{escaped(commit)}")
        return field(list, reply, "parent_ids")[1:] == [head]

    def objections(self, number: int) -> list[str]:
        reviewers = self._pages(f"{self._request(number)}/reviewers")
        opposed = [
            field(str, one, "user", "username") for one in reviewers if text(one, "state") == "requested_changes"
        ]
        threads = [field(list, one, "notes") for one in self._pages(f"{self._request(number)}/discussions")]
        return objections_of(opposed, sum(any(map(_is_unresolved, notes)) for notes in threads))

    def mergeable(self, number: int) -> CheckStatus:
        status = field(str, self._call("GET", self._request(number)), "detailed_merge_status")
        if status == "mergeable":
            result = CheckResult.PASSED
        elif status in _MERGE_UNDECIDED:
            result = CheckResult.PENDING
        else:
            result = CheckResult.FAILED
        return CheckStatus(result, f"the host's merge status is `{status}`")

    def merge(self, number: int, head: str) -> None:
        if _pull(self._call("PUT", f"{self._request(number)}/merge", {"sha": head})).state is not PullState.MERGED:
            raise HostError(f"!{number} was not merged")


def _without_quick_actions(body: str) -> str:
    """GitLab obeys a line such as `/close` in a description."""
    return re.sub(r"(?m)^/", " /", body)


def _is_unresolved(note: Any) -> bool:
    return field(bool, note, "resolvable") and not field(bool, note, "resolved", null=False)


def _issue(reply: Any) -> Issue:
    labels = tuple(field(str, one) for one in field(list, reply, "labels"))
    is_open = field(str, reply, "state") == "opened"
    return Issue(field(int, reply, "iid"), text(reply, "title"), text(reply, "description"), is_open, labels)


def _pull(reply: Any) -> Pull:
    state, target = _STATES.get(field(str, reply, "state"), PullState.CLOSED), field(str, reply, "target_branch")
    return Pull(field(int, reply, "iid"), text(reply, "web_url"), state, text(reply, "sha"), target)
