"""A team's own hooks: the modules in `.gitloop/hooks/` on the base."""

import ast
import sys
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from types import ModuleType
from typing import Any, NamedTuple

from gitloop.errors import InputError
from gitloop.git.snapshot import Snapshot
from gitloop.limits import DATA_BYTES
from gitloop.loops.compiler import NAME
from gitloop.loops.hook_specs import TEAM_PREFIX
from gitloop.system.isolation import described, line_of, set_apart
from gitloop.trust.policy import POLICY_DIR

HOOKS_FOLDER = f"{POLICY_DIR}/hooks"
_HINT = 'put `@hook("x-name")`, from `gitloop.hooks`, on a top-level `def`, with the name written out'


class Declared(NamedTuple):
    name: str
    path: str
    line: int


class Loaded(NamedTuple):
    function: Callable[[Any], Any]
    path: str
    line: int


class Registered(NamedTuple):
    """A function with its hook's name. It can still be called, as a team's own tests would."""

    name: str
    function: Callable[[Any], Any]

    def __call__(self, context: Any) -> Any:
        return self.function(context)


def declared_hooks(files: Snapshot) -> dict[str, Declared]:
    """What the modules register, read from their text. None of them is imported."""
    found: dict[str, Declared] = {}
    for path, source in _modules(files):
        declared = _declarations(path, source)
        if not declared:
            raise InputError("bad-hook", "this module registers no hook", path=path, hint=_HINT)
        for one in declared:
            if not (one.name.startswith(TEAM_PREFIX) and NAME.fullmatch(one.name)):
                message = f"`{one.name}` cannot name a team's hook"
                hint = "start it with `x-`, in lower-case letters, digits and hyphens; shipped hooks cannot be replaced"
                raise InputError("bad-hook", message, path=path, line=one.line, hint=hint)
            if first := found.get(one.name):
                message = f"`{one.name}` is already registered at {first.path}:{first.line}"
                raise InputError("bad-hook", message, path=path, line=one.line, hint="rename one of the two")
            found[one.name] = one
    return found


def load_hooks(files: Snapshot) -> dict[str, Loaded]:
    """The hooks themselves. The table belongs to these files, not to the process."""
    declared = declared_hooks(files)
    loaded: dict[str, Loaded] = {}
    for path, source in _modules(files):
        registered = _import(path, source)
        if sorted(one.name for one in registered) != sorted(one.name for one in declared.values() if one.path == path):
            message = "importing this module registers other hooks than its text declares"
            raise InputError("bad-hook", message, path=path, hint=_HINT)
        loaded |= {one.name: Loaded(one.function, path, declared[one.name].line) for one in registered}
    return loaded


def is_module(name: str) -> bool:
    """Whether a file in the folder is read."""
    return name.endswith(".py") and "/" not in name and not name.startswith(".")


def _modules(files: Snapshot) -> list[tuple[str, bytes]]:
    paths = [f"{HOOKS_FOLDER}/{name}" for name in sorted(files.files(HOOKS_FOLDER)) if is_module(name)]
    return [(path, files.read(path, DATA_BYTES) or b"") for path in paths]


def _declarations(path: str, source: bytes) -> list[Declared]:
    try:
        module = ast.parse(source, path)
        compile(module, path, "exec")  # some faults, such as a stray `return`, parse
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        message, line = f"not valid Python: {getattr(error, 'msg', error)}", getattr(error, "lineno", None)
        raise InputError("bad-hook", message, path=path, line=line, hint="mend the syntax") from None
    found: dict[str, Declared] = {}
    for function in (node for node in ast.walk(module) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)):
        for decorator in function.decorator_list:
            callee = decorator.func if isinstance(decorator, ast.Call) else decorator
            if "hook" not in (getattr(callee, "id", None), getattr(callee, "attr", None)):
                continue
            name, line = _literal_name(decorator), decorator.lineno
            plain = isinstance(function, ast.FunctionDef) and function in module.body
            if name is None or not plain or decorator is not function.decorator_list[0]:
                message = f"`{function.name}` cannot be registered this way"
                raise InputError("bad-hook", message, path=path, line=line, hint=f"{_HINT}, above any other decorator")
            if first := found.get(function.name):
                message = f"the function `{function.name}` replaces the hook on line {first.line}"
                raise InputError("bad-hook", message, path=path, line=line, hint="rename one of the two")
            found[function.name] = Declared(name, path, line)
    return [*found.values()]


def _literal_name(decorator: ast.expr) -> str | None:
    match decorator:
        case ast.Call(_, [ast.Constant(str(name))], []):
            return name
        case ast.Call(_, [], [ast.keyword("name", ast.Constant(str(name)))]):
            return name
    return None


@cache
def _import(path: str, source: bytes) -> list[Registered]:
    module = ModuleType(f"gitloop_team_hook_{sha256(source).hexdigest()[:16]}")
    sys.modules[module.__name__] = module  # dataclasses look their module up here
    try:
        with set_apart():
            exec(compile(source, path, "exec"), vars(module))
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        message = f"importing this module raised {described(error)}"
        hint = "mend it on the base branch; `gitloop graph try` runs the working tree's copy"
        raise InputError("bad-hook", message, path=path, line=line_of(error, path), hint=hint) from None
    return [*dict.fromkeys(value for value in vars(module).values() if isinstance(value, Registered))]
