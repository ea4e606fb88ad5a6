"""What the provider billed for a request.

It is read from the reply itself. The hook post_api_request skips a reply that Hermes
asks for again, and does not say which cache writes are kept for an hour.
"""

import importlib
from typing import Any

from .ibid_dedup._values import Usage
from .ibid_dedup._wire import Object


def read(response: object, event: Object) -> Usage | None:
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
    return Usage(
        model=getattr(response, "model", None) or event.get("model") or "",
        input_tokens=counts.input_tokens,
        cache_read_tokens=counts.cache_read_tokens,
        cache_write_tokens=counts.cache_write_tokens,
        cache_write_hour_tokens=getattr(lifetimes, "ephemeral_1h_input_tokens", 0),
        output_tokens=counts.output_tokens,
    )
