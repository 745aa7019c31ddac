"""The command line. Each command is a module, imported only when it is the one asked for."""

import gc
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module

from samplerspec.cli.arguments import build_parser
from samplerspec.cli.streams import Forgiving
from samplerspec.errors import UsageError
from samplerspec.run.signals import handling_stops


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv`, or else in `sys.argv`, and give its exit status."""
    options = build_parser().parse_args(argv)
    # Only now, so that --help stays quick.
    from samplerspec.report.records import INTERRUPTED, NOTHING_CHECKED
    from samplerspec.report.words import printable

    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")  # not every terminal has Greek letters
    out, err = (stream and Forgiving(stream) for stream in (sys.stdout, sys.stderr))  # or closed
    with handling_stops(), redirect_stdout(out), redirect_stderr(err):
        try:
            command = import_module(f"{__name__}.{options.command}")
            gc.freeze()  # modules live until the end, so the collector need not search them
            return int(command.main(options))
        except UsageError as error:
            print(f"samplerspec: {printable(error)}", file=sys.stderr)
            return NOTHING_CHECKED
        except KeyboardInterrupt:
            return INTERRUPTED
