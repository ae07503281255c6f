"""Scripted servers of OpenAI's Chat Completions and Responses APIs."""

import json

from support.servers import Server


class Model(Server):
    """Answers with each of `replies` in turn, and then with the last one again.

    A reply is a route: a function of the request's handler, such as `says("hello")`.
    """

    def __init__(self, *replies):
        super().__init__({"/v1/chat/completions": self._reply, "/v1/responses": self._reply})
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


def asked(handler):
    """The body of the request that a route is answering."""
    return json.loads(handler.body)


def streams(*events, then="[DONE]"):
    """A reply of server-sent events. One that is a function is called there, with the handler."""

    def answer(handler):
        handler.send_response(200)
        handler.send_header("Content-Type", "text/event-stream; charset=utf-8")
        handler.end_headers()
        handler.close_connection = True
        for event in (*events, *filter(None, [then])):
            if callable(event):
                event(handler)
            else:
                data = event if isinstance(event, str) else json.dumps(event)
                handler.wfile.write(f": alive\r\n\r\ndata: {data}\r\n\r\n".encode())

    return answer


def chunk(finish_reason=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


USAGE = {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 3}}


def conformance_model():
    """The model that the conformance agent expects. It keeps no state."""

    def answer(handler):
        body = asked(handler)
        last = body["messages"][-1]
        if last["role"] == "tool":
            says(f"{last['tool_call_id']} gave {last['content']}")(handler)
        elif "response_format" in body:
            says(last["content"][1]["image_url"]["url"], reasoning_content="hm")(handler)
        elif (body.get("max_tokens"), body.get("temperature")) == (50, 0.3):
            uses(body["tools"][0]["function"]["name"], {})(handler)
        else:
            refuses(400)(handler)

    return Model(answer)
