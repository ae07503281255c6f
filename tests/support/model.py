"""Scripted servers of OpenAI's chat completions API."""

import json

from support.servers import Server


class Model(Server):
    """Answers with each of `replies` in turn, and then with the last one again.

    A reply is a route: a function of the request's handler, such as `says("hello")`.
    """

    def __init__(self, *replies):
        super().__init__({"/v1/chat/completions": self._reply})
        self.replies = replies
        self.flags = ["--model", "scripted", "--model-url", f"{self.url}/v1"]

    @property
    def bodies(self):
        return [json.loads(request.body) for request in self.requests]

    def _reply(self, handler):
        self.replies[min(len(self.requests), len(self.replies)) - 1](handler)


def sends(body, status=200, **headers):
    return lambda handler: handler.reply(status, json.dumps(body).encode(), **headers)


def refuses(status, message="no", code=None, **headers):
    return sends({"error": {"message": message, "code": code}}, status, **headers)


def says(content, finish_reason="stop", **message):
    message = {"role": "assistant", "content": content, **message}
    usage = {"prompt_tokens": 7, "completion_tokens": 3}
    return sends(
        {"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}
    )


def uses(tool, arguments, finish_reason="tool_calls"):
    """A reply that calls a tool. Arguments that are text are sent as they are."""
    arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
    call = {"id": "c1", "type": "function", "function": {"name": tool, "arguments": arguments}}
    return says(None, finish_reason, tool_calls=[call])


def conformance_model():
    """The model that the conformance agent expects. It keeps no state."""

    def answer(handler):
        body = json.loads(handler.server.requests[-1].body)
        last = body["messages"][-1]
        if last["role"] == "tool":
            says(f"{last['tool_call_id']} gave {last['content']}")(handler)
        elif (body.get("max_tokens"), body.get("temperature")) == (50, 0.3):
            uses(body["tools"][0]["function"]["name"], {})(handler)
        else:
            refuses(400)(handler)

    return Model(answer)
