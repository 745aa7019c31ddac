"""The worker's side: import sources and run checks, on request."""

import faulthandler
import json
import os
import signal
from collections.abc import Callable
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
    from samplerspec.isolation.service import Service

    service = Service()
    with open(log_path or os.devnull, "w") as log, open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)  # execnet has done the same to the standard output
        faulthandler.enable(log)
        for request, limit, arguments in channel:
            # This timer needs no interpreter lock, so it also ends a hang in native code.
            faulthandler.dump_traceback_later(limit, exit=True, file=log)
            reply = answer(getattr(service, request), json.loads(arguments))
            faulthandler.cancel_dump_traceback_later()
            channel.send(reply)


def answer(request: Callable[..., Any], arguments: list[Any]) -> str:
    """As JSON: the request's value, or what went wrong under a key that says whose fault it is."""
    from samplerspec.contract.discovery import BrokenSource
    from samplerspec.session.job import describe_bug

    try:
        return json.dumps({"value": request(*arguments)})
    except BrokenSource as error:
        return json.dumps({"lost": error.event})
    except UsageError as error:
        return json.dumps({"refused": str(error)})
    except Exception as error:  # those of an adapter were caught where it was imported or called
        return json.dumps({"bug": describe_bug(error)})
    except BaseException as error:  # such as KeyboardInterrupt, which the suite never raises here
        return json.dumps({"lost": f"raised {type(error).__name__}: {error}"})


def kill(pid: int) -> None:
    """End a worker of this machine, and the processes that it started."""
    with suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(pid, signal.SIGKILL)
        else:
            os.kill(pid, signal.SIGTERM)
