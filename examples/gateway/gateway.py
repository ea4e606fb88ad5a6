"""The least that a gateway does to use a shared ibid, for Anthropic's Messages.

    IBID_ADDRESS=https://HOST:7443 IBID_CA=ca.pem python3 gateway.py PORT UPSTREAM_URL

Each caller sends its own ibid token as X-Ibid-Token, where a real gateway would look it up.
Copy rewrite() into your gateway's hook before the provider, and report() into the one after it.
"""

import base64
import json
import os
import ssl
import sys
import urllib.error
import urllib.request
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Object = dict[str, Any]

PATH = "/v1/messages"
PROVIDERS_HEADERS = ("content-type", "authorization", "x-api-key", "anthropic-version", "anthropic-beta")
IBID_TRUST = ssl.create_default_context(cafile=os.environ.get("IBID_CA") or None)


def ask_ibid(token: str, method: str, request: Object) -> Object:
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}", "Connect-Timeout-Ms": "10000"}
    call = urllib.request.Request(
        f"{os.environ['IBID_ADDRESS']}/ibid.v1.{method}", json.dumps(request).encode(), headers
    )
    with urllib.request.urlopen(call, timeout=15, context=IBID_TRUST) as response:
        answer: Object = json.load(response)
    return answer


def rewrite(token: str, session: str, body: bytes) -> tuple[bytes, Object]:
    """Returns the body to send, and ibid's whole answer. With no session, ibid knows it by its first messages."""
    request = {
        "session": session,
        "settings": {"host": "gateway"},
        "providerRequest": {"path": PATH, "body": base64.b64encode(body).decode()},
        "relayed": True,
        "canRefuse": True,
    }
    answer = ask_ibid(token, "ConversationService/TransformConversation", request)
    return base64.b64decode(answer.get("body", "")) or body, answer


def report(token: str, answer: Object, model: str, billed: Object) -> None:
    """Tells ibid what the provider billed, for reports, budgets and retiring."""
    usage = {
        "receipt": str(uuid.uuid4()),
        "model": model,
        "inputTokens": billed.get("input_tokens"),
        "cacheReadTokens": billed.get("cache_read_input_tokens"),
        "cacheWriteTokens": billed.get("cache_creation_input_tokens"),
        "cacheWriteHourTokens": billed.get("cache_creation", {}).get("ephemeral_1h_input_tokens"),
        "outputTokens": billed.get("output_tokens"),
        "messages": answer.get("messages"),
        "changedHistory": answer.get("changedHistory"),
        "relayed": True,
    }
    request = {"session": answer.get("session"), "settings": {"host": "gateway"}, "usage": usage}
    ask_ibid(token, "IbidService/ReportContext", request)


def usage_in(reply: bytes) -> Object:
    """Reads a whole reply, or a stream, whose later counts replace the earlier."""
    events = [line.removeprefix(b"data:") for line in reply.splitlines() if line.startswith(b"data:")]
    billed: Object = {}
    for event in map(json.loads, events or [reply]):
        usage = event.get("message", event).get("usage") or {}
        billed |= {name: count for name, count in usage.items() if count is not None}
    return billed


class Gateway(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        if self.path.partition("?")[0] != PATH:
            return self.refuse(404, f"This gateway serves only {PATH}.")
        try:
            original = self.rfile.read(int(self.headers["Content-Length"]))
            model = json.loads(original)["model"]
        except (KeyError, TypeError, ValueError):
            return self.refuse(400, "The body must be JSON with a model, and have a Content-Length.")
        token = self.headers.get("X-Ibid-Token", "")
        try:
            body, answer = rewrite(token, self.headers.get("X-Session-Id", ""), original)
        except OSError as error:
            # The original would change the history that was sent, and skip redaction. So the caller must retry.
            return self.refuse(getattr(error, "code", 503), f"ibid did not take the request: {error}")
        if "blockReason" in answer:
            return self.refuse(400, answer["blockReason"])
        reply = self.relay(body)
        try:
            billed = usage_in(reply) if reply else {}
            if billed:
                report(token, answer, model, billed)
        except (OSError, ValueError) as error:
            self.log_error("the usage was not reported: %r", error)

    def relay(self, body: bytes) -> bytes:
        """Passes the provider's reply on as it comes, and returns it."""
        headers = {name: self.headers[name] for name in PROVIDERS_HEADERS if name in self.headers}
        try:
            response = urllib.request.urlopen(urllib.request.Request(sys.argv[2] + self.path, body, headers))
        except urllib.error.HTTPError as refusal:
            response = refusal
        except OSError as error:
            self.refuse(502, f"The provider did not answer: {error}")
            return b""
        self.begin(response.status, response.headers.get_content_type())
        reply = bytearray()
        with response:
            for line in response:
                self.wfile.write(line)
                reply += line
        return bytes(reply)

    def refuse(self, status: int, message: str) -> None:
        self.begin(status, "application/json")
        self.wfile.write(json.dumps({"type": "error", "error": {"type": "gateway_error", "message": message}}).encode())

    def begin(self, status: int, content_type: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()


if __name__ == "__main__":
    if len(sys.argv) != 3 or not sys.argv[1].isdigit() or "IBID_ADDRESS" not in os.environ:
        sys.exit(__doc__)
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Gateway).serve_forever()
