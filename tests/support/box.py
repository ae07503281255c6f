"""A sandbox as the tests drive it: by the call encoding, whatever front end carries the calls."""

import base64
import itertools
import json
import subprocess
import tempfile
import threading
from concurrent.futures import Future
from pathlib import Path


class CallError(Exception):
    def __init__(self, code, message):
        super().__init__(f"{code}: {message}")
        self.code, self.message = code, message


class OpenError(Exception):
    """The sandbox refused to open. The message is what it printed."""


class Record(dict):
    """A JSON object whose fields are attributes too."""

    def __getattr__(self, name):
        if name not in self:
            raise AttributeError(name)
        return self[name]


def encode(value):
    """JSON for a call, with bytes as base64."""

    def default(item):
        return base64.b64encode(item).decode() if isinstance(item, bytes) else str(item)

    return json.dumps(value, default=default)


class Box:
    """A front end provides `call`, `close` and `info`."""

    @property
    def workspace(self):
        return Path(self.info.workspace)

    def run(self, program, **options):
        return self.call("process.run", program=program, options=options)

    def shell(self, command, **options):
        return self.run({"shell": command}, **options)

    def python(self, source, **options):
        return self.run({"source": source}, **options)

    def output(self, source, **options):
        """What Python source prints. It must succeed."""
        outcome = self.python(source, **options)
        assert outcome.exit_code == 0, outcome
        return outcome.stdout.strip()


class ServedBox(Box):
    """A sandbox in a process that speaks JSON-RPC. Any number of threads may call it."""

    def __init__(self, command, **popen):
        self._errors = tempfile.TemporaryFile("w+")  # noqa: SIM115
        pipe = subprocess.PIPE
        self.host = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=self._errors, **popen)
        self._ids, self._pending, self._lock = itertools.count(), {}, threading.Lock()
        self._gone = False
        threading.Thread(target=self._read, daemon=True).start()
        try:
            self.info = self.call("sandbox.info")
        except ConnectionError as error:
            self.close()
            raise OpenError(str(error)) from None

    def start(self, method, **params):
        """Sends a call, and returns a future that has its `id`."""
        future = Future()
        future.id = next(self._ids)
        self._pending[future.id] = future
        self._send({"id": future.id, "method": method, "params": params})
        if self._gone:
            self._fail_pending()
        return future

    def call(self, method, **params):
        return self.start(method, **params).result()

    def cancel(self, future):
        self._send({"method": "$/cancelRequest", "params": {"id": future.id}})

    def close(self):
        if self.host.stdin.closed:
            return
        for future in list(self._pending.values()):
            self.cancel(future)
        try:
            self.host.stdin.close()
            self.host.wait(60)
        except BrokenPipeError:
            pass
        finally:
            self.host.kill()
            self.host.wait()

    def _send(self, message):
        with self._lock:
            try:
                self.host.stdin.write(encode({"jsonrpc": "2.0", **message}).encode() + b"\n")
                self.host.stdin.flush()
            except BrokenPipeError:
                pass  # The reader fails the pending calls.

    def _read(self):
        for line in self.host.stdout:
            if not line.endswith(b"\n"):
                break
            reply = json.loads(line, object_hook=Record)
            future = self._pending.pop(reply.id)
            if "error" in reply:
                future.set_exception(CallError(reply.error.data.code, reply.error.message))
            else:
                future.set_result(reply.result)
        self.host.wait()
        self._gone = True
        self._fail_pending()

    def _fail_pending(self):
        with self._lock:
            self._errors.seek(0)
            printed = self._errors.read()
            while self._pending:
                self._pending.popitem()[1].set_exception(ConnectionError(printed))
