"""The hooks and middleware. Hermes calls them from many threads, with keyword arguments only."""

import json
import threading
from collections.abc import Callable
from typing import Any

from . import hermes, replay, usage
from .batches import Batches
from .contexts import Contexts
from .hermes import PluginContext
from .ibid_dedup import _markers as markers
from .ibid_dedup import _wire as wire
from .ibid_dedup._api import TransformToolResultRequest
from .ibid_dedup._constants import WITHHELD_NOTICE
from .ibid_dedup._expand import EXPAND_TOOL, expand
from .ibid_dedup._history import Item
from .ibid_dedup._reader import Reader
from .ibid_dedup._recent import Recent
from .ibid_dedup._service import Service
from .ibid_dedup._wire import Object
from .record import Record
from .request import Request


class Plugin:
    def __init__(self, ctx: PluginContext, service: Service, record: Record) -> None:
        self._ctx = ctx
        self._service = service
        self._record = record
        self._contexts = Contexts(service)
        # By session and call id: the arguments that the service has seen, and why it blocks them, if it does.
        self._checked = Recent[tuple[object, str], tuple[str, str]](256)
        self._joining = threading.Lock()
        self._joined = False

    def register(self) -> None:
        ctx = self._ctx
        name = EXPAND_TOOL.name
        schema = {"name": name, "description": EXPAND_TOOL.description, "parameters": EXPAND_TOOL.input_schema}
        ctx.register_tool(name=name, toolset="ibid", schema=schema, handler=self._expand)
        hermes.keep_in_view(name)
        ctx.register_hook("subagent_start", self._guarded(self._contexts.adopt))
        ctx.register_hook("pre_llm_call", self._guarded(self._join_last))
        ctx.register_hook("pre_api_request", self._guarded(self._note_prompts))
        ctx.register_middleware("tool_request", self._guarded(self._rewrite_call))
        ctx.register_hook("pre_tool_call", self._guarded(self._guard_call))
        ctx.register_hook("on_session_end", self._guarded(self._contexts.end_turn))

    def _guarded(self, handle: Callable[[Object], object]) -> Callable[..., object]:
        def hook(**event: Any) -> object:
            try:
                return handle(event)
            except Exception as error:
                self._service.note_miss(error)
                return None

        return hook

    def _join_last(self, _event: Object) -> None:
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

    def _note_prompts(self, event: Object) -> None:
        """Leaves the judging to the middleware, which has no time limit and can tell whose request it is."""
        self._join_last(event)
        stored = [message for message in event["conversation_history"] if message.get("role") == "user"]
        self._contexts.note_typed(event, Request({"messages": stored}).texts("ITEM_KIND_USER_MESSAGE"))

    def _llm_execution(self, *, request: Object, next_call: Callable[[Object], object], **event: Any) -> object:
        try:
            request = self._prepare(request, event)
        except Exception as error:
            self._service.note_miss(error)
        response = next_call(request)
        try:
            if billed := usage.read(response, event):
                self._contexts.step(event).reader.billed(billed)
        except Exception as error:
            self._service.note_miss(error)
        return response

    def _prepare(self, original: Object, event: Object) -> Object:
        agent = hermes.calling_agent()
        reader = self._contexts.reader(event, is_review=agent.is_review)
        reader.settings["windowTokens"] = agent.window_tokens
        reader.settings["project"] = reader.settings["project"] or wire.name(hermes.working_folder())
        # First, so that a failure below cannot leave an older list in force.
        step = self._contexts.begin_step(event, reader)
        request = Request(original)
        self._rewrite_prompts(request, event, reader, is_review=agent.is_review)
        batches = Batches(request, self._record, reader.name)
        batches.replay()
        step.items.extend(request.items())
        orphans = reader.holds(tuple(step.items))
        # A review shares its parent's history, and must not change it.
        may_retire = reader.may_retire and not agent.is_review and EXPAND_TOOL.name in str(original.get("tools"))
        if may_retire and (retirement := reader.retire(tuple(step.items), wire.name(original.get("model")))):
            batches.add(retirement)
            step.items[:] = request.items()
            orphans = reader.holds(tuple(step.items))
        replay.restore_orphans(request, self._record, reader.name, orphans)
        return request.value

    def _rewrite_prompts(self, request: Request, event: Object, reader: Reader, *, is_review: bool) -> None:
        prompts, typed = self._contexts.prompts(event), self._contexts.take_typed(event)
        # The model writes a sub-agent's prompt, and Hermes a review's.
        if not self._contexts.is_sub_agent(event) and not is_review:
            stored = request.texts("ITEM_KIND_USER_MESSAGE") if typed is None else typed
            begins_turn = any(item.kind == "ITEM_KIND_USER_MESSAGE" for item in request.items()[-1:])
            prompts.judge(stored, reader, begins_turn=begins_turn)
        replay.rewrite_prompts(request, self._record, wire.name(event.get("session_id")), prompts.apply)

    def _rewrite_call(self, event: Object) -> Object | None:
        tool, call_id, args = wire.name(event["tool_name"]), wire.name(event.get("tool_call_id")), event["args"]
        if not call_id:
            return None
        step = self._contexts.step(event)
        if "original_args" in event:
            step.items.append(Item("ITEM_KIND_TOOL_INPUT", wire.arguments(event["original_args"]), call_id, tool))
        verdict = step.reader.check(tool, call_id, args, can_rewrite=True)
        if verdict.arguments is not None:
            args.clear()
            args.update(verdict.arguments)
        self._checked.put((event.get("session_id"), call_id), (wire.arguments(args), verdict.block_reason))
        # An answer would undo another plugin's. Beside one, the change in place must do, or the guard blocks the call.
        return None if verdict.arguments is None or hermes.shares_tool_requests(self._ctx) else {"args": args}

    def _guard_call(self, event: Object) -> Object | None:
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
            return WITHHELD_NOTICE if self._service.fails_closed() else None

    def _transform(self, result: str, event: Object) -> str | None:
        step, tool = self._contexts.step(event), wire.name(event["tool_name"])
        is_last = hermes.is_last(self._ctx, self._transform_tool_result)
        details: TransformToolResultRequest = {
            "tool": tool,
            "callId": wire.name(event["tool_call_id"]),
            "runId": wire.name(event.get("turn_id")),
            "arguments": wire.encode(wire.arguments(event.get("args"))),
            "isError": hermes.has_failed(result, event.get("status")),
            "untrusted": hermes.is_untrusted(tool),
            "sizeCap": hermes.size_cap(tool, result, step.reader.settings.get("windowTokens", 0)),
            "cannotReplace": not is_last,
        }
        reply = step.reader.transform([result], details, tuple(step.items))
        if reply.text == result:
            return None
        if reply.withheld or markers.ids(reply.text):
            hermes.allow_repeat(tool, event.get("args"), wire.name(event.get("task_id")))
        return reply.text if is_last or reply.withheld else None

    def _expand(self, args: Object, **_: Any) -> str:
        """An error comes back as Hermes's own tools word one."""
        expansion = expand(self._service, args)
        return json.dumps({"error": expansion.text}, ensure_ascii=False) if expansion.is_error else expansion.text
