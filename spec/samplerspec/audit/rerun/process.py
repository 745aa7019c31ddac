"""Starting the worker. It is a separate process in a copy of the folder, and no sandbox."""

import os
import pickle
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from samplerspec.audit.document import Document
from samplerspec.audit.rerun.folder import FolderCopy
from samplerspec.errors import UsageError
from samplerspec.isolation.signals import interruptible, uninterrupted

MEMORY = 4 * 2**30


@dataclass(frozen=True)
class Limits:
    """In seconds. Only a listing that is very slow or hangs should ever meet them."""

    listing: float = 120
    document: float = 600
    repeats: float = 45  # for all the runs under other seeds


def in_worker(
    task: str, copy: FolderCopy, document: Document, limits: Limits, *more: Any
) -> tuple[list[Any], bool]:
    """What the generator `task` ("module:name") yields, and whether it came to its end."""
    try:
        copy.restore()
    except OSError as error:
        raise UsageError(f"its folder could not be copied: {error.strerror}") from None
    with TemporaryDirectory(dir=copy.scratch, ignore_cleanup_errors=True) as temporary:
        job, results = Path(temporary, "job"), Path(temporary, "results")
        job.write_bytes(pickle.dumps((task, copy, (document, limits, *more))))
        results.touch()
        threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
        places = {"PWD": str(copy.folder), "TMPDIR": temporary}
        with uninterrupted():  # so that no worker is started and then not ended
            worker = subprocess.Popen(
                [sys.executable, "-B", "-P", "-m", "samplerspec.audit.rerun.worker", job, results],
                cwd=temporary,
                env=os.environ | threads | places | {"MPLBACKEND": "Agg", "PYTHONHASHSEED": "0"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            try:
                with interruptible(), suppress(subprocess.TimeoutExpired):
                    worker.wait(limits.document)
            finally:
                _end(worker)
        items = _load(results)
    finished = bool(items) and items[-1] is None
    return items[:-1] if finished else items, finished


def _end(worker: "subprocess.Popen[bytes]") -> None:
    """End the worker, and whatever its listings started."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(worker.pid, signal.SIGKILL)
    worker.kill()
    worker.wait()


def _load(results: Path) -> list[Any]:
    items = []
    with results.open("rb") as file, suppress(EOFError, pickle.UnpicklingError):
        while True:
            items.append(pickle.load(file))
    return items
