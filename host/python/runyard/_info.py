"""What holds for an open sandbox."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._open_keywords import Isolation, Network
from ._wire import unspell


@dataclass(frozen=True)
class Info:
    """What holds for an open sandbox."""

    id: str
    """A name that stays the same each time this workspace is opened."""
    workspace: Path
    """The workspace on the host."""
    workdir: str
    """The workspace as the sandbox sees it."""
    isolation: Isolation
    network: Network
    python: Path
    python_version: str
    exposed: dict[int, int]
    """The host's port for each exposed port of the sandbox."""
    notices: list[str]
    """Why a stronger tier was not taken, and the defaults that this one cannot enforce."""


def read_info(fields: dict[str, Any]) -> Info:
    fields.update(
        workspace=Path(unspell(fields["workspace"])),
        workdir=unspell(fields["workdir"]),
        python=Path(unspell(fields["python"])),
        exposed=dict(fields["exposed"]),
    )
    return Info(**fields)
