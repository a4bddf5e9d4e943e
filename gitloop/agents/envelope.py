"""An answer as plain text, or inside one JSON object beside its cost. Any agent may print either."""

from gitloop.agents.events import Event, parse_event, total
from gitloop.agents.reading import Reading, outage_of_status

_CLAUDE_COUNTS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def read_plain(output: str) -> Reading:
    envelope = parse_event(output)
    if not envelope:
        return Reading(output)
    reading = read_envelope(envelope)
    return reading if has_answer(envelope) else reading._replace(text=output)


def has_answer(envelope: Event) -> bool:
    return any(isinstance(envelope.fields.get(key), str) for key in ("result", "response"))


def read_envelope(envelope: Event) -> Reading:
    text = envelope.text("result") or envelope.text("response")
    reading = Reading(text, _tokens(envelope), envelope.amount("total_cost_usd"))
    if not (envelope.fields.get("is_error") or envelope.fields.get("error")):
        return reading
    error = envelope.child("error")
    status = envelope.count("api_error_status") or error.count("code")
    return reading._replace(
        error=error.text("message") or envelope.text("error") or text, outage=outage_of_status(status)
    )


def _tokens(envelope: Event) -> int | None:
    # Claude's `usage` leaves out subagents and compaction.
    by_model = total(model.count(key) for model in envelope.children("modelUsage") for key in _CLAUDE_COUNTS)
    if by_model is not None:
        return by_model
    usage = envelope.child("usage")
    counts = [usage.count(key) for key in usage.fields if key.endswith("put_tokens")]
    counts += [model.child("tokens").count("total") for model in envelope.child("stats").children("models")]
    return total(counts)
