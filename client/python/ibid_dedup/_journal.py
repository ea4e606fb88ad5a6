"""How each message of a whole request was sent.

With this record, a request that the service does not answer still extends the one before.
The folder, its limits and the form of a line are those of internal/local/sent.
"""

import contextlib
import hashlib
import json
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypedDict

from . import _api as api
from . import _wire as wire
from ._constants import JOURNAL_BYTES, JOURNAL_DAYS
from ._formats import Part
from ._recent import Recent
from ._service import open_private

_SWEEP_SECONDS = 3600
_KEEP_SECONDS = JOURNAL_DAYS * 24 * 3600
_MAX_UNSAVED_FILES = 256


class Entry(TypedDict, total=False):
    """A later entry outranks an earlier one for the same place."""

    place: str
    blocks: list[str]
    """Empty means that the message went as it is."""
    withdrawn: bool
    """The place is unknown again."""
    batch: api.Batch
    """It went with the request that ended at this place. Such an entry says nothing else."""


def places_of(parts: Sequence[Part]) -> Iterator[str]:
    """Names each part by itself and all before it. Journals on disk depend on this, so it must never change."""
    place = ""
    for part in parts:
        described = [place, part.kind, wire.name(part.call_id), wire.arguments(part.arguments), part.blocks()]
        place = hashlib.sha256(json.dumps(described).encode()).hexdigest()[:40]
        yield place


class Journal:
    """No method raises. Any thread or process may use the folder."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "sent"
        # By file, the entries that the disk would not take.
        self._unsaved = Recent[str, list[Entry]](_MAX_UNSAVED_FILES)
        self._sweep_at = 0.0

    def read(self, name: str) -> tuple[dict[str, list[str]], dict[str, api.Batch]]:
        """Returns the blocks that were sent at each known place, and the batches by their places."""
        sent, batches = {}, {}
        for entry in [*self._entries_on_disk(name), *(self._unsaved.get(name) or ())]:
            if "batch" in entry:
                batches[entry["place"]] = entry["batch"]
            else:
                sent[entry["place"]] = None if entry.get("withdrawn") else entry.get("blocks", [])
        return {place: blocks for place, blocks in sent.items() if blocks is not None}, batches

    def record(self, name: str, session: str, entries: list[Entry], *, is_only_record: bool) -> None:
        if not entries:
            return
        entries = [*(self._unsaved.pop(name) or ()), *entries]
        # "ibid forget" finds a session's files by this field.
        line = json.dumps({"session": session, "entries": entries}, separators=(",", ":"))
        try:
            self._append(name, line, sync=is_only_record)
        except OSError:
            self._unsaved.put(name, entries)
        if time.time() >= self._sweep_at:
            self._sweep_at = time.time() + _SWEEP_SECONDS
            with contextlib.suppress(OSError):  # what is missed goes the next time
                self._sweep()

    def _entries_on_disk(self, name: str) -> Iterator[Entry]:
        try:
            lines = self._path(name).read_bytes().splitlines()
        except OSError:
            return  # the service's own record then decides
        for line in lines:
            yield from _entries_in(line)

    def _append(self, name: str, line: str, *, sync: bool) -> None:
        self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        with open(self._path(name), "ab", opener=open_private) as file:
            # The first newline ends a line that a crash has left unfinished.
            file.write(f"\n{line}\n".encode())
            file.flush()
            if sync:
                os.fsync(file.fileno())

    def _path(self, name: str) -> Path:
        return self._folder / f"plugin-{name}.jsonl"

    def _sweep(self) -> None:
        """Removes the files that have expired, or that the folder has no room for."""
        files = [(path.stat(), path) for path in self._folder.iterdir()]
        total = 0
        for found, path in sorted(files, key=lambda file: file[0].st_mtime, reverse=True):
            total += found.st_size
            if total > JOURNAL_BYTES or time.time() - found.st_mtime > _KEEP_SECONDS:
                path.unlink(missing_ok=True)


def _entries_in(line: bytes) -> list[Entry]:
    """A line that is damaged has no entries."""
    try:
        entries = json.loads(line)["entries"]
        return [entry for entry in entries if _is_sound(entry)]
    except (ValueError, KeyError, TypeError):
        return []


def _is_sound(entry: Entry) -> bool:
    return isinstance(entry["place"], str) and all(isinstance(block, str) for block in entry.get("blocks", []))
