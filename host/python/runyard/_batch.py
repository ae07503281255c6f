"""What a Ray worker does: several tasks at once, each in a sandbox of its own."""

from __future__ import annotations

import contextlib
import pickle
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

from ray import cloudpickle, get_runtime_context

from ._options import Options
from ._sandbox import Sandbox


class RemoteTraceback(Exception):
    """The cause of a task's exception, which shows where on the worker it was raised."""


@dataclass(frozen=True)
class Job:
    """What all tasks of one map share."""

    work: Callable[[Sandbox, Any], Any]
    options: Options


@dataclass(frozen=True)
class Report:
    """How a task ended. The result is pickled here, so that one that cannot be fails alone."""

    index: int
    pickled: bytes
    traceback: str | None = None

    @classmethod
    def of(cls, index: int, attempt: Callable[[], Any]) -> Report:
        try:
            return cls(index, cloudpickle.dumps(attempt()))
        except (Exception, SystemExit) as error:
            try:
                pickled = cloudpickle.dumps(error)
            except Exception:
                pickled = pickle.dumps(RuntimeError(repr(error)))
            return cls(index, pickled, traceback.format_exc())

    def unpack(self) -> tuple[Any, BaseException | None]:
        """The task's value, or else its exception."""
        try:
            result = pickle.loads(self.pickled)
        except Exception as error:
            result = RuntimeError(f"the task's result cannot be unpickled: {error!r}")
        else:
            if self.traceback is None:
                return result, None
        if self.traceback is not None:
            result.__cause__ = RemoteTraceback(f"\n{self.traceback}")
        return None, result


def run_batch(job: Job, archive: bytes | None, tasks: dict[int, Any]) -> Iterator[Report]:
    """Yields a report as each task ends. If Ray cancels the batch, its sandboxes are closed."""
    with ThreadPoolExecutor(len(tasks)) as threads, _Sandboxes(job.options) as sandboxes:
        if archive is not None:
            sandboxes.start_from(archive)

        def attempt(index: int) -> Report:
            def work() -> Any:
                with sandboxes.open() as box:
                    return job.work(box, tasks[index])

            return Report.of(index, work)

        running = {threads.submit(attempt, index) for index in tasks}
        # Ray's cancel is also an interrupt. That is lost where SIGINT is ignored, as on a node that
        # a script started with `&`, and does not wake a thread that waits for a lock.
        while running and not get_runtime_context().is_canceled():
            ended, running = wait(running, timeout=0.2, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in ended)


class _Sandboxes(contextlib.ExitStack):
    """Opens sandboxes on any thread, and at its end closes those that are still open."""

    def __init__(self, options: Options) -> None:
        super().__init__()
        self._options = options
        self._open: Callable[[], Sandbox] = lambda: Sandbox(**options)
        self._ended = threading.Event()

    def start_from(self, archive: bytes) -> None:
        given = self._options
        parent = self.enter_context(
            Sandbox(home=given.get("home"), isolation=given.get("isolation"))
        )
        with tempfile.NamedTemporaryFile(suffix=".tar") as file:
            file.write(archive)
            file.flush()
            snapshot = parent.import_snapshot(file.name)
        self._open = lambda: parent.fork(snapshot=snapshot, **given)

    def open(self) -> Sandbox:
        box = self._open()
        self.callback(box.close)
        if self._ended.is_set():
            box.close()
        return box

    def __exit__(self, *exception: Any) -> None:
        self._ended.set()
        super().__exit__(*exception)
