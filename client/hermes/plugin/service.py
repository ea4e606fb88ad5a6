"""The connection to the service: deadlines, starting it, and counting misses."""

import contextlib
import json
import logging
import os
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from .options import Options
from .remote import SharedService
from .transport import UnavailableError, post, time_left
from .wire import Message

HOST = "hermes"
WITHHELD = (
    "ibid withheld this, because redaction is on and its service did not answer. Ask the user to run: ibid doctor"
)

# A service that cannot start must not cost a process on every call.
_RESTART_AFTER = 1.0
_TELLS_OF_REDACTION = ("TransformToolResult", "ReportContext", "TransformPrompt")

_T = TypeVar("_T")
_log = logging.getLogger(__name__)


class RefusalError(Exception):
    """The service answered with an error."""

    def __init__(self, message: str, *, is_answer: bool) -> None:
        super().__init__(message)
        # The request itself was wrong, as with an unknown id, so nothing was missed.
        self.is_answer = is_answer


@dataclass(frozen=True)
class Caller:
    """Calls the API within one deadline, however many requests that takes."""

    service: "Service"
    deadline: float

    def __call__(self, method: str, request: Message) -> Message:
        return self.service.call(method, request, self.deadline)


@contextlib.contextmanager
def holding(lock: threading.Lock, deadline: float) -> Iterator[None]:
    if not lock.acquire(timeout=time_left(deadline)):
        raise TimeoutError("an earlier call took all the time")
    try:
        yield
    finally:
        lock.release()


class Service:
    def __init__(self, options: Options) -> None:
        self.options = options
        self._address = str(options.home / "http.sock")
        self._shared = SharedService(options.remote) if options.remote else None
        # What the service last said of its config, in case the disk could not keep it.
        self._redacting = False
        self._starting = threading.Lock()
        self._may_start_at = 0.0
        self._start_failure = ""
        # After a timeout, calls fail at once for a while, so a hung service is not waited for at every hook.
        self._may_call_at = 0.0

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
            if not (isinstance(error, RefusalError) and error.is_answer):
                self.note_miss(error)
            return fallback(error)

    def call(self, method: str, request: Message, deadline: float) -> Message:
        path, body = f"/ibid.v1.IbidService/{method}", json.dumps(request).encode()
        try:
            status, data = self._post(path, body, deadline)
        except UnavailableError:
            # Every request may be repeated: evidence is idempotent, and a transform is a retry.
            if not self._shared:
                self._start(deadline)
            status, data = self._post(path, body, deadline)
        answer: Message = json.loads(data)
        if status != 200:
            is_answer = method == "Expand" and status in (400, 404)
            raise RefusalError(answer.get("message", f"status {status}"), is_answer=is_answer)
        if method in _TELLS_OF_REDACTION:
            self._note_redacting(answer.get("redacting") is True)
        return answer

    def fails_closed(self) -> bool:
        """Whether redaction is on, so that nothing may pass unchecked."""
        return self.options.redact or self._redacting or os.path.exists(self.options.home / "fail-closed")

    def note_miss(self, error: Exception) -> Exception:
        """Counts a call that got no answer, for `ibid status`."""
        cause = {TimeoutError: "timeout", UnavailableError: "unavailable"}.get(type(error), "error")
        _log.info("ibid missed a call (%s): %s", cause, error)
        folder = self.options.home / "missed"
        with contextlib.suppress(OSError):  # the count is not worth failing a tool call for
            self.options.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
            with open(folder / f"{HOST}.{cause}", "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(b".")
        return error

    def _post(self, path: str, body: bytes, deadline: float) -> tuple[int, bytes]:
        return self._shared.post(path, body, deadline) if self._shared else post(self._address, path, body, deadline)

    def _note_redacting(self, on: bool) -> None:
        """Passes on to other processes what a shared service cannot write here itself."""
        self._redacting, file = on, self.options.home / "fail-closed"
        with contextlib.suppress(OSError):
            if not on:
                file.unlink(missing_ok=True)
            elif not file.exists():
                self.options.home.mkdir(mode=0o700, parents=True, exist_ok=True)
                file.touch(mode=0o600)

    def _start(self, deadline: float) -> None:
        with holding(self._starting, deadline):
            if time.monotonic() < self._may_start_at:
                raise UnavailableError(self._start_failure)
            try:
                # A long home has its socket elsewhere.
                self._address = self._run_start(deadline)
            except Exception as error:
                self._may_start_at, self._start_failure = time.monotonic() + _RESTART_AFTER, str(error)
                raise

    def _run_start(self, deadline: float) -> str:
        timeout = time_left(deadline)
        try:
            done = subprocess.run(
                [self.options.binary, "start"],
                env={**os.environ, "IBID_HOME": str(self.options.home)},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=timeout,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise TimeoutError("the service did not start in time") from error
        except OSError as error:
            raise UnavailableError(str(error)) from error
        if done.returncode != 0:
            raise UnavailableError(done.stderr.decode(errors="replace").strip())
        return os.fsdecode(done.stdout).strip()
