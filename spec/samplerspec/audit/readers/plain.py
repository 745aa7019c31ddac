"""Plain text, where nothing marks a listing but that it is Python."""

import ast
import re
from textwrap import dedent

from samplerspec.audit.document import START, Document, Passage
from samplerspec.audit.readers.blocks import (
    add_block,
    add_paragraphs,
    carries_on,
    looks_like_python,
    parse,
)

_CONTINUES = re.compile(r"(else|elif|except|finally)\b|[)\]}]")
_OPENS = re.compile(
    r"[^\W\d][\w., \[\]]*[-+*/]?=|[\w.]+\(|@\w|(def|class|for|while|if|with|try|from)\b"
)
_LONGEST_BRACKET = 40  # unindented lines that one open bracket or string may span


def read(document: Document, text: str) -> None:
    """Fill the document from plain text, in which any run of Python lines is a listing."""
    lines = text.split("\n")
    prose_from = at = 0
    while at < len(lines):
        end = _session_end(lines, at) or _listing_end(lines, at)
        block = dedent("\n".join(lines[at:end]))
        if block and (
            block.startswith(">>>")
            or looks_like_python(block)
            or carries_on(document, block, literals=True)
        ):
            _add_prose(document, lines, prose_from, at)
            add_block(document, START.down(at), block, "python")
            prose_from = end
        at = max(end, at + 1)
    _add_prose(document, lines, prose_from, len(lines))


def _add_prose(document: Document, lines: list[str], start: int, end: int) -> None:
    kept = []
    for n in range(start, end):
        annotation = re.match(r"\s*#?\s*(samplerspec:.*)", lines[n])
        if annotation:
            document.comments.append(Passage(START.down(n), annotation[1]))
        kept.append("" if annotation else re.sub(r"^\s*[-*] ", "• ", lines[n]))
    add_paragraphs(document, Passage(START.down(start), "\n".join(kept)))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _session_end(lines: list[str], start: int) -> int:
    if not lines[start].lstrip().startswith(">>> "):
        return 0
    return next((n for n in range(start, len(lines)) if not lines[n].strip()), len(lines))


def _listing_end(lines: list[str], start: int) -> int:
    """The end of the run of statements from `start`, with the comments that trail it."""
    margin, end, at = _indent(lines[start]), start, start
    while at < len(lines):
        line = lines[at].strip()
        if at > start and not line:
            at += 1
        elif at > start and line.startswith("#") and _indent(lines[at]) >= margin:
            end = at = at + 1
        elif _indent(lines[at]) == margin and (after := _statement_end(lines, at)):
            end = at = after
        else:
            break
    return end


def _statement_end(lines: list[str], start: int) -> int:
    first, margin, end = lines[start].strip(), _indent(lines[start]), start + 1
    if not _OPENS.match(first) and not first.startswith(("import ", "assert ", "del ")):
        return 0
    for _ in range(_LONGEST_BRACKET):
        while end < len(lines) and _is_inside(lines[end], margin):
            end += 1
        code = dedent("\n".join(lines[start:end])).rstrip()
        if tree := parse(code):
            return start + code.count("\n") + 1 if _does_something(tree) else 0
        unclosed = sum(map(code.count, "([{")) > sum(map(code.count, ")]}"))
        if not (unclosed or code.count('"""') % 2 or first.startswith("@")):
            break
        end += 1
    return 0


def _is_inside(line: str, margin: int) -> bool:
    return not line.strip() or _indent(line) > margin or bool(_CONTINUES.match(line.strip()))


def _does_something(tree: ast.Module) -> bool:
    """A heading with a gloss in brackets parses as a call, but seldom of an ASCII name."""
    return not any(
        isinstance(node, ast.Expr) and not ast.unparse(node).partition("(")[0].isascii()
        for node in tree.body
    )
