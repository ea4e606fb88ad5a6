"""Markers with their texts, and putting an orphan's text back."""

import re
import threading
from collections.abc import Iterable
from dataclasses import dataclass

from . import _api as api
from . import _wire as wire
from ._constants import ISSUED_CHARS

# More than the markers in a few live contexts stand for.
_MAX_ISSUED_CHARS = 4 * ISSUED_CHARS

_ID = re.compile(r"\[ibid (\d+): ")


@dataclass(frozen=True)
class Reference:
    marker: str
    text: str


References = dict[str, Reference]
"""By id."""


@dataclass(frozen=True)
class Orphans:
    references: References
    certain: bool
    """False if the service did not answer, so that these only may be orphans."""


def ids(text: str) -> list[str]:
    return list(dict.fromkeys(_ID.findall(text)))


def read(messages: Iterable[api.Reference | api.Orphan]) -> References:
    return {m["id"]: Reference(wire.decode(m["marker"]), wire.decode(m["text"])) for m in messages}


def restore(result: str, orphans: References) -> str:
    """Puts each orphan's text in the place of its marker."""
    for marker_id in ids(result):
        if orphan := orphans.get(marker_id):
            result = result.replace(orphan.marker, orphan.text)
    return result


class Issued:
    """The markers that this process has seen, for when the service cannot name the orphans.

    All contexts share it, since a branch or a review inherits another's markers.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._references: References = {}
        self._chars = 0

    def add(self, references: References) -> None:
        with self._lock:
            for marker_id, reference in references.items():
                if marker_id not in self._references:
                    self._references[marker_id] = reference
                    self._chars += len(reference.text)
            while self._chars > _MAX_ISSUED_CHARS:
                self._chars -= len(self._references.pop(next(iter(self._references))).text)

    def within(self, texts: Iterable[str]) -> References:
        found = [marker_id for text in texts for marker_id in ids(text)]
        with self._lock:
            return {marker_id: self._references[marker_id] for marker_id in found if marker_id in self._references}
