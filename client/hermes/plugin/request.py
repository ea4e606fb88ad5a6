"""Reads and rewrites a request to a provider."""

from collections.abc import Callable
from dataclasses import replace

from . import hermes
from .ibid_dedup import _thinking as thinking
from .ibid_dedup._api import ItemKind
from .ibid_dedup._constants import FURTHER_BLOCK
from .ibid_dedup._formats import Part, items_of, objects, parts_of
from .ibid_dedup._history import Item
from .ibid_dedup._wire import Object


class Request:
    """A copy of a request. Its lists and objects may be shared with Hermes's stored history, which must not change."""

    def __init__(self, request: Object) -> None:
        key = "messages" if isinstance(request.get("messages"), list) else "input"
        self.value = {**request, key: _copy(request[key])} if key in request else request
        self._messages: list[Object] = self.value[key] if isinstance(self.value.get(key), list) else []
        found = [(message, part) for message in objects(self._messages) for part in parts_of(message)]
        found = [(message, part) for message, part in found if part.is_call or "\n".join(part.blocks())]
        self._parts = [_unbridged(part) for _, part in found]
        # For each part, its message.
        self._owners = [message for message, _ in found]

    def items(self) -> tuple[Item, ...]:
        """What the model gets, oldest first."""
        return items_of(self._parts)

    def texts(self, kind: ItemKind) -> list[str]:
        return [text for part in self._parts if part.kind == kind for text in part.blocks()]

    def rewrite(self, at: int, change: Callable[[str], str]) -> None:
        """Changes each string of the item at that position."""
        part = self._parts[at]
        part.write([change(text) for text in part.blocks()])

    def replace(self, at: int, text: str) -> None:
        """Puts one text in the place of all that the item at that position has."""
        part = self._parts[at]
        part.write([text] + [FURTHER_BLOCK] * (len(part.slots) - 1))

    def drop_thinking(self, after: int, last: int) -> None:
        """Takes out the thinking that follows one item, up to and including the turn of another."""
        positions = {id(message): at for at, message in enumerate(self._messages)}
        stretch = slice(positions[id(self._owners[after])], positions[id(self._owners[last])] + 1)
        for message in objects(self._messages[stretch]):
            thinking.drop(message)
        self._messages[stretch] = [
            entry for entry in objects(self._messages[stretch]) if not thinking.is_reasoning(entry)
        ]


def _unbridged(part: Part) -> Part:
    tool, arguments = hermes.unbridged(part.tool, part.arguments)
    return replace(part, tool=tool, arguments=arguments)


def _copy(value: object) -> object:
    if isinstance(value, list):
        return [_copy(entry) for entry in value]
    return {key: _copy(entry) for key, entry in value.items()} if isinstance(value, dict) else value
