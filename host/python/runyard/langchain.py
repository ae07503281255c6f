"""LangChain's chat models as the model of an agent.

box.run_agent("coder", task, model=chat_model(init_chat_model("anthropic:MODEL")))
"""

import contextlib
import json
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

try:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import (
        AIMessage,
        AIMessageChunk,
        BaseMessage,
        convert_to_messages,
        message_chunk_to_message,
    )
    from langchain_core.runnables import Runnable
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError("runyard.langchain needs: pip install langchain-core") from missing

__all__ = ["async_chat_model", "chat_model"]

_Request = dict[str, Any]
_Piece = str | dict[str, Any]

# Each provider has its own words, and LangChain passes them on.
_FINISH_REASONS = {
    "length": "length",
    "max_tokens": "length",
    "max_output_tokens": "length",
    "model_context_window_exceeded": "length",
    "content_filter": "content_filter",
    "content_filtered": "content_filter",
    "guardrail_intervened": "content_filter",
    "refusal": "content_filter",
    "safety": "content_filter",
    "recitation": "content_filter",
    "prohibited_content": "content_filter",
    "blocklist": "content_filter",
    "error": "error",
}


def chat_model(model: BaseChatModel) -> Callable[[_Request], Iterator[_Piece]]:
    """The function for `Sandbox.run_agent(model=…)`. Set a temperature or a cap on `model`."""

    def respond(request: _Request) -> Iterator[_Piece]:
        pieces = []
        for piece in _bound(model, request).stream(_messages(request)):
            pieces.append(piece)
            yield str(piece.text)
        yield _reply(pieces)

    return respond


def async_chat_model(model: BaseChatModel) -> Callable[[_Request], AsyncIterator[_Piece]]:
    """The same for `AsyncSandbox`, whose event loop it leaves free."""

    async def respond(request: _Request) -> AsyncIterator[_Piece]:
        pieces = []
        async for piece in _bound(model, request).astream(_messages(request)):
            pieces.append(piece)
            yield str(piece.text)
        yield _reply(pieces)

    return respond


def _bound(model: BaseChatModel, request: _Request) -> Runnable[Any, AIMessage]:
    return model.bind_tools(request["tools"]) if "tools" in request else model


def _messages(request: _Request) -> list[BaseMessage]:
    messages = convert_to_messages(map(_message, request["messages"]))
    if "response_format" in request:
        # Only some models take a schema as a parameter, and each in its own way.
        schema = json.dumps(request["response_format"]["json_schema"]["schema"])
        messages += convert_to_messages([f"Reply with nothing but JSON of this schema: {schema}"])
    return messages


def _message(message: dict[str, Any]) -> BaseMessage | dict[str, Any]:
    if message["role"] != "assistant":
        return message
    state = message.get("provider_state", {})
    text, content = message.get("content", ""), state.get("content")
    # Thinking and signatures are blocks of the content, which holds while the text is the same.
    if not isinstance(content, list) or AIMessage(content).text != text:
        content = text
    calls = [
        {"id": call["id"], "name": call["function"]["name"], "args": _arguments(call)}
        for call in message.get("tool_calls", [])
    ]
    return AIMessage(
        content,
        tool_calls=calls,
        additional_kwargs=state.get("additional_kwargs", {}),
        response_metadata=state.get("response_metadata", {}),
    )


def _arguments(call: dict[str, Any]) -> Any:
    return json.loads(call["function"]["arguments"] or "{}")


def _reply(pieces: list[AIMessage]) -> dict[str, Any]:
    whole = pieces[0]
    if isinstance(whole, AIMessageChunk):
        whole = whole + [piece for piece in pieces[1:] if isinstance(piece, AIMessageChunk)]
    if isinstance(whole, AIMessageChunk) and whole.tool_call_chunks:
        # The parsed calls would have arguments that were cut short, closed as if they were whole.
        calls = [(it["id"], it["name"], it["args"]) for it in whole.tool_call_chunks]
    else:
        calls = [(it["id"], it["name"], json.dumps(it["args"])) for it in whole.tool_calls]
        calls += [(it["id"], it["name"], it["args"]) for it in whole.invalid_tool_calls]
    if isinstance(whole, AIMessageChunk) and _is_cut(whole, [call[2] for call in calls]):
        raise ConnectionError("the model's stream stopped before its end")
    kept = {"content", "additional_kwargs", "response_metadata"}
    usage = whole.usage_metadata or {"input_tokens": 0, "output_tokens": 0}
    return {
        "content": str(whole.text),
        "tool_calls": [
            {"id": id, "function": {"name": name, "arguments": arguments}}
            for id, name, arguments in calls
        ],
        "finish_reason": _finish_reason(whole.response_metadata),
        "usage": {
            "prompt_tokens": usage["input_tokens"],
            "completion_tokens": usage["output_tokens"],
        },
        "provider_state": message_chunk_to_message(whole).model_dump(mode="json", include=kept),
    }


def _is_cut(whole: AIMessageChunk, arguments: list[str | None]) -> bool:
    """A stream whose connection closes just ends. Not every model says why it has stopped."""
    metadata = whole.response_metadata
    if _stated_reasons(metadata) or metadata.get("status") == "completed":
        return False
    if metadata.get("model_provider") in ("anthropic", "openai"):
        return True
    with contextlib.suppress(ValueError):
        return not all(isinstance(json.loads(text or ""), dict) for text in arguments)
    return True


def _stated_reasons(metadata: dict[str, Any]) -> list[str]:
    names = "finish_reason", "stop_reason", "stopReason", "done_reason"
    said = [metadata.get(name) for name in names]
    said.append((metadata.get("incomplete_details") or {}).get("reason"))
    return [str(reason).lower() for reason in said if reason]


def _finish_reason(metadata: dict[str, Any]) -> str:
    return next(filter(None, map(_FINISH_REASONS.get, _stated_reasons(metadata))), "stop")
