"""One context, as the service knows it."""

import contextlib
import json
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from . import _api as api
from . import _batch as batches
from . import _constants as constants
from . import _markers as markers
from . import _wire as wire
from ._history import History, Item
from ._launcher import holding
from ._markers import Issued, Orphans, References
from ._service import AnsweredError, Caller, Service
from ._values import Reply, Usage, Verdict, budget_of, usage_on_wire


@dataclass(frozen=True)
class PromptVerdict:
    text: str
    block_reason: str = ""
    withheld: bool = False
    """Redaction is on, and the service did not answer."""


@dataclass(frozen=True)
class Retirement:
    """Old results that give way to markers from now on."""

    texts: dict[Item, str]
    """The text that takes the place of all of an item's. Some get the text of their orphans back."""
    voids_thinking: bool
    """The model's thinking since the first of those items must be left out too."""


class Reader:
    """A session's main thread or a sub-agent. A failed call is counted, and never raises."""

    def __init__(self, service: Service, issued: Issued, session: str, context: str) -> None:
        self.settings = service.options.settings()
        self.name = f"{session}/{context}"
        # The service said, when it was last told what the context holds, that retiring is on.
        self.may_retire = False
        self._service = service
        self._issued = issued
        self._session = session
        self._context = context
        self._history = History()
        # One request at a time, since each replaces the list of the one before.
        self._turn = threading.Lock()
        self._last_report: tuple[Sequence[Item], References] = ((), {})

    def transform(self, blocks: Sequence[str], details: api.TransformToolResultRequest, items: Sequence[Item]) -> Reply:
        """Replaces what the model already has. details are further fields of the request."""
        is_error = details.get("isError", False)

        def work(call: Caller) -> Reply:
            with self._listing(call):
                evidence, complete = self._history.listing(items)
                if not complete:
                    self._report(call, items)
                    evidence, _ = self._history.listing(items)
                request = details.copy()
                request.update({"session": self._session, "context": self._context, "settings": self.settings})
                request["evidence"] = evidence
                request["content"] = [{"text": wire.encode(block)} for block in blocks]
                with self._sending("\n".join(blocks)):
                    response = call(api.TRANSFORM_TOOL_RESULT, request)
                self._history.acknowledge(response.get("wanted", ()))
            self._issued.add(markers.read(response.get("references", ())))
            return _reply_of(response, blocks, is_error)

        def unanswered(error: Exception) -> Reply:
            if not self._service.fails_closed():
                return Reply(tuple(blocks), is_error, error=error)
            notices = (constants.WITHHELD_BLOCK if at else constants.WITHHELD_NOTICE for at in range(len(blocks)))
            return Reply(tuple(notices), is_error, redacted=True, withheld=True, error=error)

        return self._service.attempt(work, unanswered)

    def holds(self, items: Sequence[Item]) -> Orphans:
        """Says what the context holds, and returns its orphans. Without an answer, any marker may be one."""

        def work(call: Caller) -> Orphans:
            with self._listing(call):
                response = self._report(call, items)
                orphans = markers.read(response.get("orphans", ()))
                self.may_retire = response.get("retiring", False)
                self._last_report = (items, orphans)
            return Orphans(orphans, certain=True)

        def guess(_: Exception) -> Orphans:
            self.may_retire = False
            reported, orphans = self._last_report
            nothing_lost = items[: len(reported)] == reported
            # A marker since the last report may have had its own result cut by the host.
            doubtful = items[len(reported) :] if nothing_lost else items
            return Orphans(orphans | self._issued.within(item.text for item in doubtful), certain=False)

        return self._service.attempt(work, guess)

    def retire(self, items: Sequence[Item], model: str) -> Retirement | None:
        """Asks whether old results go in a request that holds these items, and is about to leave.

        The model must have the expand tool, and the caller must send and list the new texts for good.
        """

        def work(call: Caller) -> Retirement | None:
            request = self._report_request()
            request.update({"settings": {**self.settings, "model": model}, "canRetire": True})
            with self._listing(call):
                request["evidence"], _ = self._history.listing(items)
                response = call(api.REPORT_CONTEXT, request)
                self._history.acknowledge(response.get("wanted", ()))
                batch = response.get("batch", {})
                texts = {self._history.listed(at): blocks[0] for at, blocks in batches.texts_of(batch).items()}
            return Retirement(texts, bool(batches.stretches_of(batch))) if texts else None

        return self._service.attempt(work, lambda _: None)

    def billed(self, usage: Usage) -> None:
        """Records what the last request was billed. A report that is lost costs only a figure."""
        request = self._report_request()
        request["usage"] = {**usage_on_wire(usage), "inContext": True}
        self._service.attempt(lambda call: call(api.REPORT_CONTEXT, request), lambda _: None)

    def check(self, tool: str, call_id: str, arguments: object, *, can_rewrite: bool) -> Verdict:
        """Asks whether a tool call may run, and how."""

        def work(call: Caller) -> Verdict:
            request: api.CheckToolCallRequest = {
                "session": self._session,
                "context": self._context,
                "settings": self.settings,
                "tool": wire.name(tool),
                "callId": wire.name(call_id),
                "arguments": wire.encode(wire.arguments(arguments)),
                "canRewrite": can_rewrite,
            }
            response = call(api.CHECK_TOOL_CALL, request)
            rewritten = json.loads(wire.decode(response["arguments"])) if response.get("arguments") else None
            return Verdict(response.get("blockReason", ""), rewritten)

        def unasked(_: Exception) -> Verdict:
            holds_placeholder = constants.PLACEHOLDER_OPENING in str(arguments)
            return Verdict(constants.PLACEHOLDER_NOTICE if holds_placeholder and self._service.fails_closed() else "")

        return self._service.attempt(work, unasked)

    def prompt(self, text: str, *, is_new: bool) -> PromptVerdict:
        """Applies the user's rules to a prompt."""

        def work(call: Caller) -> PromptVerdict:
            request: api.TransformPromptRequest = {
                "session": self._session,
                "context": self._context,
                "settings": self.settings,
                "text": wire.encode(text),
                "canRewrite": True,
                "earlier": not is_new,
            }
            with self._sending(text):
                response = call(api.TRANSFORM_PROMPT, request)
            rewritten = wire.decode(response["text"]) if "text" in response else text
            return PromptVerdict(rewritten, response.get("blockReason", ""))

        return self._service.attempt(work, lambda _: PromptVerdict(text, withheld=self._service.fails_closed()))

    @contextlib.contextmanager
    def _listing(self, call: Caller) -> Iterator[None]:
        """Surrounds requests that carry a live list."""
        with holding(self._turn, call.deadline):
            try:
                yield
            except (TimeoutError, AnsweredError):
                self._history.note_failure()
                raise

    @contextlib.contextmanager
    def _sending(self, text: str) -> Iterator[None]:
        """A text that times out here would do so again as evidence."""
        try:
            yield
        except TimeoutError:
            self._history.give_up(text)
            raise

    def _report(self, call: Caller, items: Sequence[Item]) -> api.ReportContextResponse:
        while True:
            request = self._report_request()
            request["evidence"], _ = self._history.listing(items)
            response = call(api.REPORT_CONTEXT, request)
            self._history.acknowledge(response.get("wanted", ()))
            if not response.get("wanted"):
                return response

    def _report_request(self) -> api.ReportContextRequest:
        return {"session": self._session, "context": self._context, "settings": self.settings}


def _reply_of(response: api.TransformToolResultResponse, blocks: Sequence[str], is_error: bool) -> Reply:
    content = tuple(wire.decode(block.get("text", "")) for block in response.get("content", ()))
    if content and len(content) != len(blocks):
        raise AnsweredError(f"the service answered {len(blocks)} blocks with {len(content)}")
    return Reply(
        blocks=content or tuple(blocks),
        is_error=response.get("isError", is_error),
        redacted=response.get("redacted", False),
        pass_reason=str(response.get("passReason", "")).removeprefix("PASS_REASON_").lower(),
        tokens_in=response.get("tokensIn", 0),
        tokens_out=response.get("tokensOut", 0),
        budget=budget_of(response.get("budget", {})),
    )
