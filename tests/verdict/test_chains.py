"""How a node's exit chain is judged, on a graph made for the purpose."""

from gitloop.actions.workspace import Workspace
from gitloop.git.repository import Repository
from gitloop.trust.layout import Address

FOLDER = "docs/specs/login"
GRAPH = """\
version: 1
name: ours
start: unnamed
nodes:
  - {id: unnamed, exit: [{hook: validate-artifacts, with: {sections: [Notes]}}]}
  - id: chain
    produces: [a.md|b.md]
    exit:
      - {hook: validate-artifacts, with: {onlyWhenSkipped: a.md, validates: never.md}}
      - {hook: validate-artifacts, with: {validates: c.md|d.md, sections: [One, Two], frontMatter: {verdict: pass}}}
      - {hook: enforces-boundaries-from, with: {upstream: e.md|f.md, markers: [trust boundary, abuse case]}}
      - verify-tests
  - {id: end, terminal: true}
edges: [{from: unnamed, to: chain}, {from: chain, to: end}]
"""


def test_a_chain_passes_over_a_skip_stops_at_an_objection_and_reports_all_of_it(sandbox):
    repo = sandbox.governed(hooks=False, config="defaultLoop: ours", files={".gitloop/graphs/ours.yaml": GRAPH})

    def chain():
        return [finding["rule"] for finding in repo.node("login", "chain")["findings"]]

    for name, text in {"a": "Nothing.", "e": "A trust boundary.", "f": "An abuse case."}.items():
        repo.write(f"{FOLDER}/{name}.md", f"# Title\n\n{text}\n")
    with Repository.discover(str(repo.path), sandbox.env) as opened:
        unnamed = Workspace(opened).judge().verdict(Address("login")).node("unnamed")
    assert (unnamed.status, unnamed.findings[0].rule, unnamed.retriable) == ("block", "bad-graph", False)
    (missing,) = repo.node("login", "chain")["findings"]
    assert (missing["rule"], missing["path"]) == ("artifact-missing", f"{FOLDER}/c.md")
    assert "d.md" in missing["message"]

    repo.write(f"{FOLDER}/d.md", "# Title\n\n## One\n")
    assert chain() == ["section-empty", "section-missing", "front-matter"]
    repo.write(f"{FOLDER}/c.md", "---\nverdict: pass\n---\n# Title\n\n## One\n\nText.\n\n## Two\n\nText.\n")
    assert chain()[0] == "artifact-ambiguous"
    repo.remove(f"{FOLDER}/d.md")
    assert chain() == ["boundary-unanswered"] * 2
    repo.write(f"{FOLDER}/a.md", "# Title\n\nThe trust boundary holds, and the abuse case is met.\n")
    assert repo.node("login", "chain")["status"] == "pass"
    assert "a.md|b.md" in repo.gitloop("graph", "show", "ours").out
