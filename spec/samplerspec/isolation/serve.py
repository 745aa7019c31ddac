"""The worker's side: import sources and run checks, on request."""

import faulthandler
import json
import os
import signal
from contextlib import suppress
from typing import Any

from samplerspec.errors import UsageError
from samplerspec.isolation.environment import prepare


def serve(channel: Any) -> None:
    log_path = channel.receive()
    if hasattr(os, "setsid"):
        os.setsid()  # Ctrl-C is for the command, and whatever an adapter starts ends with us
    os.environ.pop("PYTHONSAFEPATH", None)
    channel.send(os.getpid())
    prepare()
    from samplerspec.contract.discovery import BrokenSource
    from samplerspec.isolation.service import Service

    service = Service()
    with open(log_path or os.devnull, "w") as log, open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)  # execnet has done the same to the standard output
        faulthandler.enable(log)
        for request, limit, arguments in channel:
            # This timer needs no interpreter lock, so it also ends a hang in native code.
            faulthandler.dump_traceback_later(limit, exit=True, file=log)
            try:
                reply = {"value": getattr(service, request)(*json.loads(arguments))}
            except BrokenSource as error:
                reply = {"lost": error.event}
            except UsageError as error:
                reply = {"refused": str(error)}
            except BaseException as error:
                reply = {"lost": f"raised {type(error).__name__}: {error}"}
            faulthandler.cancel_dump_traceback_later()
            channel.send(json.dumps(reply))


def kill(pid: int) -> None:
    """End a worker of this machine, and the processes that it started."""
    with suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(pid, signal.SIGKILL)
        else:
            os.kill(pid, signal.SIGTERM)
