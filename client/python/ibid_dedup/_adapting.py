"""What the adapters share."""

import functools
import re
from collections.abc import Iterable, Iterator, Mapping

from ._async import AsyncClient
from ._client import Client
from ._expand import EXPAND_TOOL

# Stands for the session of a tool call in a conversation that has no id.
UNNAMED_SESSION = "unnamed"

_DROPS_RESULTS = re.compile("clear_tool_uses|compact")
_SERVER_HISTORY = ("use_previous_response_id", "previous_response_id", "conversation", "conversation_id")


def choose_client(given: Client | AsyncClient | None, host: str) -> Client:
    if isinstance(given, AsyncClient):
        return given._client
    return given or _usual_client(host)


@functools.cache
def _usual_client(host: str) -> Client:
    """Agents come and go, and what a client knows of a failing service must outlast them."""
    return Client(host=host)


def has_expand_tool(tools: Iterable[object]) -> bool:
    return any(getattr(tool, "name", None) == EXPAND_TOOL.name for tool in tools)


def may_be_cleared(*settings: Mapping[str, object] | None) -> bool:
    """Whether a model's settings let its provider drop old results unseen."""
    for key, value in _entries(settings):
        if key == "truncation" and value == "auto":
            return True
        if key == "context_management" and _DROPS_RESULTS.search(str(value)):
            return True
    return False


def is_partial(*settings: Mapping[str, object] | None) -> bool:
    """Whether they leave the history on the provider's server."""
    return any(value for key, value in _entries(settings) if key in _SERVER_HISTORY)


def _entries(settings: tuple[Mapping[str, object] | None, ...]) -> Iterator[tuple[str, object]]:
    """Frameworks pass a provider's own settings in tables within theirs."""
    for given in settings:
        for key, value in (given or {}).items():
            yield key, value
            if isinstance(value, dict):
                yield from _entries((value,))
