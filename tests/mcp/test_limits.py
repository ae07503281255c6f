"""A request is refused before it takes the server's memory. No client would send these."""

import json
import subprocess

from support import procfs

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


def test_json_that_would_grow_in_memory_is_refused_with_its_id(host):
    command = ["prlimit", f"--data={1 << 30}", *host.command("runyard", "mcp")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=host.workspace, env=host.env, **pipes) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            return "id" in message and json.loads(server.stdout.readline())

        def write(number, content):
            params = {"name": "write_file", "arguments": {"path": "f", "content": content}}
            reply = send(id=number, method="tools/call", params=params)
            assert reply["id"] == number
            return reply

        send(id=0, method="initialize", params=HELLO)
        send(method="notifications/initialized")
        before = procfs.kibibytes(server.pid, "status", "VmHWM")
        objects = [{"a": 0}] * 1_500_000
        assert "over 50000 JSON objects" in write(1, objects)["error"]["message"]
        assert write(2, objects * 2)["error"]["code"] == -32600, "this line is too long as well"
        assert procfs.kibibytes(server.pid, "status", "VmHWM") - before < 96 << 10
        assert not write(3, json.dumps(objects[:100_000]))["result"]["isError"]
