"""What the adapters share."""

import functools
import re
from collections.abc import Mapping

from ._async import AsyncClient
from ._client import Client

# Stands for the session of a tool call in a conversation that has no id.
UNNAMED_SESSION = "unnamed"

_DROPS_RESULTS = re.compile("clear_tool_uses|compact")


def choose_client(given: Client | AsyncClient | None, host: str) -> Client:
    if isinstance(given, AsyncClient):
        return given._client
    return given or _usual_client(host)


@functools.cache
def _usual_client(host: str) -> Client:
    """Agents come and go, and what a client knows of a failing service must outlast them."""
    return Client(host=host)


def may_be_cleared(*settings: Mapping[str, object] | None) -> bool:
    """Whether a model's settings, at any depth, let its provider drop old results unseen."""
    for key, value in (pair for given in settings for pair in (given or {}).items()):
        if key == "truncation" and value == "auto":
            return True
        if key == "context_management" and _DROPS_RESULTS.search(str(value)):
            return True
        if isinstance(value, dict) and may_be_cleared(value):
            return True
    return False
