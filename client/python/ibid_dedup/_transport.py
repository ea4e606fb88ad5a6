"""One POST to the service's unix socket."""

import hashlib
import http.client
import os
import socket
import stat
import time
from pathlib import Path

_MAX_SOCKET_PATH = 100
_READ_BYTES = 1 << 20


class UnavailableError(Exception):
    """Nothing answers, so starting the service, or another replica, may help."""


def time_left(deadline: float) -> float:
    left = deadline - time.monotonic()
    if left <= 0:
        raise TimeoutError("the service did not answer in time")
    return left


def post(home: Path, path: str, body: bytes, deadline: float) -> tuple[int, bytes]:
    """Returns the status and body. Raises TimeoutError or UnavailableError if there is no answer."""
    connection = http.client.HTTPConnection("localhost")
    try:
        connection.sock = sock = socket.socket(socket.AF_UNIX)
        sock.settimeout(time_left(deadline))
        sock.connect(str(_socket_in(home)))
        connection.request("POST", path, body, {"Content-Type": "application/json"})
        sock.settimeout(time_left(deadline))
        with connection.getresponse() as response:
            return response.status, read_body(response, sock, deadline)
    except TimeoutError:
        raise
    except (OSError, http.client.HTTPException) as error:
        raise UnavailableError(f"no service answers in {home}: {error}") from error
    finally:
        connection.close()


def read_body(response: http.client.HTTPResponse, sock: socket.socket, deadline: float) -> bytes:
    """A socket's timeout holds for each read, so a body that trickles in would outlast the deadline."""
    body = bytearray()
    while not response.isclosed():
        sock.settimeout(time_left(deadline))
        part = response.read1(_READ_BYTES)
        if not part:
            break
        body += part
    if response.length:
        raise http.client.IncompleteRead(b"", response.length)
    return bytes(body)


def _socket_in(home: Path) -> Path:
    """A long home has its socket elsewhere, as internal/local/home decides."""
    usual = home / "http.sock"
    if len(os.fsencode(usual)) <= _MAX_SOCKET_PATH:
        return usual
    folder = Path(f"/tmp/ibid-{os.getuid()}")
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o777 != 0o700:
        raise PermissionError(f"{folder} is not a private folder of this user")
    return folder / f"{hashlib.sha256(os.fsencode(home)).hexdigest()[:20]}-http.sock"
