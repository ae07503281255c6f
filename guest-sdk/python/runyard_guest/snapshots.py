# Generated from the WIT by `cargo xtask generate`. Do not edit.
"""Saved states of the workspace and the packages, kept out of the sandbox's reach.

An unknown id is `not-found`.
"""

import builtins

from wit_world.imports import snapshots as _raw

from ._calls import raising
from ._checks import checked

Snapshot = _raw.Snapshot
ChangeKind = _raw.ChangeKind
Change = _raw.Change
Difference = _raw.Difference


@checked
def take(label: str | None = None) -> _raw.Snapshot:
    """Saves the present state."""
    with raising():
        return _raw.take(label)


def list() -> builtins.list[_raw.Snapshot]:
    """Lists the snapshots, oldest first."""
    with raising():
        return _raw.list()


@checked
def diff(id: str, later: str | None = None) -> _raw.Difference:
    """Compares a snapshot with a later one, or with the present state."""
    with raising():
        return _raw.diff(id, later)


@checked
def restore(id: str) -> _raw.Snapshot:
    """Goes back to a snapshot, and returns a new one of the state that it replaced. It ends
    all runs. While another program has the sandbox open, the code is `busy`.
    """
    with raising():
        return _raw.restore(id)


@checked
def delete(id: str) -> None:
    """Deletes a snapshot."""
    with raising():
        _raw.delete(id)
