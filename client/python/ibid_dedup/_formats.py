"""Finds the texts in a message of Chat Completions, Responses, Anthropic's Messages or Bedrock's Converse."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from . import _wire as wire
from ._api import ItemKind
from ._history import Item
from ._wire import Object

KINDS_BY_MODEL = ("ITEM_KIND_ASSISTANT_MESSAGE", "ITEM_KIND_TOOL_INPUT")

_ROLES: dict[object, ItemKind] = {"user": "ITEM_KIND_USER_MESSAGE", "assistant": "ITEM_KIND_ASSISTANT_MESSAGE"}
# The calls that a caller of the Responses API runs itself, each with the field of its arguments.
_CALLS = {
    "function_call": "arguments",
    "custom_tool_call": "input",
    "shell_call": "action",
    "local_shell_call": "action",
    "apply_patch_call": "operation",
}
_TEXT_FIELDS = ("text", "stdout", "stderr")


@dataclass(frozen=True)
class Slot:
    """Where one text is."""

    holder: Object
    key: str

    def read(self) -> str:
        if self.key not in self.holder:
            # A JSON block, which reaches the model in about this form.
            return json.dumps(self.holder["json"], ensure_ascii=False, default=str)
        return str(self.holder[self.key])

    def write(self, text: str) -> None:
        if text == self.read():
            return
        if self.key not in self.holder:
            del self.holder["json"]
            if "type" in self.holder:
                self.holder["type"] = "text"
        self.holder[self.key] = text


@dataclass(frozen=True)
class Part:
    """A result, a call, or what the user or the model said."""

    kind: ItemKind
    slots: Sequence[Slot] = ()
    call_id: object = ""
    tool: object = ""
    arguments: object = None
    is_error: bool = False

    @property
    def is_call(self) -> bool:
        return self.kind == "ITEM_KIND_TOOL_INPUT"

    @property
    def is_by_model(self) -> bool:
        return self.kind in KINDS_BY_MODEL

    @property
    def may_change(self) -> bool:
        return bool(self.slots) and not self.is_by_model

    def blocks(self) -> list[str]:
        return [slot.read() for slot in self.slots]

    def write(self, blocks: Sequence[str]) -> None:
        for slot, text in zip(self.slots, blocks, strict=True):
            slot.write(text)


def parts_of(message: Object) -> Iterator[Part]:
    """Their slots point into the message."""
    kind = str(message.get("type"))
    if kind in _CALLS:
        yield _call(message.get("call_id"), message.get("name", kind.removesuffix("_call")), message.get(_CALLS[kind]))
    elif kind.endswith("_call_output"):
        yield _result(message, "output", message.get("call_id", message.get("id")))
    elif message.get("role") in ("tool", "function"):
        yield _result(message, "content", message.get("tool_call_id"))
    elif speaker := _ROLES.get(message.get("role")):
        yield from _parts_of_turn(message, speaker)


def _parts_of_turn(message: Object, speaker: ItemKind) -> Iterator[Part]:
    tool_parts = [part for block in objects(message.get("content")) if (part := _tool_block(block))]
    for call in objects(message.get("tool_calls")):
        function = call.get("function") or call.get("custom") or {}
        tool_parts.append(_call(call.get("id"), function.get("name"), function.get("arguments", function.get("input"))))
    yield from (part for part in tool_parts if not part.is_call)
    spoken = Part(speaker, _slots(message, "content"))
    # A turn in which the model only thought still shows that it has answered.
    if any(spoken.blocks()) or not tool_parts:
        yield spoken
    yield from (part for part in tool_parts if part.is_call)


def _tool_block(block: Object) -> Part | None:
    if block.get("type") == "tool_use":
        return _call(block.get("id"), block.get("name"), block.get("input"))
    if block.get("type") == "tool_result":
        return _result(block, "content", block.get("tool_use_id"))
    if use := block.get("toolUse"):
        return _call(use.get("toolUseId"), use.get("name"), use.get("input"))
    if result := block.get("toolResult"):
        return _result(result, "content", result.get("toolUseId"))
    return None


def _call(call_id: object, tool: object, arguments: object) -> Part:
    return Part("ITEM_KIND_TOOL_INPUT", call_id=call_id, tool=tool, arguments=arguments)


def _result(holder: Object, key: str, call_id: object) -> Part:
    is_error = bool(holder.get("is_error")) or holder.get("status") == "error"
    return Part("ITEM_KIND_RESULT", _slots(holder, key), call_id, is_error=is_error)


def _slots(holder: Object, key: str) -> list[Slot]:
    """Content is a string, or a list of blocks of which some are text."""
    if isinstance(holder.get(key), str):
        return [Slot(holder, key)]
    slots = []
    for block in objects(holder.get(key)):
        slots += [Slot(block, field) for field in _TEXT_FIELDS if isinstance(block.get(field), str)]
        if "json" in block and "text" not in block:
            slots.append(Slot(block, "text"))
    return slots


def objects(value: object) -> list[dict[str, Any]]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def is_compaction(message: Object) -> bool:
    """Whether the provider shows the model this in the place of all that came before."""
    if message.get("type") in ("compaction", "compaction_summary"):
        return True
    # Anthropic's has no summary if it failed, and then hides nothing.
    return any(block.get("type") == "compaction" and block.get("content") for block in objects(message.get("content")))


def items_of(parts: Sequence[Part]) -> tuple[Item, ...]:
    """Has one item for each part."""
    items = []
    calls: dict[str, Item] = {}
    for part in parts:
        call_id, text = wire.name(part.call_id), "\n".join(part.blocks())
        if part.is_call:
            calls[call_id] = Item(part.kind, wire.arguments(part.arguments), call_id, wire.name(part.tool))
            items.append(calls[call_id])
        elif part.kind == "ITEM_KIND_RESULT" and call_id in calls:
            items.append(Item(part.kind, text, call_id, calls[call_id].tool, calls[call_id].text))
        else:
            items.append(Item(part.kind, text, call_id))
    return tuple(items)
