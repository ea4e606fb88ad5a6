"""A bounded table for a process that lives for months."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

_K = TypeVar("_K")
_V = TypeVar("_V")


class Recent(Generic[_K, _V]):
    """Keeps the entries that were used last. Any thread may use it."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._lock = threading.RLock()
        self._entries: dict[_K, _V] = {}

    def put(self, key: _K, value: _V) -> _V:
        with self._lock:
            self._entries.pop(key, None)
            self._entries[key] = value
            if len(self._entries) > self._limit:
                del self._entries[next(iter(self._entries))]
            return value

    def get(self, key: _K) -> _V | None:
        with self._lock:
            return self.put(key, self._entries[key]) if key in self._entries else None

    def ensure(self, key: _K, make: Callable[[], _V]) -> _V:
        with self._lock:
            return self.put(key, self._entries[key] if key in self._entries else make())

    def pop(self, key: _K) -> _V | None:
        with self._lock:
            return self._entries.pop(key, None)
