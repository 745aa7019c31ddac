"""The commands and their options."""

import os
from argparse import Action, ArgumentParser, ArgumentTypeError
from typing import Any

from samplerspec.checks.profiles import PROFILES

_SOURCE = "adapters.py, package.module or a registered name, each with an optional :sampler"
_MOST_WORKERS = 256  # more is a slip of the keyboard, and each would be a process
_LONGEST_TIMEOUT = 10**6  # seconds, which the timers of every platform can hold


def build_parser() -> ArgumentParser:
    """The parser of every command. `command` in its result names the module that runs it."""
    parser = ArgumentParser(
        prog="samplerspec",
        description="The conformance suite for physics-based samplers.",
        epilog="Exit status: 0 passed, 1 failed, 2 wrong usage or nothing checked, 3 inconclusive.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    check = command("check", "judge samplers against the laws of their kind and the claims")
    check.add_argument("sources", nargs="+", metavar="SOURCE", help=_SOURCE)
    _add_run_options(check)
    check.add_argument("-x", "--exitfirst", action="store_true", help="stop at the first failure")
    check.add_argument(
        "-n",
        dest="workers",
        type=_workers,
        default=0,
        help="processes on this machine, or auto (default: 1)",
    )
    check.add_argument(
        "--tx",
        action="extend",
        type=_machines,
        default=[],
        metavar="SPEC",
        help="an execnet worker: ssh=HOST, socket=HOST:PORT or popen; N*SPEC adds N of them",
    )
    check.add_argument(
        "--expected-failures", metavar="FILE", help='TOML lines of "sampler::check" = "reason"'
    )
    check.add_argument(
        "--timeout", type=_seconds, metavar="SECONDS", help="when an import or a check has hung"
    )

    _add_run_options(command("claims", "the chapters' numbers: printed, exact and measured"))

    listing = command("list", "samplers, and the checks that each would get")
    listing.add_argument("sources", nargs="*", metavar="SOURCE", help=_SOURCE)

    report = command("report", "merge stored runs into one page, or into Markdown")
    report.add_argument("runs", nargs="+", metavar="RUN.json", help="written by check --json")
    report.add_argument("--html", metavar="FILE", help="write one self-contained page")
    report.add_argument(
        "--markdown", metavar="FILE", help="write Markdown (default: to the standard output)"
    )

    audit = command("audit", "find sampler mistakes in notes, slides, notebooks and code")
    audit.add_argument("paths", nargs="+", metavar="PATH", help="files or folders")
    audit.add_argument("--run", action="store_true", help="also run the documents' code")
    audit.add_argument("--claims", metavar="CHAPTER", help="hold the text to a chapter's claims")
    audit.add_argument("--json", metavar="FILE", help="write the findings as JSON")
    return parser


def _add_run_options(parser: ArgumentParser) -> None:
    parser.add_argument("--json", metavar="FILE", help="write the results as JSON")
    parser.add_argument("--html", metavar="FILE", help="write one self-contained page")
    parser.add_argument(
        "-k", dest="select", metavar="EXPR", help="only what matches, as in 'mala and not claim'"
    )
    parser.add_argument("-v", "--verbose", action="store_true", help="show every result")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="(default: 0)")
    tolerances = ", ".join(f"{name} {100 * value:g}%%" for name, value in PROFILES.items())
    parser.add_argument(
        "--profile",
        choices=PROFILES,
        default="default",
        help=f"the tolerance on temperature: {tolerances}",
    )


def _workers(text: str) -> int:
    if text == "auto":
        usable = getattr(os, "sched_getaffinity", None)
        return len(usable(0)) if usable else os.cpu_count() or 1
    if not (text.isdecimal() and int(text) <= _MOST_WORKERS):
        raise ArgumentTypeError(f"{text!r} should be auto, or a count of up to {_MOST_WORKERS}")
    return int(text)


def _machines(text: str) -> list[str]:
    count, star, specification = text.partition("*")
    if not star or "=" in count:  # a star may also stand in a specification's value
        count, specification = "1", text
    if not (specification and count.isdecimal() and 0 < int(count) <= _MOST_WORKERS):
        raise ArgumentTypeError(
            f"{text!r} should be SPEC, or N*SPEC with N from 1 to {_MOST_WORKERS}"
        )
    return [specification] * int(count)


def _seconds(text: str) -> float:
    if not (text.replace(".", "", 1).isdecimal() and 0 < float(text) <= _LONGEST_TIMEOUT):
        raise ArgumentTypeError(f"{text!r} should be above 0 and at most {_LONGEST_TIMEOUT}")
    return float(text)


class _Version(Action):
    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"samplerspec {version('samplerspec')}")
        parser.exit()
