"""Where the catalogue's values stand in a chapter, kept as checksums of the text around them.

Numbers are masked and white space is dropped first, so an anchor outlasts a changed number, a moved
line and a new wrapping. To anchor a new edition, after updating the catalogue's lines:

    python -m samplerspec.audit.prose.anchors ch06.txt ch14.txt ch14t.txt
"""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from functools import cache
from itertools import pairwise, starmap
from math import isclose
from pathlib import Path
from zlib import crc32

from samplerspec.audit.document import Document, Passage, Place
from samplerspec.audit.prose.numbers import Number, numbers_in
from samplerspec.audit.readers import read
from samplerspec.claims.catalogue import Value, catalogue

_FILE = Path(__file__).with_name("anchors.json")
_WINDOW = 12  # characters on each side
_MASK = "\0"


@dataclass(frozen=True)
class Anchor:
    """One print of a claim's value, as checksums of the text before, in and after it."""

    claim: str
    key: str
    line: int  # in the catalogued edition
    before: int
    inside: int
    after: int
    length: int
    twin: int  # among the places that look alike
    twins: int
    printed: str  # empty for a value that is put in words


@cache
def anchors_of(chapter: str) -> list[Anchor]:
    """The stored anchors of a chapter, such as `ch06`."""
    return [Anchor(*fields) for fields in json.loads(_FILE.read_text(encoding="utf-8"))[chapter]]


class Text:
    """A document's prose and stored outputs, as one string with its numbers masked."""

    def __init__(self, document: Document) -> None:
        outputs = [line for listing in document.listings for line in listing.output]
        lines = [line for passage in document.prose for line in passage.lines()]
        self.pieces: list[tuple[Place, str | Number]] = [
            (line.place, piece)
            for line in sorted(lines + outputs, key=lambda line: line.place)
            for piece in _pieces(line)
        ]
        self.masked = "".join(_MASK if isinstance(p, Number) else p for _, p in self.pieces)
        self.starts: dict[int, list[int]] = defaultdict(list)  # of each window, by checksum
        for at in range(-_WINDOW, len(self.masked) + 1):
            self.starts[self.checksum(at, at + _WINDOW)].append(at)

    def checksum(self, start: int, end: int) -> int:
        return crc32(self.masked[max(start, 0) : max(end, 0)].encode(errors="replace"))

    def printed(self, start: int, length: int) -> str:
        pieces = (piece for _, piece in self.pieces[start : start + length])
        return "".join(p.text if isinstance(p, Number) else p for p in pieces)

    def candidates(self, before: int, inside: int, after: int, length: int) -> list[list[int]]:
        """The places that match on both sides, and those that match on either."""
        left = {at + _WINDOW for at in self.starts.get(before, [])}
        right = {at - length for at in self.starts.get(after, [])}
        return [
            [at for at in sorted(places) if at >= 0 and self.checksum(at, at + length) == inside]
            for places in (left & right, left | right)
        ]

    def find(self, anchor: Anchor) -> int | None:
        both, either = self.candidates(anchor.before, anchor.inside, anchor.after, anchor.length)
        if len(both) == anchor.twins:
            return both[anchor.twin]
        # With a twin gone or added, or one side reworded, only an unchanged print is trusted.
        unchanged = [
            at for at in both or either if self.printed(at, anchor.length) == anchor.printed
        ]
        alone = both or either if anchor.twins == 1 and len(either) == 1 else []
        return next(iter(unchanged or alone), None)


def _pieces(line: Passage) -> Iterator[str | Number]:
    at = 0
    for number in numbers_in(line.text):
        yield from re.sub(r"\s", "", line.text[at : number.start])
        yield number
        at = number.end
    yield from re.sub(r"\s", "", line.text[at:])


def _spans(text: Text, value: Value, line: int) -> list[tuple[int, int, str]]:
    here = [at for at, (place, _) in enumerate(text.pieces) if place.line == line]
    wanted = list(_pieces(Passage(Place(0, line), value.printed)))
    printed = "".join(p.text if isinstance(p, Number) else p for p in wanted)
    numbers = {at: piece for at in here if isinstance(piece := text.pieces[at][1], Number)}
    size = float(value.number)
    if value.worded:
        found = [
            at
            for at, n in numbers.items()
            if size not in (0, 1) and (isclose(n.value, size) or isclose(n.value * size, 1))
        ]
        return [(at, 1, numbers[at].text) for at in found] or [(here[0], len(here), "")]
    exact = [(at, len(wanted), printed) for at in here if text.printed(at, len(wanted)) == printed]
    signed = [
        (at, 1, n.text) for at, n in numbers.items() if n.text.strip("-−%") == printed.strip("-−+%")
    ]
    return exact or signed or [(here[0], len(here), "")]


def make_anchors(path: Path) -> Iterator[Anchor]:
    """An anchor for each catalogued print in the chapter that the file is named for."""
    text = Text(read(path))
    for entry in catalogue().values():
        for value in entry.values:
            lines = [int(at.split(":")[1]) for at in value.at if at.split(":")[0] == path.stem]
            for line in (n for n in lines if any(place.line == n for place, _ in text.pieces)):
                for at, length, printed in _spans(text, value, line):
                    edges = at - _WINDOW, at, at + length, at + length + _WINDOW
                    before, inside, after = starmap(text.checksum, pairwise(edges))
                    look = before, inside, after, length
                    twins, _ = text.candidates(*look)
                    twin = twins.index(at)
                    yield Anchor(entry.id, value.key, line, *look, twin, len(twins), printed)


if __name__ == "__main__":
    chapters = {
        Path(name).stem: list(map(astuple, make_anchors(Path(name)))) for name in sys.argv[1:]
    }
    _FILE.write_text(
        json.dumps(chapters, ensure_ascii=False).replace("], ", "],\n") + "\n", "utf-8"
    )
