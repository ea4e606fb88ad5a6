"""What the model was sent in place of Hermes's own history, kept so that a restart sends it again."""

import contextlib
import hashlib
import json
import logging
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from .ibid_dedup._history import Item
from .ibid_dedup._recent import Recent

_KEPT_DAYS = 90
_CACHED = 8192
_BUSY_SECONDS = 2

_SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS sent (key TEXT PRIMARY KEY, value TEXT NOT NULL, day INTEGER NOT NULL);
"""

_log = logging.getLogger(__name__)


def key(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode("utf-8", "surrogatepass")).hexdigest()


def places(items: Iterable[Item]) -> Iterator[str]:
    """Names each item by its text and all that precedes it. Call ids are left out, since Hermes respells them."""
    place = ""
    for item in items:
        place = key(place, item.kind.removeprefix("ITEM_KIND_"), item.text)
        yield place


class Record:
    """A table of JSON values. It needs no service, and if its file fails, it lasts as long as the process."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        # Each value with the day on which the file last heard that it is in use.
        self._cache = Recent[str, tuple[Any, int]](_CACHED)

    def get(self, name: str) -> Any:
        """Returns None for a name that was never put."""
        value, day = self._cache.get(name) or self._read(name)
        if value is not None and day != _today():
            self.put(name, value)
        return value

    def put(self, name: str, value: object) -> None:
        entry = (value, _today())
        if self._cache.get(name) != entry:
            self._cache.put(name, entry)
            self._run("REPLACE INTO sent VALUES (?, ?, ?)", name, json.dumps(value), _today())

    def _read(self, name: str) -> tuple[Any, int]:
        for value, day in self._run("SELECT value, day FROM sent WHERE key = ?", name):
            return self._cache.put(name, (json.loads(value), day))
        return None, 0

    def _run(self, statement: str, *values: object) -> list[Any]:
        try:
            with self._lock:
                self._connection = self._connection or self._open()
                return self._connection.execute(statement, values).fetchall()
        except (OSError, sqlite3.Error) as error:
            _log.warning("ibid cannot use %s, so a restart may change what the model was sent: %s", self._file, error)
            return []

    def _open(self) -> sqlite3.Connection:
        self._file.touch(mode=0o600)
        connection = sqlite3.connect(self._file, _BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        connection.executescript(_SCHEMA)
        with contextlib.suppress(sqlite3.OperationalError):  # a full disk can still be read
            connection.execute("DELETE FROM sent WHERE day < ?", (_today() - _KEPT_DAYS,))
        return connection


def _today() -> int:
    return int(time.time() // (24 * 60 * 60))
