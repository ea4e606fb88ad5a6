"""Reads and rewrites a request to a provider: chat completions, Anthropic, Responses or Bedrock Converse."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from . import hermes, wire
from .history import Item, Kind
from .wire import Message

_ROLES: dict[object, Kind] = {"user": "USER_MESSAGE", "assistant": "ASSISTANT_MESSAGE"}


@dataclass(frozen=True)
class _Slot:
    """Where one string is."""

    holder: Message
    key: str


@dataclass(frozen=True)
class _Text:
    kind: Kind
    slots: list[_Slot]
    call_id: object = ""

    def joined(self) -> str:
        return "\n".join(slot.holder[slot.key] for slot in self.slots)


@dataclass(frozen=True)
class _Call:
    call_id: object
    tool: object
    args: object


class Request:
    """A copy of a request. Its lists and objects may be shared with Hermes's stored history, which must not change."""

    def __init__(self, request: Message) -> None:
        key = "messages" if isinstance(request.get("messages"), list) else "input"
        self.value = {**request, key: _copy(request[key])} if key in request else request
        parts = (part for message in _objects(self.value.get(key)) for part in _parts(message))
        self._parts = [part for part in parts if isinstance(part, _Call) or part.joined()]

    def items(self) -> tuple[Item, ...]:
        """What the model gets, oldest first."""
        items = []
        calls: dict[str, Item] = {}
        for part in self._parts:
            call_id = wire.name(part.call_id)
            if isinstance(part, _Call):
                tool, args = hermes.unbridged(part.tool, part.args)
                calls[call_id] = Item("TOOL_INPUT", wire.arguments(args), call_id, wire.name(tool))
                items.append(calls[call_id])
            elif part.kind == "RESULT" and call_id in calls:
                items.append(Item(part.kind, part.joined(), call_id, calls[call_id].tool, calls[call_id].text))
            else:
                items.append(Item(part.kind, part.joined(), call_id))
        return tuple(items)

    def texts(self, kind: Kind) -> list[str]:
        return [slot.holder[slot.key] for slot in self._slots(kind)]

    def rewrite(self, at: int, change: Callable[[str], str]) -> None:
        """Changes each string of the item at that position."""
        part = self._parts[at]
        for slot in part.slots if isinstance(part, _Text) else ():
            slot.holder[slot.key] = change(slot.holder[slot.key])

    def _slots(self, kind: Kind) -> list[_Slot]:
        return [slot for part in self._parts if isinstance(part, _Text) and part.kind == kind for slot in part.slots]


def _copy(value: object) -> object:
    if isinstance(value, list):
        return [_copy(entry) for entry in value]
    return {key: _copy(entry) for key, entry in value.items()} if isinstance(value, dict) else value


def _objects(value: object) -> list[dict[str, Any]]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def _strings(holder: Message, key: str) -> list[_Slot]:
    """Content is a string, or a list of blocks of which some are text."""
    if isinstance(holder.get(key), str):
        return [_Slot(holder, key)]
    return [_Slot(block, "text") for block in _objects(holder.get(key)) if isinstance(block.get("text"), str)]


def _parts(message: Message) -> Iterator[_Text | _Call]:
    if message.get("type") == "function_call":
        yield _Call(message.get("call_id"), message.get("name"), message.get("arguments"))
    elif message.get("type") == "function_call_output":
        yield _Text("RESULT", _strings(message, "output"), message.get("call_id"))
    elif message.get("role") == "tool":
        yield _Text("RESULT", _strings(message, "content"), message.get("tool_call_id"))
    elif kind := _ROLES.get(message.get("role")):
        blocks = [part for block in _objects(message.get("content")) if (part := _tool_block(block))]
        yield from (part for part in blocks if isinstance(part, _Text))
        yield _Text(kind, _strings(message, "content"))
        yield from (part for part in blocks if isinstance(part, _Call))
        for call in _objects(message.get("tool_calls")):
            function = call.get("function") or {}
            yield _Call(call.get("id"), function.get("name"), function.get("arguments"))


def _tool_block(block: Message) -> _Text | _Call | None:
    if block.get("type") == "tool_use":
        return _Call(block.get("id"), block.get("name"), block.get("input"))
    if block.get("type") == "tool_result":
        return _Text("RESULT", _strings(block, "content"), block.get("tool_use_id"))
    if use := block.get("toolUse"):
        return _Call(use.get("toolUseId"), use.get("name"), use.get("input"))
    if result := block.get("toolResult"):
        return _Text("RESULT", _strings(result, "content"), result.get("toolUseId"))
    return None
