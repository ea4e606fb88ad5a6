"""One POST to the service's unix socket."""

import http.client
import socket
import time


class UnavailableError(Exception):
    """Nothing answers, so starting the service, or another replica, may help."""


def time_left(deadline: float) -> float:
    left = deadline - time.monotonic()
    if left <= 0:
        raise TimeoutError("the service did not answer in time")
    return left


def post(address: str, path: str, body: bytes, deadline: float) -> tuple[int, bytes]:
    """Returns the status and body. Raises TimeoutError or UnavailableError if there is no answer."""
    connection = http.client.HTTPConnection("localhost")
    try:
        connection.sock = sock = socket.socket(socket.AF_UNIX)
        sock.settimeout(time_left(deadline))
        sock.connect(address)
        connection.request("POST", path, body, {"Content-Type": "application/json"})
        sock.settimeout(time_left(deadline))
        with connection.getresponse() as response:
            return response.status, response.read()
    except TimeoutError:
        raise
    except (OSError, http.client.HTTPException) as error:
        raise UnavailableError(f"{address}: {error}") from error
    finally:
        connection.close()
