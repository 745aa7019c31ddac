"""Checks on several workers at once, with the results that one worker alone would have given."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import NamedTuple

from samplerspec.checks.result import Result
from samplerspec.report.expected import ExpectedFailures
from samplerspec.report.records import SamplerInfo
from samplerspec.run.signals import interruptible
from samplerspec.run.terms import Terms, terms_for


class Task(NamedTuple):
    """One check of one sampler, and the source in which a worker finds it."""

    source: str
    sampler: SamplerInfo
    check: str

    @property
    def id(self) -> str:
        """`sampler::check`."""
        return f"{self.sampler.name}::{self.check}"

    @property
    def is_first(self) -> bool:
        """Whether it leads the sampler's checks, whichever of them are selected."""
        return self.check == next(iter(self.sampler.checks))


class _Attempt(NamedTuple):
    task: Task
    terms: Terms
    future: Future[Result]


class Schedule:
    """Starts the tasks, and iterates over their results in order.

    A free worker starts the next task on the terms that the results so far suggest. If a check
    that was still running then changes them, the task is run again, which a correct sampler never
    needs. After a request to stop, it gives what is done and then raises KeyboardInterrupt.
    """

    def __init__(
        self,
        tasks: Sequence[Task],
        start: Callable[[Task, Terms], Future[Result]],
        workers: int,
        expected: ExpectedFailures,
    ) -> None:
        self._tasks, self._start, self._workers, self._expected = tasks, start, workers, expected
        self._waiting = deque(tasks)
        self._running: set[Future[Result]] = set()
        self._attempts = defaultdict[str, dict[str, _Attempt]](dict)  # by sampler, then by check
        self._fill()

    def __iter__(self) -> Iterator[Result]:
        for at, task in enumerate(self._tasks):
            try:
                with interruptible():
                    result = self._final(task)
            except KeyboardInterrupt:
                yield from self._done(self._tasks[at:])
                raise
            yield result

    def _final(self, task: Task) -> Result:
        """The result of a task, once all the earlier ones are final."""
        if self._waiting and self._waiting[0] is task:
            self._waiting.popleft()
        attempt, terms = self._attempt(task), self._terms(task)
        if attempt is None or attempt.terms.effect != terms.effect:
            attempt = self._begin(task, terms)
        while not attempt.future.done():
            self._fill()
            wait({attempt.future, *self._running}, return_when=FIRST_COMPLETED)
        return terms.reworded(attempt.future.result())

    def _fill(self) -> None:
        self._running = {future for future in self._running if not future.done()}
        while self._waiting and len(self._running) < self._workers:
            task = self._waiting[0]
            started = self._attempts[task.sampler.name].values()
            if any(each.task.is_first and not each.future.done() for each in started):
                return  # all wait for the first check, so that a hang in it is paid for once
            self._begin(self._waiting.popleft(), self._terms(task))

    def _begin(self, task: Task, terms: Terms) -> _Attempt:
        attempt = _Attempt(task, terms, self._start(task, terms))
        self._attempts[task.sampler.name][task.check] = attempt
        self._running.add(attempt.future)
        return attempt

    def _attempt(self, task: Task) -> _Attempt | None:
        return self._attempts[task.sampler.name].get(task.check)

    def _terms(self, task: Task) -> Terms:
        """After those of the sampler's earlier tasks that have ended."""
        earlier = []
        for attempt in self._attempts[task.sampler.name].values():
            if attempt.task is task:
                break
            if _has_result(attempt.future):
                earlier.append(attempt.future.result())
        return terms_for(task.id, earlier, self._expected)

    def _done(self, tasks: Sequence[Task]) -> Iterator[Result]:
        for task in tasks:
            attempt = self._attempt(task)
            if attempt and _has_result(attempt.future):
                skip = self._terms(task).skip(task.sampler.name, task.check)
                yield skip or attempt.future.result()


def _has_result(future: Future[Result]) -> bool:
    return future.done() and not future.exception()
