"""The headless command lines of the agents that gitloop knows by name. Each reads its prompt on stdin."""

from gitloop.trust.charter import TIERS
from gitloop.trust.policy import AgentSetting

_CLAUDE = ("claude", "-p", "--output-format=json", "--no-session-persistence", "--model={model}")
_GEMINI = ("gemini", "--skip-trust", "--output-format=json", "--model={model}", "--prompt=Do as the text above says.")

PRESETS = {
    # `acceptEdits` alone allows no command, so the agent could not answer feedback. gitloop runs the tests itself.
    "claude": AgentSetting(
        command=(*_CLAUDE, "--permission-mode=acceptEdits", "--allowedTools=Bash(gitloop *)"),
        read_only=(*_CLAUDE, "--permission-mode=dontAsk", "--tools=Read,Grep,Glob"),
        models=tuple((tier, tier) for tier in TIERS),
    ),
    "codex": AgentSetting(
        command=("codex", "exec", "--sandbox=workspace-write", "--model={model}", "-"),
        read_only=("codex", "exec", "--sandbox=read-only", "--model={model}", "-"),
    ),
    "gemini": AgentSetting(
        command=(*_GEMINI, "--approval-mode=auto_edit"),
        read_only=(*_GEMINI, "--approval-mode=plan"),
    ),
    "opencode": AgentSetting(
        command=("opencode", "run", "--auto", "--model={model}"),
        read_only=("opencode", "run", "--model={model}"),
    ),
}
