"""Dataclasses as JSON. msgspec maps the fields and checks their types.

The text itself is left to the standard library, which accepts the lone surrogates that a file's name can hold.
"""

import json
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


def to_json(record: Any) -> str:
    return json.dumps(msgspec.to_builtins(record))


def from_json(text: str, kind: type[T]) -> T:
    return msgspec.convert(json.loads(text), kind)
