"""Which agent takes a piece of work, with which model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gitloop.agents.acp import bridge
from gitloop.agents.permissions import READ_ONLY, Permissions
from gitloop.agents.presets import PRESETS, program_started_by
from gitloop.agents.program import Program
from gitloop.errors import GitloopError, closest, nearest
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
    program: Program | None = None
    """None for a user's own command, which is started as it is written."""
    permissions: Permissions = READ_ONLY


@dataclass(frozen=True)
class AgentSelector:
    named: Mapping[str, AgentSetting]
    default: AgentSetting | None
    model: str
    """The caller's choice, which comes before every other."""
    timeout: int
    local_path: str
    test_commands: tuple[str, ...]

    @classmethod
    def load(cls, repo: Repository, policy: Policy, name: str = "", model: str = "") -> "AgentSelector":
        """`name` and `model` are the caller's choice. `local.yaml` is this clone's, and comes before the policy."""
        local_path = f"{repo.common_dir}/gitloop/local.yaml"
        local = _read_local(local_path)
        named = {**PRESETS, **dict(policy.agents), **dict(local.agents)}
        default = AgentSetting(name) if name else local.agent or policy.agent
        return cls(named, default, model, policy.timeout, local_path, policy.tests)

    def agent(
        self, kind: str, models: Sequence[str] = (), *, read_only: bool = False, may_run: Sequence[str] = ()
    ) -> Agent:
        """`kind` is the sort of stage. `models` are those that the work asks for, the most particular first.

        Unless it is `read_only`, the agent may run gitloop, the policy's tests, and the shell lines in `may_run`.
        """
        wanted = self.model or next(filter(None, models), "")
        tier_has_an_agent = wanted in TIERS and wanted in self.named
        if tier_has_an_agent:
            setting = self._resolved(AgentSetting(wanted))
        elif self.default:
            setting = self._resolved(self.default)
        else:
            hint = f"give --agent {'|'.join(PRESETS)}, or write `agent: NAME` in {CONFIG_PATH} or {self.local_path}"
            raise GitloopError("no-agent", "no agent is configured", hint=hint)
        model = _model_for(kind, wanted, dict(setting.models))
        command = setting.read_only if read_only and setting.read_only else setting.command
        if setting.speaks_acp:
            bridge.require_library()
        program = bridge.PROGRAM if setting.speaks_acp else program_started_by(command)
        permissions = (
            READ_ONLY if read_only else Permissions.to_write([*self.test_commands, *may_run, *setting.may_run])
        )
        return Agent(_with_model(command, model), model, setting.timeout or self.timeout, program, permissions)

    def _resolved(self, setting: AgentSetting) -> AgentSetting:
        """With all that it takes from the agents that it builds on."""
        unused = dict(self.named)
        while name := setting.preset:
            if name not in unused:
                raise GitloopError("no-agent", f"there is no agent `{name}`", hint=self._hint(name, [*unused]))
            # An entry may build on the preset of its own name, and none on itself.
            parent = unused.pop(name)
            if name in PRESETS and parent is not PRESETS[name]:
                unused[name] = PRESETS[name]
            setting = _built_on(parent, setting)
        return setting

    def _hint(self, name: str, known: list[str]) -> str:
        hint = nearest(name, known)
        if closest(name, known):
            return hint
        return f"{hint}; for a command of your own, write `agent: [program, argument, …]` in {self.local_path}"


def _built_on(parent: AgentSetting, setting: AgentSetting) -> AgentSetting:
    # The parent's read-only command would start another program than the setting's own.
    inherited_read_only = () if setting.command else parent.read_only
    return AgentSetting(
        preset=parent.preset,
        command=setting.command or parent.command,
        read_only=setting.read_only or inherited_read_only,
        models=(*parent.models, *setting.models),
        timeout=setting.timeout or parent.timeout,
        speaks_acp=setting.speaks_acp if setting.command else parent.speaks_acp,
        may_run=(*parent.may_run, *setting.may_run),
    )


def _model_for(kind: str, wanted: str, agents_models: Mapping[str, str]) -> str:
    """A tier that the agent does not map is passed over."""
    if wanted in TIERS and wanted not in agents_models:
        wanted = ""
    model = wanted or agents_models.get(kind) or agents_models.get("default", "")
    return agents_models.get(model, model)


def _with_model(command: Sequence[str], model: str) -> tuple[str, ...]:
    """With no model, the argument that would name it goes, and so does the option before a bare `{model}`."""
    arguments: list[str] = []
    for argument in command:
        if model or "{model}" not in argument:
            arguments.append(argument.replace("{model}", model))
        elif argument == "{model}" and len(arguments) > 1 and arguments[-1].startswith("-"):
            arguments.pop()
    return tuple(arguments)


def _read_local(path: str) -> Policy:
    try:
        with open(path, "rb") as file:
            data = file.read(DATA_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return Policy()
    return Policy(**read_settings(load_yaml(data, path), VERSION, AGENT_SETTINGS, ()))
