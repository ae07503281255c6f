"""All that `runyard` exports."""

from . import _results
from ._errors import Error
from ._native import VERSION as __version__
from ._options import ModelOptions, Mount, Options
from ._process import AsyncProcess, Process
from ._results import *  # noqa: F403
from ._sandbox import AsyncSandbox, Sandbox

__all__ = [
    "AsyncProcess",
    "AsyncSandbox",
    "Error",
    "ModelOptions",
    "Mount",
    "Options",
    "Process",
    "Sandbox",
    "__version__",
]
__all__ += _results.__all__
