"""Jupyter notebooks."""

import warnings
from typing import Any

import nbformat

from samplerspec.audit.document import Document, Listing, Passage, Place
from samplerspec.audit.readers.markdown import add_markdown
from samplerspec.errors import UsageError


def read(document: Document, text: str) -> None:
    """Fill the document from a notebook's JSON. Raises UsageError if that is not valid."""
    try:
        with warnings.catch_warnings(action="ignore"):
            notebook = nbformat.reads(text, as_version=4)  # type: ignore[no-untyped-call]
        language = notebook.metadata.get("kernelspec", {}).get("language", "python")
        for number, cell in enumerate(notebook.cells, 1):
            place, source = Place(number, 1), cell.source.replace("\r\n", "\n")
            if cell.cell_type == "markdown":
                _add_text(document, place, source)
            elif cell.cell_type == "code" and not language.lower().startswith("python"):
                document.foreign += 1
            elif cell.cell_type == "code" and source.strip():
                document.listings.append(_listing(place, source, cell))
    except (ValueError, AttributeError, TypeError, KeyError, nbformat.ValidationError) as error:
        reason = str(error).partition("\n")[0][:100]
        raise UsageError(f"it is not a valid notebook ({reason}); save it from Jupyter") from None


def _add_text(document: Document, place: Place, source: str) -> None:
    """Code that a text cell shows is never run by Jupyter, so it is not run here."""
    shown = Document(document.path, document.prose, comments=document.comments)
    add_markdown(shown, place, source)


def _listing(place: Place, source: str, cell: Any) -> Listing:
    tags, outputs = cell.metadata.get("tags", []), cell.get("outputs", [])
    text = "".join(map(_text, outputs))
    return Listing(
        place,
        source,
        executable=True,
        echoes=True,
        output=[Passage(place, line) for line in text.split("\n") if line],
        raises="raises-exception" in tags or any(o.output_type == "error" for o in outputs),
        skipped="skip-execution" in tags,
    )


def _text(output: Any) -> str:
    if output.output_type == "stream":
        return str(output.text) if output.name == "stdout" else ""
    data = output.get("data", {})
    return f"\n{data['text/plain']}\n" if set(data) == {"text/plain"} else ""
