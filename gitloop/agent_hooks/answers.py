"""What a hook has to say, in the form that its agent reads."""

from gitloop.agent_hooks.events import HookEvent, Message, Sender
from gitloop.agents.own_hooks import Moment


def answer(event: HookEvent, text: str) -> Message:
    """The text is context at a start, and otherwise the reason for an objection.

    Codex ignores an answer with a key that it does not know, so one answer cannot serve every agent.
    """
    if event.moment is Moment.START:
        return _context(event.sender, text)
    if event.moment is Moment.TOOL:
        return _denial(event.sender, text)
    return {"decision": "block", "reason": text}


def _context(sender: Sender, text: str) -> Message:
    nested = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}
    if sender is Sender.COPILOT:
        return {"additionalContext": text, **nested}
    if sender is Sender.CURSOR:
        return {"additional_context": text, **nested}
    return nested


def _denial(sender: Sender, reason: str) -> Message:
    if sender is Sender.GEMINI:
        return {"decision": "deny", "reason": reason}
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    # Copilot and Cursor are told from Claude Code only by their input, so they get its form as well as their own.
    nested = {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}
    if sender is Sender.COPILOT:
        return {**decision, **nested}
    if sender is Sender.CURSOR:
        return {"permission": "deny", "user_message": reason, "agent_message": reason, **nested}
    return nested
