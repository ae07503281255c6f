# Generated from the WIT by `cargo xtask generate`. Do not edit.
"""Write Runyard agents in Python.

Each module is an interface of the WIT. Options are keyword arguments, results are
dataclasses, and a failed call raises `Error`.
"""

from . import files, interpreter, log, model, packages, process, snapshots, tools, user
from ._calls import Error, agent

__all__ = [
    "Error",
    "agent",
    "files",
    "interpreter",
    "log",
    "model",
    "packages",
    "process",
    "snapshots",
    "tools",
    "user",
]
