"""What the plugin knows of Hermes. Whatever reaches past the plugin API has a fallback."""

import contextlib
import importlib
import inspect
import json
import re
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from .ibid_dedup._api import SizeCap
from .ibid_dedup._wire import Object

RESULT_HOOK = "transform_tool_result"

_PREVIEW_CHARS = 1500
_NO_CAP = float("inf")
_SHARE_OF_HOOK_LIMIT = 0.8


class PluginContext(Protocol):
    def register_hook(self, hook_name: str, callback: Callable[..., object], /) -> object: ...

    def register_middleware(self, kind: str, callback: Callable[..., object], /) -> object: ...

    def register_tool(self, *, name: str, toolset: str, schema: Object, handler: Callable[..., str]) -> object: ...


@dataclass(frozen=True)
class Agent:
    window_tokens: int
    """Zero if unknown."""
    is_review: bool
    """The background review of memory and skills, which reuses its parent's session id."""


def calling_agent() -> Agent:
    """Describes the agent whose loop called. No callback is told this, so it is read from the stack.

    Only middleware may ask: later versions run hooks on worker threads.
    """
    frame = inspect.currentframe()
    while frame := frame.f_back if frame else None:
        code = frame.f_code
        agent = frame.f_locals.get("agent") if "agent" in code.co_varnames + code.co_cellvars else None
        window = getattr(getattr(agent, "context_compressor", None), "context_length", None)
        if isinstance(window, int):
            return Agent(window, getattr(agent, "_memory_write_origin", "") == "background_review")
    return Agent(0, threading.current_thread().name == "bg-review")


def working_folder() -> str:
    """The calling session's, which a gateway sets apart from its own."""
    with contextlib.suppress(Exception):
        folders: Any = importlib.import_module("agent.runtime_cwd")
        return str(folders.resolve_agent_cwd().absolute())
    with contextlib.suppress(OSError):
        return str(Path.cwd())
    return ""


def is_last(ctx: PluginContext, callback: Callable[..., object]) -> bool:
    """Whether no other plugin's result hook comes after callback."""
    return callback not in _hooks(ctx).get(RESULT_HOOK, [])[:-1]


def keep_last(ctx: PluginContext, callback: Callable[..., object]) -> None:
    """Moves callback behind a plugin that loaded late. A new list leaves other threads' loops undisturbed."""
    if not is_last(ctx, callback):
        hooks = _hooks(ctx)
        hooks[RESULT_HOOK] = sorted(hooks[RESULT_HOOK], key=lambda other: other == callback)


def shares_tool_requests(ctx: PluginContext) -> bool:
    """Whether another plugin has middleware for tool calls too."""
    return len(getattr(getattr(ctx, "_manager", None), "_middleware", {}).get("tool_request", ())) > 1


def _hooks(ctx: PluginContext) -> dict[str, list[Callable[..., object]]]:
    return getattr(getattr(ctx, "_manager", None), "_hooks", {})


def hook_seconds() -> float:
    """How long a hook may wait. Later versions abandon a slow one, and for a minute pass every result unchecked."""
    try:
        limit = float(_loaded("hermes_cli.plugins")._resolve_hook_callback_timeout())
    except Exception:
        return _NO_CAP
    return limit * _SHARE_OF_HOOK_LIMIT if limit > 0 else _NO_CAP


def keep_in_view(tool: str) -> None:
    """Keeps tool search from hiding a tool. It spares core tools, and the plugin API has no way to say so."""
    with contextlib.suppress(Exception):
        toolsets: Any = importlib.import_module("toolsets")
        # A new list, because Hermes's own toolsets share the old one.
        toolsets._HERMES_CORE_TOOLS = list(dict.fromkeys([*toolsets._HERMES_CORE_TOOLS, tool]))


def unbridged(tool: object, args: object) -> tuple[object, object]:
    """The model reaches a hidden tool through tool_call, but hooks are told the tool's own name and arguments."""
    if tool != "tool_call":
        return tool, args
    try:
        fields: Any = json.loads(args) if isinstance(args, str) else args
        (call,) = fields.get("calls") or [fields]
        return call["name"], call.get("arguments") or {}
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return tool, args


def allow_repeat(tool: str, args: Any, task: str) -> None:
    """Makes Hermes run a read or search again, where it would answer that the model has the result already."""
    if tool not in ("read_file", "search_files"):
        return
    with contextlib.suppress(Exception):
        tracker = _loaded("tools.file_tools_read_tracking") or _loaded("tools.file_tools")
        tracker.notify_other_tool_call(task or "default")
        if tool == "read_file":
            tracker._invalidate_dedup_for_path(args["path"], task or "default")


def _loaded(module: str) -> Any:
    return sys.modules.get(module)


def is_untrusted(tool: str) -> bool:
    """Hermes fences these tools' results, after the hook."""
    return tool in ("web_search", "web_extract") or tool.startswith(("browser_", "mcp_"))


def is_fenced(result: str) -> bool:
    return result.startswith("<untrusted_tool_result")


def within_fence(text: str) -> str:
    """Hermes does this to all that it fences, so that a web page cannot close the fence."""
    return re.sub("untrusted_tool_result", "untrusted-tool-result", text, flags=re.IGNORECASE)


def has_failed(result: str, status: object) -> bool:
    """Hermes gives the status "ok" to a command that exits with an error."""
    try:
        fields = json.loads(result)
        failed = bool(fields.get("exit_code")) or fields.get("status") in ("error", "timeout")
    except (ValueError, AttributeError, RecursionError):
        failed = False
    return failed or status == "error"


def size_cap(tool: str, result: str, window_tokens: int) -> SizeCap:
    """Above a limit, Hermes puts a result in a file and gives the model a preview."""
    limit = _spill_limit(tool, window_tokens)
    if limit == _NO_CAP:
        return {}
    preview = result[:_PREVIEW_CHARS]
    line_end = preview.rfind("\n")
    if line_end > _PREVIEW_CHARS // 2:
        preview = preview[:line_end]
    # Hermes counts code points, and the service UTF-16 units.
    return {"maxChars": int(limit) + _units(result) - len(result), "headChars": _units(preview)}


def _units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _spill_limit(tool: str, window_tokens: int) -> float:
    try:
        budgets: Any = importlib.import_module("tools.budget_config")
        return float(budgets.budget_for_context_window(window_tokens).resolve_threshold(tool))
    except Exception:
        if tool == "read_file":
            return _NO_CAP
        return min(max(int(window_tokens * 0.6), 8000), 100_000) if window_tokens else 100_000
