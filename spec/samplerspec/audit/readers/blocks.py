"""What the formats share: telling code from output, and pairing the two."""

import ast
import re
import warnings
from textwrap import dedent

from samplerspec.audit.document import Document, Listing, Passage, Place

_PYTHON = re.compile(r"i?py(thon)?[23]?|pycon|python-repl|doctest|numpy")
_OUTPUT = re.compile(r"|text|txt|none|output|out|plain(text)?|console|stdout|result|default")
_LONGEST_LEAD_IN = 200  # characters between a listing and its output, as in "This prints:"
_RECENT = 20  # listings whose names a block may carry on from; more would make reading quadratic
_STATEMENTS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef, ast.For, ast.While)


def parse(code: str) -> ast.Module | None:
    """The code's tree, or None if it is not Python."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(code)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def looks_like_python(code: str) -> bool:
    """Output such as `mean = 0.5` parses too, so ask for something that only a program has."""
    tree = parse(code)
    return tree is not None and any(
        isinstance(node, _STATEMENTS) or (isinstance(node, ast.Name) and node.id in ("print", "np"))
        for node in ast.walk(tree)
        if not isinstance(node, ast.Name) or not re.search(r"np\.(float|int)\d+\(", code)
    )


def carries_on(document: Document, code: str, literals: bool = False) -> bool:
    """Assignments that use only what recent listings define; with `literals`, also nothing."""
    tree = parse(code)
    if tree is None or not any(isinstance(node, ast.Assign) for node in tree.body):
        return False
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    used = {n.id for n in names} - {n.id for n in names if isinstance(n.ctx, ast.Store)}
    earlier = set(re.findall(r"\w+", " ".join(each.code for each in document.listings[-_RECENT:])))
    called = any(isinstance(node, ast.Call) for node in ast.walk(tree))
    return used - {"len", "range", "abs"} <= earlier - {"array"} and (
        called or (literals and not used)
    )


def add_block(
    document: Document, place: Place, text: str, language: str, executable: bool = False
) -> Listing | None:
    """File a verbatim block as a listing, or as the output of the listing before it."""
    text, language = dedent(text).rstrip(), language.lower()
    python, plain = _PYTHON.fullmatch(language), _OUTPUT.fullmatch(language)
    unnamed = language in ("", "default")
    if (python or plain) and text.lstrip().startswith(">>>"):
        _add_session(document, Passage(place, text))
    elif python or (unnamed and (looks_like_python(text) or carries_on(document, text))):
        document.listings.append(Listing(place, text, executable))
        return document.listings[-1]
    elif not plain:
        document.foreign += 1
    elif _awaits_output(document, place):
        listing = document.listings[-1]
        listing.output, listing.echoes = Passage(place, text).lines(), True
        listing.raises |= "Traceback (most recent call last)" in text
    return None


def _awaits_output(document: Document, place: Place) -> bool:
    if not document.listings or document.listings[-1].output:
        return False
    end, between = document.listings[-1].end, 0
    for passage in reversed(document.prose):
        if passage.place < end:
            break
        between += len(passage.text.strip())
    return end.cell == place.cell and between <= _LONGEST_LEAD_IN


def _add_session(document: Document, session: Passage) -> None:
    listing = None
    for line in session.lines():
        if line.text.startswith(">>>"):
            listing = Listing(line.place, line.text[4:], echoes=True)
            document.listings.append(listing)
        elif listing and line.text.startswith("...") and not listing.output:
            listing.code += "\n" + line.text[4:]
        elif listing:
            listing.output.append(line)
            listing.raises |= line.text.startswith("Traceback")


def read_comments(document: Document, listing: Listing) -> None:
    """Comments may be annotations, and those that follow a print may be its output."""
    printed, shown = False, []
    for line in Passage(listing.place, listing.code).lines():
        if "samplerspec:" in line.text.partition("#")[2]:
            document.comments.append(Passage(line.place, line.text.partition("#")[2]))
        elif not line.text.startswith("#"):
            printed |= "print" in line.text
        elif printed:
            shown.append(Passage(line.place, re.sub(r"^#+ ?(>+|=>|->|→)?", "", line.text)))
    if shown and not listing.output:
        listing.output, listing.output_is_comments = shown, True


def add_paragraphs(document: Document, passage: Passage) -> None:
    """File the passage as prose, split at its blank lines."""
    place, seen = passage.place, 0
    for paragraph in re.finditer(r"(?m)^[^\S\n]*\S.*(?:\n[^\S\n]*\S.*)*", passage.text):
        place = place.down(passage.text.count("\n", seen, paragraph.start()))
        seen = paragraph.start()
        document.prose.append(Passage(place, paragraph[0]))
