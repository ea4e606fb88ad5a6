"""Turns what a context holds into live lists, sending each text only once."""

from collections.abc import Sequence
from dataclasses import dataclass

from . import _api as api
from . import _wire as wire
from ._recent import Recent

_MAX_CHARS_PER_REQUEST = 400_000
_MIN_CHARS_PER_REQUEST = 10_000
# A large text gets one try, and a huge one none. To leave a text out only costs a source.
_LARGE_CHARS = 64_000
_HUGE_CHARS = 2_000_000


@dataclass(frozen=True)
class Item:
    """One text as the model has it."""

    kind: api.ItemKind
    text: str
    call_id: str = ""
    tool: str = ""
    arguments: str = ""
    """For a result, its call's arguments as JSON."""


class History:
    """Not for two threads at once, except for give_up."""

    def __init__(self) -> None:
        self._digests: dict[str, str] = {}
        # None until the service has answered: after a resume it may know every text.
        self._known: set[Item] | None = None
        self._listed: list[Item] = []
        # The items whose text is in the latest list, until the service answers.
        self._shown: list[Item] = []
        self._room = _MAX_CHARS_PER_REQUEST
        # By hash, so as not to keep the texts alive.
        self._given_up = Recent[int, bool](256)

    def listing(self, items: Sequence[Item]) -> tuple[api.Evidence, bool]:
        """Returns the evidence, and whether it leaves no unknown text for a later request."""
        self._listed = [item for item in items if self._is_worth_listing(item)]
        self._digests = {item.text: self._digests.get(item.text) or wire.digest(item.text) for item in self._listed}
        self._shown = []
        entries: list[api.Item] = []
        room, complete = self._room, True
        for item in self._listed:
            entry: api.Item = {"kind": item.kind, "digest": self._digests[item.text], "callId": item.call_id}
            entries.append(entry)
            if self._known is not None and item in self._known:
                continue
            if self._known is None or room <= 0:
                complete = False
                continue
            room -= len(item.text) + len(item.arguments)
            entry.update({"text": wire.encode(item.text), "tool": item.tool, "arguments": wire.encode(item.arguments)})
            self._shown.append(item)
        return {"live": {"items": entries}}, complete

    def listed(self, position: int) -> Item:
        """Returns an item of the latest list."""
        return self._listed[position]

    def acknowledge(self, positions_wanted: Sequence[int]) -> None:
        """Notes which texts of the latest list the service now knows."""
        wanted = {self._listed[at] for at in positions_wanted}
        self._known = set(self._listed) - wanted
        self._shown = []
        if not wanted:
            self._room = _MAX_CHARS_PER_REQUEST

    def note_failure(self) -> None:
        """The service could not take the latest list in time, and would fail on the same one again."""
        if self._shown:
            self._room = max(self._room // 2, _MIN_CHARS_PER_REQUEST)
        for item in self._shown:
            self.give_up(item.text)
            self.give_up(item.arguments)
        self._shown = []

    def give_up(self, text: str) -> None:
        """Keeps text from being sent as evidence, if it is large."""
        if len(text) > _LARGE_CHARS:
            self._given_up.put(hash(text), True)

    def _is_worth_listing(self, item: Item) -> bool:
        if self._known is None or item in self._known:
            return True
        return not any(
            len(text) > _HUGE_CHARS or self._given_up.get(hash(text)) for text in (item.text, item.arguments)
        )
