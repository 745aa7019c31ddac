"""The command line. Each command is a module, imported only when it is the one asked for."""

import sys
from collections.abc import Sequence
from importlib import import_module

from samplerspec.cli.arguments import build_parser
from samplerspec.cli.streams import forgiving_streams
from samplerspec.errors import UsageError
from samplerspec.isolation.signals import handling_stops
from samplerspec.report.run import INTERRUPTED
from samplerspec.report.words import printable


def main(argv: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(argv)
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")  # not every terminal has Greek letters
    with handling_stops(), forgiving_streams():
        try:
            return int(import_module(f"{__name__}.{options.command}").run(options))
        except UsageError as error:
            print(f"samplerspec: {printable(error)}", file=sys.stderr)
            return 2
        except KeyboardInterrupt:
            return INTERRUPTED
