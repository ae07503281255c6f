"""All that `runyard` exports."""

from . import _results
from ._description import Grant, PluginImport, PluginInfo, PluginTool
from ._errors import Err, Error
from ._events import AgentEvent, Answer, Usage
from ._instance import AsyncResource, Resource
from ._native import VERSION as __version__
from ._options import ModelOptions, Mount, Options
from ._plugin import AsyncPlugin, Plugin, inspect_plugin, replay_plugin
from ._process import AsyncProcess, Process
from ._results import *  # noqa: F403
from ._sandbox import AsyncSandbox, Sandbox

__all__ = [
    "AgentEvent",
    "Answer",
    "AsyncPlugin",
    "AsyncProcess",
    "AsyncResource",
    "AsyncSandbox",
    "Err",
    "Error",
    "Grant",
    "ModelOptions",
    "Mount",
    "Options",
    "Plugin",
    "PluginImport",
    "PluginInfo",
    "PluginTool",
    "Process",
    "Resource",
    "Sandbox",
    "Usage",
    "__version__",
    "inspect_plugin",
    "replay_plugin",
]
__all__ += _results.__all__
