"""What the provider billed for a request.

It is read from the reply itself. The hook post_api_request skips a reply that Hermes
asks for again, and does not say which cache writes are kept for an hour.
"""

import importlib
import uuid
from typing import Any

from . import wire
from .wire import Message

_MAX_COUNT = 2**32 - 1


def read(response: object, event: Message) -> Message | None:
    """Returns nothing for a reply without usage. event has the middleware's keyword arguments."""
    raw = getattr(response, "usage", None)
    if not raw:
        return None
    # With every provider, its input leaves out the cache, and its output includes thinking.
    pricing: Any = importlib.import_module("agent.usage_pricing")
    counts = pricing.normalize_usage(raw, provider=event.get("provider"), api_mode=event.get("api_mode"))
    if not counts.prompt_tokens:
        return None
    lifetimes = getattr(raw, "cache_creation", None)
    return {
        # Each reply passes the middleware once.
        "receipt": uuid.uuid4().hex,
        "model": wire.name(getattr(response, "model", None) or event.get("model")),
        "inputTokens": _count(counts.input_tokens),
        "cacheReadTokens": _count(counts.cache_read_tokens),
        "cacheWriteTokens": _count(counts.cache_write_tokens),
        "cacheWriteHourTokens": _count(getattr(lifetimes, "ephemeral_1h_input_tokens", 0)),
        "outputTokens": _count(counts.output_tokens),
        "inContext": True,
    }


def _count(value: object) -> int:
    return min(max(value, 0), _MAX_COUNT) if isinstance(value, int) else 0
