"""A scripted model, which speaks the API of each preset's program on loopback.

A script maps some words of a prompt to the turns of that conversation. A turn is a dict:

- `say`: the model's words, which end the conversation unless the turn also uses a tool;
- `write: [path, text]`, `read: path` or `run: command`, which become the program's own tool for that;
- `tool: [name, arguments]`, for any other tool;
- `refuse: [status, body, headers]`, which is the answer to this request and to each retry.

A tool is called whether or not the program offered it, as a model that has been misled might.
"""

import json
import os
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100
"""What each reply is said to cost."""


class ClaudeApi:
    """Anthropic's messages."""

    @staticmethod
    def results(body):
        blocks = [block for one in body["messages"] if isinstance(one["content"], list) for block in one["content"]]
        return [block["content"] for block in blocks if block["type"] == "tool_result"]

    @staticmethod
    def tools(body):
        return [tool["name"] for tool in body.get("tools", ())]

    @staticmethod
    def write(path, text):
        return "Write", {"file_path": path, "content": text}

    @staticmethod
    def read(path):
        return "Read", {"file_path": path}

    @staticmethod
    def run(command):
        return "Bash", {"command": command}

    @staticmethod
    def events(body, words, call, name):
        message = {"id": f"msg_{name}", "type": "message", "role": "assistant", "model": body["model"], "content": []}
        yield {"type": "message_start", "message": {**message, "usage": {"input_tokens": INPUT_TOKENS}}}
        blocks = []
        if words:
            blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": words}))
        if call:
            block = {"type": "tool_use", "id": f"toolu_{name}", "name": call[0], "input": {}}
            blocks.append((block, {"type": "input_json_delta", "partial_json": json.dumps(call[1])}))
        for index, (block, delta) in enumerate(blocks):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        reason = "tool_use" if call else "end_turn"
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": OUTPUT_TOKENS}}
        yield {"type": "message_stop"}


class CodexApi:
    """OpenAI's responses."""

    @staticmethod
    def results(body):
        return [one["output"] for one in body["input"] if one.get("type", "").endswith("_call_output")]

    @staticmethod
    def tools(body):
        """Its model has one tool, `exec`, which runs a script. The others are functions that the script may call."""
        offered = json.dumps([one["tools"] for one in body["input"] if "tools" in one])
        return re.findall(r"### `(\w+)`", offered)

    @staticmethod
    def write(path, text):
        lines = "".join(f"+{line}\n" for line in text.splitlines())
        return "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n"

    @staticmethod
    def read(path):
        return CodexApi.run(f"cat {path}")

    @staticmethod
    def run(command):
        return "exec_command", {"cmd": command, "login": False, "yield_time_ms": 30_000}

    @staticmethod
    def events(body, words, call, name):
        yield {"type": "response.created", "response": {"id": f"resp_{name}"}}
        items = []
        if words:
            content = [{"type": "output_text", "text": words}]
            items.append({"type": "message", "role": "assistant", "id": f"msg_{name}", "content": content})
        if call:
            script = f'// @exec: {{"yield_time_ms": 60000}}\ntext(await tools.{call[0]}({json.dumps(call[1])}))'
            items.append({"type": "custom_tool_call", "call_id": name, "name": "exec", "input": script})
        for item in items:
            yield {"type": "response.output_item.done", "item": item}
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
        usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
        yield {"type": "response.completed", "response": {"id": f"resp_{name}", "usage": usage}}


class GeminiApi:
    """Google's generated content."""

    @staticmethod
    def results(body):
        parts = [part for one in body["contents"] for part in one["parts"]]
        return [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]

    @staticmethod
    def tools(body):
        return [tool["name"] for group in body.get("tools", ()) for tool in group.get("functionDeclarations", ())]

    @staticmethod
    def write(path, text):
        return "write_file", {"file_path": path, "content": text}

    @staticmethod
    def read(path):
        return "read_file", {"file_path": path}

    @staticmethod
    def run(command):
        return "run_shell_command", {"command": command}

    @staticmethod
    def events(body, words, call, name):
        # Words come in pieces, as they do from the real service.
        for piece in re.findall(r"(?s).{1,40}", words):
            yield {"candidates": [{"content": {"role": "model", "parts": [{"text": piece}]}}]}
        parts = [{"functionCall": {"name": call[0], "args": call[1]}}] if call else [{"text": ""}]
        usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
        usage["totalTokenCount"] = INPUT_TOKENS + OUTPUT_TOKENS
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
        yield {"candidates": [candidate], "usageMetadata": usage}


class OpencodeApi:
    """OpenAI's chat completions."""

    @staticmethod
    def results(body):
        return [one["content"] for one in body["messages"] if one["role"] == "tool"]

    @staticmethod
    def tools(body):
        return [tool["function"]["name"] for tool in body.get("tools", ())]

    @staticmethod
    def write(path, text):
        return "write", {"filePath": path, "content": text}

    @staticmethod
    def read(path):
        return "read", {"filePath": path}

    @staticmethod
    def run(command):
        return "bash", {"command": command, "description": "A command"}

    @staticmethod
    def events(body, words, call, name):
        if words:
            yield {"id": name, "choices": [{"index": 0, "delta": {"role": "assistant", "content": words}}]}
        if call:
            function = {"name": call[0], "arguments": json.dumps(call[1])}
            calls = [{"index": 0, "id": name, "type": "function", "function": function}]
            yield {"id": name, "choices": [{"index": 0, "delta": {"tool_calls": calls}}]}
        last = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
        usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
        yield {"id": name, "choices": [last], "usage": usage}


APIS = {
    "/v1/messages": ClaudeApi,
    "/v1/responses": CodexApi,
    ":streamGenerateContent": GeminiApi,
    "/v1/chat/completions": OpencodeApi,
}


class ModelServer(ThreadingHTTPServer):
    """`requests` has what each request of a conversation held."""

    def __init__(self, port, script):
        super().__init__(("127.0.0.1", port), _Handler)
        self.script, self.requests = script, []


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        api = next((api for end, api in APIS.items() if self.path.partition("?")[0].endswith(end)), None)
        if not api:
            return self._send(404, "{}")
        body = json.loads(sent)
        turn = self._turn(api, body)
        if "refuse" in turn:
            status, error, headers = turn["refuse"]
            return self._send(status, json.dumps(error), headers)
        events = api.events(body, turn.get("say", ""), _call(api, turn), os.urandom(8).hex())
        return self._send(200, "".join(map(_framed, events)), {"Content-Type": "text/event-stream"})

    def _turn(self, api, body):
        text, tools, results = "\n".join(_texts(body)), api.tools(body), api.results(body)
        words = next((words for words in self.server.script if words in text), None)
        is_an_aside = not tools  # such as a request for the session's title
        if is_an_aside or words is None:
            return {"say": "Nothing is scripted for this."}
        told = ["\n".join(_texts(result)) for result in results]
        self.server.requests.append({"conversation": words, "text": text, "tools": tools, "results": told})
        turns = self.server.script[words]
        return turns[min(len(results), len(turns) - 1)]

    def _send(self, status, text, headers=None):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **(headers or {})}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *args):
        """Nothing: the streams are gitloop's."""


def _call(api, turn):
    if "write" in turn:
        return api.write(*turn["write"])
    if "read" in turn:
        return api.read(turn["read"])
    if "run" in turn:
        return api.run(turn["run"])
    return turn.get("tool")


def _framed(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def _texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts(list(value.values()))
    elif isinstance(value, list):
        for one in value:
            yield from _texts(one)
