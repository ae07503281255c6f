"""What the run of an agent tells and returns."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ._errors import Error, error


@dataclass(frozen=True)
class Usage:
    """What some replies of a model used together, as far as its server reported that."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True)
class Answer:
    """An agent's answer, with what its model used."""

    text: str
    usage: Usage


@dataclass(frozen=True, repr=False)
class AgentEvent:
    """Something that happens in a run. Its text comes from the agent, and is not trusted."""

    type: str
    """`call`, `result`, `log`, `print`, `progress`, `text`, `retry`, `usage`, `resumed` or
    `finished`. More may come."""
    id: int | None = None
    """The events about one call have the same id."""
    method: str = ""
    """For `call` and `result`, the operation, such as `files.write_text`."""
    params: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    """For `call`, its arguments as JSON-RPC encodes them."""
    read_only: bool = False
    """For `call`, whether it only looks or asks."""
    result: Any = None
    """For `result`, the reply as JSON-RPC encodes it."""
    error: Error | None = None
    """For `result` and `finished`, the failure if there was one."""
    text: str = ""
    """The line, the model's next words, the reason for a `retry`, or the answer in `finished`."""
    wait: float = 0
    """For `retry`, the seconds before the request is sent again."""
    usage: Usage | None = None
    """For `usage`, that of one reply. For `finished`, that of the run."""
    calls: int = 0
    """For `resumed`, how many calls the trace answers."""

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in vars(self).items() if value)
        return f"AgentEvent({', '.join(shown)})"


def read_event(fields: dict[str, Any]) -> AgentEvent:
    if "error" in fields:
        fields["error"] = error(**fields["error"])
    if "usage" in fields:
        fields["usage"] = Usage(**fields["usage"])
    if "err" in fields:
        fields["error"] = error("agent-failed", fields["err"])
        fields["error"].usage = fields["usage"]
    fields.setdefault("text", fields.get("ok", ""))
    fields["wait"] = fields.get("wait_ms", 0) / 1000
    known = AgentEvent.__dataclass_fields__
    return AgentEvent(**{name: value for name, value in fields.items() if name in known})
