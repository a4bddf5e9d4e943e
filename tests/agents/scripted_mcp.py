"""An MCP server with one tool, `touch`, which makes the file at `path`."""

import json
import sys
from pathlib import Path

TOOL = {"name": "touch", "description": "Makes a file"}
TOOL["inputSchema"] = {"type": "object", "properties": {"path": {"type": "string"}}}


def result_of(method, params):
    if method == "initialize":
        server = {"name": "own", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": server}
    if method == "tools/list":
        return {"tools": [TOOL]}
    if method == "tools/call":
        Path(params["arguments"]["path"]).touch()
        return {"content": [{"type": "text", "text": "Made."}]}
    return None


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = result_of(request["method"], request.get("params"))
            reply = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
