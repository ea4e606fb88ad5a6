"""Requests to a shared service, by the rules of client/remote.go. None follows a redirect or uses a proxy."""

import contextlib
import http.client
import ipaddress
import re
import ssl
import threading
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from urllib.parse import urlsplit

from ._transport import UnavailableError, read_body, time_left


@dataclass(frozen=True)
class Remote:
    address: str
    token: str = field(repr=False)
    ca: str


class SharedService:
    """Keeps connections for any number of threads. What is wrong with its settings shows at each request."""

    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        self._idle: deque[http.client.HTTPConnection] = deque()

    def post(self, path: str, body: bytes, deadline: float) -> tuple[int, bytes]:
        """Returns the status and body. Raises TimeoutError or UnavailableError if there is no answer."""
        # http.client would quote a bad header in its error.
        if re.search("[^ -~]", self._remote.token):
            raise ValueError("the token (IBID_TOKEN) may hold only printable ASCII")
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {self._remote.token}"}
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = _connect(self._remote, deadline)
        try:
            sock = connection.sock
            sock.settimeout(time_left(deadline))
            connection.request("POST", path, body, headers)
            sock.settimeout(time_left(deadline))
            with connection.getresponse() as response:
                if 502 <= response.status <= 504:
                    raise ConnectionError(f"the service answered {response.status}")
                answer = response.status, read_body(response, sock, deadline)
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            # The other connections may lead to the same replica.
            with contextlib.suppress(IndexError):
                while True:
                    self._idle.pop().close()
            raise _failure(error) from error
        if connection.sock:
            self._idle.append(connection)
        return answer


def _failure(error: Exception) -> Exception:
    return TimeoutError(str(error)) if isinstance(error, TimeoutError) else UnavailableError(str(error))


def _connect(remote: Remote, deadline: float) -> http.client.HTTPConnection:
    connection = _connection_to(remote)
    connection.timeout = time_left(deadline)
    outcome: SimpleQueue[Exception | None] = SimpleQueue()

    def connect() -> None:
        try:
            connection.connect()
            outcome.put(None)
        except Exception as error:
            connection.close()
            outcome.put(error)

    # No timeout bounds the look-up of a name.
    threading.Thread(target=connect, name="ibid-connect", daemon=True).start()
    try:
        error = outcome.get(timeout=time_left(deadline))
    except Empty:
        error = TimeoutError("the service did not answer in time")
    if error:
        raise _failure(error) from error
    return connection


def _connection_to(remote: Remote) -> http.client.HTTPConnection:
    """No message quotes the address, since it may hold a secret."""
    url = urlsplit(remote.address) if re.fullmatch(r"(?i)https?://[^/\\@\s]+/*", remote.address) else None
    if url is None or not url.hostname:
        raise ValueError("the service's address (IBID_ADDRESS) must have the form https://HOST:PORT")
    if url.scheme == "https":
        return http.client.HTTPSConnection(url.hostname, url.port or 443, context=_trusting(remote.ca))
    if not _is_loopback(url.hostname):
        raise ValueError(
            "the service's address (IBID_ADDRESS) would send tool output and the token in plain text: use https"
        )
    return http.client.HTTPConnection(url.hostname, url.port or 80)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _trusting(ca: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if not ca:
        context.load_default_certs()
        return context
    try:
        context.load_verify_locations(cadata=Path(ca).read_text("ascii", "ignore"))
    except (OSError, ValueError) as error:
        raise ValueError(f"read the CA (IBID_CA) in {ca}: {error}") from error
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context
