"""Results that the workers of pytest-xdist leave for one another, so that each is got once."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from hashlib import sha256
from pathlib import Path

from samplerspec.checks.result import Result
from samplerspec.report.encoding import decode, encode


def shared(folder: Path, key: str, run: Callable[[], Result], unfinished: Result) -> Result | None:
    """The result under `key`, from `run` if no worker has it. None while another is at it.

    If that one dies, the result is `unfinished`, so that one crash does not end every worker.
    """
    path = folder / sha256(ascii(key).encode()).hexdigest()
    # SQLite's is the standard library's one portable lock that ends with its process.
    with closing(sqlite3.connect(path.with_suffix(".lock"), timeout=0)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            return None
        if not path.exists():
            path.write_text(encode(unfinished), "utf-8")
            path.write_text(encode(run()), "utf-8")
        return decode(path.read_text("utf-8"), Result)
