"""Retiring in each form of messages. The service is real."""

import copy
import json
import os
import re
import subprocess
import tempfile
import unittest
import uuid
from pathlib import Path

from ibid_dedup import Client

LONG = "".join(f"old, line {number}: the value is {number * 7919 % 1009} today\n" for number in range(2500))


def chat(call_id, text, thought):
    call = {"id": call_id, "function": {"name": "read", "arguments": "{}"}}
    return [
        {"role": "assistant", "thinking_blocks": [{"signature": thought}], "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": text},
    ]


def responses(call_id, text, thought):
    return [
        {"type": "reasoning", "encrypted_content": thought},
        {"type": "function_call", "call_id": call_id, "name": "read", "arguments": "{}"},
        {"type": "function_call_output", "call_id": call_id, "output": text},
    ]


def anthropic(call_id, text, thought):
    call = {"type": "tool_use", "id": call_id, "name": "read", "input": {}}
    return [
        {"role": "assistant", "content": [{"type": "thinking", "signature": thought}, call]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call_id, "content": text}]},
    ]


def converse(call_id, text, thought):
    call = {"toolUse": {"toolUseId": call_id, "name": "read", "input": {}}}
    return [
        {"role": "assistant", "content": [{"reasoningContent": {"signature": thought}}, call]},
        {"role": "user", "content": [{"toolResult": {"toolUseId": call_id, "content": [{"text": text}]}}]},
    ]


def old_history(exchange):
    """Its second turn begins, and the long result has paid for a batch."""
    messages = [{"role": "user", "content": str(uuid.uuid4())}, *exchange("a", LONG, "valid")]
    for number in range(14):
        messages += exchange(f"b{number}", "ok", "void")
    return [*messages, {"role": "assistant", "content": "Done."}, {"role": "user", "content": "Go on."}]


class Retiring(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(dir="/tmp")
        self.addCleanup(folder.cleanup)
        self.home = Path(folder.name)
        (self.home / "config.toml").write_text("retire = true\n")
        self.addCleanup(self.stop)

    def stop(self):
        command = [os.environ["IBID_BIN"], "stop"]
        subprocess.run(command, env={"IBID_HOME": str(self.home)}, check=True, capture_output=True)

    def test_a_batch_takes_the_thinking_that_it_voids_and_outlasts_the_service(self):
        for exchange in (chat, responses, anthropic, converse):
            with self.subTest(exchange.__name__):
                client = Client(home=self.home, timeout=60)
                messages = old_history(exchange)
                before = copy.deepcopy(messages)
                batched = client.transform_messages(messages, can_expand=True).messages
                self.assertEqual(messages, before)
                self.assertRegex(json.dumps(batched), '"valid".*retired read, 2500 lines')
                self.assertNotRegex(json.dumps(batched), '"void"|line 900')
                marker_id = re.search(r"\[ibid (\d+): ", json.dumps(batched))[1]
                self.assertEqual(client.expand({"id": marker_id}).text, LONG)

                self.stop()
                more = exchange("c", "ok", "new")
                alone = Client(home=self.home, binary="/no/program")
                with self.assertLogs("ibid_dedup"):
                    outcome = alone.transform_messages([*messages, *more], can_expand=True)
                self.assertIsNotNone(outcome.error)
                self.assertEqual(outcome.messages, [*batched, *more])
