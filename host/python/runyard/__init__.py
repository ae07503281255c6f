"""A local sandbox for AI agents: a workspace, a venv, and Python that the kernel confines.

    from runyard import Sandbox

    with Sandbox("work") as box:
        box.files.write("a.py", "print(6 * 7)")
        print(box.run("a.py").stdout)

`AsyncSandbox` is the same for asyncio. `runyard.linerun`, `runyard.deepagents` and `runyard.ray`
fit the sandbox to those libraries.
"""

from ._errors import Error
from ._native import VERSION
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

__version__ = VERSION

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
]
