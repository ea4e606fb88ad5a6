"""The tool that gives a marker's text back."""

import json
from typing import Any

from . import wire
from .service import Caller, RefusalError, Service
from .wire import Message

NAME = "ibid_expand"

# Keep it equal to internal/text/marker.
SCHEMA = {
    "name": NAME,
    "description": "Returns the text that an [ibid ID: ...] marker stands for.",
    "parameters": {
        "type": "object",
        "properties": {
            "id": {"type": "string"},
            "from_line": {"type": "integer"},
            "to_line": {"type": "integer"},
            "pattern": {"type": "string", "description": "Only lines matching this regex"},
        },
        "required": ["id"],
    },
}

_NO_ANSWER = "ibid's service did not answer. To get the text, repeat the tool call whose result held the marker."


def run(service: Service, args: Message) -> str:
    """An error comes back as Hermes's own tools word one."""

    def work(call: Caller) -> str:
        request = {
            "id": wire.name(args.get("id")),
            "fromLine": _line_number(args.get("from_line")),
            "toLine": _line_number(args.get("to_line")),
            "pattern": wire.name(args.get("pattern")),
            "fence": True,
            "redact": service.options.redact,
        }
        return wire.decode(call("Expand", request).get("text", "")) or "No line matches."

    def failure(error: Exception) -> str:
        return json.dumps({"error": str(error) if isinstance(error, RefusalError) else _NO_ANSWER}, ensure_ascii=False)

    return service.attempt(work, failure)


def _line_number(value: Any) -> int:
    try:
        return min(max(int(float(value)), 0), 2**32 - 1)
    except (TypeError, ValueError, OverflowError):
        return 0
