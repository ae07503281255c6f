"""What the examples of an agent with hooks, in Python and in Node, must both do."""

import contextlib

from support.model import USAGE, Model, chunk, streams

PRINTED = "[tools.call]\n[packages.add]\n[files.write_text]\nTea is 1.5.\n40 tokens\n"


def _uses(name, arguments):
    call = {"index": 0, "id": name, "function": {"name": name, "arguments": arguments}}
    return streams(chunk(role="assistant", tool_calls=[call]), chunk("tool_calls"), USAGE)


@contextlib.contextmanager
def scripted(folder):
    """Gives the variables with which an example that runs in `folder` asks a scripted model."""
    with Model(
        _uses("price", '{"item": "tea"}'),
        _uses("install", '{"packages": ["money"]}'),
        _uses("write_file", '{"path": "price.txt", "content": "1.5"}'),
        streams(chunk(content="Tea is "), chunk("stop", content="1.5."), USAGE),
    ) as model:
        yield {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": "none"}
    price, refusal, _ = (body["messages"][-1]["content"] for body in model.bodies[1:])
    assert (price, "Installing is not allowed" in refusal) == ("1.5", True)
    assert (folder / "work/price.txt").read_text() == "1.5"
