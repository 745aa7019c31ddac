"""Records to JSON and back.

msgspec validates what is read. The text is left to `json`, because an adapter's message or a
file's name may hold a lone surrogate, which msgspec's own encoder refuses.
"""

import json
from dataclasses import is_dataclass
from typing import Any, TypeVar

Record = TypeVar("Record")


def encode(record: object) -> str:
    """For another process of the suite: NaN and infinity are kept."""
    return json.dumps(record, default=_unboxed)


def encode_strictly(record: object) -> str:
    """For any reader of JSON: NaN and infinity become null."""
    return json.dumps(json.loads(encode(record), parse_constant=lambda _: None), ensure_ascii=False)


def decode(text: str, as_type: type[Record]) -> Record:
    """The record that `text` holds. Raises ValueError if it is not of that type."""
    import msgspec  # a worker only encodes, and starts sooner without it

    return msgspec.convert(json.loads(text), as_type)


def _unboxed(value: Any) -> object:
    """A record's fields, or the number in a scalar of NumPy's."""
    return vars(value) if is_dataclass(value) else value.item()
