"""An ACP agent with no model, and with no library either. `acp.json` in HOME has its steps for each kind of stage.

It notes in `acp.log` each request that it gets, and how each of its own was answered.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

HOME = Path.home()
OPTIONS = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")]
MODELS = [{"value": name, "name": name} for name in ("big", "small")]
MODEL = {"id": "m", "name": "Model", "category": "model", "type": "select", "currentValue": "big", "options": MODELS}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def note(**entry):
    with (HOME / "acp.log").open("a") as log:
        print(json.dumps(entry), file=log)


def update(kind, /, **fields):
    send(method="session/update", params={"sessionId": "s", "update": {"sessionUpdate": kind, **fields}})


def ask(number, call):
    """The request itself has only the call's id, as the protocol allows."""
    update("tool_call", toolCallId=f"call-{number}", **call)
    params = {"sessionId": "s", "toolCall": {"toolCallId": f"call-{number}"}, "options": OPTIONS}
    send(id=f"ask-{number}", method="session/request_permission", params=params)
    note(asked=call["title"], answer=json.loads(sys.stdin.readline())["result"]["outcome"]["optionId"])


def work():
    steps = json.loads((HOME / "acp.json").read_text())[os.environ.get("GITLOOP_STAGE", "forge").partition(":")[0]]
    for number, step in enumerate(steps):
        if "say" in step:
            for letter in step["say"]:
                update("agent_message_chunk", content={"type": "text", "text": letter})
        elif "ask" in step:
            ask(number, step["ask"])
        elif "shell" in step:
            subprocess.run(step["shell"], shell=True, stdin=subprocess.DEVNULL)
        elif "usage" in step:
            update("usage_update", used=1, size=2, **step["usage"])
        elif "exit" in step:
            sys.exit(step["exit"])
        else:
            return step
    return {"result": {"stopReason": "end_turn"}}


def main():
    results = {
        "initialize": {"protocolVersion": 1},
        "session/new": {"sessionId": "s", "configOptions": [MODEL]},
        "session/set_config_option": {"configOptions": [MODEL]},
    }
    while line := sys.stdin.readline():
        request = json.loads(line)
        note(**request)
        reply = work() if request["method"] == "session/prompt" else {"result": results[request["method"]]}
        send(id=request["id"], **reply)


if __name__ == "__main__":
    main()
