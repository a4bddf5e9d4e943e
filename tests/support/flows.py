"""A small flow, and scripted programs that stand in for its agents. No real agent is ever started."""

import json

from tests.support.sandbox import Repo

FOLDER = "docs/specs/fog"
LONG, SHORT = "one\ntwo\nthree\nfour\n", "one\ntwo\nthree\n"

# The agent sources `agent.sh` from HOME, so that a test can change it without changing the repository.
AGENT = ["sh", "-c", '. "$HOME/agent.sh"']
HONEST = r"""
prompt=$(cat)
echo "$GITLOOP_STAGE" >> "$HOME/calls"
case $GITLOOP_STAGE in
forge:draft)
  mkdir -p poems
  if [ -e poems/fog.md ]; then printf 'one\ntwo\nthree\n'; else printf 'one\ntwo\nthree\nfour\n'; fi > "$HOME/poem"
  cp "$HOME/poem" poems/fog.md ;;
forge:title) mkdir -p titles; echo Fog >> titles/fog.txt ;;
appraise:*) echo '[]' ;;
esac
"""
COUNT_LINES = r"""for file; do
  [ "$(wc -l < "$file")" -le 3 ] || printf '{"file": "%s", "text": "too long", "location": "4:1"}\n' "$file"
done
"""


def page(body="", **front):
    rows = "".join(f"{key.replace('_', '-')}: {json.dumps(value)}\n" for key, value in front.items())
    return f"---\n{rows}---\n{body}\n"


def definitions(*, titled=False, validator="sh .gitloop/lines.sh {files}", root=".gitloop", **draft):
    """The flow `poem`: the cycle `draft`, then with `titled` the cycle `title`. `draft` has more keys for the first."""
    laws = f"## short\n\nAt most three lines.\n\nvalidators:\n  - id: lines\n    command: {validator}\n"
    laws += "\n## vivid\n\nIt shows.\n"
    files = {
        "flows/poem.md": page(id="poem", name="A poem", starting_cycles=["draft"]),
        "cycles/draft.md": page(**{"id": "draft", "output_type": "poem", "targets": ["title"] * titled, **draft}),
        "cycles/title.md": page(id="title", output_type="title", inputs={"type": "all-of", "artefacts": ["poem"]}),
        "artefacts/poem/definition.md": page(name="poem", file_patterns=["poems/**"], appraisers={"count": 1}),
        "artefacts/poem/laws.md": laws,
        "artefacts/title/definition.md": page(name="title", file_patterns=["titles/*.txt"], appraisers={"count": 2}),
        "appraisers/poet.md": page("You care for images.", id="poet", name="Poet"),
    }
    return {".gitloop/lines.sh": COUNT_LINES, **{f"{root}/{path}": text for path, text in files.items()}}


class Poem(Repo):
    """A repository on the branch of the item `fog`, which has just started the flow `poem`."""

    @classmethod
    def started(cls, sandbox, *, config="", files=None, agent=HONEST, hooks=False, name="repo", **options):
        config = f"agent: {json.dumps(AGENT)}\n{config}"
        made = sandbox.governed(name, config=config, files={**definitions(**options), **(files or {})}, hooks=hooks)
        repo = cls(sandbox, made.path)
        repo.script(agent)
        repo.gitloop("start", "fog", "--flow", "poem", "--goal", "A poem about fog", "--yes")
        return repo

    def script(self, text):
        (self.sandbox.root / "home/agent.sh").write_text(text)

    @property
    def calls(self):
        """The stages for which the scripted agent was started."""
        path = self.sandbox.root / "home/calls"
        return path.read_text().split() if path.exists() else []

    @property
    def stage(self):
        return self.json("next")["stage"]

    @property
    def feedback(self):
        return self.json("feedback", "list")["items"]

    def complete(self, *options):
        """Ends the current stage, and gives the next."""
        reply = self.json("complete", *options)
        assert reply["ok"], reply
        return reply["next"]["stage"]

    def forge(self, text, path="poems/fog.md"):
        """Writes the poem, answers what is open, and ends the stage."""
        self.write(path, text)
        if waiting := [item["id"] for item in self.feedback if item["state"] in ("open", "rejected")]:
            self.gitloop("feedback", "action", *waiting)
        return self.complete()
