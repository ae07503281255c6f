"""All that `runyard` exports."""

from ._errors import Error
from ._native import VERSION as __version__
from ._options import Edit, ModelOptions, Mount, Options
from ._process import AsyncProcess, Process
from ._results import (
    Cell,
    Change,
    Completion,
    Difference,
    Entry,
    Found,
    Hit,
    Info,
    Message,
    Outcome,
    Output,
    Package,
    Page,
    Snapshot,
    Text,
    Tool,
    ToolCall,
    Transfer,
)
from ._sandbox import AsyncSandbox, Sandbox

__all__ = [
    "AsyncProcess",
    "AsyncSandbox",
    "Cell",
    "Change",
    "Completion",
    "Difference",
    "Edit",
    "Entry",
    "Error",
    "Found",
    "Hit",
    "Info",
    "Message",
    "ModelOptions",
    "Mount",
    "Options",
    "Outcome",
    "Output",
    "Package",
    "Page",
    "Process",
    "Sandbox",
    "Snapshot",
    "Text",
    "Tool",
    "ToolCall",
    "Transfer",
    "__version__",
]
