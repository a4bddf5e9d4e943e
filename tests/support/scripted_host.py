"""Stands in for `gh` and `glab`. Its state is `host.json` in HOME, and its branches are a bare repository's."""

import fcntl
import json
import os
import sys
from urllib.parse import parse_qsl, unquote

FLAGS = {"api": ("--hostname", "--method", "--header", "--input"), "auth status": ("--hostname",)}


def git(state, *arguments):
    with os.popen(
        f"git -C {state['bare']} -c user.name=Host -c user.email=host@example.com " + " ".join(arguments)
    ) as out:
        return out.read().strip()


def head(state, pull):
    with open(f"{state['bare']}/refs/heads/{pull['branch']}") as file:
        return file.read().strip()


def check(state, commit):
    """A list of results is given one after another, and its last from then on."""
    state["checked"] = commit
    return state["checks"].pop(0) if state["checks"][1:] else state["checks"][0]


def shown_issue(one, hub):
    if hub:
        return {**one, "labels": [{"name": name} for name in one["labels"]]}
    state = "opened" if one["state"] == "open" else "closed"
    return {
        "iid": one["number"],
        "title": one["title"],
        "description": one["body"],
        "labels": one["labels"],
        "state": state,
    }


def shown_pull(state, one, hub):
    url, commit = f"https://example.com/pull/{one['number']}", head(state, one)
    if hub:
        return {
            "number": one["number"],
            "html_url": url,
            "state": "open" if one["state"] == "open" else "closed",
            "merged_at": "2026-01-01T00:00:00Z" if one["state"] == "merged" else None,
            "head": {"sha": commit, "label": f"acme:{one['branch']}"},
            "base": {"ref": one["target"]},
            "mergeable_state": "blocked" if state["blocked"] else "clean",
        }
    result = state["checks"][0]
    return {
        "iid": one["number"],
        "web_url": url,
        "state": one["state"].replace("open", "opened"),
        "sha": commit,
        "target_branch": one["target"],
        "source_project_id": 1,
        "target_project_id": 1,
        "head_pipeline": result and {"sha": commit, "status": result.replace("failure", "failed")},
        "detailed_merge_status": "not_approved" if state["blocked"] else "mergeable",
    }


def merge(state, pull, commit):
    if commit != head(state, pull):
        sys.exit("HTTP 409")
    target = f"refs/heads/{pull['target']}"
    tree = git(state, "merge-tree --write-tree", target, commit)
    git(state, "update-ref", target, git(state, "commit-tree -m Squash -p", target, tree))
    pull.update(state="merged", merged=commit, green=state["checked"])


def issues(state, hub, method, path, query, body):
    found = next((one for one in state["issues"] if path[:1] == [str(one["number"])]), None)
    match method, path:
        case "GET", []:
            return [
                shown_issue(one, hub)
                for one in state["issues"]
                if query["state"] == "all" or one["state"] == "open"
                if query.get("labels") in (None, *one["labels"])
                if "milestone" not in query
                or one.get("milestone") == {"7": "v1"}.get(query["milestone"], query["milestone"])
            ]
        case "POST", []:
            labels = body["labels"] if hub else [body["labels"]]
            found = {"number": len(state["issues"]) + 1, "state": "open", "labels": labels, "title": body["title"]}
            found["body"] = body["body" if hub else "description"]
            state["issues"].append(found)
        case _ if found is None:
            sys.exit("HTTP 404")
        case "POST", [_, "labels"]:
            found["labels"] += body["labels"]
        case "DELETE", [_, "labels", label]:
            found["labels"].remove(label)
        case "PUT", [_]:
            found["labels"] = [one for one in found["labels"] if one not in body["remove_labels"].split(",")]
            found["labels"].append(body["add_labels"])
    return shown_issue(found, hub)


