"""Values in protobuf's JSON form. Half a surrogate pair travels as three bytes."""

import base64
import hashlib
import json
from typing import Any

Object = dict[str, Any]

_MAX_COUNT = 2**32 - 1


def encode(text: str) -> str:
    return base64.b64encode(text.encode("utf-8", "surrogatepass")).decode()


def decode(data: str) -> str:
    return base64.b64decode(data).decode("utf-8", "surrogatepass")


def digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode("utf-8", "surrogatepass")).digest()).decode()


def name(value: object) -> str:
    """Protobuf refuses half a surrogate pair in a string. Spelling it out keeps different names different."""
    return str(value or "").encode("utf-8", "backslashreplace").decode()


def arguments(value: object) -> str:
    """A call's arguments as JSON, in the same bytes whether the host holds them as text or as an object."""
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return str(value)
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True, default=str)


def count(value: Any) -> int:
    """Brings a value, which a model may have written, into the range of a protobuf field."""
    try:
        return min(max(int(float(value)), 0), _MAX_COUNT)
    except (TypeError, ValueError, OverflowError):
        return 0
