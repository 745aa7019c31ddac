"""The command's handle on one worker process, here or on another machine."""

import json
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path
from threading import Timer
from time import monotonic
from typing import Any

import execnet

from samplerspec.errors import UsageError
from samplerspec.isolation.serve import kill
from samplerspec.report.run import SUITE_BUG

_IMPORT = "from samplerspec.isolation.serve import kill, serve"
_GRACE = 30  # seconds that a worker gets beyond its own timer, which does not cover its start-up
_PARTING = 2  # seconds for an adapter's exit handlers


class Lost(Exception):
    """A request ended in a crash, a hang or a broken import; or, if `cause` says so, in our bug."""

    def __init__(self, message: str, cause: str | None = None) -> None:
        super().__init__(message)
        self.cause = cause


class Worker:
    """A process that starts when first asked, and again after it dies."""

    def __init__(self, machine: str | None = None) -> None:
        self.machine = machine  # an execnet specification
        self._group = execnet.Group(execmodel="thread")
        self._host: execnet.Gateway | None = None
        self._pid: int | None = None
        self._log: Path | None = None
        self._place: str | None = None
        self._loaded: dict[str, Any] = {}
        self._abandoned = False

    def load(self, source: str, place: str, limit: float) -> Any:
        """Import a source. Each place gets a new process, since imports change global settings."""
        if place != self._place:
            self.close()
            self._start()
            self._place = place
        if source not in self._loaded:
            try:
                self._loaded[source] = self.ask("load", limit, source)
            except Lost as error:
                if error.cause == SUITE_BUG:
                    raise
                raise Lost(f"importing {place} {error}") from error
        return self._loaded[source]

    def ask(self, request: str, limit: float, *arguments: object) -> Any:
        started = monotonic()
        try:
            self._channel.send((request, limit, json.dumps(arguments)))
            reply = json.loads(self._channel.receive(limit + _GRACE))
        except (EOFError, OSError, execnet.RemoteError) as error:
            trace = self._log.read_text(errors="replace") if self._log else ""
            hung = monotonic() - started >= limit
            self._kill()
            self.close()
            if isinstance(error, execnet.RemoteError):
                raise Lost(f"ended its worker: {str(error).splitlines()[-1]}") from error
            raise Lost(_last_words(trace, limit if hung else None)) from error
        if "refused" in reply:
            raise UsageError(reply["refused"])
        if "bug" in reply:
            raise Lost(reply["bug"], SUITE_BUG)
        if "lost" in reply:
            raise Lost(reply["lost"])
        return reply["value"]

    def abandon(self) -> None:
        """From another thread: make the request under way fail now, and all later ones."""
        self._abandoned = True
        self._kill()

    def close(self) -> None:
        if self._host:
            self._kill()  # now, while there is a connection to do it through
        overdue = Timer(_PARTING, self._kill)
        overdue.start()
        while self._group:
            with suppress(EOFError, OSError):  # a machine that went away
                self._group.terminate(_GRACE)
        overdue.cancel()
        self._kill()  # whatever an adapter left running
        if self._log:
            self._log.unlink(missing_ok=True)
        self._host = self._pid = self._log = self._place = None
        self._loaded = {}

    def _start(self) -> None:
        specification = "popen//execmodel=main_thread_only"
        try:
            if self.machine:
                # The worker is a child of the gateway, so that a crash does not end the server.
                self._host = self._group.makegateway(self.machine)
                specification += f"//via={self._host.id}"
            else:
                descriptor, name = tempfile.mkstemp(prefix="samplerspec-")
                os.close(descriptor)
                self._log = Path(name)
            gateway = self._group.makegateway(specification)
            self._channel = gateway.remote_exec(f"{_IMPORT}; serve(channel)")
            self._channel.send(self._log and str(self._log))
            self._pid = self._channel.receive(_GRACE)
        except Exception as error:
            reason = (str(error).strip() or type(error).__name__).splitlines()[-1]
            raise UsageError(
                f"cannot start a worker on {self.machine or 'this machine'} ({reason}); "
                "it must be reachable, with samplerspec installed"
            ) from error
        if self._abandoned:
            self._kill()

    def _kill(self) -> None:
        host, pid = self._host, self._pid
        if host and pid:
            with suppress(EOFError, OSError):
                host.remote_exec(f"{_IMPORT}; kill({pid})").waitclose(_GRACE)
        elif pid:
            kill(pid)


def _last_words(trace: str, limit: float | None) -> str:
    """What happened and in which line of the adapter, from the stacks that faulthandler wrote."""
    entered = re.search(
        r'File "(.*)", line (\d+) in .*\n  File ".*", line \d+ in _(?:invoke|import_file)\n', trace
    )
    where = f" at {Path(entered[1]).name}:{entered[2]}" if entered else ""
    if fatal := re.search("Fatal Python error: (.*)", trace):
        return f"crashed the interpreter{where}: {fatal[1]}"
    if limit is not None:
        return f"hung{where}: no answer in {limit:g} s; if it is only slow, raise --timeout"
    return "ended its process: it crashed, called exit, or was killed for lack of memory"
