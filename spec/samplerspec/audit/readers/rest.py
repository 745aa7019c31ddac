"""reStructuredText, with the directives of Sphinx."""

import re
from textwrap import dedent

from docutils import nodes
from docutils.frontend import get_default_settings
from docutils.parsers.rst import Parser
from docutils.utils import new_document

from samplerspec.audit.document import START, Document, Passage, Place
from samplerspec.audit.readers.blocks import add_block

_DIRECTIVE = re.compile(r"(?m)^( *)\.\. +([\w:-]+)::")
_MARKER = re.compile(r"directive ([\w:-]+) *(.*)((?:\n:[\w-]+:.*)*)")
_CELLS = ("testcode", "testsetup", "jupyter-execute", "plot", "ipython", "doctest")


def read(document: Document, text: str) -> None:
    """Fill the document from reStructuredText."""
    _add_rest(document, START, text.expandtabs())


def _add_rest(document: Document, start: Place, text: str) -> None:
    settings = get_default_settings(Parser)
    settings.report_level = settings.halt_level = 5
    settings.line_length_limit = len(text) + 100
    # Indented directives reach docutils, where several would open files or fetch URLs.
    settings.file_insertion_enabled = settings.raw_enabled = False
    tree = new_document(str(document.path), settings)
    # Unindented directives become comments, so that docutils need not know those of Sphinx.
    source = _DIRECTIVE.sub(lambda m: m[0] if m[1] else f".. directive {m[2]}", text)
    Parser().parse(source, tree)
    lines, reached = source.split("\n"), 0
    kinds = nodes.paragraph, nodes.literal_block, nodes.doctest_block, nodes.comment, nodes.term
    for node in tree.findall(nodes.Element):
        if not isinstance(node, kinds) or isinstance(node.parent, nodes.system_message):
            continue
        raw = node.rawsource
        # The lines that docutils records are those of a block's start, or end, or missing.
        first = raw.strip().partition("\n")[0].strip()
        found = next((n for n in range(reached, len(lines)) if first in lines[n]), None)
        if found is None or not first:
            continue
        reached, place = found + raw.strip().count("\n"), start.down(found)
        if isinstance(node, nodes.comment):
            _add_comment(document, place, raw)
        elif isinstance(node, nodes.paragraph | nodes.term):
            document.prose.append(Passage(place, _without_roles(raw)))
        else:
            add_block(document, place, raw, "")


def _without_roles(text: str) -> str:
    text = re.sub(r":math:`([^`]*)`", r"$\1$", text)
    text = re.sub(r"(?:\\ )?:sup:`([^`]*)`", r"^(\1)", text)
    return re.sub(r"(?<!\S)\*\*(\S[^*]{0,200})\*\*", r"\1", text)


def _add_comment(document: Document, place: Place, raw: str) -> None:
    if native := re.match(r"\.\. +([\w:-]+)::", raw):
        raw = f"directive {native[1]}{raw[native.end() :]}"
    marker = _MARKER.match(raw)
    if not marker:
        document.comments.append(Passage(place, raw))
        return
    name, argument = marker[1], marker[2].strip()
    body = "\n" * marker[3].count("\n") + dedent(raw[marker.end() :])
    if name in ("code", "code-block", "sourcecode"):
        add_block(document, place, body, argument)
    elif name in _CELLS:
        add_block(document, place, body, "python", executable=True)
    elif name in ("testoutput", "parsed-literal"):
        add_block(document, place, body, "output")
    elif name == "math":
        document.prose.append(Passage(place, f"$${argument}{body}$$"))
    elif name != "raw":
        _add_rest(document, place, argument + body)
