"""Which agent takes a piece of work, with which model."""

from collections.abc import Sequence
from typing import NamedTuple

from gitloop.agents.presets import PRESETS
from gitloop.errors import GitloopError, nearest
from gitloop.formats.yaml import load_yaml
from gitloop.git.repository import Repository
from gitloop.limits import DATA_BYTES
from gitloop.trust.charter import TIERS
from gitloop.trust.config import AGENT_SETTINGS, VERSION, read_settings
from gitloop.trust.policy import CONFIG_PATH, AgentSetting, Policy


class Agent(NamedTuple):
    """Ready to start."""

    arguments: tuple[str, ...]
    model: str
    timeout: int


class AgentSelector:
    """`name` and `model` are the caller's choice. `local.yaml` is this clone's, and comes before the policy."""

    def __init__(self, repo: Repository, policy: Policy, name: str = "", model: str = "") -> None:
        self._path = f"{repo.common_dir}/gitloop/local.yaml"
        local = _read_local(self._path)
        self._named = {**PRESETS, **dict(policy.agents), **dict(local.agents)}
        self._default = AgentSetting(name) if name else local.agent or policy.agent
        self._model, self._timeout = model, policy.timeout

    def agent(self, kind: str, models: Sequence[str] = (), *, read_only: bool = False) -> Agent:
        """`kind` is the sort of stage. `models` are those that the work asks for, the most particular first."""
        wanted = self._model or next((model for model in models if model), "")
        setting = self._setting(AgentSetting(wanted) if wanted in TIERS and wanted in self._named else self._default)
        known = dict(setting.models)
        if wanted in TIERS and wanted not in known:
            wanted = ""
        model = wanted or known.get(kind) or known.get("default", "")
        model = known.get(model, model)
        command = (read_only and setting.read_only) or setting.command
        return Agent(_with_model(command, model), model, setting.timeout or self._timeout)

    def _setting(self, setting: AgentSetting | None) -> AgentSetting:
        if setting is None:
            hint = f"give --agent {'|'.join(PRESETS)}, or write `agent: NAME` in {CONFIG_PATH} or {self._path}"
            raise GitloopError("no-agent", "no agent is configured", hint=hint)
        known = self._named
        while name := setting.preset:
            if name not in known:
                hint = nearest(name, [*known])
                if hint.startswith("choose"):
                    hint += f"; for a command of your own, write `agent: [program, argument, …]` in {self._path}"
                raise GitloopError("no-agent", f"there is no agent `{name}`", hint=hint)
            parent = known[name]
            # An entry may build on the preset of its own name, and none on itself.
            known = {key: value for key, value in known.items() if key != name}
            known |= {name: PRESETS[name]} if name in PRESETS and parent is not PRESETS[name] else {}
            setting = AgentSetting(
                parent.preset,
                setting.command or parent.command,
                setting.read_only or (() if setting.command else parent.read_only),
                (*parent.models, *setting.models),
                setting.timeout or parent.timeout,
            )
        return setting


def _with_model(command: Sequence[str], model: str) -> tuple[str, ...]:
    """With no model, the argument that would name it goes, and so does the option before a bare `{model}`."""
    arguments: list[str] = []
    for argument in command:
        if model or "{model}" not in argument:
            arguments.append(argument.replace("{model}", model))
        elif argument == "{model}" and arguments[1:] and arguments[-1].startswith("-"):
            arguments.pop()
    return tuple(arguments)


def _read_local(path: str) -> Policy:
    try:
        with open(path, "rb") as file:
            data = file.read(DATA_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return Policy()
    return Policy(**read_settings(load_yaml(data, path), VERSION, AGENT_SETTINGS, ()))
