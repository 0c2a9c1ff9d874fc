"""A provider that binds thinking to the history before it, as Anthropic's newest models do."""

import gzip
import hashlib
import json

from aiohttp import web

from support.conversations import WIRES

MISMATCH = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."


def rules_saying(wording):
    match = {"tool": "book", "text": "expired", "successes": True}
    return [{"code": "OFFER_EXPIRED", "match": match, "message": wording, "retryable": False}]


def signature(messages):
    def plain(value):
        if isinstance(value, dict):
            return {key: plain(each) for key, each in value.items() if key != "cache_control"}
        return [plain(each) for each in value] if isinstance(value, list) else value

    return hashlib.sha256(json.dumps(plain(messages), sort_keys=True).encode()).hexdigest()


async def binding_provider(request, seen):
    body = seen.json
    drops = "thinking-binding" in seen.headers.get("anthropic-beta", "") and "block_binding" in body.get("thinking", {})
    for index, message in enumerate(body["messages"]):
        signed = message["role"] == "assistant" and message["content"][0]["signature"]
        if signed and signed != signature(body["messages"][:index]) and not drops:
            error = json.dumps({"type": "error", "error": {"type": "invalid_request_error", "message": MISMATCH}})
            return web.Response(status=400, body=gzip.compress(error.encode()), headers={"content-encoding": "gzip"})
    return web.json_response({"signature": signature(body["messages"])})


class Agent:
    """Keeps raw history, as a client does, with the signatures that the provider gave it."""

    def __init__(self, task):
        self.messages = [{"role": "user", "content": [{"type": "text", "text": task}]}]
        self._signature = signature(self.messages)

    def act(self, batch):
        assistant, user = WIRES["anthropic-messages"].turn(batch)
        self._add(assistant["content"], user["content"])

    def hear(self, text):
        self._add([{"type": "text", "text": "I am stuck."}], [{"type": "text", "text": text}])

    def send(self, proxy, headers=None, mark_cache=False):
        messages = json.loads(json.dumps(self.messages))
        for message in messages[-3::2] if mark_cache else ():
            message["content"][-1]["cache_control"] = {"type": "ephemeral"}
        reply = proxy.post("/v1/messages", {"messages": messages, "tools": [{"name": "book"}]}, headers)
        if reply.status == 200:
            self._signature = reply.json["signature"]
        return reply.status

    def send_without_the_proxy(self):
        self._signature = signature(self.messages)

    def _add(self, assistant, user):
        thinking = {"type": "thinking", "thinking": "", "signature": self._signature}
        self.messages += [{"role": "assistant", "content": [thinking, *assistant]}, {"role": "user", "content": user}]
