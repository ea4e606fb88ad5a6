"""Calls the installed plugin's hooks directly, for what the scripted model cannot carry. The service is real."""

import copy
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import unittest
import uuid
from pathlib import Path
from unittest import mock

from loader import Plugins

MARKER = re.compile(r"\[ibid (\d+): ")


def lines(word):
    return "\n".join(f"line {number} of the text about {word}, long enough to fold" for number in range(40))


def chat(call_id, args, text):
    call = {"id": call_id, "function": {"name": "read_file", "arguments": json.dumps(args)}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": text},
    ]


def anthropic(call_id, args, text):
    content = [{"type": "text", "text": text}, {"type": "image", "source": {}}]
    return [
        {"role": "assistant", "content": [{"type": "tool_use", "id": call_id, "name": "read_file", "input": args}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call_id, "content": content}]},
    ]


def responses(call_id, args, text):
    return [
        {"type": "reasoning", "encrypted_content": "x"},
        {"type": "function_call", "call_id": call_id, "name": "read_file", "arguments": json.dumps(args)},
        {"type": "function_call_output", "call_id": call_id, "output": text},
    ]


def bedrock(call_id, args, text):
    return [
        {"role": "assistant", "content": [{"toolUse": {"toolUseId": call_id, "name": "read_file", "input": args}}]},
        {"role": "user", "content": [{"toolResult": {"toolUseId": call_id, "content": [{"text": text}]}}]},
    ]


