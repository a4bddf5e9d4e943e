"""The graphs and templates that a policy has: the shipped ones, and the team's own."""

from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING

from gitloop.cache import Cache
from gitloop.errors import GitloopError, InputError, closest, nearest
from gitloop.formats.placeholders import fill_bytes
from gitloop.git.snapshot import Snapshot
from gitloop.limits import ARTIFACT_BYTES, DATA_BYTES
from gitloop.loops.compiler import NAME, compile_graph
from gitloop.loops.hook_specs import TEAM_PREFIX
from gitloop.loops.model import FLOW, PR_LOOP, TASK_LOOP, Call, Graph, Node
from gitloop.loops.team_hooks import HOOKS_FOLDER, Declared, Loaded, declared_hooks, load_hooks
from gitloop.resources import shipped
from gitloop.trust.policy import CONFIG_PATH, POLICY_DIR, Boundary, Layout, Policy

if TYPE_CHECKING:
    from gitloop.loops.cycles.definitions import CycleDefinitions
    from gitloop.markdown.document import Document

GRAPHS, TEMPLATES = f"{POLICY_DIR}/graphs", f"{POLICY_DIR}/templates"
PROMPTS = "prompts"


class Catalog:
    """With `runs_team_code` off, a graph that names one of the team's hooks does not load."""

    def __init__(self, policy: Policy, files: Snapshot, *, runs_team_code: bool = True) -> None:
        self.policy, self.files, self._runs_team_code = policy, files, runs_team_code
        self._graphs: dict[str, Graph] = {}

    @cached_property
    def team_files(self) -> dict[str, str]:
        """The path of each of the team's graphs, by name."""
        names = [name for name in sorted(self.files.files(GRAPHS)) if name.endswith((".yaml", ".yml"))]
        return {name.rpartition(".")[0]: f"{GRAPHS}/{name}" for name in names}

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self._shipped, *self.team_files, *self._flows]))

    @cached_property
    def _shipped(self) -> list[str]:
        of_other_layouts = [shipped_loop(layout) for layout in Layout if layout is not self.policy.layout]
        return [name for name in _shipped_names() if name not in of_other_layouts]

    @cached_property
    def _flows(self) -> list[str]:
        has_flows = any(name.lower() == "flows" for name in self.files.folders(self.policy.cycles_dir))
        return [FLOW + name for name in self.cycles.flow_names()] if has_flows else []

    @cached_property
    def cycles(self) -> "CycleDefinitions":
        # Most policies have no cycles, and should not wait for their readers to be imported.
        from gitloop.loops.cycles.definition_files import DefinitionFiles
        from gitloop.loops.cycles.definitions import CycleDefinitions

        return CycleDefinitions(DefinitionFiles(self.files, self.policy.cycles_dir))

    def resolve(self, name: str) -> str:
        """A loop's full name: `adhoc` is `pdlc-adhoc-loop`, unless the team has a graph or a flow of that name."""
        for candidate in (name, FLOW + name, shipped_loop(name)):
            if candidate.partition("/")[0] in self.names and (candidate.startswith(FLOW) or "/" not in candidate):
                return candidate
        if name.startswith(FLOW):
            flows = [flow.removeprefix(FLOW) for flow in self._flows]
            name = name.removeprefix(FLOW).partition("/")[0]
            hint = nearest(name, flows) if flows else "a flow counts once it has landed; `gitloop flow add` makes one"
            raise GitloopError("unknown-loop", f"the base has no flow `{name}`", hint=hint)
        for layout in Layout:
            if name in (layout, shipped_loop(layout)):
                raise GitloopError("unknown-loop", f"`{name}` is the loop of a layout", hint=_needs_layout(layout))
        known = [*map(short_name, self._shipped), *self.team_files]
        hint = nearest(name, known) + ("" if closest(name, known) else "; a loop of your own counts once it has landed")
        raise GitloopError("unknown-loop", f"there is no loop `{name}`", hint=hint)

    @cached_property
    def default_loop(self) -> str:
        return self._startable("defaultLoop", self.policy.default_loop)

    @cached_property
    def layout_loop(self) -> str | None:
        """The loop of a folder in the policy's layout: the default, if that is made for it, else the shipped one."""
        if self.policy.layout is None:
            return None
        return self.default_loop if self._compiled(self.default_loop).layout else shipped_loop(self.policy.layout)

    @cached_property
    def free_loops(self) -> list[str]:
        """Those that anyone may start, with no signature."""
        listed = [self._startable("freeLoops", name) for name in self.policy.free_loops]
        return list(filter(None, [self.default_loop, self.layout_loop, *listed]))

    @property
    def other_free_loops(self) -> list[str]:
        return [loop for loop in self.free_loops if loop != self.default_loop]

    def _startable(self, setting: str, written: str) -> str:
        try:
            name = self.resolve(written)
        except GitloopError as error:
            message = f"`{setting}`: {error.finding.message}"
            raise InputError("unknown-loop", message, path=CONFIG_PATH, hint=error.finding.hint) from None
        if hint := {PR_LOOP: "it takes --pr", TASK_LOOP: "only `gitloop batch start` starts it"}.get(name):
            raise InputError("unknown-loop", f"`{setting}` cannot name `{name}`", path=CONFIG_PATH, hint=hint)
        return name

    def graph(self, name: str) -> Graph:
        """A graph that is ready to run: if it names any of the team's hooks, they have been imported."""
        if name not in self._graphs:
            graph = self.declaration(name)
            if any(call.is_teams for node in graph.nodes.values() for call in (*node.entry, *node.exit)):
                self.team_hooks  # noqa: B018 (asking for them imports them, or says why not)
            self._graphs[name] = graph
        return self._graphs[name]

    def declaration(self, name: str) -> Graph:
        """A graph with the policy's attachments, checked without importing any of the team's hooks."""
        graph = self._attached(self._compiled(name))
        if graph.layout and graph.layout is not self.policy.layout:
            message = f"{name} is for the layout {graph.layout}, which the policy does not have"
            raise InputError("bad-graph", message, path=graph.path, hint=_needs_layout(graph.layout))
        for node in graph.nodes.values():
            for call in (*node.entry, *node.exit):
                if call.is_teams and call.hook not in self.declared_hooks:
                    message = f"node `{node.id}` names `{call.hook}`, which no module in {HOOKS_FOLDER}/ registers"
                    hint = nearest(call.hook, [*self.declared_hooks])
                    raise InputError("bad-graph", message, path=graph.path, line=node.line, hint=hint)
        return graph

    @cached_property
    def declared_hooks(self) -> dict[str, Declared]:
        return declared_hooks(self.files)

    def template(self, name: str) -> bytes | None:
        own = self.files.read(f"{TEMPLATES}/{name}", ARTIFACT_BYTES)
        return own if own is not None else _shipped_template(name)

    def template_outline(self, name: str, item: str = "", stored: Cache | None = None) -> "Document | None":
        data = self.template(name)
        if data and data != _shipped_template(name):  # a team's may have the id in a section's text
            data = fill_bytes(data, {"item": item or "item"})
        return None if data is None else _outline(data, f"{TEMPLATES}/{name}", stored)

    def _compiled(self, name: str) -> Graph:
        if path := self.team_files.get(name):
            if name.startswith("pdlc-") or not NAME.fullmatch(name):
                hint = "use lower-case letters, digits and hyphens; `pdlc-` is kept for the shipped loops"
                raise InputError("bad-graph", f"`{name}` cannot name a team's graph", path=path, hint=hint)
            graph = _compile(self.files.read(path, DATA_BYTES) or b"", path, name)
            if not any(node.cycle for node in graph.nodes.values()):
                return graph
            from gitloop.loops.flows import with_definitions

            return with_definitions(self.cycles, graph)
        if name.startswith(FLOW):
            from gitloop.loops.flows import compile_flow

            return compile_flow(self.cycles, name)
        if name not in _shipped_names():
            raise InputError("unknown-loop", f"the policy has no loop `{name}`", hint=f"put {GRAPHS}/{name}.yaml back")
        return _shipped_graph(name)

    def _attached(self, graph: Graph) -> Graph:
        nodes = dict(graph.nodes)
        for attachment in self.policy.attach:
            try:
                loops = [self.resolve(loop) for loop in attachment.loops]
                if loops and graph.name not in loops:
                    continue
                if attachment.node not in nodes and not loops and self._some_loop_has(attachment.node):
                    continue
                _check_attachment(
                    attachment.hook, attachment.boundary, nodes.get(attachment.node), attachment.node, graph
                )
                if attachment.hook not in self.declared_hooks:
                    message = f"no module in {HOOKS_FOLDER}/ registers `{attachment.hook}`"
                    raise GitloopError("bad-hook", message, hint=nearest(attachment.hook, [*self.declared_hooks]))
            except InputError:
                raise
            except GitloopError as error:
                _, message, _, _, hint = error.finding
                raise InputError("bad-hook", message, path=CONFIG_PATH, line=attachment.line, hint=hint) from None
            node, call = nodes[attachment.node], Call(attachment.hook, attachment.params)
            on_entry = attachment.boundary is Boundary.ENTRY
            nodes[node.id] = (
                replace(node, entry=(*node.entry, call)) if on_entry else replace(node, exit=(*node.exit, call))
            )
        return replace(graph, nodes=nodes)

    def _some_loop_has(self, node: str) -> bool:
        return any(node in self._compiled(name).nodes for name in self.names)

    @cached_property
    def team_hooks(self) -> dict[str, Loaded]:
        if not self._runs_team_code:
            message = "these hooks arrive in the push itself, and the server runs no code from a push"
            hint = "push the commit that adds the policy first, then the rest"
            raise InputError("bad-hook", message, path=HOOKS_FOLDER, hint=hint)
        return load_hooks(self.files)


