"""GitHub and GitHub Enterprise. Only GraphQL says whether a thread is resolved; the rest is REST."""

from collections.abc import Sequence
from typing import Any

from gitloop.hosts.host import (
    MOST_PAGES,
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

_THREADS = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $after) { nodes { isResolved } pageInfo { hasNextPage endCursor } } } } }"""
_METHODS = {"allow_merge_commit": "merge", "allow_squash_merge": "squash", "allow_rebase_merge": "rebase"}
_CHECK_RESULTS = {
    "success": CheckResult.PASSED,
    "neutral": CheckResult.PASSED,
    "skipped": CheckResult.PASSED,
    "pending": CheckResult.PENDING,
}
_MERGE_RESULTS = {"clean": CheckResult.PASSED, "has_hooks": CheckResult.PASSED, "unknown": CheckResult.PENDING}


class GitHub(Host):
    kind, program = "github", "gh"

    @property
    def _repo(self) -> str:
        return f"repos/{self.place.path}"

    def issue(self, number: int) -> Issue | None:
        issue = _issue(self._call("GET", f"{self._repo}/issues/{number}"))
        if issue and issue.number != number:
            raise HostError(f"the issue #{number} has moved to another repository")
        return issue

    def labelled(self, label: str, *, closed_too: bool = False) -> list[Issue]:
        return self._issues(labels=label, state="all" if closed_too else "open")

    def in_milestone(self, title: str) -> list[Issue]:
        listed = self._pages(f"{self._repo}/milestones", state="all")
        numbers = {text(one, "title").casefold(): field(int, one, "number") for one in listed}
        by_number = {str(one): one for one in numbers.values()}
        number = numbers.get(title.casefold()) or by_number.get(title)
        return self._issues(milestone=number, state="open") if number else []

    def _issues(self, **query: str | int) -> list[Issue]:
        return [*filter(None, map(_issue, self._pages(f"{self._repo}/issues", direction="asc", **query)))]

    def file_issue(self, title: str, body: str, label: str) -> Issue:
        reply = self._call("POST", f"{self._repo}/issues", {"title": title, "body": body, "labels": [label]})
        issue = _issue(reply)
        if issue is None:
            raise HostError("the host's answer is not an issue")
        return issue

    def relabel(self, number: int, add: str, remove: Sequence[str]) -> None:
        self._call("POST", f"{self._repo}/issues/{number}/labels", {"labels": [add]})
        for label in remove:
            self._call("DELETE", f"{self._repo}/issues/{number}/labels/{escaped(label)}")

    def pull(self, number: int) -> Pull:
        return _pull(self._call("GET", f"{self._repo}/pulls/{number}"))

    def pulls_from(self, branch: str) -> list[Pull]:
        head = f"{self.place.path.partition('/')[0]}:{branch}"
        listed = self._pages(f"{self._repo}/pulls", head=head, state="all")
        return [_pull(one) for one in listed if field(str, one, "head", "label").casefold() == head.casefold()]

    def open_pull(self, branch: str, target: str, title: str, body: str) -> Pull:
        asked = {"head": branch, "base": target, "title": title, "body": body}
        return _pull(self._call("POST", f"{self._repo}/pulls", asked))

    def retarget(self, number: int, target: str) -> None:
        self._call("PATCH", f"{self._repo}/pulls/{number}", {"base": target})

    def checks(self, pull: Pull) -> CheckStatus:
        commit = f"{self._repo}/commits/{escaped(pull.head)}"
        checks = [
            (text(one, "name"), text(one, "conclusion") if field(str, one, "status") == "completed" else "pending")
            for one in self._pages(f"{commit}/check-runs", "check_runs")
        ]
        checks += [(text(one, "context"), text(one, "state")) for one in self._pages(f"{commit}/status", "statuses")]
        for result in (CheckResult.FAILED, CheckResult.PENDING):
            names = [name for name, word in checks if _CHECK_RESULTS.get(word, CheckResult.FAILED) is result]
            if names:
                return CheckStatus(result, f"checks are {result}: {', '.join(names[:5])}")
        if not any(word == "success" for _, word in checks):
            return CheckStatus(CheckResult.PENDING, "no check has run")
        return CheckStatus(CheckResult.PASSED, "checks are green")

    def objections(self, number: int) -> list[str]:
        last_review = {}
        for review in self._pages(f"{self._repo}/pulls/{number}/reviews"):
            # A comment does not take back a request for changes. A deleted account's review has no user.
            state = field(str, review, "state")
            if state not in ("COMMENTED", "PENDING"):
                last_review[text(field(dict, review, "user", null={}), "login") or "someone"] = state
        opposed = [name for name, state in last_review.items() if state == "CHANGES_REQUESTED"]
        return objections_of(opposed, self._unresolved(number))

    def _unresolved(self, number: int) -> int:
        owner, name = self.place.path.split("/")
        after, count = None, 0
        for _ in range(MOST_PAGES):
            variables = {"owner": owner, "name": name, "number": number, "after": after}
            reply = self._call("POST", "graphql", {"query": _THREADS, "variables": variables})
            threads = field(dict, reply, "data", "repository", "pullRequest", "reviewThreads")
            count += sum(not field(bool, one, "isResolved") for one in field(list, threads, "nodes"))
            if not field(bool, threads, "pageInfo", "hasNextPage"):
                return count
            after = field(str, threads, "pageInfo", "endCursor")
        raise HostError(f"#{number} has too many threads to read")

    def mergeable(self, number: int) -> CheckStatus:
        """Asked first, because the host would let an administrator's merge pass over the branch's protection."""
        state = field(str, self._call("GET", f"{self._repo}/pulls/{number}"), "mergeable_state")
        return CheckStatus(_MERGE_RESULTS.get(state, CheckResult.FAILED), f"the host's merge status is `{state}`")

    def merge(self, number: int, head: str) -> None:
        settings = self._call("GET", self._repo)
        method = next((name for key, name in _METHODS.items() if field(bool, settings, key, null=True)), "merge")
        reply = self._call("PUT", f"{self._repo}/pulls/{number}/merge", {"sha": head, "merge_method": method})
        if not field(bool, reply, "merged"):
            raise HostError(f"#{number} was not merged: {text(reply, 'message')}")


def _issue(reply: Any) -> Issue | None:
    if field(dict, reply).get("pull_request") is not None:
        return None
    labels = tuple(one if isinstance(one, str) else text(one, "name") for one in field(list, reply, "labels"))
    is_open = field(str, reply, "state") == "open"
    return Issue(field(int, reply, "number"), text(reply, "title"), text(reply, "body"), is_open, labels)


def _pull(reply: Any) -> Pull:
    if field(str, reply, "state") == "open":
        state = PullState.OPEN
    elif text(reply, "merged_at"):
        state = PullState.MERGED
    else:
        state = PullState.CLOSED
    head, target = field(str, reply, "head", "sha"), field(str, reply, "base", "ref")
    return Pull(field(int, reply, "number"), text(reply, "html_url"), state, head, target)
