# Generated from the WIT by `cargo xtask generate`. Do not edit.
"""The person for whom the agent works. It is denied unless the host has a way to reach
them.
"""

from wit_world.imports import user as _raw

from ._calls import raising
from ._checks import checked


def check() -> None:
    """Succeeds if questions can be asked, and asks nothing."""
    with raising():
        _raw.check()


@checked
def ask(question: str) -> str:
    """Asks a question and waits for the answer. If none can come, the code is `unavailable`."""
    with raising():
        return _raw.ask(question)
