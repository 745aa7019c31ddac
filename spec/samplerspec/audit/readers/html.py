"""HTML, written by hand or by a site generator."""

import re
import warnings
from html import unescape

from bs4 import BeautifulSoup, Comment, ParserRejectedMarkup, Tag
from bs4.element import NavigableString, PreformattedString

from samplerspec.audit.document import START, Document, Passage, Place
from samplerspec.audit.readers.blocks import add_block
from samplerspec.errors import UsageError

_UNREAD = {"script", "style", "head", "svg", "math", "del", "s"}
_INLINE = {"a", "b", "i", "em", "strong", "span", "code", "var", "small", "mark", "u", "sup", "sub"}
_MARKS = {"sup": ("^(", ")"), "sub": ("_(", ")")}


def read(document: Document, text: str) -> None:
    """Fill the document from HTML."""
    add_html(document, START, text)


def inline_text(text: str) -> str:
    """Text from another format, with the few tags and entities that numbers are written in."""
    for tag, (opening, closing) in _MARKS.items():
        text = text.replace(f"<{tag}>", opening).replace(f"</{tag}>", closing)
    return unescape(text)


def add_html(document: Document, start: Place, text: str) -> None:
    """Add a piece of HTML that begins at `start`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            soup = BeautifulSoup(text, "html.parser", preserve_whitespace_tags={"[document]"})
    except ParserRejectedMarkup:
        raise UsageError("its HTML is malformed; check it with a validator") from None
    walk = _Walk(document, start)
    walk.visit(soup)
    walk.end_passage()


class _Walk:
    """Only tags know their lines, so the lines of text are counted from the last tag."""

    def __init__(self, document: Document, start: Place) -> None:
        self.document, self.start = document, start
        self.here = self.opened = start
        self.pieces: list[str] = []

    def write(self, text: str) -> None:
        if not self.pieces:
            self.opened = self.here
        self.pieces.append(text)
        self.here = self.here.down(text.count("\n"))

    def end_passage(self) -> None:
        if (text := "".join(self.pieces)).strip():
            self.document.prose.append(Passage(self.opened, text))
        self.pieces = []

    def visit(self, tag: Tag) -> None:
        for child in tag.children:
            if isinstance(child, Comment):
                self.document.comments.append(Passage(self.here, str(child)))
                self.write("\n" * child.count("\n"))
            elif isinstance(child, Tag):
                self.enter(child)
            elif isinstance(child, NavigableString) and not isinstance(child, PreformattedString):
                self.write(str(child))

    def enter(self, tag: Tag) -> None:
        self.here = self.start.down((tag.sourceline or 1) - 1)
        if tag.name in _INLINE:
            opening, closing = _MARKS.get(tag.name, ("", ""))
            self.write(opening)
            self.visit(tag)
            self.write(closing)
            return
        self.end_passage()
        if tag.name == "pre":
            add_block(self.document, self.here, tag.get_text(), _language(tag))
            self.here = self.here.down(tag.get_text().count("\n"))
        elif tag.name not in _UNREAD:
            self.visit(tag)
        self.end_passage()


def _language(pre: Tag) -> str:
    inner = pre.find(["code", "samp"])
    for tag in [inner, pre, *list(pre.parents)[:2]]:
        if not isinstance(tag, Tag):
            continue
        classes = " ".join([*tag.get_attribute_list("class"), str(tag.get("data-lang", ""))])
        if tag.name == "samp" or re.search(r"(?i)output|stdout|result", classes):
            return "output"
        if named := re.search(r"(?:language|lang|highlight|hl)-(\w+)|\b(i?python3?)\b", classes):
            return named[1] or named[2]
    return ""
