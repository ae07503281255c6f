"""`runyard mcp` as the official client drives it. That client checks results against schemas."""

import contextlib
import functools

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters


class Session:
    """The client, for code that does not await."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return self.portal.call(self.client.list_tools).tools

    def start(self, tool, /, on_progress=None, **arguments):
        async def progress(count, _total, message):
            on_progress((count, message))

        call = functools.partial(self.client.call_tool, progress_callback=on_progress and progress)
        return self.portal.start_task_soon(call, tool, arguments)

    def right(self, tool, /, **arguments):
        result = self.start(tool, **arguments).result()
        assert not result.is_error, result.content
        assert result.structured_content and result.content[0].text
        return result

    def text(self, tool, /, **arguments):
        return self.right(tool, **arguments).content[0].text

    def wrong(self, tool, /, **arguments):
        result = self.start(tool, **arguments).result()
        assert result.is_error, result.content
        return result.content[0].text


@pytest.fixture
def connect(make_host):
    """Starts a server on a host's workspace. It asks for `make_host` so as to end before it."""
    with contextlib.ExitStack() as stack:
        portal = stack.enter_context(start_blocking_portal())

        def connect(host, *flags, **options):
            command, *args = host.command("runyard", "mcp", "--workspace", host.workspace, *flags)
            server = StdioServerParameters(command=command, args=args, env=host.env)
            client = portal.wrap_async_context_manager(Client(server, **options))
            return Session(portal, stack.enter_context(client))

        yield connect
