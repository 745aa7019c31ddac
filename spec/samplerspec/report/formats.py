"""The formats of reports, and how each is told from any other file that a user may name."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    name: str
    matches: Callable[[str], bool]  # whether a text is such a report and nothing more


_PAGE_OPENING = re.compile(
    r'<!doctype html>\n<html lang="en">\n<head>\n(<meta .*>\n)+<title>.* · samplerspec</title>\n'
)
_RUNS_OPENING = "<main>\n<h2>Verdicts</h2>"
_MARKDOWN = re.compile(
    r"\| library \| version \| sampler \| verdict \| bound reached \| finding \|.*\n"
    r"(\| .* \|\n)+"
    r"\nRun with profile \S+ seed -?\d+(; profile \S+ seed -?\d+)*\.\n"
    r"(\nNot run: .*\.\n)?"
)


def _is_json(text: str, fields: set[str], entries: str, entry_fields: set[str]) -> bool:
    """Whether it has these fields, and under `entries` a list of records that have theirs."""
    try:
        document = json.loads(text)
        return (
            document["schema"] == 1
            and fields <= document.keys()
            and isinstance(document[entries], list)
            and all(entry_fields <= entry.keys() for entry in document[entries])
        )
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return False


def _is_check_json(text: str) -> bool:
    return _is_json(text, {"seed", "profile"}, "results", {"sampler", "check", "verdict"})


def _is_claims_json(text: str) -> bool:
    return _is_json(text, {"seed", "profile"}, "claims", {"id", "verdict", "values"})


def _is_audit_json(text: str) -> bool:
    return _is_json(text, set(), "findings", {"path", "line", "severity", "rule", "message"})


def _is_page(text: str) -> bool:
    closes_once = text.count("</html>") == 1 and text.rstrip().endswith("</html>")
    return bool(_PAGE_OPENING.match(text)) and closes_once


def _is_runs_page(text: str) -> bool:
    return _is_page(text) and _RUNS_OPENING in text


def _is_claims_page(text: str) -> bool:
    return _is_page(text) and _RUNS_OPENING not in text


def _is_markdown(text: str) -> bool:
    return bool(_MARKDOWN.fullmatch(text))


CHECK_JSON = Format("JSON report of check", _is_check_json)
CLAIMS_JSON = Format("JSON report of claims", _is_claims_json)
AUDIT_JSON = Format("JSON report of audit", _is_audit_json)
RUNS_PAGE = Format("HTML page of check or report", _is_runs_page)
CLAIMS_PAGE = Format("HTML page of claims", _is_claims_page)
MARKDOWN = Format("Markdown report", _is_markdown)
