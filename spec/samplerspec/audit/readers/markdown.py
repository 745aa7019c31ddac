"""Markdown, with the directives of MyST and the cells of Quarto."""

import re

from markdown_it import MarkdownIt

from samplerspec.audit.document import START, Document, Passage, Place
from samplerspec.audit.readers import html
from samplerspec.audit.readers.blocks import add_block

_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.S)
_COMMENT = re.compile(r"<!--((?:(?!<!--).)*?)-->|^%([^\n]*)", re.S | re.M)
_OPTIONS = re.compile(r"\A(?:---\n.*?\n---\n|(?::[\w-]+:[^\n]*\n)+)", re.S)
_EMPHASIS = re.compile(r"(?<![\w*)])(\*{1,3})(?=[^\s*])([^*\n]{1,200})(?<=\S)\1(?![\d*(])")
_CELLS = ("code-cell", "jupyter-execute")
_LISTINGS = (*_CELLS, "code-block", "code", "sourcecode")


def read(document: Document, text: str) -> None:
    """Fill the document from Markdown, without its front matter."""
    add_markdown(document, START, _FRONT_MATTER.sub(_blank, text))


def add_markdown(document: Document, start: Place, text: str) -> None:
    """Add a piece of Markdown that begins at `start`."""
    for token in _PARSER.parse(text):
        place = start.down(token.map[0] if token.map else 0)
        if token.type == "fence":
            _add_fence(document, place.down(1), token.content, token.info.strip())
        elif token.type == "code_block":
            add_block(document, place, token.content, "")
        elif token.type == "html_block":
            html.add_html(document, place, token.content)
        elif token.type == "inline":
            _add_inline(document, Passage(place, token.content))


def _blank(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _add_inline(document: Document, passage: Passage) -> None:
    for comment in _COMMENT.finditer(passage.text):
        document.comments.append(
            Passage(passage.at(comment.start()), comment[1] or comment[2] or "")
        )
    text = _EMPHASIS.sub(r"\2", _COMMENT.sub(_blank, passage.text))
    text = re.sub(r"(?m)^:::.*", "", text)
    text = re.sub(r"\{math\}`([^`]*)`", r"$\1$", text)
    document.prose.append(Passage(passage.place, html.inline_text(text)))


def _add_fence(document: Document, place: Place, body: str, info: str) -> None:
    words = re.findall(r"[\w+-]+", info) or [""]
    braced = info.startswith("{") and not info.startswith("{.")
    language, executable, options = words[0], braced, info
    if braced and language in _LISTINGS:
        executable = language in _CELLS
        implied = "python" if executable else ""
        language = words[1] if words[1:] else implied
        options += "".join(_OPTIONS.findall(body))
        body = _OPTIONS.sub(_blank, body)
    elif language == "math":
        document.prose.append(Passage(place, f"$${_OPTIONS.sub(_blank, body)}$$"))
        return
    elif braced and language.lower() not in ("python", "r", "julia", "ojs", "bash", "mermaid"):
        add_markdown(document, place, _OPTIONS.sub(_blank, body))  # an admonition or the like
        return
    if listing := add_block(document, place, body, language, executable):
        options += " ".join(re.findall(r"(?m)^#\|.*", body))
        listing.raises = bool(re.search(r"(?i)raises-exception|error\s*[:=]\s*true", options))
        listing.skipped = bool(re.search(r"(?i)skip-execution|eval\s*[:=]\s*false", options))
