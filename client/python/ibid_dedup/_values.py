"""What the client takes, returns and raises."""

import uuid
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from . import _api as api
from . import _wire as wire

MessageT = TypeVar("MessageT")


class RefusedError(Exception):
    """The request must not be sent: a budget is passed, or redaction is on and could not be done."""


class ServiceError(Exception):
    """The service did not give a report."""


@dataclass(frozen=True)
class Limit:
    name: str
    """One of "context", "session" and "day"."""
    used_tokens: int
    limit_tokens: int
    state: str
    """One of "ok", "warning" and "passed"."""


@dataclass(frozen=True)
class Budget:
    """Counts the text that the service was told of. Limits in money are in `Client.report`."""

    fill_tokens: int = 0
    """What the context holds now."""
    spent_tokens: int = 0
    """What has ever entered the session's contexts."""
    limits: tuple[Limit, ...] = ()


@dataclass(frozen=True)
class Reply:
    """What to give the model for one result. It is always fit to deliver."""

    blocks: tuple[str, ...]
    """One for each that went in."""
    is_error: bool = False
    redacted: bool = False
    """A secret was hidden, so let no copy of the original reach the model."""
    withheld: bool = False
    """Redaction is on and the service did not answer, so the text is only a notice."""
    pass_reason: str = ""
    """Why nothing was folded, such as "no_repeat"."""
    tokens_in: int = 0
    tokens_out: int = 0
    budget: Budget = Budget()
    error: Exception | None = None
    """Why the service could not be used."""

    @property
    def text(self) -> str:
        return "\n".join(self.blocks)


@dataclass(frozen=True)
class Outcome(Generic[MessageT]):
    """What became of a whole message list."""

    messages: list[MessageT]
    """The list to send. Keep your own as the history."""
    session: str = ""
    context: str = ""
    tokens_in: int = 0
    """With tokens_out, this counts the texts that were new in this request."""
    tokens_out: int = 0
    budget: Budget = Budget()
    error: Exception | None = None
    """Why the service did not decide. What was sent before still goes as it did, and new results go whole."""
    _recorded_messages: int = field(default=0, repr=False)


@dataclass(frozen=True)
class Verdict:
    """The answer about a tool call. An empty one is no objection, and never an approval."""

    block_reason: str = ""
    """If set, do not run the call, and give the model this as its result."""
    arguments: dict[str, Any] | None = None
    """If set, run it with these."""


@dataclass(frozen=True)
class Expansion:
    text: str
    """It is fit for the model, also if it tells of an error."""
    is_error: bool = False


@dataclass(frozen=True, kw_only=True)
class Usage:
    """What a provider says that it billed for one request."""

    model: str = ""
    input_tokens: int = 0
    """Leaves out what was read from the cache or written to it."""
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cache_write_hour_tokens: int = 0
    """The part of cache_write_tokens that is kept for an hour."""
    output_tokens: int = 0
    """Includes thinking."""
    receipt: str = ""
    """Makes a usage that is reported twice count once. The id of the provider's reply will do."""


def budget_of(given: api.Budget) -> Budget:
    return Budget(
        fill_tokens=int(given.get("fillTokens", 0)),
        spent_tokens=int(given.get("spentTokens", 0)),
        limits=tuple(_limit_of(limit) for limit in given.get("limits", ())),
    )


def _limit_of(given: api.Limit) -> Limit:
    state = given.get("state", "").removeprefix("LIMIT_STATE_").lower()
    return Limit(given.get("name", ""), int(given.get("usedTokens", 0)), int(given.get("limitTokens", 0)), state)


def usage_on_wire(usage: Usage) -> api.Usage:
    return {
        "receipt": wire.name(usage.receipt) or uuid.uuid4().hex,
        "model": wire.name(usage.model),
        "inputTokens": wire.count(usage.input_tokens),
        "cacheReadTokens": wire.count(usage.cache_read_tokens),
        "cacheWriteTokens": wire.count(usage.cache_write_tokens),
        "cacheWriteHourTokens": wire.count(usage.cache_write_hour_tokens),
        "outputTokens": wire.count(usage.output_tokens),
    }
