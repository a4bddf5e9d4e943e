"""Reads `.gitloop/config.yaml` into a policy."""

from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any

from gitloop.formats.fields import Field
from gitloop.formats.versioning import versioned
from gitloop.formats.yaml import load_yaml
from gitloop.trust import team_settings
from gitloop.trust.path_rules import Globs
from gitloop.trust.policy import (
    CONFIG_PATH,
    LAYOUT_DIRS,
    POLICY_DIR,
    AgentSetting,
    Attachment,
    Boundary,
    CodeOwnersStyle,
    CommandForTests,
    Enforce,
    GateRule,
    Layout,
    Policy,
    Signatures,
    is_inside,
)
from gitloop.trust.tracker_setting import tracker_setting

VERSION = 1
Settings = dict[str, tuple[str, Callable[[Field], Any]]]


@lru_cache(maxsize=16)  # every stretch of a history reads it
def parse_policy(data: bytes) -> Policy:
    root = load_yaml(data, CONFIG_PATH)
    policy = Policy(**read_settings(root, VERSION, _SETTINGS, ("version", "id")))
    fields = setting_fields(root)
    if not policy.id:
        raise fields["id"].error("`id` is empty", "give it any text that no other repository uses")
    if policy.is_policy(policy.spec_dir) or f"{policy.cycles_dir}/".startswith(f"{policy.spec_dir}/"):
        if "cyclesDir" not in fields:
            raise fields["specDir"].error("`specDir` is part of the policy", "give it a folder of its own")
        raise fields["cyclesDir"].error("`cyclesDir` and `specDir` overlap", "give each a folder of its own")
    return team_settings.with_teams_spelt_out(_with_layout_dir(policy, fields), fields)


def _with_layout_dir(policy: Policy, fields: dict[str, Field]) -> Policy:
    if policy.layout is None:
        if policy.layout_dir:
            raise fields["layoutDir"].error("`layoutDir` needs a `layout`", f"add `layout:` with {' or '.join(Layout)}")
        return policy
    folder = policy.layout_dir or LAYOUT_DIRS[policy.layout]
    for name, other in (("specDir", policy.spec_dir), ("cyclesDir", policy.cycles_dir)):
        outer, inner = sorted((f"{folder.lower()}/", f"{other.lower()}/"), key=len)
        if inner.startswith(outer):
            hint = f"give `{name}` a folder of its own: {policy.layout} would take gitloop's files for specs"
            raise fields["layout"].error(f"`{name}` overlaps the layout's folder, {folder}", hint)
    return policy._replace(layout_dir=folder)


def setting_fields(root: Field) -> dict[str, Field]:
    return root.mapping(known=("version", *_SETTINGS))


def read_settings(root: Field, newest: int, settings: Settings, required: Collection[str]) -> dict[str, Any]:
    """A file's settings, by their names in `Policy`."""
    fields = versioned(root, newest, known=settings, required=required)
    return {settings[key][0]: settings[key][1](field) for key, field in fields.items() if not field.is_null}


def _folder(field: Field) -> str:
    folder = field.text().removeprefix("./").removesuffix("/")
    if not is_inside(folder) or folder.partition("/")[0].lower() == POLICY_DIR:
        raise field.error(f"`{folder}` is not a folder inside the repository", "write a path such as docs/specs")
    return folder


def _gate_rule(field: Field) -> GateRule:
    fields = field.mapping(known=GateRule._fields)
    return GateRule(
        quorum=fields["quorum"].integer(minimum=1) if "quorum" in fields else 1,
        signers=fields["signers"].texts() if "signers" in fields else (),
        required=fields["required"].flag() if "required" in fields else True,
    )


def _test_command(field: Field) -> CommandForTests:
    if not field.is_mapping:
        return CommandForTests(field.text())
    fields = field.mapping(known=("run", "paths"), required=("run",))
    paths = team_settings.regions(fields["paths"]) if "paths" in fields else Globs()
    return CommandForTests(fields["run"].text(), paths)


def _test_commands(field: Field) -> tuple[CommandForTests, ...]:
    return tuple(map(_test_command, field.items() if field.is_list else [field]))


def _copied(field: Field) -> Globs:
    for entry in field.items() if field.is_list else [field]:
        path = entry.text()
        if path.startswith("~") or not is_inside(path.removeprefix("./").removesuffix("/")):
            hint = "write a path from its root, such as .env; a `setup` command can fetch anything else"
            raise entry.error(f"`{path}` is not a path inside the repository", hint)
    return team_settings.globs(field)


