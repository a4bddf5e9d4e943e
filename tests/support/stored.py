"""A repository that an earlier release wrote down in tests/fixtures/, and what is asked of it."""

import yaml

ROOT_MARK = "@ROOT@"
"""Stands for the folder that holds the repository."""


def restore(sandbox, fixture):
    repo = sandbox.empty()
    repo.git("fast-import", "--quiet", stdin=(fixture / "history.fast-import").read_bytes())
    clone = yaml.safe_load((fixture / "clone.yaml").read_bytes())
    repo.git("checkout", "-qf", clone["branch"])
    for key, value in clone["config"].items():
        repo.git("config", key, value)
    for name, text in clone["files"].items():
        repo.write(name, text.replace(ROOT_MARK, str(sandbox.root)))
    repo.gitloop("hooks", "install")
    return repo


def verdicts(repo):
    """On the working tree, and by the merge rule on each branch. Wording may change, so only ids are kept."""
    found = {"working tree": _ruling(repo.json("check", "--all"))}
    for branch in repo.git("branch", "--format=%(refname:short)", "--no-merged=main").out.split():
        found[branch] = _ruling(repo.json("check", "--base=main", f"--rev={branch}"))
    return found


def _ruling(reply):
    return {"ok": reply["ok"], "rules": _rules(reply), "items": {item["id"]: _item(item) for item in reply["items"]}}


def _item(item):
    facts = {key: item[key] for key in ("loop", "ok", "landed", "archived", "pointer", "currentNode")}
    nodes = {node["id"]: f"{node['status']} {_rules(node)}".strip() for node in item["nodes"]}
    return {**facts, "rules": _rules(item), "nodes": nodes}


def _rules(holder):
    return " ".join(sorted({finding["rule"] for finding in (*holder["findings"], *holder.get("notices", ()))}))
