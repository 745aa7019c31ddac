"""Hand checks to workers, and give back their results in the catalogue's order."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from queue import LifoQueue
from typing import Self

from samplerspec.contract.sources import split
from samplerspec.isolation.worker import Lost, Worker
from samplerspec.report.run import Record, after_error, bare, is_adapter_error

FIRST_LIMIT = 120.0
"""Seconds for an import, or for a sampler's first and gentle call: enough to compile a model."""

LIMITS = {"quick": 600.0, "default": 600.0, "deep": 7200.0}
"""Seconds for any other check."""


@dataclass(frozen=True)
class Task:
    source: str
    sampler: str
    check: str

    @property
    def is_first(self) -> bool:
        return self.check.endswith(".contract")


class Crew:
    def __init__(self, machines: Sequence[str | None] = (None,), timeout: float | None = None):
        self._workers = [Worker(machine) for machine in machines]
        self._idle: LifoQueue[Worker] = LifoQueue()  # so the one that has imported goes first
        for worker in reversed(self._workers):
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(len(machines))
        self._timeout = timeout
        self._stopped = False

    def __enter__(self) -> Self:
        # Without this, a `random.py` in the user's folder would break a worker's own imports.
        self._safe_path = os.environ.get("PYTHONSAFEPATH", "")
        os.environ["PYTHONSAFEPATH"] = "1"
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            if worker not in self._idle.queue:
                worker.abandon()
        self._threads.shutdown()
        for worker in self._workers:
            worker.close()
        os.environ["PYTHONSAFEPATH"] = self._safe_path

    def describe(self, source: str) -> Future[Record]:
        def work() -> Record:
            with self._worker() as worker:
                return self._load(worker, source)

        return self._threads.submit(work)

    def start(self, tasks: Sequence[Task], seed: int, profile: str) -> dict[Task, Future[Record]]:
        """A future for each task. Read them through `said_once`."""
        futures: dict[Task, Future[Record]] = {}
        earlier: dict[str, dict[Task, Future[Record]]] = {}
        for task in tasks:
            before = earlier.setdefault(task.sampler, {})
            futures[task] = self._threads.submit(self._work, task, dict(before), seed, profile)
            before[task] = futures[task]
        return futures

    def _work(
        self, task: Task, before: dict[Task, Future[Record]], seed: int, profile: str
    ) -> Record:
        # All wait for the first check, so that a hang in it is paid for once.
        for earlier, future in before.items():
            if (earlier.is_first or future.done()) and is_adapter_error(future.result()):
                return bare(task.sampler, task.check, "skip", after_error(earlier.check))
        limit = self._timeout or (FIRST_LIMIT if task.is_first else LIMITS[profile])
        with self._worker() as worker:
            try:
                self._load(worker, task.source)
                result: Record = worker.ask("check", limit, task.sampler, task.check, seed, profile)
            except Lost as error:
                if self._stopped:
                    raise
                return bare(task.sampler, task.check, "error", str(error), error.cause)
        return result

    def _load(self, worker: Worker, source: str) -> Record:
        loaded: Record = worker.load(source, split(source)[0], self._timeout or FIRST_LIMIT)
        return loaded

    @contextmanager
    def _worker(self) -> Iterator[Worker]:
        worker = self._idle.get()
        try:
            if self._stopped:
                raise CancelledError
            yield worker
        finally:
            self._idle.put(worker)


def said_once(result: Record, broken: dict[str, str]) -> Record:
    """Skip what follows a sampler's first error, even if another worker had already run it."""
    name = result["sampler"]
    if name in broken:
        return bare(name, result["check"], "skip", after_error(broken[name]))
    if is_adapter_error(result):
        broken[name] = result["check"]
    return result
