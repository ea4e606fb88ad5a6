"""Drives the client for internal/testing/clienttest, whose Program says what it reads and writes."""

import asyncio
import json
import sys

from ibid_dedup import AsyncClient, Client, RefusedError

IS_ASYNC = sys.argv[1] == "async"


def done(returned):
    return asyncio.run(returned) if IS_ASYNC else returned


def messages_of(history):
    messages = [{"role": "user", "content": "Look."}]
    for result in history:
        call = {"id": result["id"], "function": {"name": "read", "arguments": json.dumps({"path": result["id"]})}}
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": result["id"], "content": result["text"]})
    return messages


def results_in(messages):
    return [message["content"] for message in messages if message["role"] == "tool"]


def figures_of(returned):
    return {"failed": returned.error is not None, "fill": returned.budget.fill_tokens}


def answer(client, op, result, history, text):
    context, messages = client.context("s"), messages_of(history)
    if op == "transform":
        call = {"tool": "read", "call_id": result["id"], "arguments": {"path": result["id"]}}
        reply = done(context.transform_result(result["text"], history=messages, **call))
        return {"texts": reply.blocks, **figures_of(reply)}
    if op == "restore":
        return {"texts": results_in(done(context.restore_orphans(messages)))}
    if op == "rewrite":
        try:
            outcome = done(client.transform_messages(messages, session="s", can_expand=True))
        except RefusedError:
            return {"refused": True}
        return {"texts": results_in(outcome.messages), **figures_of(outcome)}
    if op == "check":
        return {"refused": bool(done(context.check_call("write", {"text": text})).block_reason)}
    expansion = done(client.expand({"id": text}))
    return {"texts": [expansion.text], "failed": expansion.is_error}


options = json.loads(sys.stdin.buffer.readline())
timeout = options.pop("timeoutMs") / 1000
client = (AsyncClient if IS_ASYNC else Client)(timeout=timeout, **options)
for line in sys.stdin.buffer:
    print(json.dumps(answer(client, **json.loads(line))), flush=True)
