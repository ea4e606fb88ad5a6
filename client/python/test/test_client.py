"""What the scenarios of all clients do not cover. The service is real."""

import asyncio
import copy
import json
import os
import pickle
import socket
import subprocess
import tempfile
import threading
import time
import unittest
import uuid
from pathlib import Path

from ibid_dedup import EXPAND_TOOL, AsyncClient, Client, ServiceError, Usage
from ibid_dedup._adapting import may_be_cleared

TEXT = "\n".join(f"line {number} of the text about 한 😀 \ud83d, long enough to fold" for number in range(40))
IMAGE = {"type": "image", "source": {"bytes": b"\x89PNG"}}


def chat(call_id):
    call = {"id": call_id, "function": {"name": "read", "arguments": json.dumps({"path": call_id})}}
    return [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": call_id, "content": TEXT}]


def responses(call_id):
    return [
        {"type": "reasoning", "encrypted_content": "x"},
        {"type": "function_call", "call_id": call_id, "name": "read", "arguments": json.dumps({"path": call_id})},
        {"type": "function_call_output", "call_id": call_id, "output": [{"type": "input_text", "text": TEXT}]},
    ]


class Model:
    """Stands for a provider's pydantic object."""

    def __init__(self, **fields):
        self.fields = fields

    def model_dump(self, **_):
        return copy.deepcopy(self.fields)

    def __eq__(self, other):
        return self.fields == other.fields


def anthropic(call_id):
    result = {"type": "tool_result", "tool_use_id": call_id, "content": [IMAGE, {"type": "text", "text": TEXT}]}
    use = Model(type="tool_use", id=call_id, name="read", input={"path": call_id})
    return [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]


def converse(call_id):
    use = {"toolUseId": call_id, "name": "read", "input": {"path": call_id}}
    result = {"toolUseId": call_id, "content": [{"json": {"text": TEXT.replace("\ud83d", "")}}]}
    return [{"role": "assistant", "content": [{"toolUse": use}]}, {"role": "user", "content": [{"toolResult": result}]}]


def prompt():
    return [{"role": "system", "content": "Be brief."}, {"role": "user", "content": str(uuid.uuid4())}]


class ClientTest(unittest.TestCase):
    def setUp(self):
        self.client = Client(timeout=60)

    def folds(self, messages, **options):
        return "[ibid " in str(self.client.transform_messages(messages, **options).messages[-1])

    def test_each_form_is_folded_in_a_copy(self):
        for exchange in (chat, responses, anthropic, converse):
            with self.subTest(exchange.__name__):
                messages = prompt() + exchange("a") + exchange("b")
                before = copy.deepcopy(messages)
                outcome = self.client.transform_messages(messages)
                self.assertEqual(messages, before)
                self.assertRegex(str(outcome.messages[-1]), r"\[ibid \d+: .* read a.*make the same call again")
                self.assertTrue(all(a is b for a, b in zip(messages[:-1], outcome.messages, strict=False)))
                self.assertLess(outcome.tokens_out, outcome.tokens_in)
                self.assertEqual("PNG" in str(outcome.messages[-1]), exchange is anthropic)

    def test_text_that_the_provider_may_drop_is_no_source(self):
        compaction = [{"type": "compaction", "encrypted_content": "x"}]
        self.assertFalse(self.folds(prompt() + responses("a") + compaction + responses("b")))
        self.assertFalse(self.folds(prompt() + chat("a") + chat("b"), may_be_cleared=True))
        self.assertFalse(self.folds(prompt() + chat("a") + chat("b"), partial=True))
        history = prompt() + responses("a") + compaction
        self.assertEqual(self.client.context("c").transform_result(TEXT, history=history, tool="read").text, TEXT)

    def test_every_kind_of_result_is_redacted(self):
        secret = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6"
        for result in (
            {"type": "shell_call_output", "call_id": "a", "output": [{"stdout": secret, "stderr": secret}]},
            {"type": "local_shell_call_output", "id": "a", "output": secret},
            {"type": "apply_patch_call_output", "call_id": "a", "output": secret},
            {"role": "tool", "tool_call_id": "a", "content": [{"type": "json", "json": {"token": secret}}]},
        ):
            call = {"type": "shell_call", "call_id": "a", "action": {"commands": ["env"]}}
            sent = str(Client(timeout=60, redact=True).transform_messages([*prompt(), call, result]).messages)
            self.assertIn("[ibid redacted: ", sent)
            self.assertNotRegex(sent, f"{secret}|'json'")

    def test_a_copy_of_a_client_works(self):
        for copied in (copy.deepcopy(self.client), pickle.loads(pickle.dumps(self.client))):
            self.client = copied
            self.assertTrue(self.folds(prompt() + chat("a") + chat("b")))

    def test_settings_that_clear_results_are_recognised(self):
        self.assertTrue(may_be_cleared(None, {"params": {"truncation": "auto"}}))
        self.assertTrue(may_be_cleared({"context_management": {"edits": [{"type": "clear_tool_uses_20250919"}]}}))
        self.assertFalse(may_be_cleared({"context_management": {"edits": [{"type": "clear_thinking_20251015"}]}}))

    def test_bad_input_is_named(self):
        for unread in ("Hello.", {"role": "user", "parts": []}, Model(type="human", content="Hello.")):
            with self.assertRaisesRegex(TypeError, "cannot read message 2"):
                self.client.transform_messages([*prompt(), unread])
        with self.assertRaisesRegex(TypeError, "must be a string"):
            self.client.context("s").transform_result({"hits": []}, history=[], tool="search")
        with self.assertRaisesRegex(TypeError, "no option 'time_out'"):
            Client(time_out=1)
        with self.assertRaisesRegex(ValueError, "above zero"):
            Client(timeout=0)
        with self.assertRaisesRegex(ServiceError, "nowhere"):
            self.client.report("nowhere")
        self.assertTrue(self.client.expand("[1]").is_error)

    def test_usage_reaches_the_report_by_both_ways(self):
        session = str(uuid.uuid4())
        usage = Usage(model="gpt-4.1", input_tokens=1000, cache_read_tokens=200, output_tokens=30)
        outcome = self.client.transform_messages(prompt() + chat("a") + chat("b"), session=session)
        self.client.report_usage(outcome, usage)
        helper = self.client.context(session, "helper")
        helper.restore_orphans(prompt())
        helper.report_usage(usage)
        report = self.client.report(session)
        self.assertEqual((report["billed"]["input_tokens"], report["figures"]["recorded_model_calls"]), (2000, 2))

    def test_the_schema_is_a_copy(self):
        EXPAND_TOOL.input_schema["required"].clear()
        self.assertEqual(EXPAND_TOOL.input_schema["required"], ["id"])

    def test_forget_removes_the_journal_of_a_conversation_without_an_id(self):
        folder = Path(os.environ["IBID_HOME"], "sent")
        before = set(folder.glob("*"))
        outcome = self.client.transform_messages(prompt() + chat("a") + chat("b"))
        (file,) = set(folder.glob("*")) - before
        self.assertEqual(file.stat().st_mode & 0o777, 0o600)
        subprocess.run([os.environ["IBID_BIN"], "forget", outcome.session], check=True, capture_output=True)
        self.assertFalse(file.exists())

    def test_a_damaged_journal_costs_nothing(self):
        folder = Path(os.environ["IBID_HOME"], "sent")
        before, messages = set(folder.glob("*")), prompt() + chat("a") + chat("b")
        sent = self.client.transform_messages(messages).messages
        (file,) = set(folder.glob("*")) - before
        doubled = file.read_text().replace('"blocks":["', '"blocks":["more","')
        file.write_bytes(doubled.encode() + b'\n{"entries":[1]}\n{"entries":[{"place":"x","blocks":7}]}\n\xff{"ent')
        self.assertEqual(self.client.transform_messages(messages).messages, sent)


class SlowServiceTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(dir="/tmp")
        self.addCleanup(folder.cleanup)
        self.home = folder.name
        self.listener = socket.create_server(f"{self.home}/http.sock", family=socket.AF_UNIX)
        self.addCleanup(self.listener.close)

    def test_an_answer_that_trickles_in_meets_the_deadline(self):
        def trickle():
            with self.listener.accept()[0] as connection, self.assertRaises(OSError):
                connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 600\r\n\r\n")
                for _ in range(600):
                    connection.sendall(b" ")
                    time.sleep(0.1)

        threading.Thread(target=trickle, daemon=True).start()
        with self.assertLogs("ibid_dedup", "WARNING"):
            outcome = Client(home=self.home, timeout=1).transform_messages(prompt())
        self.assertIsInstance(outcome.error, TimeoutError)

    def test_the_loop_runs_while_a_call_waits(self):
        async def main():
            call = asyncio.create_task(AsyncClient(home=self.home, timeout=60, auto_start=False).expand({"id": "1"}))
            connection, _ = await asyncio.to_thread(self.listener.accept)
            self.assertFalse(call.done())
            connection.close()
            return await call

        with self.assertLogs("ibid_dedup", "WARNING"):
            self.assertIn("repeat the tool call", asyncio.run(main()).text)
