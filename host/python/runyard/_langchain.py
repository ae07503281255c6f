"""A plugin's functions as LangChain tools."""

import json
from collections.abc import Iterator
from typing import Any

from ._errors import Error
from ._instance import Instance
from ._link import Awaiting, Blocking, Link, finish

try:
    from langchain_core.tools import BaseTool, ToolException
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError("LangChain tools need: pip install langchain-core") from missing


class _PluginTool(BaseTool):
    """`StructuredTool` would take arguments named `self` and `config` for its own."""

    _instance: Instance

    def _run(self, /, **arguments: Any) -> str:
        return finish(self._call(Blocking, arguments))

    async def _arun(self, /, **arguments: Any) -> str:
        return await self._call(Awaiting, arguments)

    async def _call(self, link: type[Link], arguments: dict[str, Any]) -> str:
        try:
            text: str = await self._instance.ask_as_agent(link, self.name, json.dumps(arguments))
        except Error as failure:
            if failure.code == "closed":
                raise
            raise ToolException(str(failure)) from failure
        # Always text, since LangChain would take a list for the blocks of a message.
        return json.loads(text) if text.startswith('"') else text


def tools_of(instance: Instance) -> Iterator[BaseTool]:
    for listed in instance.native.list_tools():
        schema = json.loads(listed.pop("parameters"))
        tool = _PluginTool(**listed, args_schema=schema, handle_tool_error=True)
        tool._instance = instance
        yield tool
