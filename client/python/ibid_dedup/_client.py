"""The client for code that may block."""

from __future__ import annotations

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _api as api
from . import _conversation as conversation
from . import _markers as markers
from . import _wire as wire
from ._expand import expand
from ._journal import Journal
from ._messages import MessageList
from ._options import ClientOptions, Options, resolve
from ._reader import Reader
from ._recent import Recent
from ._service import Service
from ._values import Expansion, MessageT, Outcome, Reply, ServiceError, Usage, Verdict

if TYPE_CHECKING:
    from typing_extensions import Unpack

# A context that is dropped is only a cache: its next call lists the history again.
_MAX_CONTEXTS = 256
# Adding up many sessions takes longer than a tool call may wait.
_REPORT_SECONDS = 60


class Client:
    """Make one for the whole program. Any thread may use it, and it needs no closing.

    It starts the service when none answers. If that fails or takes longer than `timeout`, texts
    pass as they are, unless redaction is on.
    """

    def __init__(self, **options: Unpack[ClientOptions]) -> None:
        self.__setstate__(resolve(options, installed={}))

    def __getstate__(self) -> Options:
        return self._service.options

    def __setstate__(self, options: Options) -> None:
        """Frameworks copy and pickle what they are given. The options are all that a client needs to keep."""
        self._service = Service(options)
        self._journal = Journal(self._service.options.home)
        self._issued = markers.Issued()
        self._contexts = Recent[tuple[str, str], Context](_MAX_CONTEXTS)

    def transform_messages(
        self,
        messages: Iterable[MessageT],
        *,
        session: str = "",
        context: str = "main",
        can_expand: bool = False,
        may_be_cleared: bool = False,
        partial: bool = False,
    ) -> Outcome[MessageT]:
        """Returns the list to send in the place of this one, which is left as it is.

        Always give the original messages. If they extend an earlier list, so does the outcome.
        Without a session, the conversation is known by its first messages. can_expand says that the
        model has EXPAND_TOOL, may_be_cleared that the provider may drop old results unseen, and partial
        that the history is on the provider's server.

        Raises RefusedError if the request must not be sent.
        """
        about = conversation.About(wire.name(session), wire.name(context), can_expand, may_be_cleared, partial)
        return conversation.transform(self._service, self._journal, messages, about)

    def report_usage(self, outcome: Outcome[Any], usage: Usage) -> None:
        """Records what the provider billed for the request that had the outcome's messages."""
        conversation.report_usage(self._service, outcome, usage)

    def context(self, session: str, name: str = "main") -> Context:
        """Returns a session's main thread, or a sub-agent's. What it has seen is its own."""
        if not session:
            raise ValueError("ibid: a context needs the id of its session")
        names = (wire.name(session), wire.name(name))
        return self._contexts.ensure(names, lambda: Context(Reader(self._service, self._issued, *names)))

    def expand(self, arguments: Mapping[str, Any] | str) -> Expansion:
        """Runs EXPAND_TOOL on the model's arguments, given as a mapping or as JSON."""
        return expand(self._service, arguments)

    def report(self, session: str = "") -> dict[str, Any]:
        """Returns what `ibid report --json` writes, with savings and budgets. Raises ServiceError if it cannot."""
        deadline = time.monotonic() + max(self._service.options.timeout, _REPORT_SECONDS)
        request: api.GetReportRequest = {"session": wire.name(session)}
        try:
            response = self._service.call(api.GET_REPORT, request, deadline)
            return dict(json.loads(wire.decode(response["json"])))
        except Exception as error:
            raise ServiceError(str(error)) from error


class Context:
    """One reader of a session, for a caller that passes each result as it is made. Get it from `Client.context`."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def transform_result(
        self,
        text: str | Sequence[str],
        *,
        history: Iterable[object],
        tool: str,
        call_id: str = "",
        arguments: object = None,
        is_error: bool = False,
        untrusted: bool = False,
    ) -> Reply:
        """Returns what to give the model for a tool's text, or its text blocks.

        history is the messages that the model has. Only those can be referred to.
        """
        blocks = [text] if isinstance(text, str) else text
        if not isinstance(blocks, list | tuple) or not all(isinstance(block, str) for block in blocks):
            raise TypeError("ibid: a result must be a string or a list of strings, as the model will get it")
        details: api.TransformToolResultRequest = {
            "tool": wire.name(tool),
            "callId": wire.name(call_id),
            "arguments": "" if arguments is None else wire.encode(wire.arguments(arguments)),
            "isError": is_error,
            "untrusted": untrusted,
        }
        return self._reader.transform(blocks, details, MessageList(history).visible_items())

    def restore_orphans(self, history: Iterable[MessageT]) -> list[MessageT]:
        """Returns the history with the text back in each marker whose source has gone.

        Call it before each model call, and keep what it returns as your history.
        """
        listed = MessageList(history)
        orphans = self._reader.holds(listed.visible_items()).references
        for at, part in enumerate(listed.parts):
            if orphans and part.kind == "ITEM_KIND_RESULT":
                listed.rewrite(at, [markers.restore(block, orphans) for block in part.blocks()])
        return listed.outgoing()

    def check_call(self, tool: str, arguments: object, *, call_id: str = "", can_rewrite: bool = False) -> Verdict:
        """Keeps the model from copying a marker into a file or a command. Call it before running any tool.

        Set can_rewrite if you will heed the verdict's arguments. Otherwise a change blocks the call.
        """
        return self._reader.check(tool, call_id, arguments, can_rewrite=can_rewrite)

    def report_usage(self, usage: Usage) -> None:
        """Records what the provider billed for the history that `restore_orphans` last returned."""
        self._reader.billed(usage)
