"""Starts the local service."""

import contextlib
import os
import subprocess
import threading
import time
from collections.abc import Iterator

from ._constants import RESTART_AFTER_MS
from ._options import Options
from ._transport import UnavailableError, time_left


@contextlib.contextmanager
def holding(lock: threading.Lock, deadline: float) -> Iterator[None]:
    if not lock.acquire(timeout=time_left(deadline)):
        raise TimeoutError("an earlier call took all the time")
    try:
        yield
    finally:
        lock.release()


class Launcher:
    """start and replace raise UnavailableError or TimeoutError if no service runs afterwards."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._starting = threading.Lock()
        self._may_start_at = 0.0
        self._failure = ""
        self._has_replaced = False

    def start(self, deadline: float) -> None:
        with holding(self._starting, deadline):
            if time.monotonic() < self._may_start_at:
                raise UnavailableError(self._failure)
            try:
                self._run(deadline)
            except Exception as error:
                self._may_start_at = time.monotonic() + RESTART_AFTER_MS / 1000
                self._failure = str(error)
                raise

    def note_answer(self) -> None:
        """What kept the service from starting is over."""
        self._may_start_at = 0.0

    def replace(self, deadline: float) -> None:
        """Replaces a service of another version. Other sessions use it, so this acts once at most."""
        with holding(self._starting, deadline):
            if not self._has_replaced and self._options.binary:
                self._has_replaced = True
                self._run(deadline, "--replace")

    def _run(self, deadline: float, *flags: str) -> None:
        if not self._options.binary:
            raise UnavailableError(f"no service runs in {self._options.home}")
        timeout = time_left(deadline)
        try:
            done = subprocess.run(
                [self._options.binary, "start", *flags],
                env={**os.environ, "IBID_HOME": str(self._options.home)},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=timeout,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise TimeoutError("the service did not start in time") from error
        except OSError as error:
            raise UnavailableError(f"cannot run the ibid program: {error}") from error
        if done.returncode != 0:
            raise UnavailableError(done.stderr.decode(errors="replace").strip())
