"""Loading flows, cycles, artefact types, laws, appraisers and extractors."""

import pytest
import yaml

from gitloop.errors import InputError
from gitloop.loops.cycles.laws import parse_laws
from gitloop.loops.cycles.model import Law, Validator
from tests.support.flows import FOLDER, Poem, definitions, page
from tests.support.sandbox import Sandbox


def cycle(**keys):
    """The first of `keys` is on line 3."""
    return page(output_type="poem", **keys)


def extractor(**keys):
    return page(**{"command": "true", "memory": {"write": ["class"]}, **keys})


FAULTS = {
    "cycles/old-human.md": (cycle(human_appraise=True), 3, "`always-human-appraise`"),
    "cycles/old-deadlock.md": (cycle(Deadlock_Appraise=False), 3, "`deadlock-human-appraise`"),
    "cycles/old-count.md": (cycle(deadlock_iterations=5), 3, "`max-iterations`"),
    "cycles/old-output.md": (page(output="poem"), 2, "`output-type`"),
    "cycles/typo.md": (cycle(max_iteration=2), 3, "`max-iterations`"),
    "cycles/R16-zero.md": (cycle(max_iterations=0), 3, "max-iterations"),
    "cycles/R16-word.md": (cycle(max_iterations="three"), 3, "max-iterations"),
    "cycles/R13-quench.md": (cycle(stages=["forge", "quench", "quench"]), 3, "listed twice"),
    "cycles/R13-forge.md": (cycle(stages=["forge", "forge:R13-forge"]), 3, "listed twice"),
    "cycles/flag.md": (cycle(always_human_appraise="maybe"), 3, "true"),
    "cycles/no-stages.md": (cycle(stages=[]), 3, "no forge"),
    "cycles/stage.md": ("---\noutput-type: poem\nstages:\n- forge\n- apraise\n---\n", 5, "`appraise`"),
    "cycles/no-type.md": (page(name="None"), 1, "output-type"),
    "cycles/blank-type.md": (page(output_type=None), 2, "output-type"),
    "cycles/type.md": (page(output_type="poems"), 2, "`poem`"),
    "cycles/id.md": (cycle(id="other"), 3, "must be `id`"),
    "cycles/a b.md": (cycle(), 1, "cannot be an id"),
    "cycles/target.md": (cycle(targets=["titel"]), 3, "`title`"),
    "cycles/no-inputs.md": (cycle(inputs={"type": "any-of", "artefacts": []}), 3, "is empty"),
    "cycles/inputs.md": (cycle(inputs={"type": "one-of", "artefacts": ["poem"]}), 3, "-of"),
    "cycles/model.md": (cycle(models={"forje": "big"}), 3, "`forge`"),
    "cycles/reads.md": (cycle(memory={"read": ["clas"]}), 3, "`class`"),
    "cycles/writes.md": (cycle(assay={"extractors": ["scan"]}), 3, "which this cycle may not"),
    "cycles/no-extractors.md": (cycle(assay={"extractors": []}), 3, "is empty"),
    "cycles/unclosed.md": ("---\noutput-type: poem\n", 1, "never closed"),
    "flows/empty.md": (page(starting_cycles=[]), 2, "is empty"),
    "flows/start.md": (page(starting_cycles=["drafts"]), 2, "`draft`"),
    "artefacts/none/definition.md": (page(file_patterns=[]), 2, "is empty"),
    "artefacts/negated/definition.md": (page(file_patterns=["!a"]), 2, "`!`"),
    "artefacts/unquoted/definition.md": ("---\nfile-patterns:\n- *.md\n---\n", 3, "quotes"),
    "artefacts/seat/definition.md": (page(file_patterns=["a"], appraisers={"allowed": ["poets"]}), 3, "`poet`"),
    "artefacts/crowd/definition.md": (page(file_patterns=["a"], appraisers={"count": 9999}), 3, "limit"),
    "artefacts/minus/definition.md": (page(file_patterns=["a"], appraisers={"count": -1}), 3, "count"),
    "artefacts/lawless/laws.md": ("## a\nvalidators:\n  - id: b\n", 3, "no `command`"),
    "memory/extractors/slow.md": (extractor(timeout="11m"), 4, "10 minutes"),
    "memory/extractors/instant.md": (extractor(timeout=0), 4, "above 0"),
    "memory/extractors/idle.md": (extractor(command=" "), 1, "needs a command"),
}
SOUND = {
    "artefacts/lawless/definition.md": page(file_patterns=["a"]),
    "memory/entities/class.md": page("A class.", type="class"),
    "memory/extractors/scan.md": extractor(timeout=30000),
}


def under(root, files):
    return {f"{root}/{path}": text for path, text in files.items()}


@pytest.fixture(scope="module")
def linted(tmp_path_factory, keys):
    repo = Sandbox(tmp_path_factory.mktemp("lint"), keys).governed(files=definitions(), hooks=False)
    for path, text in under(".gitloop", SOUND | {path: fault[0] for path, fault in FAULTS.items()}).items():
        repo.write(path, text)
    findings = repo.json("graph", "lint", code=1)["findings"]
    assert len(findings) == len(FAULTS)
    return {finding["path"]: finding for finding in findings}


