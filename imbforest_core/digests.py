"""Keys for results: equal choices give the same key, in any process and on any day."""

import hashlib
import json
from collections.abc import Mapping, Set
from dataclasses import MISSING, Field, fields, is_dataclass
from typing import Any


def digest(*parts: object) -> str:
    """SHA-256 of `parts` as canonical JSON. They hold plain values, collections and dataclasses.

    A field at its default is left out, so that adding one changes no key that a user has stored.

    >>> digest({"a": 1, "b": {2, 3}}) == digest({"b": {3, 2}, "a": 1}) != digest({"a": 1})
    True
    """
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_plain).encode()).hexdigest()


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        held = ((field, getattr(value, field.name)) for field in fields(value))
        return {field.name: own for field, own in held if not _is_default(field, own)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return sorted(value)
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    raise TypeError(f"A {type(value).__name__} cannot be part of a key.")


def _is_default(field: Field, value: object) -> bool:
    default = field.default if field.default_factory is MISSING else field.default_factory()
    return type(value) is type(default) and value == default
