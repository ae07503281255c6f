"""Many tasks on a Ray cluster, each in a sandbox of its own.

    for stdout in Pool().map(lambda box, task: box.shell(task).stdout, commands):
        print(stdout)

Ray does all the scheduling. This only groups tasks into batches, says what a batch needs, and
submits again the tasks of a lost batch that were not yet reported.
"""

from __future__ import annotations

import itertools
import math
import operator
import os
import tempfile
import warnings
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

try:
    import ray
    from ray.exceptions import RayError, RayTaskError
    from tqdm.auto import tqdm
except ImportError as missing:
    raise ImportError("runyard.ray needs: pip install 'runyard[ray]'") from missing

from ._batch import Job, Report, run_batch
from ._errors import error
from ._native import read_file
from ._options import HostPath, Options, opening
from ._sandbox import Sandbox

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Pool", "Result"]

T = TypeVar("T")
R = TypeVar("R")

# Enough waiting batches for an autoscaler to see demand, however small the cluster is now.
_SPARE_BATCHES = 32


@dataclass(frozen=True)
class Result(Generic[T, R]):
    """How one task ended."""

    index: int
    """The task's place in the input."""
    task: T
    value: R | None
    error: BaseException | None
    """What the task raised, or an error with the code `lost` if every attempt was lost."""
    attempts: int


@dataclass
class _Batch:
    unreported: dict[int, Any]
    attempts: int
    loss: RayError | None = None