@pytest.mark.parametrize("path", FAULTS)
def test_one_lint_names_every_files_fault_with_its_line_and_mend(linted, path):
    _, line, said = FAULTS[path]
    finding = linted[f".gitloop/{path}"]
    assert (finding["line"], bool(finding["hint"])) == (line, True)
    assert said in finding["message"] + finding["hint"]


def test_lint_reads_what_every_type_shares(sandbox):
    repo = sandbox.governed(hooks=False)
    shared = {
        "appraisers/mute.md": page(id="mute"),
        "laws/all.md": "## a\n## a\n",
        "memory/edges/has.md": page(sources="any", targets=["class"]),
    }
    for path, text in under(".gitloop", shared).items():
        repo.write(path, text)
    places = {(finding["path"], finding["line"]) for finding in repo.json("graph", "lint", code=1)["findings"]}
    assert places == set(zip(under(".gitloop", shared), (1, 2, 3), strict=True))


def test_a_command_is_the_rest_of_its_line_and_prose_goes_on_after_the_block():
    text = (
        "## short\nBefore.\n```\n## an example\n```\nValidators:\n- id: a\n  command: grep '#: x' {files} # y\n\n"
        "  # a comment\n- ID: b\n  Output: JSON\n  command: ! true\n  failure-means: Long.\nAfter.\n## vivid\n"
    )
    validators = (
        Validator("short", "a", "grep '#: x' {files} # y"),
        Validator("short", "b", "! true", "Long.", "json"),
    )
    assert parse_laws(text, "laws.md") == [
        Law("short", "Before.\n```\n## an example\n```\nAfter.", validators),
        Law("vivid", ""),
    ]


ENTRY = "  - id: b\n    command: true\n"


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("## \n", 1, "no id"),
        (f"validators:\n{ENTRY}", 1, "belong to no law"),
        ("## a\nvalidators:\n\nProse.\n", 2, "lists none"),
        (f"## a\nvalidators:\n{ENTRY}{ENTRY}", 5, "given twice"),
        (f"## a\nvalidators:\n{ENTRY}    command: false\n", 5, "given twice"),
        (f"## a\nvalidators:\n{ENTRY}      && false\n", 5, "expected"),
        (f"## a\nvalidators:\n{ENTRY}    outptu: json\n", 5, "no key `outptu`"),
        (f"## a\nvalidators:\n{ENTRY}    output: xml\n", 5, "no kind of output"),
        ("## a\nvalidators:\n  - id: b\n    command: |\n", 3, "no `command`"),
        (f"## a\nvalidator:\n{ENTRY}", 3, "would never run"),
        (f"## a\nvalidators:\n{ENTRY}# And:\n{ENTRY}", 6, "would never run"),
        ("## a\nvalidators: [{id: b, command: true}]\n", 2, "would never run"),
    ],
)
def test_no_validator_is_dropped_in_silence(text, line, said):
    with pytest.raises(InputError, match=said) as caught:
        parse_laws(text, "laws.md")
    assert caught.value.finding[2:4] == ("laws.md", line)


def test_a_foundry_tree_from_windows_runs_unchanged(sandbox):
    tree = {
        **SOUND,
        "flows/poem.md": page("## Cycles\n\n- draft", id="poem", name="Poem", starting_cycles=["draft"]),
        "cycles/draft.md": cycle(
            id="draft",
            name="Draft",
            targets=[],
            maxIterations=2,
            stages=["forge", "Quench:count", "appraise:judge"],
            models={"forge": "vendor/a", "default": "vendor/b"},
            assay={"extractors": ["scan"]},
            memory={"read": ["class"], "write": ["class"]},
        ),
        "artefacts/poem/definition.md": page("## Definition\n\nVerse.", name="poem", file_patterns=["poems/*.md"]),
        "laws/all.md": "## tidy\n\nTidy — no gaps.\n\nvalidators:\n  - id: any\n    command: test -s {files}\n",
        "memory/config.md": page(enabled=True, validation="strict", embeddings={"enabled": False}),
        "memory/schema.json": '{"edges": {}, "embeddings": null, "entities": {}, "version": 1}\n',
    }
    files = definitions(root="foundry") | under("foundry", tree)
    files = {path: text.replace("\n", "\r\n").encode("utf-8-sig") for path, text in files.items() if ".sh" not in path}
    poem = Poem.started(sandbox, config="cyclesDir: foundry", root="foundry", files=files)
    poem.gitloop("graph", "lint")
    shown = yaml.safe_load(poem.read(f"{FOLDER}/WORK.md").split("---")[1])
    assert shown["stages"] == ["assay:draft", "forge:draft", "quench:count", "appraise:judge"]
    assert (shown["max-iterations"], shown["models"]["forge"]) == (2, "vendor/a")

    poem.gitloop("run", code=None)
    assert poem.calls == ["forge:draft"] * 2 + ["appraise:judge"] * 3
    assert [(item["tag"], item["state"]) for item in poem.feedback] == [("law:short:lines", "resolved")]
    assert poem.node("fog", "draft")["status"] == "pass"
