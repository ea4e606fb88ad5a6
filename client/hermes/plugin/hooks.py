"""The hooks and middleware. Hermes calls them from many threads, with keyword arguments only."""

import threading
from collections.abc import Callable
from typing import Any

from . import expand, hermes, markers, wire
from .contexts import Contexts
from .hermes import PluginContext
from .history import Item
from .recent import Recent
from .request import Request
from .service import WITHHELD, Service
from .wire import Message


class Plugin:
    def __init__(self, ctx: PluginContext, service: Service) -> None:
        self._ctx = ctx
        self._service = service
        self._contexts = Contexts(service)
        # By session and call id: the arguments that the service has seen, and why it blocks them, if it does.
        self._checked = Recent[tuple[object, str], tuple[str, str]](256)
        self._joining = threading.Lock()
        self._joined = False

    def register(self) -> None:
        ctx = self._ctx
        ctx.register_tool(name=expand.NAME, toolset="ibid", schema=expand.SCHEMA, handler=self._expand)
        ctx.register_hook("subagent_start", self._guarded(self._contexts.adopt))
        ctx.register_hook("pre_llm_call", self._guarded(self._join_last))
        ctx.register_hook("pre_api_request", self._guarded(self._judge_prompts))
        ctx.register_middleware("tool_request", self._guarded(self._rewrite_call))
        ctx.register_hook("pre_tool_call", self._guarded(self._guard_call))
        ctx.register_hook("on_session_end", self._guarded(self._contexts.end_turn))

    def _guarded(self, handle: Callable[[Message], object]) -> Callable[..., object]:
        def hook(**event: Any) -> object:
            try:
                return handle(event)
            except Exception as error:
                self._service.note_miss(error)
                return None

        return hook

    def _join_last(self, _event: Message) -> None:
        """Registers the two callbacks whose place matters, now that every other plugin has loaded.

        Result hooks do not chain and the first string wins, so the last one can undo no other's redaction.
        The last execution middleware is the innermost, so it sees the request as the model will.
        """
        with self._joining:
            if not self._joined:
                self._joined = True
                self._ctx.register_hook(hermes.RESULT_HOOK, self._transform_tool_result)
                self._ctx.register_middleware("llm_execution", self._llm_execution)
            hermes.keep_last(self._ctx, self._transform_tool_result)

    def _judge_prompts(self, event: Message) -> None:
        self._join_last(event)
        # The model writes a sub-agent's prompt, and Hermes a review's.
        if not self._contexts.is_sub_agent(event) and not hermes.calling_agent().is_review:
            stored = [message for message in event["conversation_history"] if message.get("role") == "user"]
            prompts = Request({"messages": stored}).texts("USER_MESSAGE")
            self._contexts.prompts(event).judge(prompts, self._contexts.reader(event).prompt)

    def _llm_execution(self, *, request: Message, next_call: Callable[[Message], object], **event: Any) -> object:
        try:
            request = self._prepare(request, event)
        except Exception as error:
            self._service.note_miss(error)
        return next_call(request)

    def _prepare(self, original: Message, event: Message) -> Message:
        agent = hermes.calling_agent()
        reader = self._contexts.reader(event, is_review=agent.is_review)
        reader.window_tokens = agent.window_tokens
        # First, so that a failure below cannot leave an older list in force.
        step = self._contexts.begin_step(event, reader)
        request = Request(original)
        request.rewrite("USER_MESSAGE", self._contexts.prompts(event).apply)
        items = request.items()
        step.items.extend(items)
        if orphans := reader.holds(items):
            request.rewrite("RESULT", lambda result: markers.restore(result, orphans))
        return request.value

    def _rewrite_call(self, event: Message) -> Message | None:
        tool, call_id, args = wire.name(event["tool_name"]), wire.name(event.get("tool_call_id")), event["args"]
        if not call_id:
            return None
        step = self._contexts.step(event)
        if "original_args" in event:
            step.items.append(Item("TOOL_INPUT", wire.arguments(event["original_args"]), call_id, tool))
        verdict = step.reader.check(tool, call_id, args, can_rewrite=True)
        if verdict.args is not None:
            args.clear()
            args.update(verdict.args)
        self._checked.put((event.get("session_id"), call_id), (wire.arguments(args), verdict.block_reason))
        # An answer would undo another plugin's. Beside one, the change in place must do, or the guard blocks the call.
        return None if verdict.args is None or hermes.shares_tool_requests(self._ctx) else {"args": args}

    def _guard_call(self, event: Message) -> Message | None:
        tool, call_id, args = wire.name(event["tool_name"]), wire.name(event.get("tool_call_id")), event["args"]
        checked, reason = self._checked.pop((event.get("session_id"), call_id)) or (None, "")
        if not reason and checked != wire.arguments(args):
            # A call from inside execute_code, or one that another plugin has changed.
            reason = self._contexts.step(event).reader.check(tool, call_id, args, can_rewrite=False).block_reason
        return {"action": "block", "message": reason} if reason else None

    def _transform_tool_result(self, *, result: object = None, **event: Any) -> str | None:
        # A call from inside execute_code has no id, and its result goes to the program.
        if not event.get("tool_call_id") or not isinstance(result, str):
            return None
        try:
            return self._transform(result, event)
        except Exception as error:
            self._service.note_miss(error)
            return WITHHELD if self._service.fails_closed() else None

    def _transform(self, result: str, event: Message) -> str | None:
        step, tool = self._contexts.step(event), wire.name(event["tool_name"])
        is_last = hermes.is_last(self._ctx, self._transform_tool_result)
        details = {
            "tool": tool,
            "callId": wire.name(event["tool_call_id"]),
            "runId": wire.name(event.get("turn_id")),
            "arguments": wire.encode(wire.arguments(event.get("args"))),
            "isError": hermes.has_failed(result, event.get("status")),
            "untrusted": hermes.is_untrusted(tool),
            "sizeCap": hermes.size_cap(tool, result, step.reader.window_tokens),
            "cannotReplace": not is_last,
        }
        reply = step.reader.transform(result, details, tuple(step.items))
        return reply if is_last or reply == WITHHELD else None

    def _expand(self, args: Message, **_: Any) -> str:
        return expand.run(self._service, args)
