"""The process in which a document's code runs. Results are written as they come."""

import os
import pickle
import signal
import sys
import warnings
from pathlib import Path
from pkgutil import resolve_name

from samplerspec.audit.rerun.process import MEMORY


def main(job: str, results: str) -> None:
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY if hard < 0 else min(MEMORY, hard), hard))
    # Time limits interrupt as Ctrl-C does, which a background job would otherwise ignore.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    warnings.simplefilter("ignore")
    task, copy, arguments = pickle.loads(Path(job).read_bytes())
    function = resolve_name(task)
    sys.argv[1:] = []
    os.chdir(copy.folder)
    # Modules beside the document come from the copy, even if PYTHONPATH names their folder.
    sys.path[:] = [*map(copy.counterpart, sys.path), str(copy.folder)]
    with open(results, "wb", buffering=0) as file:
        for item in function(*arguments):
            file.write(pickle.dumps(item))
        file.write(pickle.dumps(None))
    os._exit(0)  # without waiting for a listing's threads


if __name__ == "__main__":
    main(*sys.argv[1:])
