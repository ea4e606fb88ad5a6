"""Takes the model's thinking out of a request, where retiring has changed what it is bound to."""

from collections.abc import Collection
from typing import Any

from ._constants import NO_THINKING
from ._wire import Object

_TYPES = ("thinking", "redacted_thinking")
# Gateways carry Claude's thinking in these.
FIELDS = ("reasoning_details", "thinking_blocks")


def is_reasoning(message: Object) -> bool:
    """Whether an item of the Responses API is nothing but thinking."""
    return message.get("type") == "reasoning"


def drop(message: Object) -> bool:
    """Changes a model's turn in place, and reports whether it had any thinking."""
    if message.get("role") != "assistant":
        return False
    had_fields = [message.pop(field) for field in FIELDS if field in message]
    content = message.get("content")
    if not isinstance(content, list):
        return bool(had_fields)
    message["content"] = without(content)
    return bool(had_fields) or message["content"] != content


def without(blocks: list[Any], types: Collection[str] = _TYPES) -> list[Any]:
    """Returns a turn's other blocks. Providers refuse an empty turn."""

    def is_thinking(block: object) -> bool:
        return isinstance(block, dict) and (block.get("type") in types or "reasoningContent" in block)

    others = [block for block in blocks if not is_thinking(block)]
    if others or not blocks:
        return others
    # Bedrock's blocks have no type.
    return [{"type": "text", "text": NO_THINKING} if "type" in blocks[0] else {"text": NO_THINKING}]
