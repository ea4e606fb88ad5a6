"""Reads and rewrites a request to a provider."""

from collections.abc import Callable
from dataclasses import replace

from . import hermes
from .ibid_dedup._api import ItemKind
from .ibid_dedup._formats import Part, items_of, objects, parts_of
from .ibid_dedup._history import Item
from .ibid_dedup._wire import Object


class Request:
    """A copy of a request. Its lists and objects may be shared with Hermes's stored history, which must not change."""

    def __init__(self, request: Object) -> None:
        key = "messages" if isinstance(request.get("messages"), list) else "input"
        self.value = {**request, key: _copy(request[key])} if key in request else request
        parts = (part for message in objects(self.value.get(key)) for part in parts_of(message))
        self._parts = [_unbridged(part) for part in parts if part.is_call or "\n".join(part.blocks())]

    def items(self) -> tuple[Item, ...]:
        """What the model gets, oldest first."""
        return items_of(self._parts)

    def texts(self, kind: ItemKind) -> list[str]:
        return [text for part in self._parts if part.kind == kind for text in part.blocks()]

    def rewrite(self, at: int, change: Callable[[str], str]) -> None:
        """Changes each string of the item at that position."""
        part = self._parts[at]
        part.write([change(text) for text in part.blocks()])


def _unbridged(part: Part) -> Part:
    tool, arguments = hermes.unbridged(part.tool, part.arguments)
    return replace(part, tool=tool, arguments=arguments)


def _copy(value: object) -> object:
    if isinstance(value, list):
        return [_copy(entry) for entry in value]
    return {key: _copy(entry) for key, entry in value.items()} if isinstance(value, dict) else value
