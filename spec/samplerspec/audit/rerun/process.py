"""A document's code in a worker: a separate process in a copy of its folder, and no sandbox."""

import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import closing
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

from samplerspec.audit.document import Document
from samplerspec.audit.rerun.folder import FolderCopy
from samplerspec.audit.rerun.limits import MEMORY, Limits
from samplerspec.errors import UsageError
from samplerspec.report.encoding import Record
from samplerspec.run.errors import WorkerError
from samplerspec.run.signals import interruptible
from samplerspec.run.worker import Worker, worker_environment

# The same output on every run and machine, and no window.
_REPEATABLE = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    "MPLBACKEND": "Agg",
}


def in_worker(
    task: str,
    gives: type[Record],
    copy: FolderCopy,
    document: Document,
    limits: Limits,
    more: object,
) -> tuple[list[Record], bool]:
    """What `task(document, limits, more)`, named "module:name", yields, and whether it finished."""
    try:
        copy.restore()
    except OSError as error:
        raise UsageError(f"its folder could not be copied: {error.strerror}") from None
    items: list[Record] = []
    with (
        interruptible(allowed=False),  # so that no worker is started and then not ended
        TemporaryDirectory(dir=copy.scratch, ignore_cleanup_errors=True) as temporary,
        closing(Worker()) as worker,
    ):
        with worker_environment(**_REPEATABLE, PWD=str(copy.folder), TMPDIR=temporary):
            worker.start()
        request = f"{__name__}:in_copy", copy, task, document, limits, more
        try:
            with interruptible():
                for item in worker.ask(*request, gives=gives, limit=limits.document):
                    items.append(item)
        except (WorkerError, UsageError):
            return items, False
        finally:
            worker.abandon()  # without waiting for a listing's threads
    return items, True


def in_copy(copy: FolderCopy, task: str, *arguments: object) -> Iterator[object]:
    """The worker's side: move into the copy of the folder, and run the task there."""
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY if hard < 0 else min(MEMORY, hard), hard))
    # Time limits interrupt as Ctrl-C does, which a background job would otherwise ignore.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    warnings.simplefilter("ignore")
    sys.dont_write_bytecode = True
    function = resolve_name(task)
    os.chdir(copy.folder)
    # Modules beside the document come from the copy, even if PYTHONPATH names their folder.
    sys.path[:] = [*map(copy.counterpart, sys.path), str(copy.folder)]
    yield from function(*arguments)
