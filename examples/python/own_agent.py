"""`coder` with a model, a tool, an approval rule and a display of our own.

pip install openai
OPENAI_API_KEY=… python own_agent.py MODEL "write the price of tea to price.txt"
"""

import sys
from typing import Any

from openai import OpenAI
from runyard import AgentEvent, Sandbox

name, task = sys.argv[1:]
client = OpenAI()


def model(request: dict[str, Any]) -> Any:
    request["stream_options"] = {"include_usage": True}
    return client.chat.completions.create(model=name, stream=True, **request)


def price(item: str) -> float:
    """The price of an item, in euros."""
    return {"tea": 1.5, "cake": 3.0}[item]


def approve(call: AgentEvent) -> bool | str:
    return call.method != "packages.add" or "Installing is not allowed. Use the standard library"


def show(event: AgentEvent) -> None:
    if event.type == "text":
        print(event.text, end="", flush=True)
    elif event.type == "call" and not event.read_only:
        print(f"[{event.method}]")


with Sandbox("work") as box:
    answer = box.run_agent_with_usage(
        "coder", task, model=model, tools=[price], approve=approve, on_event=show
    )
print(f"\n{answer.usage.input_tokens + answer.usage.output_tokens} tokens")
