"""The connection to the service: deadlines, trying again, and counting misses."""

import contextlib
import json
import logging
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from . import _api as api
from ._api import Method, RequestT, ResponseT
from ._launcher import Launcher
from ._options import Options
from ._remote import SharedService
from ._transport import UnavailableError, post

_T = TypeVar("_T")
_log = logging.getLogger(__package__)


class AnsweredError(Exception):
    """The service answered with an error."""

    def __init__(self, message: str, *, is_answer: bool = False) -> None:
        super().__init__(message)
        # The request itself was wrong, as with an unknown id, so nothing was missed.
        self.is_answer = is_answer


@dataclass(frozen=True)
class Caller:
    """Calls the API within one deadline, however many requests that takes."""

    service: "Service"
    deadline: float

    def __call__(self, method: Method[RequestT, ResponseT], request: RequestT) -> ResponseT:
        return self.service.call(method, request, self.deadline)


def open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


class Service:
    def __init__(self, options: Options) -> None:
        self.options = options
        self._shared = SharedService(options.remote) if options.remote else None
        self._launcher = Launcher(options)
        # What the service last said of its config, in case the disk could not keep it.
        self._redacting = False
        # After a timeout, calls fail at once for a while, so a hung service is not waited for at every hook.
        self._may_call_at = 0.0
        self._has_warned = False

    def attempt(self, work: Callable[[Caller], _T], fallback: Callable[[Exception], _T]) -> _T:
        """Runs work under one deadline. On any error it counts a miss and returns the fallback."""
        now = time.monotonic()
        if now < self._may_call_at:
            return fallback(self.note_miss(TimeoutError("the service did not answer in time")))
        try:
            return work(Caller(self, now + self.options.timeout))
        except Exception as error:
            if isinstance(error, TimeoutError):
                self._may_call_at = time.monotonic() + self.options.timeout
            if not (isinstance(error, AnsweredError) and error.is_answer):
                self.note_miss(error)
            return fallback(error)

    def call(self, method: Method[RequestT, ResponseT], request: RequestT, deadline: float) -> ResponseT:
        status, data = self._post_patiently(method.path, json.dumps(request).encode(), deadline)
        if status != 200:
            is_answer = method.path == api.EXPAND.path and status in (400, 404)
            message = _error_in(data).get("message", f"the service answered {status}")
            raise AnsweredError(message, is_answer=is_answer)
        answer = json.loads(data)
        if method.tells_of_redaction:
            self._note_redacting(answer.get("redacting") is True)
        return cast(ResponseT, answer)

    def fails_closed(self) -> bool:
        """Whether redaction is on, so that nothing may pass unchecked."""
        return self.options.redact or self._redacting or os.path.exists(self.options.home / "fail-closed")

    def note_miss(self, error: Exception) -> Exception:
        """Counts a call that got no answer, for `ibid status`."""
        cause = {TimeoutError: "timeout", UnavailableError: "unavailable"}.get(type(error), "error")
        # Failing open is silent otherwise.
        _log.log(logging.INFO if self._has_warned else logging.WARNING, "ibid missed a call (%s): %s", cause, error)
        self._has_warned = True
        folder = self.options.home / "missed"
        host = re.sub(r"[^A-Za-z0-9_-]", "_", self.options.host)
        with contextlib.suppress(OSError):  # the count is not worth failing a tool call for
            self.options.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
            with open(folder / f"{host}.{cause}", "ab", opener=open_private) as file:
                file.write(b".")
        return error

    def _post_patiently(self, path: str, body: bytes, deadline: float) -> tuple[int, bytes]:
        """Every request may be repeated: evidence is idempotent, and a transform is a retry."""
        try:
            status, data = self._post(path, body, deadline)
        except UnavailableError:
            if not self._shared:
                self._launcher.start(deadline)
            return self._post(path, body, deadline)
        self._launcher.note_answer()
        lacks_method = status == 501 or (status == 404 and not _error_in(data))
        if lacks_method and not self._shared:
            self._launcher.replace(deadline)
            return self._post(path, body, deadline)
        return status, data

    def _post(self, path: str, body: bytes, deadline: float) -> tuple[int, bytes]:
        if self._shared:
            return self._shared.post(path, body, deadline)
        return post(self.options.home, path, body, deadline)

    def _note_redacting(self, on: bool) -> None:
        """Passes on to other processes what a shared service cannot write here itself."""
        self._redacting = on
        file = self.options.home / "fail-closed"
        with contextlib.suppress(OSError):
            if not on:
                file.unlink(missing_ok=True)
            elif not file.exists():
                self.options.home.mkdir(mode=0o700, parents=True, exist_ok=True)
                file.touch(mode=0o600)


def _error_in(body: bytes) -> dict[str, Any]:
    """An answer to an unknown path, or one from a balancer, is not JSON."""
    try:
        return dict(json.loads(body))
    except (ValueError, TypeError):
        return {}
