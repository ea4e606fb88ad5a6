"""A script for `ibid doctor`: loads the plugin beside it as Hermes does, and sends one result through it twice.

It reads {"session", "text"} and writes {"reply", "expansion"}.
"""

import importlib.util
import json
import logging
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any


class _Context:
    def __init__(self) -> None:
        self.callbacks: dict[str, Callable[..., Any]] = {}

    def register_hook(self, name: str, callback: Callable[..., Any]) -> None:
        self.callbacks[name] = callback

    register_middleware = register_hook

    def register_tool(self, *, name: str, handler: Callable[..., Any], **_: object) -> None:
        self.callbacks[name] = handler


def _load() -> dict[str, Callable[..., Any]]:
    spec = importlib.util.spec_from_file_location("ibid_plugin", Path(__file__).with_name("__init__.py"))
    if spec is None or spec.loader is None:
        raise ImportError("the plugin has no __init__.py")
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    context = _Context()
    module.register(context)
    return context.callbacks


def _main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    probe, callbacks = json.load(sys.stdin), _load()
    session = {"session_id": probe["session"], "task_id": probe["session"]}
    callbacks["pre_llm_call"](**session)
    messages: list[dict[str, Any]] = []
    for call_id in ("first", "second"):
        callbacks["llm_execution"](request={"messages": messages}, next_call=lambda request: request, **session)
        call = {"tool_name": "probe", "tool_call_id": call_id, "args": {"attempt": call_id}}
        reply = callbacks["transform_tool_result"](result=probe["text"], **call, **session) or probe["text"]
        messages.append({"role": "tool", "tool_call_id": call_id, "content": reply})
    marker = re.search(r"\[ibid (\d+):", reply)
    json.dump({"reply": reply, "expansion": callbacks["ibid_expand"]({"id": marker[1]}) if marker else ""}, sys.stdout)


if __name__ == "__main__":
    _main()
