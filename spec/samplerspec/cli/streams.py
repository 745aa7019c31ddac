"""Standard streams whose reader may go away, which must cost neither a report nor the status."""

import errno
import os
from typing import Any, TextIO

_READER_GONE = (errno.EIO, errno.EPIPE)  # a closed terminal, and a closed pipe


class Forgiving:
    """Stands for a stream, and drops what is written once its reader has gone."""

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
