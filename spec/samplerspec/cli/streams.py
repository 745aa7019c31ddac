"""Standard streams whose reader may go away, which must cost neither a report nor the status."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

_READER_GONE = (errno.EIO, errno.EPIPE)  # a closed terminal, and a closed pipe


@contextmanager
def forgiving_streams() -> Iterator[None]:
    """Inside this, what is printed to a closed pipe or terminal is dropped."""
    out, err = sys.stdout, sys.stderr
    sys.stdout, sys.stderr = out and _Forgiving(out), err and _Forgiving(err)  # None if closed
    try:
        yield
    finally:
        sys.stdout, sys.stderr = out, err


class _Forgiving:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            if error.errno not in _READER_GONE:
                raise
            # What is left in the buffer would fail again when Python exits.
            with open(os.devnull, "w") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
        return len(text)
