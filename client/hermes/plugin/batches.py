"""The batches that retired old results. Hermes keeps the originals, so each is laid over every request."""

from typing import TypedDict

from .ibid_dedup._formats import KINDS_BY_MODEL
from .ibid_dedup._reader import Retirement
from .record import Record, key, places
from .request import Request


class _Batch(TypedDict):
    texts: list[tuple[int, str]]
    """By the positions of items."""
    voids_thinking: bool
    reader: str
    prompt: str
    """Names the prompt with which it went, if any. A fork that lacks it left before the batch."""


class Batches:
    """Those of one request. A batch is kept at the model's turn before it, since Hermes adds to the last prompt."""

    def __init__(self, request: Request, record: Record, reader: str) -> None:
        self._request = request
        self._record = record
        self._reader = reader
        self._items = items = request.items()
        self._names = {
            at: key("batch", place) for at, place in enumerate(places(items)) if items[at].kind in KINDS_BY_MODEL
        }

    def replay(self) -> None:
        """Applies each batch that went with an earlier part of the request, oldest first."""
        for last, name in self._names.items():
            for batch in self._record.get(name) or ():
                if batch["reader"] == self._reader or batch["prompt"] == self._prompt_after(last):
                    self._apply(batch, last)

    def add(self, retirement: Retirement) -> None:
        """Applies a new batch, and keeps it."""
        items, last = self._request.items(), max(self._names)
        left = dict(retirement.texts)
        texts = [(at, left.pop(item)) for at, item in enumerate(items) if item in left]
        batch: _Batch = {
            "texts": texts,
            "voids_thinking": retirement.voids_thinking,
            "reader": self._reader,
            "prompt": self._prompt_after(last),
        }
        self._record.put(self._names[last], [*(self._record.get(self._names[last]) or ()), batch])
        self._apply(batch, last)

    def _prompt_after(self, last: int) -> str:
        """Goes by the first line, which is the user's own."""
        for item in self._items[last + 1 : last + 2]:
            if item.kind == "ITEM_KIND_USER_MESSAGE":
                return key(item.text.partition("\n")[0])
        return ""

    def _apply(self, batch: _Batch, last: int) -> None:
        # A later result belongs to this request alone, and a rewind may have replaced it.
        texts = [(at, text) for at, text in batch["texts"] if at < last]
        for at, text in texts:
            self._request.replace(at, text)
        if texts and batch["voids_thinking"]:
            self._request.drop_thinking(texts[0][0], last)
