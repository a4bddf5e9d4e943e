"""Whether the policy in a snapshot would load. None of the team's code is imported."""

import contextlib
import re
from collections.abc import Iterator

from gitloop.cache import Cache
from gitloop.errors import Finding, InputError, closest, nearest
from gitloop.git.snapshot import Snapshot
from gitloop.keys.signers_file import short_of_quorum
from gitloop.limits import DATA_BYTES
from gitloop.loops import team_hooks
from gitloop.loops.catalog import GRAPHS, PROMPTS, TEMPLATES, Catalog
from gitloop.loops.model import Graph, alternatives
from gitloop.loops.team_lint import TeamLint
from gitloop.loops.team_notices import team_notices
from gitloop.markdown.headings import heading_key
from gitloop.resources import shipped
from gitloop.trust.base import read_policy
from gitloop.trust.config import parse_policy
from gitloop.trust.policy import CONFIG_PATH, POLICY_DIR, Policy, Signatures
from gitloop.trust.signers import listing_in, parse_signers


def lint_policy(files: Snapshot) -> list[Finding]:
    findings: list[Finding] = []
    with _noted(findings):
        data = files.read(CONFIG_PATH, DATA_BYTES)
        catalog = Catalog(Policy() if data is None else parse_policy(data), files)
        graphs, faults = declared_graphs(catalog)
        findings += faults
        for load in catalog.cycles.loaders():
            with _noted(findings):
                load()
        for name in (name for name in sorted(files.files(TEMPLATES)) if name.endswith(".md")):
            with _noted(findings):
                catalog.template_outline(name)
        if len(graphs) == len(catalog.names):
            findings += _gate_findings(catalog.policy, graphs)
        if data is not None:
            findings += _signer_findings(files, catalog.policy)
            findings += TeamLint(files, read_policy(files, Cache(None))).findings()
    return list(dict.fromkeys(findings))


def declared_graphs(catalog: Catalog) -> tuple[list[Graph], list[Finding]]:
    """The graphs that compile, with their attachments, and what is wrong with the rest."""
    graphs, findings = [], _shadowed(catalog)
    for fact in ("free_loops", "declared_hooks"):
        with _noted(findings):
            getattr(catalog, fact)
    for name in catalog.names:
        with _noted(findings):
            graphs.append(catalog.declaration(name))
    # One bad attachment fails every loop, each in its own words.
    return graphs, list({(f.rule, f.path, f.line): f for f in reversed(findings)}.values())[::-1]


def policy_notices(files: Snapshot) -> list[Finding]:
    """What loads, but is unlikely to do what its author meant."""
    notices: list[Finding] = []
    with _noted([]):  # `lint_policy` reports it
        notices += _ignored_files(files)
        data = files.read(CONFIG_PATH, DATA_BYTES)
        catalog = Catalog(Policy() if data is None else parse_policy(data), files)
        notices += _misnamed_type_files(files, catalog.policy.cycles_dir)
        graphs, faults = declared_graphs(catalog)
        if not faults:
            notices += _template_notices(catalog, graphs)
        if data is not None:
            notices += team_notices(files, read_policy(files, Cache(None)))
    return notices


@contextlib.contextmanager
def _noted(findings: list[Finding]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        findings.append(error.finding)


def _shadowed(catalog: Catalog) -> list[Finding]:
    """A name must mean one graph: in `--loop`, in `defaultLoop` and in an attachment's `loops`."""
    findings = []
    for name, path in catalog.team_files.items():
        if path.endswith(".yml") and f"{name}.yaml" in catalog.files.files(GRAPHS):
            findings.append(Finding("bad-graph", f"{name}.yaml has the same name", path, hint="keep one of the two"))
    return findings


def _ignored_files(files: Snapshot) -> list[Finding]:
    """Graphs and hooks in places where gitloop does not look."""
    notices = []
    for name in sorted(files.files(POLICY_DIR)):
        path, (folder, _, rest) = f"{POLICY_DIR}/{name}", name.partition("/")
        stray_yaml = name.lower().endswith((".yaml", ".yml")) and path != CONFIG_PATH and not rest
        if stray_yaml or (folder == "graphs" and not name.endswith((".yaml", ".yml", ".md"))):
            hint = f"a graph goes in {GRAPHS}/NAME.yaml, and settings in {CONFIG_PATH}"
        elif name.lower().endswith(".py") and (not rest or (folder == "hooks" and not team_hooks.is_module(rest))):
            hint = f"a hook goes in {team_hooks.HOOKS_FOLDER}/NAME.py"
        else:
            continue
        notices.append(Finding("ignored-file", f"{path} is not read", path, hint=hint))
    return notices


def _misnamed_type_files(files: Snapshot, root: str) -> list[Finding]:
    """An artefact type needs no laws, so a slip in that file's name would switch them off unnoticed."""
    notices = []
    for name in sorted(files.files(root)):
        found = re.fullmatch(r"art[ei]facts/([^/]+)/([^/]+)\.md", name, re.IGNORECASE)
        file = closest(found[2], ("definition", "laws")) if found else None
        if found and file and name.lower() != f"artefacts/{found[1].lower()}/{file}.md":
            path, hint = f"{root}/{name}", f"did you mean {root}/artefacts/{found[1]}/{file}.md?"
            notices.append(Finding("ignored-file", f"{path} is not read", path, hint=hint))
    return notices


def _template_notices(catalog: Catalog, graphs: list[Graph]) -> list[Finding]:
    sections: dict[str, list[str]] = {}
    for graph in graphs:
        for slot in graph.artifact_slots():
            for name in alternatives(slot):
                sections.setdefault(name, []).extend(graph.gated_sections(slot))
    notices = []
    for name in sorted(catalog.files.files(TEMPLATES)):
        path = f"{TEMPLATES}/{name}"
        if name.startswith(f"{PROMPTS}/") and (shipped("templates") / name).is_file():
            continue
        if name not in sections:
            message = f"{path} is not read: no loop has the artifact `{name}`"
            notices.append(Finding("ignored-file", message, path, hint=nearest(name, [*sections])))
        elif outline := catalog.template_outline(name):
            wanted = {heading_key(section): section for section in sections[name]}
            notices += [
                Finding("section-missing", f"a gate asks for the section `{text}`", path, hint=f"add `## {text}`")
                for text in wanted.values()
                if outline.section(text) is None
            ]
    return notices


def _signer_findings(files: Snapshot, policy: Policy) -> list[Finding]:
    if policy.signatures is Signatures.OFF:
        return []
    signers, faults = parse_signers(listing_in(files))
    return [*faults, *short_of_quorum(signers, policy)]


def _gate_findings(policy: Policy, graphs: list[Graph]) -> list[Finding]:
    closing = {graph.closing_gate for graph in graphs}
    gates = {
        node.id for graph in graphs for node in graph.nodes.values() if node.verb and node.id != graph.closing_gate
    }
    findings = []
    for name, _ in policy.gates:
        if name in gates:
            continue
        if name in closing:
            what, hint = "the last gate of its loop", "set it under `approval`"
        else:
            what, hint = "no human node", nearest(name, sorted(gates))
        findings.append(Finding("unknown-node", f"`gates` names `{name}`, which is {what}", CONFIG_PATH, hint=hint))
    return findings