class Pool:
    """Runs tasks on the cluster that Ray is connected to, or else as `ray.init()` would.

    Each task gets a temporary sandbox, opened with the further keywords. It starts as a copy of
    `start`, which is a sandbox as it is now or an exported snapshot, or else empty.

    A sandbox reserves `cpus`, its `max_memory` if that is given, and any custom `resources`. A
    worker runs up to `per_worker` at once. A task that is lost with its worker or node runs up to
    `retries` more times; one that raises does not.
    """

    def __init__(
        self,
        start: Sandbox | HostPath | None = None,
        *,
        cpus: float = 0.25,
        resources: Mapping[str, float] | None = None,
        per_worker: int = 8,
        retries: int = 3,
        progress: bool = True,
        **options: Unpack[Options],
    ) -> None:
        if not (cpus > 0 and per_worker >= 1 and retries >= 0):
            raise error("invalid-input", "give cpus above 0, per_worker from 1, retries from 0")
        if options.get("venv") is not None:
            raise error("invalid-input", "sandboxes cannot share a venv. Give packages or start")
        opening(None, options)  # A misspelt keyword fails here, and not once for each task.
        self._options, self._per_worker = options, per_worker
        self._retries, self._progress = retries, progress
        self._needs = {"CPU": cpus, "memory": options.get("max_memory") or 0, **(resources or {})}
        archive = None if start is None else _archive(start)
        # The object store copies it to a node once, for all of that node's workers.
        self._archive = None if archive is None else ray.put(archive)

    @overload
    def map(self, work: Callable[[Sandbox, T], R], tasks: Iterable[T]) -> Generator[R]: ...
    @overload
    def map(self, work: HostPath | bytes, tasks: Iterable[str]) -> Generator[str]: ...
    def map(self, work: Any, tasks: Iterable[Any]) -> Generator[Any]:
        """Yields the values of `as_completed` in the order of `tasks`.

        A task's exception is raised in its turn, and ends the rest.
        """
        early: dict[int, Result[Any, Any]] = {}
        turn = 0
        with closing(self.as_completed(work, tasks)) as results:
            for result in results:
                early[result.index] = result
                while due := early.pop(turn, None):
                    if due.error is not None:
                        raise due.error
                    yield due.value
                    turn += 1

    @overload
    def as_completed(
        self, work: Callable[[Sandbox, T], R], tasks: Iterable[T]
    ) -> Generator[Result[T, R]]: ...
    @overload
    def as_completed(
        self, work: HostPath | bytes, tasks: Iterable[str]
    ) -> Generator[Result[str, str]]: ...
    def as_completed(self, work: Any, tasks: Iterable[Any]) -> Generator[Result[Any, Any]]:
        """Yields one result for each task, as it ends. Closing the iterator cancels the rest.

        `work` is a function of a sandbox and a task, or an agent as `Sandbox.run_agent` takes it.
        Nothing runs until the first result is asked for, and `tasks` is read as there is room.
        """
        job = ray.put(Job(work if callable(work) else _agent(work), self._options))
        size, room = self._fit()
        total = operator.length_hint(tasks) or None
        waiting = enumerate(tasks)
        running: dict[Any, _Batch] = {}

        def submit(batch: _Batch) -> None:
            remote = _run_batch.options(**self._request(len(batch.unreported)))
            running[remote.remote(job, self._archive, batch.unreported)] = batch

        bar = tqdm(total=total, unit="task", disable=None if self._progress else True)
        try:
            while True:
                while len(running) < room and (taken := dict(itertools.islice(waiting, size))):
                    submit(_Batch(taken, attempts=1))
                if not running:
                    return
                [stream], _ = ray.wait(list(running), fetch_local=False)
                for result in self._advance(stream, running, submit):
                    bar.update()
                    yield result
        finally:
            bar.close()
            if ray.is_initialized():
                for stream in running:
                    ray.cancel(stream)

    def _advance(
        self, stream: Any, running: dict[Any, _Batch], submit: Callable[[_Batch], None]
    ) -> list[Result[Any, Any]]:
        """Takes what a batch has ready: a report, a loss or its end."""
        batch = running[stream]
        try:
            report: Report = ray.get(next(stream))
        except RayTaskError:
            # The batch itself failed, as on a bad snapshot, and would again.
            raise
        except RayError as loss:
            batch.loss = loss
            return []
        except StopIteration:
            del running[stream]
        else:
            task = batch.unreported.pop(report.index)
            return [Result(report.index, task, *report.unpack(), batch.attempts)]

        if batch.attempts <= self._retries:
            # One at a time, so that a task that kills its worker takes no other with it again.
            for index, task in batch.unreported.items():
                submit(_Batch({index: task}, batch.attempts + 1))
            return []
        lost = error("lost", f"the task was lost in {batch.attempts} attempts: {batch.loss}")
        return [Result(*each, None, lost, batch.attempts) for each in batch.unreported.items()]

    def _request(self, count: int) -> dict[str, Any]:
        """Ray's options for a batch. Above 1, Ray takes only whole amounts."""
        amounts = {name: need * count for name, need in self._needs.items()}
        amounts = {name: math.ceil(each) if each > 1 else each for name, each in amounts.items()}
        return {
            "num_cpus": amounts.pop("CPU"),
            "memory": amounts.pop("memory") or None,
            "resources": amounts,
        }

    def _fit(self) -> tuple[int, int]:
        """How many tasks make a batch, and how many batches to have submitted at once."""
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        needs = {name: need for name, need in self._needs.items() if need > 0}
        fits = [int(min(node.get(name, 0) / needs[name] for name in needs)) for node in nodes]
        if not any(fits):
            message = f"no node has the {needs} of one sandbox. Waiting for one that has"
            warnings.warn(message, stacklevel=3)
        # A batch that only the largest node could take would wait for ever if that one died.
        size = min([self._per_worker, *filter(None, fits)]) if any(fits) else 1
        return size, 2 * sum(fits) // size + _SPARE_BATCHES


# Ray's own retry would run a batch's finished tasks again.
_run_batch: Any = ray.remote(max_retries=0)(run_batch)


def _archive(start: Sandbox | HostPath) -> bytes:
    if not isinstance(start, Sandbox):
        return read_file(os.fsdecode(start))
    snapshot = start.snapshots.take()
    try:
        with tempfile.TemporaryDirectory() as folder:
            start.export_snapshot(snapshot, path := Path(folder, "start.tar"))
            return path.read_bytes()
    finally:
        start.snapshots.delete(snapshot)


def _agent(agent: HostPath | bytes) -> Callable[[Sandbox, str], str]:
    """A function that runs an agent. A file goes with it, since other machines lack it."""
    is_built_in = isinstance(agent, str) and agent.isidentifier() and not os.path.isfile(agent)
    source = agent if is_built_in or isinstance(agent, bytes) else read_file(os.fsdecode(agent))
    return lambda box, task: box.run_agent(source, task)
