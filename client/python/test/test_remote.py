"""The client's connection to a shared service. The server is scripted, to misbehave and to show what reaches it."""

import json
import os
import ssl
import tempfile
import threading
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest import mock

from ibid_dedup._api import TRANSFORM_PROMPT
from ibid_dedup._options import resolve
from ibid_dedup._service import Service


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.seen.append((self.client_address, self.headers["Authorization"]))
        status, answer = self.server.script.pop(0) if self.server.script else (200, {})
        if not status:
            self.close_connection = True
            return
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class RemoteTest(unittest.TestCase):
    def setUp(self):
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.seen, self.server.script = [], []
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(os.environ["CERT"], os.environ["KEY"])
        self.server.socket = context.wrap_socket(self.server.socket, server_side=True)
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        self.addCleanup(self.server.server_close)
        self.addCleanup(self.server.shutdown)
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder, self.port = Path(folder.name), self.server.server_port
        self.recorded = {"address": f"https://127.0.0.1:{self.port}", "token": "s3cret", "ca": os.environ["CERT"]}

    def service(self, **environment):
        environment = {"IBID_HOME": str(self.folder / "home"), "IBID_TIMEOUT_MS": "60000", **environment}
        with mock.patch.dict(os.environ, environment):
            return Service(resolve({}, self.recorded))

    def failure(self, service):
        return service.attempt(lambda call: call(TRANSFORM_PROMPT, {}) and None, str) or None

    def test_one_connection_serves_every_call(self):
        saved_on_windows = self.folder / "ca.pem"
        saved_on_windows.write_text(Path(os.environ["CERT"]).read_text(), "utf-8-sig", newline="\r\n")
        service = self.service(IBID_CA=str(saved_on_windows))
        self.assertEqual([self.failure(service) for _ in range(3)], [None] * 3)
        self.assertEqual(self.server.seen, [(self.server.seen[0][0], "Bearer s3cret")] * 3)

    def test_a_dying_replica_costs_one_more_try(self):
        service = self.service()
        for death in (0, 503):
            self.server.script = [(death, {})]
            self.assertIsNone(self.failure(service))
        self.server.script = [(503, {})] * 3
        self.assertIn("503", self.failure(service))
        self.assertEqual(len(self.server.script), 1)
        self.assertEqual((self.folder / "home/missed/python.unavailable").read_text(), ".")

    def test_a_redirect_is_not_followed(self):
        self.server.script = [(307, {})]
        self.assertIn("307", self.failure(self.service()))
        self.assertEqual(len(self.server.seen), 1)

    def test_bad_settings_send_nothing_and_show_no_token(self):
        for name, value, cause in [
            ("IBID_ADDRESS", f"127.0.0.1:{self.port}", "must have the form"),
            ("IBID_ADDRESS", f"https://me:s3cret@127.0.0.1:{self.port}", "must have the form"),
            ("IBID_ADDRESS", "http://ibid.invalid", "plain text"),
            ("IBID_TOKEN", "s3cret\r\nX-Other: 1", "printable"),
            ("IBID_CA", str(self.folder / "absent"), "read the CA"),
            ("IBID_CA", os.devnull, "read the CA"),
            ("IBID_CA", os.environ["OTHER_CA"], "certificate verify failed"),
        ]:
            with self.subTest(value):
                failure = self.failure(self.service(**{name: value}))
                self.assertIn(cause, failure)
                self.assertNotIn("s3cret", failure)
        self.assertEqual(self.server.seen, [])

    def test_the_recorded_token_is_for_the_recorded_address(self):
        self.failure(self.service(IBID_ADDRESS=f"https://localhost:{self.port}", IBID_CA=os.environ["CERT"]))
        self.assertEqual(self.server.seen[0][1].strip(), "Bearer")
        self.assertIsNone(self.service(IBID_ADDRESS="local").options.remote)

    def test_redaction_holds_for_other_processes_until_it_is_off(self):
        for on in (True, False):
            self.server.script = [(200, {"redacting": on})]
            self.failure(self.service())
            self.assertEqual(self.service().fails_closed(), on)


if __name__ == "__main__":
    unittest.main()