def shipped_loop(name: str) -> str:
    return f"pdlc-{name}-loop"


def short_name(loop: str) -> str:
    if loop.startswith("pdlc-"):
        return loop.removeprefix("pdlc-").removesuffix("-loop")
    return loop.removeprefix(FLOW)


def _needs_layout(layout: Layout) -> str:
    return f"set `layout: {layout}` in {CONFIG_PATH}"


def _check_attachment(hook: str, boundary: Boundary, node: Node | None, name: str, graph: Graph) -> None:
    if not hook.startswith(TEAM_PREFIX):
        raise GitloopError("bad-hook", f"`{hook}` cannot be attached", hint="only a team's `x-` hooks can")
    if node is None:
        raise GitloopError("bad-hook", f"{graph.name} has no node `{name}`", hint=nearest(name, [*graph.nodes]))
    if node.terminal and boundary is Boundary.EXIT:
        raise GitloopError(
            "bad-hook", f"nothing leaves the terminal node `{name}`", hint="attach to the node before it"
        )


_compile = cache(compile_graph)


@cache
def _shipped_names() -> list[str]:
    return sorted(path.stem for path in shipped("graphs").iterdir() if path.suffix == ".yaml")


@cache
def _shipped_graph(name: str) -> Graph:
    return compile_graph((shipped("graphs") / f"{name}.yaml").read_bytes(), f"graphs/{name}.yaml", name)


@cache
def _shipped_template(name: str) -> bytes | None:
    path = shipped("templates") / name
    return path.read_bytes() if path.is_file() else None


@cache
def _outline(data: bytes, path: str, stored: Cache | None) -> "Document":
    """Kept by `stored` too, so that what one judge read from the cache never reaches a judge that has none."""
    from gitloop.markdown.document import parse_markdown

    return parse_markdown(data, path, stored)
