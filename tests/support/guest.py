"""Sandboxes behind `runyard serve`: called directly, or through a real guest component."""

import json
import shutil
from concurrent.futures import Future

from support.box import CallError, OpenError, Record, ServedBox, encode
from support.host import REPOSITORY

GUESTS = REPOSITORY / "tests" / "guests" / "built"


class AgentBox(ServedBox):
    """A sandbox that can run agents. It opens like `host.open`, and closes with the test."""

    def __init__(self, host, *flags, **options):
        options = encode({"workspace": host.workspace, **options})
        command = host.command("runyard", "serve", "--options", options, *flags)
        try:
            super().__init__(command, env=host.env, cwd=host.folder)
        except CallError as error:
            self.close()
            raise OpenError(error.message) from error
        host._boxes.append(self)

    def run_agent(self, agent, task, **options):
        return self.call("agent.run", agent=agent, task=task, options=options)


class GuestBox(AgentBox):
    """Each call is the task of a run of the relay guest, which makes the typed WIT call.

    Processes and the interpreter belong to the sandbox, so they last from one run to the next.
    """

    def __init__(self, host, *flags, **options):
        # An ordinary user may be unable to read the checkout.
        self._relay = shutil.copy(GUESTS / "relay.wasm", host.folder)
        super().__init__(host, *flags, **options)

    def start(self, method, **params):
        if method.startswith(("sandbox.", "agent.")):
            return super().start(method, **params)
        task = encode([{"method": method, "params": params}])
        # The relay holds several copies of a large file, which must not be what limits its size.
        options = {"max_memory": 2 << 30}
        run = super().start("agent.run", agent=self._relay, task=task, options=options)
        future = Future()
        future.id = run.id
        run.add_done_callback(lambda run: _settle(future, run))
        return future


def _settle(future, run):
    try:
        [answer] = json.loads(run.result().ok, object_hook=Record)
        if "error" in answer:
            raise CallError(answer.error.code, answer.error.message)
        future.set_result(answer.result)
    except Exception as error:
        future.set_exception(error)
