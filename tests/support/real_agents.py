"""The real programs of the presets, each with a scripted model.

A program comes only from the tests' own install in `.venv/agents`, which is on no PATH. It runs only in a network
namespace that has nothing but loopback, with an environment that is built from nothing, the sandbox's HOME and a dummy
key. Where there can be no such namespace, the test is skipped.
"""

import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from tests.support.sandbox import BIN
from tests.support.tools import need, need_agent_file

PORT = 8099
URL = f"http://127.0.0.1:{PORT}"
KEY = "dummy-key"
# With a namespace for processes too, nothing that a program starts can outlive the test.
UNSHARE = ("--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "--kill-child")
_SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"

# No install script has run, so these are the programs themselves, and not the links that npm makes.
_PROGRAMS = {
    "claude": "@anthropic-ai/claude-code/node_modules/@anthropic-ai/claude-code-linux-*64/claude",
    "codex": "@openai/codex/bin/codex.js",
    "gemini": "@google/gemini-cli/bundle/gemini.js",
    "opencode": "opencode-ai/node_modules/opencode-linux-*64/bin/opencode",
}
_VARIABLES = {
    "claude": {
        "ANTHROPIC_BASE_URL": URL,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_TELEMETRY": "1",
    },
    "codex": {"SCRIPTED_KEY": KEY},
    "gemini": {
        "GOOGLE_GEMINI_BASE_URL": URL,
        "GEMINI_API_KEY": KEY,
        "GEMINI_MODEL": "gemini-2.5-pro",
        "GEMINI_CLI_NO_RELAUNCH": "true",
    },
    "opencode": {
        f"OPENCODE_DISABLE_{name}": "1" for name in ("AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH")
    },
}
_CODEX = f"""
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
# The sandbox is in /tmp, which codex would otherwise let every command write.
sandbox_workspace_write.exclude_slash_tmp = true

[model_providers.scripted]
name = "scripted"
base_url = "{URL}/v1"
env_key = "SCRIPTED_KEY"
request_max_retries = 0
stream_max_retries = 0
"""
_GEMINI = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 1},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}
_OPENCODE = {
    "autoupdate": False,
    "share": "disabled",
    "enabled_providers": ["scripted"],
    "model": "scripted/model",
    "provider": {
        "scripted": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{URL}/v1", "apiKey": KEY},
            "models": {"model": {"cost": {"input": 2, "output": 10}}},
        }
    },
}
_SETTINGS = {
    "claude": (".claude/settings.json", "{}"),
    "codex": (".codex/config.toml", _CODEX),
    "gemini": (".gemini/settings.json", json.dumps(_GEMINI)),
    "opencode": (".config/opencode/opencode.json", json.dumps(_OPENCODE)),
}


class RealAgent:
    """One program, set up in a sandbox's HOME. `env` is all of its environment, beside the sandbox's own few names."""

    def __init__(self, sandbox, name):
        if reason := _why_no_isolation():
            pytest.skip(f"a real agent runs only in a network namespace, and {reason}")
        self.name, self._folder = name, sandbox.root / "isolation"
        program = str(need_agent_file(_PROGRAMS[name]))
        self._program = [need("node"), program] if program.endswith(".js") else [program]
        for folder in ("bin", "tmp"):
            (self._folder / folder).mkdir(parents=True)
        for tool in ("git", "ssh-keygen"):
            (self._folder / "bin" / tool).symlink_to(need(tool))
        path = os.pathsep.join([str(self._folder / "bin"), str(BIN), _SYSTEM_PATH])
        self.env = {**sandbox.env, "PATH": path, "TMPDIR": str(self._folder / "tmp"), **_VARIABLES[name]}
        self.settings = Path(self.env["HOME"], _SETTINGS[name][0])
        self.settings.parent.mkdir(parents=True)
        self.settings.write_text(_SETTINGS[name][1])
        self.requests = []

    def run(self, repo, *command, script, **options):
        """Runs a command in `repo`, as from a shell there, while the model follows `script`."""
        job = {
            "command": [str(part) for part in command],
            "env": {**self.env, "PWD": str(repo.path)},
            "program": self._program,
            "launcher": str(self._folder / "bin" / self.name),
            "ip": _system_program("ip"),
            "port": PORT,
            "script": script,
            "requests": str(self._folder / "requests.json"),
        }
        (job_file := self._folder / "job.json").write_text(json.dumps(job))
        inside = (sys.executable, Path(__file__).with_name("isolated.py"), job_file)
        result = repo.run(_system_program("unshare"), *UNSHARE, *inside, **options)
        self.requests = json.loads(Path(job["requests"]).read_text())
        return result

    def last_request(self, conversation):
        return [request for request in self.requests if request["conversation"] == conversation][-1]


def _system_program(name):
    return shutil.which(name, path=_SYSTEM_PATH)


@cache
def _why_no_isolation():
    unshare, ip = _system_program("unshare"), _system_program("ip")
    if not (unshare and ip):
        return "this system lacks `unshare` or `ip`"
    tried = subprocess.run([unshare, *UNSHARE, ip, "link", "set", "lo", "up"], capture_output=True, text=True)
    return f"none can be made here: {tried.stderr.strip()}" if tried.returncode else ""
