"""Requests to stop: Ctrl-C, SIGTERM and SIGHUP.

The first becomes a KeyboardInterrupt, but only inside `interruptible`, so that it never cuts short
the cleaning up or the writing of a report. Repeats do nothing, since `timeout` and a closing
terminal each send two.
"""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic

_STOPS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_PATIENCE = 30  # seconds. A command that has not ended by then is stuck, as on an unread pipe


@dataclass
class _Request:
    made_at: float | None = None
    allowed: bool = False


_request = _Request()


@contextmanager
def handling_stops() -> Iterator[None]:
    """Take over the signals for one command. One that is ignored, as under nohup, stays so."""
    heeded = [number for number in _STOPS if signal.getsignal(number) != signal.SIG_IGN]
    previous = {number: signal.signal(number, _on_signal) for number in heeded}
    try:
        yield
    finally:
        for number, handler in previous.items():
            # After a request the process is ending, and a late repeat must not change its status.
            signal.signal(number, handler if _request.made_at is None else signal.SIG_IGN)
        _request.made_at = None


@contextmanager
def interruptible(allowed: bool = True) -> Iterator[None]:
    """Work that a request to stop may end, even one that was made before it began.

    With `allowed` false, it is a part of such work that must be finished first.
    """
    before = _request.allowed
    try:
        _request.allowed = allowed
        _deliver()
        yield
    finally:
        _request.allowed = before
    _deliver()


def _on_signal(*_: object) -> None:
    if _request.made_at is None:
        _request.made_at = monotonic()
        _deliver()
    elif monotonic() - _request.made_at > _PATIENCE:
        raise KeyboardInterrupt


def _deliver() -> None:
    """A request stands, since Python drops an exception that lands in a finalizer."""
    if _request.made_at is not None and _request.allowed:
        raise KeyboardInterrupt
