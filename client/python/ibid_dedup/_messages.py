"""A caller's message list, which is rewritten in copies."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Generic

from . import _thinking as thinking
from ._formats import Part, is_compaction, items_of, parts_of
from ._history import Item
from ._values import MessageT

_LANGCHAIN_TYPES = ("human", "ai", "tool")


class MessageList(Generic[MessageT]):
    def __init__(self, messages: Iterable[MessageT]) -> None:
        self.parts: list[Part] = []
        # The position of the first part that the provider has not hidden behind a summary.
        self.first_visible = 0
        self._originals = list(messages)
        self._copies = [_copy_of(message, at) for at, message in enumerate(self._originals)]
        # For each part, the position of its message.
        self._owners: list[int] = []
        self._changed: set[int] = set()
        self._dropped: set[int] = set()
        for at, message in enumerate(self._copies):
            for part in parts_of(message):
                self.parts.append(part)
                self._owners.append(at)
            if is_compaction(message):
                # The summary may stand anywhere in the message, so none of that counts.
                self.first_visible = len(self.parts)

    def visible_items(self) -> tuple[Item, ...]:
        return tuple(item for item in items_of(self.parts)[self.first_visible :] if item.text)

    def rewrite(self, at: int, blocks: Sequence[str]) -> None:
        """Replaces the texts of the part at that position."""
        if list(blocks) != self.parts[at].blocks():
            self.parts[at].write(blocks)
            self._changed.add(self._owners[at])

    def drop_thinking(self, after: int, before: int) -> None:
        """Takes out the thinking between the parts at two positions."""
        for at in range(self._owners[after] + 1, self._owners[before]):
            if thinking.is_reasoning(self._copies[at]):
                self._dropped.add(at)
            elif thinking.drop(self._copies[at]):
                self._changed.add(at)

    def outgoing(self) -> list[MessageT]:
        """A message that has not changed is the caller's own object."""
        kept = [at for at in range(len(self._originals)) if at not in self._dropped]
        return [self._copies[at] if at in self._changed else self._originals[at] for at in kept]


def _copy_of(message: object, at: int) -> Any:
    copy = _plain(message)
    # To pass over such a message would also pass it by redaction.
    if not isinstance(copy, dict) or "parts" in copy or copy.get("type") in _LANGCHAIN_TYPES:
        raise TypeError(
            f"ibid cannot read message {at}, a {type(message).__name__}: "
            "it reads those of Chat Completions, Responses, Anthropic's Messages and Bedrock's Converse"
        )
    return copy


def _plain(value: object) -> object:
    """Callers put the providers' own pydantic objects into the list, as they came in a reply."""
    if isinstance(value, Mapping):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    if dump := getattr(value, "model_dump", None):
        return dump(exclude_none=True)
    return value
