"""Plain data: all that passes from an answer to its judge, and all that is recorded.

Plain data is None, booleans, numbers, text, numeric arrays, and lists and dicts of these. It
travels as JSON, so reading it never runs code.
"""

import binascii
import json
from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

MAX_ELEMENTS = 1_000_000
_ATOMS = {type(None), bool, int, float, str}
_WIDE_TYPES = {"b": "|b1", "i": "<i8", "u": "<i8", "f": "<f8"}


class NotPlain(Exception):
    """A value that cannot be judged. The message describes it."""


def to_plain(value: Any) -> Any:
    """Copy `value` as plain data. Tuples become lists, and array-likes become arrays."""
    # The usual types come first, since the abstract classes further down are slow to test for.
    kind = type(value)
    if kind in _ATOMS:
        return value
    if kind is list or kind is tuple:
        return [to_plain(item) for item in value]
    if isinstance(value, str):
        return str(value)
    if hasattr(kind, "__array__"):
        return _plain_array(np.asarray(value))
    if kind is dict or isinstance(value, Mapping):
        return {str(key): to_plain(item) for key, item in value.items()}
    if isinstance(value, Real | Decimal):
        return float(value)
    if isinstance(value, Iterable):
        return [to_plain(item) for item in value]
    raise NotPlain(f"an object of type {kind.__name__}")


def dumps(data: Any) -> bytes:
    return _ENCODER.encode(data).encode()


def loads(encoded: bytes) -> Any:
    return _DECODER.decode(encoded.decode())


def count_numbers(data: Any) -> int:
    if isinstance(data, dict):
        data = list(data.values())
    return sum(map(count_numbers, data)) if isinstance(data, list) else int(np.size(data))


def identical(first: Any, second: Any) -> bool:
    """Whether `second`, which may be anything, is exactly the plain data `first`."""
    if type(first) is not type(second):
        return False
    if isinstance(first, np.ndarray):
        return first.shape == second.shape and first.tobytes() == second.tobytes()
    if isinstance(first, list):
        return len(first) == len(second) and all(map(identical, first, second))
    if isinstance(first, dict):
        return first.keys() == second.keys() and all(identical(first[k], second[k]) for k in first)
    return first is second or bool(first == second)


def _plain_array(array: np.ndarray) -> Any:
    if array.size > MAX_ELEMENTS:
        raise NotPlain(f"a huge array of shape {array.shape}")
    if array.dtype.kind in "OU":
        return to_plain(array.tolist())
    if array.dtype.kind not in _WIDE_TYPES:
        raise NotPlain(f"an array of type {array.dtype}")
    wide = array.astype(_WIDE_TYPES[array.dtype.kind], order="C")
    return wide if wide.ndim else wide.item()


def _encode_array(array: np.ndarray) -> dict[str, Any]:
    data = binascii.b2a_base64(array.tobytes(), newline=False).decode()
    return {"__array__": array.dtype.kind, "shape": array.shape, "data": data}


def _decode_array(item: dict[str, Any]) -> Any:
    if "__array__" not in item:
        return item
    flat = np.frombuffer(binascii.a2b_base64(item["data"]), _WIDE_TYPES[item["__array__"]])
    return flat.reshape(item["shape"])


_ENCODER = json.JSONEncoder(default=_encode_array, separators=(",", ":"))
_DECODER = json.JSONDecoder(object_hook=_decode_array)
