"""Files into documents. One module a format."""

import os
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from samplerspec.audit.document import Document
from samplerspec.audit.readers.blocks import read_comments
from samplerspec.errors import UsageError

FORMATS = {
    ".ipynb": "notebook",
    **dict.fromkeys([".md", ".markdown", ".myst", ".qmd", ".rmd"], "markdown"),
    **dict.fromkeys([".rst", ".rest"], "rest"),
    **dict.fromkeys([".tex", ".ltx"], "latex"),
    **dict.fromkeys([".html", ".htm"], "html"),
    ".txt": "plain",
}
_TEXT_MEGABYTES = 5  # more than a whole book; a larger file is data
_MEGABYTES = {"notebook": 50, "html": 20}  # these two embed their pictures
_GENERATED = {"_build", "node_modules", "site-packages", "__pycache__"}


def documents_in(path: Path) -> Iterator[Path]:
    """A file itself, or the documents under a folder, without hidden and generated folders."""
    if not path.is_dir():
        yield path
    for folder, folders, files in os.walk(path):
        folders[:] = sorted(f for f in folders if not f.startswith(".") and f not in _GENERATED)
        found = (Path(folder, name) for name in sorted(files) if not name.startswith("."))
        yield from (file for file in found if file.suffix.lower() in FORMATS)


def read_text(path: Path, megabytes: int = _TEXT_MEGABYTES) -> str:
    """A file's UTF-8 text. Raises UsageError, with the mend, if it is missing or unfit."""
    try:
        if not path.is_file():
            raise UsageError("there is no such file")
        if path.stat().st_size > megabytes * 2**20:
            raise UsageError(f"it is larger than the limit of {megabytes} MB; split it")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UsageError(f"byte {error.start} is not UTF-8; save the file as UTF-8") from None
    except OSError as error:
        raise UsageError(f"it cannot be opened: {error.strerror}") from None
    if "\0" in text:
        raise UsageError("it holds null bytes; save the file as UTF-8 text")
    return text


def read(path: Path) -> Document:
    """The document in a file, by its suffix. Raises UsageError if it cannot be read."""
    form = FORMATS.get(path.suffix.lower())
    if form is None and path.exists():
        raise UsageError(f"its format is unknown; use one of {', '.join(FORMATS)}")
    text = read_text(path, _MEGABYTES.get(form or "", _TEXT_MEGABYTES))
    document = Document(path)
    try:
        import_module(f"{__name__}.{form}").read(document, text)
    except RecursionError:
        raise UsageError("its markup is nested too deeply to read") from None
    for listing in document.listings:
        read_comments(document, listing)
    return document
