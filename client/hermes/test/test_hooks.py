"""Calls the installed plugin's hooks directly, for what the scripted model cannot carry. The service is real."""

import contextlib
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


def said(role, text):
    return [{"role": role, "content": text}]


def bridged(call_id, args, text):
    exchange = chat(call_id, {"calls": [{"name": "read_file", "arguments": json.dumps(args)}]}, text)
    exchange[0]["tool_calls"][0]["function"]["name"] = "tool_call"
    return exchange


class HooksTest(unittest.TestCase):
    def restart(self, **environment):
        with mock.patch.dict(os.environ, environment):
            self.plugins = Plugins()

    def load(self, **environment):
        self.restart(**environment)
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

    @contextlib.contextmanager
    def timing_out(self, above_bytes=0):
        """Larger requests time out at once, and the plugin does not rest afterwards. Yields their sizes."""
        service = sys.modules["hermes_plugins.ibid.ibid_dedup._service"]
        post, attempt, sizes = service.post, service.Service.attempt, []

        def limited(address, path, body, deadline):
            if len(body) > above_bytes:
                sizes.append(len(body))
                raise TimeoutError
            return post(address, path, body, deadline)

        def without_wait(self, work, fallback):
            try:
                return attempt(self, work, fallback)
            finally:
                self._may_call_at = 0

        with mock.patch.object(service, "post", limited), mock.patch.object(service.Service, "attempt", without_wait):
            yield sizes

    def configure(self, text):
        config = Path(os.environ["IBID_HOME"], "config.toml")
        config.write_text(text)
        self.addCleanup(config.unlink, missing_ok=True)

    def fold(self, text):
        """Returns a source and its marker, both of which the model has seen."""
        source = chat("a", {}, text)
        self.send(source)
        folded = chat("b", {}, self.deliver(text))
        self.assertRegex(folded[1]["content"], MARKER)
        self.assertEqual(self.send(source + folded), source + folded)
        return source, folded

    def test_an_orphan_stays_restored_through_a_second_compaction(self):
        text = lines("a file")
        _, folded = self.fold(text)
        self.assertEqual(self.send(folded), chat("b", {}, text))
        self.restart()
        summary = said("user", "[CONTEXT COMPACTION] Again.")
        with self.timing_out():
            self.assertEqual(self.send(summary + folded), summary + chat("b", {}, text))

    def test_an_orphan_inside_a_line_is_restored_in_place(self):
        passage = lines("a memory").replace("\n", " ")
        hit = f"[2] (0.71) {passage} and more"
        source = chat("a", {}, f"[1] (0.83) {passage} at last")
        self.send(source)
        folded = chat("b", {}, self.deliver(hit))
        self.assertRegex(folded[1]["content"], r"0\.71.*\[ibid \d+: .* and more$")
        self.assertEqual(self.send(source + folded), source + folded)
        self.assertEqual(self.send(folded), chat("b", {}, hit))

    def test_a_timeout_after_an_undo_restores_nothing(self):
        source, folded = self.fold(lines("a file"))
        self.send(source + folded + said("assistant", "Done."))
        with self.timing_out():
            self.assertEqual(self.send(source + folded), source + folded)
        self.assertEqual(self.send(folded), chat("b", {}, lines("a file")))

    def test_a_guess_that_was_sent_stands(self):
        text = lines("a file")
        source = chat("a", {}, text)
        self.send(source)
        history = source + chat("b", {}, self.deliver(text))
        with self.timing_out():
            sent = self.send(history)
        self.assertEqual(self.send(history), sent)

    def test_a_missed_orphan_is_not_restored_by_a_second_compaction(self):
        _, folded = self.fold(lines("a file"))
        self.restart()
        with self.timing_out():
            self.assertEqual(self.send(folded), folded)
        self.assertEqual(self.send(folded), folded)
        compacted = said("user", "[CONTEXT COMPACTION] Again.") + folded
        self.assertEqual(self.send(compacted), compacted)

    def test_without_its_record_a_restored_orphan_stays_until_a_restart(self):
        with mock.patch("sqlite3.connect", side_effect=OSError("no space left")), self.assertLogs(level="WARNING"):
            _, folded = self.fold(lines("a file"))
            self.send(folded)
            self.assertEqual(self.send(folded + chat("c", {}, lines("a file")))[:2], chat("b", {}, lines("a file")))

    def test_an_answered_prompt_stays_as_it_was_sent(self):
        def rule(reason):
            command = json.dumps(["echo", json.dumps({"block": reason})])
            self.configure(f"[command]\nrun = {command}\nevents = ['prompt']\ntimeout = '5s'\n")

        prompt = said("user", "Hello.")
        rule("The first reason.")
        first = self.send(prompt, stored=prompt)
        self.assertIn("The first reason.", first[0]["content"])
        rule("Another reason.")
        self.restart()
        history = prompt + said("assistant", "No.") + prompt
        later = self.send(history, stored=history)
        self.assertEqual(later[:1], first)
        self.assertIn("Another reason.", later[2]["content"])

    def test_a_budget_refuses_only_the_prompt_that_begins_a_turn(self):
        prompt = said("user", "Go on.")
        turn = prompt + chat("c1", {"path": "a.txt"}, lines("apples"))
        self.send(turn, stored=prompt)
        self.configure("[budget]\nsession_tokens = 1\naction = 'refuse'\n")
        self.restart()
        self.assertEqual(self.send(turn, stored=prompt), turn)
        history = turn + said("assistant", "Done.") + prompt
        refused = self.send(history, stored=history)
        self.assertEqual(refused[:-1], history[:-1])
        self.assertIn("ibid refused this prompt", refused[-1]["content"])
        self.configure("[budget]\nsession_tokens = 1000000\naction = 'refuse'\n")
        history += said("assistant", "No.") + prompt
        self.assertEqual(self.send(history, stored=history), refused + history[-2:])

    def test_a_prompt_is_redacted_though_hermes_skips_the_hook(self):
        self.load(IBID_REDACT_ENABLED="true")
        self.send([])
        token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6"
        sent = self.plugins.execute({"messages": said("user", f"Use {token}")}, lambda request: request, **self.ids)
        self.assertRegex(sent["messages"][0]["content"], r"^Use \[ibid redacted: ")

    def test_a_hook_ends_before_hermes_abandons_it(self):
        with mock.patch("hermes_cli.plugins._resolve_hook_callback_timeout", lambda: 30, create=True):
            self.load(IBID_TIMEOUT_MS="600000")
        with mock.patch("hermes_plugins.ibid.ibid_dedup._service.post", return_value=(200, b"{}")) as post:
            self.send([])
        self.assertLess(post.call_args.args[-1], time.monotonic() + 30)

    def test_a_call_through_tool_search_keeps_its_name_and_its_secrets(self):
        text, secret = lines("a file"), lines("a key")
        self.send(bridged("a", {"path": "notes.txt"}, text) + bridged("b", {"path": ".env"}, secret))
        self.assertRegex(self.deliver(text), MARKER.pattern + ".*read_file notes.txt")
        self.assertEqual(self.deliver(secret), secret)

    def test_a_text_that_times_out_does_not_jam_its_context(self):
        text, large = lines("a file"), "x" * 500_000
        for name, extra in {
            "a result": chat("b", {}, large),
            "a prompt": said("user", large),
            "an input": chat("b", {"content": large}, "ok"),
        }.items():
            with self.subTest(name):
                self.load()
                self.send([])
                with self.timing_out(above_bytes=300_000) as timeouts:
                    if name == "a result":
                        self.deliver(large)
                    self.send(extra + chat("a", {}, text))
                    self.assertRegex(self.deliver(text), MARKER)
                self.assertEqual(len(timeouts), 1)

    def test_many_texts_that_time_out_together_go_in_smaller_requests(self):
        texts = [lines(f"file {number} " * 50) for number in range(20)]
        history = [message for at, text in enumerate(texts) for message in chat(str(at), {"path": f"f{at}"}, text)]
        with self.timing_out(above_bytes=200_000):
            for _ in range(3):
                self.send(history)
            self.assertRegex(self.deliver(texts[0]), MARKER)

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
            api = sys.modules["hermes_plugins.ibid.ibid_dedup._api"]
            service = plugin.Service(plugin.resolve({}, {}))
            report = service.call(api.REPORT_CONTEXT, request, time.monotonic() + 30)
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
        self.configure(f"[command]\nrun = {json.dumps(['echo', json.dumps({'args': {'a': 2}})])}\ntimeout = '5s'\n")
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