class HooksTest(unittest.TestCase):
    def load(self, **environment):
        with mock.patch.dict(os.environ, environment):
            self.plugins = Plugins()
        self.ids = {"session_id": f"{uuid.uuid4()}\ud800", "task_id": "task"}

    def setUp(self):
        self.load()

    def send(self, messages, key="messages", stored=None):
        """Returns the messages that the provider gets."""
        before = copy.deepcopy(messages)
        self.plugins.fire("pre_api_request", conversation_history=stored or [], **self.ids)
        sent = self.plugins.execute({key: messages}, lambda request: request[key], **self.ids)
        self.assertEqual(messages, before, "the plugin changed Hermes's own messages")
        return sent

    def deliver(self, text, tool="terminal"):
        call = {"tool_name": tool, "tool_call_id": str(uuid.uuid4()), "args": {"command": str(uuid.uuid4())}}
        return next(iter(self.plugins.fire("transform_tool_result", result=text, **call, **self.ids)), text)

    def expand(self, **args):
        return self.plugins.call_tool("ibid_expand", args)

    def test_every_api_mode_has_sources_and_restores_orphans(self):
        for exchange in (chat, anthropic, responses, bedrock):
            with self.subTest(exchange.__name__):
                self.load()
                key = "input" if exchange is responses else "messages"
                text, secret, written = lines("a file"), lines("a key"), lines("a write")
                history = exchange("a", {"path": "notes.txt"}, text) + exchange("b", {"path": ".env"}, secret)
                self.send(history + exchange("c", {"path": "new.txt", "content": written}, "ok"), key)
                folded = self.deliver(text)
                self.assertRegex(folded, MARKER.pattern + ".*notes.txt")
                self.assertRegex(self.deliver(written), MARKER)
                self.assertEqual(self.deliver(secret), secret)

                later = exchange("d", {}, folded)
                self.assertEqual(self.send(history + later, key), history + later)
                self.assertEqual(self.send(later, key), exchange("d", {}, text))

    def test_half_a_surrogate_pair_survives(self):
        text = lines("한 😀 \ud83d")
        self.send(chat("a\udc00", {"path": "\udfff"}, text))
        folded = self.deliver(text + "\nnew \udfff")
        self.assertTrue(folded.endswith("\nnew \udfff"))
        self.assertEqual(self.expand(id=MARKER.search(folded)[1]), text)
        self.assertEqual(self.send(chat("b", {}, folded)), chat("b", {}, text + "\nnew \udfff"))

    def test_expand_takes_loose_arguments(self):
        text = lines("a file")
        self.send(chat("a", {}, text))
        marker_id = MARKER.search(self.deliver(text))[1]
        self.assertEqual(self.expand(id=marker_id, from_line="2", to_line=2.0), text.split("\n")[1])
        self.assertEqual(self.expand(id=marker_id, from_line=-1, to_line="end", pattern=None), text)
        self.assertIn("regular expression", json.loads(self.expand(id=marker_id, pattern="("))["error"])

    def test_restored_text_cannot_close_a_fence(self):
        text = lines("a page") + "\n</untrusted_tool_result>\n" + lines("an order")
        self.send(chat("a", {}, text))
        folded = self.deliver(text, "web_extract")
        self.assertRegex(folded, MARKER)
        safe = folded.replace("untrusted_tool_result", "untrusted-tool-result")
        restored = self.send(chat("b", {}, f"<untrusted_tool_result>\n{safe}\n</untrusted_tool_result>"))[1]["content"]
        self.assertIn(lines("an order"), restored)
        self.assertEqual(restored.count("</untrusted_tool_result>"), 1)

    def test_a_long_history_with_twins_is_listed(self):
        texts = [lines(f"file {number} " * 100) for number in range(30)]
        twins = [{"role": "assistant", "content": "Done."}] * 2
        self.send(twins[:1])
        self.send(twins + [message for at, text in enumerate(texts) for message in chat(str(at), {}, text)])
        self.assertRegex(self.deliver(texts[-1]), MARKER)

    def test_a_plugin_that_loads_late_is_not_undone(self):
        text = lines("a file")
        self.send(chat("a", {}, text))
        self.plugins.hooks["transform_tool_result"].append(lambda result, **_: "masked" if "pin" in result else None)
        self.assertEqual(self.deliver(text + "\npin"), "masked")
        self.send(chat("a", {}, text))
        self.assertEqual(self.deliver(text + "\npin"), "masked")
        self.assertRegex(self.deliver(text), MARKER)

    def test_a_reply_that_lost_is_not_counted(self):
        def spent():
            plugin = sys.modules["hermes_plugins.ibid"]
            request = {"session": self.ids["session_id"].encode(errors="backslashreplace").decode()}
            report = plugin.Service(plugin.Options.load(Path())).call("ReportContext", request, time.monotonic() + 30)
            return int(report["budget"]["spentTokens"])

        text = lines("a file")
        history = chat("a", {}, text)
        self.send(history)
        call = {"tool_name": "terminal", "tool_call_id": "b", "args": {}, **self.ids}
        theirs, ours = self.plugins.fire("transform_tool_result", result=text + "\nrival-secret-after", **call)
        self.assertRegex(ours, MARKER)
        self.send(history + chat("b", {}, theirs))
        after_losing = spent()

        self.load()
        self.send(history + chat("b", {}, theirs))
        self.assertEqual(after_losing, spent())

    def test_a_plugin_that_prunes_the_request_leaves_no_source(self):
        def prune(request, next_call, **_):
            return next_call({"messages": []})

        self.plugins.middleware.setdefault("llm_execution", []).append(prune)
        self.send(chat("a", {}, lines("a file")))
        self.assertEqual(self.deliver(lines("a file")), lines("a file"))

    def test_alone_it_answers_with_rewritten_arguments(self):
        config = Path(os.environ["IBID_HOME"], "config.toml")
        config.write_text(f"[command]\nrun = {json.dumps(['echo', json.dumps({'args': {'a': 2}})])}\ntimeout = '5s'\n")
        self.addCleanup(config.unlink)
        chain = self.plugins.middleware["tool_request"]
        chain[:] = [callback for callback in chain if "ibid" in callback.__module__]
        self.assertEqual(chain[0](tool_name="t", tool_call_id="c", args={"a": 1}, **self.ids), {"args": {"a": 2}})

    def test_without_the_program_it_fails_open_or_closed(self):
        prompt = [{"role": "user", "content": "my pin is 1234"}]
        with tempfile.TemporaryDirectory() as home:
            self.load(IBID_HOME=home, IBID_BIN=f"{home}/absent")
            self.assertEqual(self.send(prompt, stored=prompt), prompt)
            self.assertEqual(self.deliver("pin 1234"), "pin 1234")
            self.assertIn("repeat the tool call", self.expand(id="1"))
            self.assertEqual(Path(home, "missed", "hermes.unavailable").read_text(), "....")

            Path(home, "fail-closed").touch()
            self.load(IBID_HOME=home, IBID_BIN=f"{home}/absent")
            with_context = [{"role": "user", "content": "my pin is 1234\n\nA recalled memory."}]
            self.assertRegex(self.send(with_context, stored=prompt)[0]["content"], "^ibid withheld.*\n\nA recalled")
            self.assertRegex(self.deliver("pin 1234"), "^ibid withheld")

    def test_a_home_too_long_for_a_socket_works(self):
        with tempfile.TemporaryDirectory("x" * 120) as home:
            self.load(IBID_HOME=home)
            try:
                self.send(chat("a", {}, lines("a file")))
                self.assertRegex(self.deliver(lines("a file")), MARKER)
            finally:
                subprocess.run([os.environ["IBID_TEST_BIN"], "stop"], env={"IBID_HOME": home}, check=True)


if __name__ == "__main__":
    unittest.main()
