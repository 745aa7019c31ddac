"""Records to JSON and back.

msgspec converts and validates. The text is left to `json`, because an adapter's message or a
file's name may hold a lone surrogate, which msgspec's own encoder refuses.
"""

import json
from typing import TypeVar

import msgspec

Record = TypeVar("Record")


def encode(record: object) -> str:
    """For another process of the suite: NaN and infinity are kept. NumPy's scalars are unboxed."""
    return json.dumps(msgspec.to_builtins(record, enc_hook=lambda scalar: scalar.item()))


def encode_strictly(record: object) -> str:
    """For any reader of JSON: NaN and infinity become null."""
    return json.dumps(json.loads(encode(record), parse_constant=lambda _: None), ensure_ascii=False)


def decode(text: str, as_type: type[Record]) -> Record:
    """The record that `text` holds. Raises ValueError if it is not of that type."""
    return msgspec.convert(json.loads(text), as_type)
