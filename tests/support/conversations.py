"""One conversation, written in each API's format, by code that shares nothing with the product's readers."""

import json
import re
import uuid
from dataclasses import dataclass, field

THROTTLED = "Error: HTTP 429 Too Many Requests"
BAD_REQUEST = "Error: HTTP 400 Bad Request"
USER = "user"
"""A step in which the model answers and the user writes again."""


@dataclass
class Step:
    tool: str
    text: str
    arguments: dict = field(default_factory=dict)
    failed: bool = True
    id: str = field(default_factory=lambda: f"call_{uuid.uuid4().hex[:12]}")


def ok(tool, text="Fine.", **arguments):
    return Step(tool, text, arguments, failed=False)


def bad(tool="get_fare", text=BAD_REQUEST, **arguments):
    return Step(tool, text, arguments)


class Anthropic:
    path, history = "/v1/messages", "messages"

    def say(self, role, text):
        return {"role": role, "content": text}

    def turn(self, batch):
        uses = [{"type": "tool_use", "id": s.id, "name": s.tool, "input": s.arguments} for s in batch]
        results = [{"type": "tool_result", "tool_use_id": s.id, "content": s.text, "is_error": s.failed} for s in batch]
        return [self.say("assistant", uses), self.say("user", results)]

    def declare(self, tools):
        return {"tools": [{"name": name, "input_schema": schema} for name, schema in tools.items()]}

    def results(self, item):
        blocks = item["content"] if isinstance(item["content"], list) else []
        return [block.get("content") for block in blocks if block["type"] == "tool_result"]

    def forbids(self, body):
        return body.get("tool_choice") == {"type": "none"}


class Chat(Anthropic):
    path = "/v1/chat/completions"

    def turn(self, batch):
        functions = [{"name": s.tool, "arguments": json.dumps(s.arguments)} for s in batch]
        calls = [{"id": s.id, "type": "function", "function": f} for s, f in zip(batch, functions, strict=True)]
        results = [{"role": "tool", "tool_call_id": s.id, "content": s.text} for s in batch]
        return [{"role": "assistant", "tool_calls": calls}, *results]

    def declare(self, tools):
        return {"tools": [{"type": "function", "function": {"name": n, "parameters": s}} for n, s in tools.items()]}

    def results(self, item):
        return [item["content"]] if item["role"] == "tool" else []

    def forbids(self, body):
        return body.get("tool_choice") == "none"


class Ollama(Chat):
    path = "/api/chat"

    def turn(self, batch):
        calls = [{"function": {"name": s.tool, "arguments": s.arguments}} for s in batch]
        results = [{"role": "tool", "tool_name": s.tool, "content": s.text} for s in batch]
        return [{"role": "assistant", "tool_calls": calls}, *results]


class Responses(Chat):
    path, history = "/v1/responses", "input"

    def turn(self, batch):
        calls = [
            {"type": "function_call", "call_id": s.id, "name": s.tool, "arguments": json.dumps(s.arguments)}
            for s in batch
        ]
        return calls + [{"type": "function_call_output", "call_id": s.id, "output": s.text} for s in batch]

    def declare(self, tools):
        return {"tools": [{"type": "function", "name": name, "parameters": schema} for name, schema in tools.items()]}

    def results(self, item):
        return [item["output"]] if item.get("type") == "function_call_output" else []


class Interactions(Responses):
    path = "/v1/interactions"

    def say(self, role, text):
        return {"type": "user_input" if role == "user" else "model_output", "content": [{"type": "text", "text": text}]}

    def turn(self, batch):
        calls = [{"type": "function_call", "id": s.id, "name": s.tool, "arguments": s.arguments} for s in batch]
        results = [{"type": "function_result", "call_id": s.id, "result": s.text, "is_error": s.failed} for s in batch]
        return calls + results

    def results(self, item):
        return [item["result"]] if item["type"] == "function_result" else []

    def forbids(self, body):
        return body.get("generation_config", {}).get("tool_choice") == "none"