def pulls(state, hub, method, path, query, body):
    found = next((one for one in state["pulls"] if path[:1] == [str(one["number"])]), None)
    match method, path[1:]:
        case "GET", [] if not path:
            branch = query["head"].removeprefix("acme:") if hub else query["source_branch"]
            return [shown_pull(state, one, hub) for one in state["pulls"] if one["branch"] == branch]
        case "POST", []:
            keys = (
                ("head", "base", "title", "body") if hub else ("source_branch", "target_branch", "title", "description")
            )
            found = dict(zip(("branch", "target", "title", "body"), map(body.pop, keys), strict=True))
            found.update(number=100 + len(state["pulls"]), state="open")
            state["pulls"].append(found)
        case "PATCH" | "PUT", []:
            found["target"] = body["base" if hub else "target_branch"]
        case "PUT", ["merge"]:
            merge(state, found, body["sha"])
            if hub:
                return {"merged": True}
        case "GET", ["reviews" | "reviewers"]:
            verdict = "CHANGES_REQUESTED" if hub else "requested_changes"
            return [{"user": {"login": name, "username": name}, "state": verdict} for name in state["opposed"]]
        case "GET", [] if not hub and state["calls"][-3:-1] == state["calls"][-1:] * 2:
            check(state, head(state, found))  # a pipeline moves on while it is polled
        case "GET", ["discussions"]:
            return [{"notes": [{"resolvable": True, "resolved": done}]} for done in state["threads"]]
    return shown_pull(state, found, hub)


def answer(state, hub, method, endpoint, body):
    path, _, asked = endpoint.partition("?")
    path, query = [*map(unquote, path.split("/"))], dict(parse_qsl(asked))
    if path == ["graphql"]:
        at = int(body["variables"]["after"] or 0)
        more = {"hasNextPage": at + 100 < len(state["threads"]), "endCursor": str(at + 100)}
        threads = {"nodes": [{"isResolved": done} for done in state["threads"][at : at + 100]], "pageInfo": more}
        return {"data": {"repository": {"pullRequest": {"reviewThreads": threads}}}}
    root = ["repos", "acme", "shop"] if hub else ["projects", "acme/web/shop"]
    assert path[: len(root)] == root, path
    match path[len(root) :]:
        case []:
            return {"allow_merge_commit": False, "allow_squash_merge": True}
        case ["commits", commit, "check-runs"]:
            result = check(state, commit)
            run = {"name": "ci", "status": "queued"} if result == "pending" else {"name": "ci", "status": "completed"}
            return {"check_runs": [{**run, "conclusion": None if result == "pending" else result}] if result else []}
        case ["commits", _, "status"]:
            return {"state": "pending", "statuses": []}
        case ["milestones"]:
            return [{"number": 7, "title": "v1"}]
        case [kind, *rest]:
            reply = {"issues": issues, "pulls": pulls, "merge_requests": pulls}[kind](
                state, hub, method, rest, query, body
            )
    size, page = int(query.get("per_page", 20)), int(query.get("page", 1))
    return reply[(page - 1) * size : page * size] if isinstance(reply, list) else reply


def save(state, file):
    file.seek(0)
    file.truncate()
    file.write(json.dumps(state))
    file.flush()


def main(program, arguments):

    command = "api" if arguments[0] == "api" else " ".join(arguments[:2])
    assert {one for one in arguments if one.startswith("--")} <= {*FLAGS[command]}, arguments
    with open(f"{os.environ['HOME']}/host.json", "r+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        state = json.load(file)
        call = f"{arguments[4]} {arguments[5]}" if command == "api" else f"{program} auth"
        state["calls"].append(call)
        try:
            # Each of `replies` is a part of a call, an exit status, and what is printed.
            for part, code, said in state["replies"]:
                if part in call:
                    print(said, file=sys.stderr if code else sys.stdout)
                    sys.exit(code)
            if command == "api":
                body = json.load(sys.stdin) if "--input" in arguments else None
                print(json.dumps(answer(state, program == "gh", *arguments[4:6], body)))
            if state["kill_after"] and call.startswith("POST") and call.endswith(state["kill_after"]):
                state["kill_after"] = ""
                save(state, file)
                os.kill(os.getppid(), 9)
                os._exit(0)
        finally:
            save(state, file)
