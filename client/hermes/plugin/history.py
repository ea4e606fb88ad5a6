"""Turns what a context holds into live lists, sending each text only once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from . import wire
from .wire import Message

_MAX_CHARS_PER_REQUEST = 400_000

Kind = Literal["RESULT", "TOOL_INPUT", "USER_MESSAGE", "ASSISTANT_MESSAGE"]


@dataclass(frozen=True)
class Item:
    """One text as the model has it."""

    kind: Kind
    text: str
    call_id: str = ""
    tool: str = ""
    arguments: str = ""
    """For a result, its call's arguments as JSON."""


class History:
    """Not for two threads at once."""

    def __init__(self) -> None:
        self._digests: dict[str, str] = {}
        # None until the service has answered: after a resume it may know every text.
        self._known: set[Item] | None = None

    def listing(self, items: Sequence[Item]) -> tuple[Message, bool]:
        """Returns the evidence, and whether it leaves no unknown text for a later request."""
        self._digests = {item.text: self._digests.get(item.text) or wire.digest(item.text) for item in items}
        listed, room, complete = [], _MAX_CHARS_PER_REQUEST, True
        for item in items:
            entry = {"kind": f"ITEM_KIND_{item.kind}", "digest": self._digests[item.text], "callId": item.call_id}
            listed.append(entry)
            if self._known is not None and item in self._known:
                continue
            if self._known is None or room <= 0:
                complete = False
                continue
            room -= len(item.text) + len(item.arguments)
            entry.update(text=wire.encode(item.text), tool=item.tool, arguments=wire.encode(item.arguments))
        return {"live": {"items": listed}}, complete

    def acknowledge(self, items: Sequence[Item], response: Message) -> None:
        """Notes which texts the service now knows."""
        self._known = set(items) - {items[at] for at in response.get("wanted", ())}
