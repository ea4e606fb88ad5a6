"""Whole message lists, rewritten as they leave."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from . import _api as api
from . import _batch as batches
from . import _wire as wire
from ._constants import WITHHELD_NOTICE
from ._formats import Part
from ._journal import Entry, Journal, places_of
from ._messages import MessageList
from ._service import AnsweredError, Caller, Service
from ._values import MessageT, Outcome, RefusedError, Usage, budget_of, usage_on_wire

# For each part, the blocks that it was sent as. Empty means: as it is. None means that it is not known.
_Sent = list[list[str] | None]


@dataclass(frozen=True)
class About:
    """What the caller says of a request."""

    session: str
    context: str
    can_expand: bool
    may_be_cleared: bool
    partial: bool


@dataclass(frozen=True)
class _Answer:
    response: api.TransformConversationResponse
    rewrites: dict[int, list[str]]
    private: set[int]
    error: Exception | None = None


def transform(service: Service, journal: Journal, messages: Iterable[MessageT], about: About) -> Outcome[MessageT]:
    listed = MessageList(messages)
    places = list(places_of(listed.parts))
    # A file is named by the messages up to the model's first, so that a fork finds it.
    by_model = [place for place, part in zip(places, listed.parts, strict=True) if part.is_by_model]
    file = by_model[0] if by_model and not about.partial else None
    known, sent_batches = journal.read(file) if file else ({}, {})
    earlier = [_fitting(known.get(place), part) for place, part in zip(places, listed.parts, strict=True)]
    found = (sent_batches.get(place) for place in reversed(places))
    batch = next((batch for batch in found if batch and batches.fits(batch, listed.parts)), None)

    answer = _ask(service, listed, earlier, batch, about)
    if reason := answer.response.get("blockReason"):
        raise RefusedError(reason)
    if answer.error and service.fails_closed():
        raise RefusedError(WITHHELD_NOTICE) from answer.error

    recorded_under = answer.response.get("session", "")
    session = recorded_under or about.session
    if file:
        entries = _new_entries(listed.parts, places, earlier, answer)
        journal.record(file, session, entries, is_only_record=answer.error is not None)
    _rewrite(listed, earlier, answer, answer.response.get("batch") or batch or {})
    return Outcome(
        messages=listed.outgoing(),
        session=session,
        context=about.context,
        tokens_in=answer.response.get("tokensIn", 0),
        tokens_out=answer.response.get("tokensOut", 0),
        budget=budget_of(answer.response.get("budget", {})),
        error=answer.error,
        _recorded_messages=len(listed.parts) if recorded_under else 0,
    )


def report_usage(service: Service, outcome: Outcome[Any], usage: Usage) -> None:
    request: api.ReportContextRequest = {
        "session": outcome.session,
        "context": outcome.context,
        "settings": service.options.settings(),
        "usage": {**usage_on_wire(usage), "messages": outcome._recorded_messages},
    }
    # A report that is lost costs only a figure.
    service.attempt(lambda call: call(api.REPORT_CONTEXT, request), lambda _: None)


def _rewrite(listed: MessageList[Any], earlier: _Sent, answer: _Answer, batch: api.Batch) -> None:
    rewrites = answer.rewrites | batches.texts_of(batch)
    for at, before in enumerate(earlier):
        if blocks := rewrites.get(at, before):
            listed.rewrite(at, blocks)
    for stretch in batches.stretches_of(batch):
        listed.drop_thinking(*stretch)


def _fitting(blocks: list[str] | None, part: Part) -> list[str] | None:
    """The service would refuse every request that had a damaged entry."""
    return blocks if blocks is not None and len(blocks) in (0, len(part.slots)) else None


def _ask(service: Service, listed: MessageList[Any], earlier: _Sent, batch: api.Batch | None, about: About) -> _Answer:
    def work(call: Caller) -> _Answer:
        conversation: api.Conversation = {
            "messages": [_on_wire(part, sent) for part, sent in zip(listed.parts, earlier, strict=True)],
            "wayBack": "WAY_BACK_EXPAND_TOOL" if about.can_expand else "WAY_BACK_UNSPECIFIED",
            "firstVisible": listed.first_visible,
            "mayBeCleared": about.may_be_cleared,
            "partial": about.partial,
            "canRetire": True,
        }
        if batch:
            conversation["batch"] = batch
        request: api.TransformConversationRequest = {
            "session": about.session,
            "context": about.context,
            "settings": service.options.settings(),
            "conversation": conversation,
            "canRefuse": True,
        }
        return _answer_of(call(api.TRANSFORM_CONVERSATION, request), listed.parts)

    return service.attempt(work, lambda error: _Answer({}, {}, set(), error))


def _on_wire(part: Part, sent: list[str] | None) -> api.Message:
    message: api.Message = {
        "kind": part.kind,
        "callId": wire.name(part.call_id),
        "blocks": [wire.encode(block) for block in part.blocks()],
        "isError": part.is_error,
    }
    if part.is_call:
        message["tool"] = wire.name(part.tool)
        message["arguments"] = wire.encode(wire.arguments(part.arguments))
    if sent is not None:
        message["sent"] = {"blocks": [wire.encode(block) for block in sent]}
    return message


def _answer_of(response: api.TransformConversationResponse, parts: Sequence[Part]) -> _Answer:
    answer = _Answer(response, {}, set())
    for rewrite in response.get("rewrites", ()):
        at = rewrite.get("index", 0)
        blocks = [wire.decode(block) for block in rewrite.get("blocks", ())]
        if at >= len(parts) or _fitting(blocks, parts[at]) is None:
            raise AnsweredError(f"the service's rewrite of message {at} does not fit it")
        answer.rewrites[at] = blocks
        if rewrite.get("private"):
            answer.private.add(at)
    if not batches.fits(response.get("batch", {}), parts):
        raise AnsweredError("the service's batch does not fit the messages")
    return answer


def _new_entries(parts: Sequence[Part], places: Sequence[str], earlier: _Sent, answer: _Answer) -> list[Entry]:
    entries: list[Entry] = []
    for at, part in enumerate(parts):
        is_known = earlier[at] is not None
        if at in answer.private:
            # No copy of such a text is kept. The service can make it again.
            if is_known:
                entries.append({"place": places[at], "withdrawn": True})
        elif part.may_change and (at in answer.rewrites or not is_known):
            entries.append({"place": places[at], "blocks": answer.rewrites.get(at, [])})
    if batch := answer.response.get("batch"):
        entries.append({"place": places[batch.get("lastMessage", 0)], "batch": batch})
    return entries
