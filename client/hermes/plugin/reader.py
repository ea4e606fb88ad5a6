"""One context, as the service knows it."""

import contextlib
import json
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from . import markers, wire
from .history import History, Item
from .markers import Issued, Orphans, References
from .service import HOST, WITHHELD, Caller, RefusalError, Service, holding
from .wire import Message

_HOLDS_PLACEHOLDER = (
    "Not run: the arguments hold ibid's placeholder for a redacted secret. "
    "Writing it would destroy the secret. Leave that part out."
)


@dataclass(frozen=True)
class Verdict:
    """An empty verdict is no objection, and never an approval."""

    block_reason: str = ""
    args: Message | None = None


class Reader:
    """A session's main thread, a sub-agent or a review. A failed call is counted, and never raises."""

    def __init__(self, service: Service, issued: Issued, session: str, context: str) -> None:
        self.window_tokens = 0
        self.project = ""
        self.name = f"{session}/{context}"
        self._service = service
        self._issued = issued
        self._names = {"session": session, "context": context}
        self._history = History()
        # One request at a time, since each replaces the list of the one before.
        self._turn = threading.Lock()
        self._last_report: tuple[Sequence[Item], References] = ((), {})

    def transform(self, text: str, details: Message, items: Sequence[Item]) -> str | None:
        """Returns what to deliver in the place of text, if anything. details are further fields of the request."""

        def work(call: Caller) -> str | None:
            with self._listing(call):
                evidence, complete = self._history.listing(items)
                if not complete:
                    self._report(call, items)
                    evidence, _ = self._history.listing(items)
                content = [{"text": wire.encode(text)}]
                request = self._request(**details, content=content, evidence=evidence)
                response = self._send_text(call, "TransformToolResult", request, text)
                self._history.acknowledge(response)
            self._issued.add(markers.read(response.get("references", ())))
            return wire.decode(response["content"][0].get("text", "")) if response.get("content") else None

        return self._service.attempt(work, lambda _: WITHHELD if self._service.fails_closed() else None)

    def holds(self, items: Sequence[Item]) -> Orphans:
        """Says what the context holds, and returns its orphans. Without an answer, any marker may be one."""

        def work(call: Caller) -> Orphans:
            with self._listing(call):
                orphans = markers.read(self._report(call, items).get("orphans", ()))
                self._last_report = (items, orphans)
            return Orphans(orphans, certain=True)

        def guess(_: Exception) -> Orphans:
            reported, orphans = self._last_report
            nothing_lost = items[: len(reported)] == reported
            # A marker since the last report may have had its own result cut by Hermes.
            doubtful = items[len(reported) :] if nothing_lost else items
            return Orphans(orphans | self._issued.within(item.text for item in doubtful), certain=False)

        return self._service.attempt(work, guess)

    def billed(self, usage: Message) -> None:
        """Records what the last request was billed. A report that is lost costs only a figure."""
        self._service.attempt(lambda call: call("ReportContext", self._request(usage=usage)), lambda _: None)

    def check(self, tool: str, call_id: str, args: object, *, can_rewrite: bool) -> Verdict:
        """Asks whether a tool call may run, and how."""

        def work(call: Caller) -> Verdict:
            arguments = wire.encode(wire.arguments(args))
            request = self._request(tool=tool, callId=call_id, arguments=arguments, canRewrite=can_rewrite)
            response = call("CheckToolCall", request)
            rewritten = json.loads(wire.decode(response["arguments"])) if response.get("arguments") else None
            return Verdict(response.get("blockReason", ""), rewritten)

        def unasked(_: Exception) -> Verdict:
            return Verdict(
                _HOLDS_PLACEHOLDER if self._service.fails_closed() and "[ibid redacted: " in str(args) else ""
            )

        return self._service.attempt(work, unasked)

    def prompt(self, text: str, is_new: bool = True) -> str | None:
        """Returns what the model gets for a prompt. None means that it must be withheld for now."""

        def work(call: Caller) -> str | None:
            request = self._request(text=wire.encode(text), canRewrite=True, earlier=not is_new)
            response = self._send_text(call, "TransformPrompt", request, text)
            if reason := response.get("blockReason"):
                return f"[The user's own rule blocked this prompt. Do nothing but tell the user why: {reason}]"
            if "text" not in response:
                return text
            return wire.decode(response["text"]) or "(empty)"  # providers refuse an empty message

        return self._service.attempt(work, lambda _: None if self._service.fails_closed() else text)

    @contextlib.contextmanager
    def _listing(self, call: Caller) -> Iterator[None]:
        """Surrounds requests that carry a live list."""
        with holding(self._turn, call.deadline):
            try:
                yield
            except (TimeoutError, RefusalError):
                self._history.note_failure()
                raise

    def _send_text(self, call: Caller, method: str, request: Message, text: str) -> Message:
        """A text that times out here would do so again as evidence."""
        try:
            return call(method, request)
        except TimeoutError:
            self._history.give_up(text)
            raise

    def _report(self, call: Caller, items: Sequence[Item]) -> Message:
        while True:
            response = call("ReportContext", self._request(evidence=self._history.listing(items)[0]))
            self._history.acknowledge(response)
            if not response.get("wanted"):
                return response

    def _request(self, **fields: object) -> Message:
        options = self._service.options
        settings = {
            "host": HOST,
            "project": wire.name(self.project),
            "profile": options.profile,
            "redact": options.redact,
            "windowTokens": self.window_tokens,
        }
        return {**self._names, "settings": settings, **fields}