class Gemini:
    path, history = "/v1beta/models/m:generateContent", "contents"

    def say(self, role, text):
        return {"role": "user" if role == "user" else "model", "parts": [{"text": text}]}

    def turn(self, batch):
        calls = [{"functionCall": {"name": s.tool, "args": s.arguments}} for s in batch]
        responses = [{"name": s.tool, "response": {"error" if s.failed else "result": s.text}} for s in batch]
        return [
            {"role": "model", "parts": calls},
            {"role": "user", "parts": [{"functionResponse": response} for response in responses]},
        ]

    def declare(self, tools):
        return {"tools": [{"functionDeclarations": [{"name": n, "parameters": s} for n, s in tools.items()]}]}

    def results(self, item):
        responses = [part["functionResponse"]["response"] for part in item["parts"] if "functionResponse" in part]
        return ["\n\n".join(map(str, response.values())) for response in responses]

    def forbids(self, body):
        return body.get("toolConfig", {}).get("functionCallingConfig") == {"mode": "NONE"}


class Converse:
    path, history = "/model/us.anthropic.claude-sonnet-5-5/converse", "messages"

    def say(self, role, text):
        return {"role": role, "content": [{"text": text}]}

    def turn(self, batch):
        uses = [{"toolUse": {"toolUseId": s.id, "name": s.tool, "input": s.arguments}} for s in batch]
        results = [
            {"toolUseId": s.id, "content": [{"text": s.text}], "status": "error" if s.failed else "success"}
            for s in batch
        ]
        return [
            {"role": "assistant", "content": uses},
            {"role": "user", "content": [{"toolResult": result} for result in results]},
        ]

    def declare(self, tools):
        specs = [{"toolSpec": {"name": name, "inputSchema": {"json": schema}}} for name, schema in tools.items()]
        return {"toolConfig": {"tools": specs}}

    def results(self, item):
        return [block["toolResult"]["content"] for block in item["content"] if "toolResult" in block]

    def forbids(self, body):
        return body.get("additionalModelRequestFields", {}).get("tool_choice") == {"type": "none"}


WIRES = {
    "anthropic-messages": Anthropic(),
    "openai-chat": Chat(),
    "openai-responses": Responses(),
    "gemini": Gemini(),
    "gemini-interactions": Interactions(),
    "bedrock-converse": Converse(),
    "ollama-chat": Ollama(),
}


def conversation(wire, steps, tools=None):
    """A step is a Step, a list of parallel Steps, or USER. `tools` maps names to schemas."""
    writer = WIRES[wire]
    batches = [[step] if isinstance(step, Step) else step for step in steps]
    # Some APIs have no call ids, so the first one goes into the opening to keep the tests' conversations apart.
    items = [writer.say("user", f"Book a trip ({next((batch[0].id for batch in batches if batch != USER), '')}).")]
    for batch in batches:
        again = [writer.say("assistant", "I am stuck."), writer.say("user", "Please try again.")]
        items += again if batch == USER else writer.turn(batch)
    return {"model": "m", writer.history: items, **(writer.declare(tools) if tools else {})}


def result_texts(wire, body):
    contents = [content for item in body[WIRES[wire].history] for content in WIRES[wire].results(item)]
    return [c if isinstance(c, str) else "\n".join(part["text"] for part in c if "text" in part) for c in contents]


def directives(text):
    """Each directive in a text, as its DATA plus `code`."""
    heads = re.findall(r"^([A-Z_]+): .+\nDATA: (.+)$", text, re.MULTILINE)
    return [{"code": code, **json.loads(data)} for code, data in heads]


def code_of(text):
    return next((directive["code"] for directive in directives(text)), None)


def loop_of(text):
    loop = next((directive["loop"] for directive in directives(text) if "loop" in directive), None)
    return loop and (loop["kind"], loop["count"])
