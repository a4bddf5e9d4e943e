"""Each parser as a function of bytes. It asserts what must hold of any value that the parser gives."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from gitloop.actions.cycles import validators
from gitloop.agent_hooks.tool_gate import command_intent
from gitloop.batch.ledger import dump_ledger, parse_ledger
from gitloop.batch.sources.plan_files.beads import parse_beads
from gitloop.batch.sources.plan_files.slices import parse_plan
from gitloop.batch.sources.plan_files.task_master import parse_task_master
from gitloop.batch.sources.task_file import read_task, task_rows
from gitloop.formats.text import decode
from gitloop.formats.yaml import load_yaml
from gitloop.keys.signers_file import doubtful_signers, with_signer, without_signer
from gitloop.limits import ARTIFACT_BYTES
from gitloop.loops.compiler import compile_graph
from gitloop.loops.cycles.definition_files import DefinitionFiles
from gitloop.loops.cycles.definitions import CycleDefinitions
from gitloop.loops.cycles.laws import parse_laws
from gitloop.loops.cycles.model import Validator
from gitloop.loops.task_files import covering
from gitloop.markdown import mermaid, unfinished
from gitloop.markdown.digest import REVIEW_COMMENTS, document_digest
from gitloop.markdown.document import parse_markdown
from gitloop.markdown.edits import append_comment, set_front_matter
from gitloop.markdown.named_paths import possible_paths
from gitloop.markdown.path_resolver import PathResolver
from gitloop.markdown.requirements import numbered_requirements, unnamed
from gitloop.markdown.tasks import tasks_of
from gitloop.resources import shipped
from gitloop.rules.push_input import parse_updates
from gitloop.runner.answers import appraisal
from gitloop.system.process import Outcome
from gitloop.trust.charter import dump_charter, is_literal, parse_charter
from gitloop.trust.code_owners import sections_of
from gitloop.trust.config import parse_policy
from gitloop.trust.policy import CodeOwnersFile, CodeOwnersStyle, Policy
from gitloop.trust.records import dump_record, parse_record
from gitloop.trust.signers import parse_signers
from gitloop.verdict.cycles import work_files
from gitloop.verdict.state import dump_state, parse_state
from tests.fuzz import seeds

PATH = "some/tasks.md"


class Target(NamedTuple):
    run: Callable[[bytes], object]
    seeds: tuple[bytes, ...]


class Folder(dict):
    """Definitions held in memory, by path."""

    def files(self, root):
        return [path.removeprefix(f"{root}/") for path in self]

    def read(self, path, limit):
        return self[path]


def round_trip(parse, dump, data):
    value = parse(data, PATH)
    written = dump(value)
    for checkout in (written, b"\xef\xbb\xbf" + written.replace(b"\n", b"\r\n")):
        try:
            again = parse(checkout, PATH)
        except Exception as error:
            raise AssertionError(f"what was written cannot be read: {error}") from error
        assert again == value


def feedback(data, path):
    return [replace(item, line=0) for item in work_files.parse_feedback(data, path)]


def work(data):
    written = work_files.dump_work(data, PATH, "poem", shelf().cycle("draft"), "Fog.", "it broke")
    assert work_files.parse_failure(written, PATH) == "it broke"
    assert work_files.dump_work(written, PATH, "poem", shelf().cycle("draft"), "Fog.", "it broke") == written
    work_files.parse_failure(data, PATH)


def plan(parse, data):
    slices = parse(data, PATH, PathResolver(["README.md", "src/a.py", "some/spec.md"], PATH)).slices
    assert all((piece.title + piece.text + "".join(piece.files)).encode() for piece in slices[:50] if piece.title)
    keys = {piece.key for piece in slices}
    assert len(keys) == len(slices)
    assert all(keys - {piece.key} >= {*piece.depends_on, *piece.follows} for piece in slices[:50])


def paths(data):
    text = data.decode(errors="replace")
    assert all(named.path and 0 <= named.start < named.end <= len(text) for named in possible_paths(text))


def artifact(data):
    doc = parse_markdown(data, PATH)
    digest = document_digest(doc, [REVIEW_COMMENTS])
    assert doc.phrases or not doc.boxes
    commented = append_comment(data, PATH, "alice", "Good.")
    assert document_digest(parse_markdown(commented, PATH), [REVIEW_COMMENTS]) == digest
    set_front_matter(data, PATH, {"status": "approved", "approvedBy": ["alice", "bob"]})


def spec(data):
    doc = parse_markdown(data, PATH)
    assert all(1 <= (one.line or 1) <= len(doc.lines) + 1 for one in unfinished.findings(doc, None, "requirements"))
    requirements = numbered_requirements(doc)
    assert set(unnamed(requirements, [task.text for task in tasks_of(doc)])) <= set(requirements)


def diagram(data):
    doc = parse_markdown(data, PATH)
    assert all(1 <= finding.line <= len(doc.lines) for finding in mermaid.lint(doc))


@cache
def shelf():
    return _shelf({})


def _shelf(changed):
    return CycleDefinitions(
        DefinitionFiles(Folder({path: text.encode() for path, text in seeds.DEFINITIONS.items()} | changed), ".gitloop")
    )


def definition(path, data):
    changed = _shelf({path: data})
    for load in changed.loaders():
        load()
    changed.artefact_type("poem").patterns.match("poems/fog.md")


def config(data):
    policy = parse_policy(data)
    for globs in (policy.exempt, policy.protected):
        globs.match("docs/a.md")


def codeowners(data):
    for host in (CodeOwnersStyle.GITHUB, CodeOwnersStyle.GITLAB):
        for section in sections_of(CodeOwnersFile("CODEOWNERS", data), Policy(codeowners=host)):
            for path in ("src/ab.py", "my notes/a", "docs/a.lock", "#ab"):
                first = next((one.owners for one in section.entries if re.fullmatch(one.expression, path)), None)
                assert section.owners_of(path) == first


def signers(data):
    listed, _ = parse_signers(data)
    doubtful_signers(listed)
    added = with_signer(data, "new@example.com", "ssh-ed25519 AAAAnew")
    assert parse_signers(added)[0][-1].names == ("new@example.com",)
    assert parse_signers(without_signer(added, "new@example.com"))[0] == listed


def tasks(data):
    for task in map(read_task, task_rows(load_yaml(data, PATH))):
        covering([path for path in task.files if not is_literal(path)])


def validator_output(data):
    for code in (0, 1):
        outcome = Outcome(code, data.decode("utf-8-sig", "replace"))
        validator, remarks = Validator("short", "lines", "true", "", "auto"), None
        # The reader's way to say that there is no verdict, which its caller reports as `validator-broken`.
        with suppress(ValueError):
            remarks = validators._read(validator, shelf().artefact_type("poem"), outcome, ["poems/fog.md"], 1)
        assert not code or remarks != [], "a failure was read as a pass"
        assert all(remark.text.encode() and remark.file.encode() for remark in remarks or ())


def _target(run, *given):
    return Target(run, tuple(seed if isinstance(seed, bytes) else seed.encode() for seed in given))


def _graph(name):
    return _target(lambda data: compile_graph(data, PATH, name), (shipped("graphs") / f"{name}.yaml").read_bytes())


TARGETS = {
    "plan": _target(partial(plan, parse_plan), *seeds.PLANS),
    "kiro": _target(partial(plan, parse_plan), seeds.KIRO),
    "task-master": _target(partial(plan, parse_task_master), seeds.TASK_MASTER),
    "beads": _target(partial(plan, parse_beads), seeds.BEADS),
    "named-paths": _target(paths, seeds.PATHS),
    "artifact": _target(artifact, seeds.ARTIFACT),
    "spec": _target(spec, *seeds.SPECS),
    "mermaid": _target(diagram, *seeds.DIAGRAMS),
    "laws": _target(lambda data: parse_laws(decode(data, PATH, ARTIFACT_BYTES), PATH), seeds.LAWS),
    **{
        name: _target(partial(definition, f".gitloop/{path}.md"), seeds.DEFINITIONS[f".gitloop/{path}.md"])
        for name, path in {
            "flow": "flows/poem",
            "cycle": "cycles/draft",
            "artefact-type": "artefacts/poem/definition",
            "extractor": "memory/extractors/words",
        }.items()
    },
    "record": _target(partial(round_trip, parse_record, dump_record), seeds.RECORD),
    "state": _target(partial(round_trip, parse_state, dump_state), seeds.STATE),
    "feedback": _target(partial(round_trip, feedback, work_files.dump_feedback), seeds.FEEDBACK),
    "history": _target(partial(round_trip, work_files.parse_history, work_files.dump_history), seeds.HISTORY),
    "work": _target(work, seeds.WORK),
    "charter": _target(partial(round_trip, parse_charter, dump_charter), seeds.CHARTER),
    "ledger": _target(partial(round_trip, parse_ledger, dump_ledger), seeds.LEDGER),
    "config": _target(config, seeds.CONFIG),
    "codeowners": _target(codeowners, seeds.CODEOWNERS),
    "graph": _graph("pdlc-contribution-loop"),
    "signers": _target(signers, seeds.SIGNERS),
    "tasks": _target(tasks, seeds.TASKS),
    "pre-push": _target(lambda data: parse_updates("pre-push", os.fsdecode(data)), seeds.PRE_PUSH),
    "pre-receive": _target(lambda data: parse_updates("pre-receive", os.fsdecode(data)), seeds.PRE_RECEIVE),
    "validator-output": _target(validator_output, *seeds.VALIDATOR_OUTPUTS),
    "answer": _target(lambda data: appraisal(data.decode(errors="replace")), seeds.ANSWER),
    "shell": _target(lambda data: command_intent(os.fsdecode(data), "/no/such/folder"), *seeds.COMMANDS),
}
