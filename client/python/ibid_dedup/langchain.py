"""Middleware for the agents of LangChain and LangGraph."""

import warnings
from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langchain_core.tools import StructuredTool, ToolException
from langgraph.runtime import ExecutionInfo
from langgraph.types import Command

from . import _thinking as thinking
from ._adapting import UNNAMED_SESSION, choose_client, has_expand_tool, is_partial, may_be_cleared
from ._async import AsyncClient, awaitable
from ._client import Client
from ._expand import EXPAND_TOOL
from ._formats import objects
from ._values import Outcome, Usage
from ._wire import Object

__all__ = ["IbidMiddleware"]

_ToolOutput = ToolMessage | Command[Any]

_THINKING_TYPES = ("thinking", "redacted_thinking", "reasoning", "reasoning_content")

_NOT_LAST = (
    "ibid folds nothing, because other middleware comes after it and could remove what a marker refers to. "
    "Put IbidMiddleware last. If that middleware leaves the messages' text alone, pass check_order=False."
)


class IbidMiddleware(AgentMiddleware[Any, Any, Any]):
    """Replaces text that the model already has, in each request and never in the agent's state.

    Put it last in the list, so that it sees the messages as the model will.
    """

    def __init__(self, client: Client | AsyncClient | None = None, *, check_order: bool = True) -> None:
        self._client = choose_client(client, "langchain")
        self._check_order = check_order
        expand_tool = StructuredTool(
            name=EXPAND_TOOL.name,
            description=EXPAND_TOOL.description,
            args_schema=EXPAND_TOOL.input_schema,
            func=self._expand,
            handle_tool_error=True,
        )
        self.tools = [expand_tool]

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        outgoing, outcome = self._rewrite(request, handler)
        response = handler(outgoing)
        self._bill(outcome, response)
        return response

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        outgoing, outcome = await awaitable(self._rewrite)(request, handler)
        response = await handler(outgoing)
        await awaitable(self._bill)(outcome, response)
        return response

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _ToolOutput]
    ) -> _ToolOutput:
        checked = self._check(request)
        return checked if isinstance(checked, ToolMessage) else handler(checked)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_ToolOutput]]
    ) -> _ToolOutput:
        checked = await awaitable(self._check)(request)
        return checked if isinstance(checked, ToolMessage) else await handler(checked)

    def _rewrite(self, request: ModelRequest[Any], handler: object) -> tuple[ModelRequest[Any], Outcome[Object]]:
        # LangChain has no other sign of what lies between a middleware and the model.
        is_overruled = self._check_order and getattr(handler, "__name__", "") == "inner_handler"
        if is_overruled:
            warnings.warn(_NOT_LAST, stacklevel=1)
        session, context = _names(request.runtime.execution_info)
        can_expand = has_expand_tool(request.tools)
        if can_expand and len(request.tools) == 1:
            # With no other tool it is of no use, and the model may not take tools at all.
            request, can_expand = request.override(tools=[]), False
        settings = (request.model_settings, vars(request.model))
        listed = [_as_chat(message) for message in request.messages]
        outcome = self._client.transform_messages(
            listed,
            session=session,
            context=context,
            can_expand=can_expand,
            may_be_cleared=is_overruled or may_be_cleared(*settings),
            partial=is_partial(*settings),
        )
        messages = [
            message if after is before else _rewritten(message, after)
            for message, before, after in zip(request.messages, listed, outcome.messages, strict=True)
        ]
        return request.override(messages=messages), outcome

    def _bill(self, outcome: Outcome[Object], response: ModelResponse[Any]) -> None:
        for message in response.result:
            if isinstance(message, AIMessage) and (usage := _usage_of(message)):
                self._client.report_usage(outcome, usage)

    def _check(self, request: ToolCallRequest) -> ToolCallRequest | ToolMessage:
        """Returns the request to run, or the result that stands in its place."""
        call = request.tool_call
        session, name = _names(request.runtime.execution_info)
        context = self._client.context(session or UNNAMED_SESSION, name)
        verdict = context.check_call(call["name"], call["args"], call_id=call["id"] or "", can_rewrite=True)
        if verdict.block_reason:
            return ToolMessage(verdict.block_reason, tool_call_id=call["id"], name=call["name"], status="error")
        if verdict.arguments is not None:
            return request.override(tool_call={**call, "args": verdict.arguments})
        return request

    def _expand(self, **arguments: Any) -> str:
        expansion = self._client.expand(arguments)
        if expansion.is_error:
            raise ToolException(expansion.text)
        return expansion.text


def _names(execution: ExecutionInfo | None) -> tuple[str, str]:
    """Returns the session and the context. An agent that runs inside a tool is a sub-agent."""
    if execution is None:
        return "", "main"
    callers = execution.checkpoint_ns.split("|")[:-1]
    tool_runs = [caller for caller in callers if caller.startswith("tools:")]
    return str(execution.thread_id or ""), tool_runs[-1] if tool_runs else "main"


def _as_chat(message: AnyMessage) -> Object:
    content = message.content
    if isinstance(content, list):
        content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in content]
    if isinstance(message, ToolMessage):
        return {"role": "tool", "content": content, "tool_call_id": message.tool_call_id, "status": message.status}
    if isinstance(message, AIMessage):
        calls = [
            {"id": call["id"], "function": {"name": call["name"], "arguments": call["args"]}}
            for call in message.tool_calls
        ]
        # Its own content may list the calls a second time, in the provider's form.
        spoken: list[Object] = [{"type": "text", "text": str(message.text)}]
        # Any turn may hold thinking, in a form of its provider's.
        spoken.append({"type": "thinking"})
        if any(_is_compaction(block) for block in objects(content)):
            spoken.insert(0, {"type": "compaction", "content": "A summary."})
        return {"role": "assistant", "content": spoken, "tool_calls": calls}
    role = "user" if isinstance(message, HumanMessage) else getattr(message, "role", "system")
    return {"role": role, "content": content}


def _rewritten(message: AnyMessage, listed: Object) -> AnyMessage:
    if not isinstance(message, AIMessage):
        return message.model_copy(update={"content": listed["content"]})
    # Only the loss of its thinking changes the model's own turn.
    content = message.content
    if isinstance(content, list):
        content = thinking.without(content, _THINKING_TYPES)
    others = {key: value for key, value in message.additional_kwargs.items() if key not in thinking.FIELDS}
    return message.model_copy(update={"content": content, "additional_kwargs": others})


def _is_compaction(block: Object) -> bool:
    original = block.get("value") if block.get("type") == "non_standard" else block
    return isinstance(original, dict) and original.get("type") == "compaction"


def _usage_of(message: AIMessage) -> Usage | None:
    counts = message.usage_metadata
    if not counts:
        return None
    details: dict[str, Any] = dict(counts.get("input_token_details") or {})

    def total(*endings: str) -> int:
        # OpenAI's keys begin with the service tier.
        return sum(count or 0 for key, count in details.items() if key.endswith(endings))

    read = total("cache_read")
    # Anthropic's writes may be given by their lifetime instead.
    written = total("cache_creation") or total("ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens")
    return Usage(
        model=message.response_metadata.get("model_name", ""),
        input_tokens=counts["input_tokens"] - read - written,
        cache_read_tokens=read,
        cache_write_tokens=written,
        cache_write_hour_tokens=total("ephemeral_1h_input_tokens"),
        output_tokens=counts["output_tokens"],
    )