def _attachment(field: Field) -> Attachment:
    fields = field.mapping(known=["hook", "node", "boundary", "with", "loops"], required=["hook", "node"])
    params = fields["with"].mapping() if "with" in fields else {}
    return Attachment(
        hook=fields["hook"].text(),
        node=fields["node"].text(),
        boundary=fields["boundary"].choice(*Boundary) if "boundary" in fields else Boundary.EXIT,
        params={name: value.plain() for name, value in params.items()},
        loops=fields["loops"].texts() if "loops" in fields else (),
        line=field.line,
    )


def _agent(field: Field, name: str = "") -> AgentSetting:
    """A name, an argument list, or a mapping. An entry with no command builds on the preset of its own name."""
    if field.is_text:
        if len(field.text().split()) != 1:
            raise field.error("an agent is a name, or a list of arguments", "write [program, argument, …]")
        return AgentSetting(preset=field.text())
    if field.is_list:
        fields = {"command": field}
    else:
        fields = field.mapping(("preset", "command", "acp", "readOnly", "mayRun", "models", "timeout"))
    if "acp" in fields and "command" in fields:
        raise fields["acp"].error("an agent has `command` or `acp`, and not both", "take one of them out")
    command = _arguments(fields.get("acp", fields.get("command")))
    read_only, may_run = _arguments(fields.get("readOnly")), _arguments(fields.get("mayRun"))
    if "preset" in fields:
        preset = fields["preset"].text()
    else:
        preset = "" if command else name
    if not (preset or command) or any("\0" in argument for argument in (*command, *read_only)):
        raise field.error("an agent needs a command or a preset", "write [program, argument, …], or `preset: claude`")
    models = fields["models"].mapping() if "models" in fields else {}
    timeout = fields["timeout"].integer(minimum=1) if "timeout" in fields else 0
    named_models = tuple((key, model.text()) for key, model in models.items())
    return AgentSetting(preset, command, read_only, named_models, timeout, "acp" in fields, may_run)


def _arguments(field: Field | None) -> tuple[str, ...]:
    return tuple(argument.text() for argument in field.items()) if field else ()


AGENT_SETTINGS: Settings = {
    "agent": ("agent", _agent),
    "agents": ("agents", lambda field: tuple((name, _agent(one, name)) for name, one in field.mapping().items())),
}
_SETTINGS: Settings = {
    "id": ("id", Field.text),
    "base": ("base", Field.text),
    "protected": ("protected", team_settings.globs),
    "freeBranches": ("free_branches", team_settings.globs),
    "specDir": ("spec_dir", _folder),
    "defaultLoop": ("default_loop", Field.text),
    "freeLoops": ("free_loops", Field.texts),
    "layout": ("layout", lambda field: field.choice(*Layout)),
    "layoutDir": ("layout_dir", _folder),
    "signatures": ("signatures", lambda field: field.choice(*Signatures)),
    "enforce": ("enforce", lambda field: field.choice(*Enforce)),
    "exempt": ("exempt", team_settings.globs),
    "guard": ("guard", team_settings.guard),
    "tests": ("test_commands", _test_commands),
    "setup": ("setup", Field.texts),
    "copy": ("copy", _copied),
    "notify": ("notify", Field.texts),
    "timeout": ("timeout", lambda field: field.integer(minimum=1)),
    "afk": ("afk", Field.flag),
    "ahead": ("ahead", Field.flag),
    "tokensPerRun": ("tokens_per_run", lambda field: field.integer(minimum=1)),
    "approval": ("approval", _gate_rule),
    "gates": ("gates", lambda field: tuple((node, _gate_rule(rule)) for node, rule in field.mapping().items())),
    "teams": ("teams", team_settings.teams),
    "owners": ("owners", team_settings.owners),
    "codeowners": ("codeowners", lambda field: field.choice(*CodeOwnersStyle)),
    "handles": ("handles", team_settings.handles),
    "robots": ("robots", team_settings.robots),
    "signoff": ("signoff", team_settings.signoff),
    "attach": ("attach", lambda field: tuple(map(_attachment, field.items()))),
    "cyclesDir": ("cycles_dir", lambda field: POLICY_DIR if field.text().rstrip("/") == POLICY_DIR else _folder(field)),
    "tracker": ("tracker", tracker_setting),
    **AGENT_SETTINGS,
}
