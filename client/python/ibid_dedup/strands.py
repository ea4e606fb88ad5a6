"""A plugin for Strands Agents."""

import weakref
from collections.abc import AsyncGenerator
from typing import Any

from strands import Agent
from strands.hooks import BeforeModelCallEvent, BeforeToolCallEvent
from strands.middleware import InvokeModelContext, InvokeModelStage, MiddlewareNext, ModelStopReason
from strands.plugins import Plugin
from strands.tools import PythonAgentTool
from strands.types.event_loop import Usage as StrandsUsage
from strands.types.tools import ToolResult, ToolSpec, ToolUse

from ._adapting import choose_client, may_be_cleared
from ._async import AsyncClient, awaitable
from ._client import Client
from ._expand import EXPAND_TOOL
from ._values import Usage

__all__ = ["IbidPlugin"]

_Next = MiddlewareNext[InvokeModelContext, Any]


class IbidPlugin(Plugin):
    """Replaces text that the model already has, in each request and never in the agent's messages.

    One instance can serve any number of agents.
    """

    def __init__(self, client: Client | AsyncClient | None = None) -> None:
        super().__init__()
        self._client = choose_client(client, "strands-python")
        self._joined: weakref.WeakSet[Agent] = weakref.WeakSet()

    @property
    def name(self) -> str:
        return "ibid"

    def init_agent(self, agent: Agent) -> None:
        spec: ToolSpec = {
            "name": EXPAND_TOOL.name,
            "description": EXPAND_TOOL.description,
            "inputSchema": {"json": EXPAND_TOOL.input_schema},
        }
        agent.tool_registry.register_tool(PythonAgentTool(EXPAND_TOOL.name, spec, self._expand))
        agent.hooks.add_callback(BeforeModelCallEvent, self._join_last)
        agent.hooks.add_callback(BeforeToolCallEvent, self._check)

    def _join_last(self, event: BeforeModelCallEvent) -> None:
        """The middleware that is added last is the innermost, so it sees the messages as the model will."""
        if event.agent not in self._joined:
            self._joined.add(event.agent)
            event.agent.add_middleware(InvokeModelStage, self._invoke_model)

    async def _invoke_model(self, context: InvokeModelContext, next_fn: _Next) -> AsyncGenerator[Any, None]:
        config = dict(context.model.get_config() or {})
        session, name = _names(context.agent)
        if [spec["name"] for spec in context.tool_specs] == [EXPAND_TOOL.name]:
            # With no other tool it is of no use, and the model may not take tools at all.
            context = context.replace(tool_specs=[])
        outcome = await awaitable(self._client.transform_messages)(
            context.messages,
            session=session,
            context=name,
            can_expand=any(spec["name"] == EXPAND_TOOL.name for spec in context.tool_specs),
            may_be_cleared=may_be_cleared(config),
            partial=context.model.stateful,
        )
        async for event in next_fn(context.replace(messages=outcome.messages)):
            if isinstance(event, ModelStopReason):
                _, _, counts, _ = event["stop"]
                if counts["totalTokens"]:
                    await awaitable(self._client.report_usage)(outcome, _usage_of(counts, config.get("model_id", "")))
            yield event

    async def _check(self, event: BeforeToolCallEvent) -> None:
        if event.cancel_tool:
            return
        use = event.tool_use
        check_call = awaitable(self._client.context(*_names(event.agent)).check_call)
        verdict = await check_call(use["name"], use["input"], call_id=use["toolUseId"], can_rewrite=True)
        if verdict.block_reason:
            event.cancel_tool = verdict.block_reason
        elif verdict.arguments is not None:
            event.tool_use = {**use, "input": verdict.arguments}

    def _expand(self, use: ToolUse, /, **_: Any) -> ToolResult:
        expansion = self._client.expand(use["input"])
        return {
            "toolUseId": use["toolUseId"],
            "status": "error" if expansion.is_error else "success",
            "content": [{"text": expansion.text}],
        }


def _names(agent: Any) -> tuple[str, str]:
    """Returns the session and the context."""
    return agent.session_id, "main" if agent.agent_id == "default" else agent.agent_id


def _usage_of(counts: StrandsUsage, model: str) -> Usage:
    read, written = counts.get("cacheReadInputTokens", 0), counts.get("cacheWriteInputTokens", 0)
    # Some providers count the cache as input too. Only the total tells which.
    includes_cache = counts["inputTokens"] + counts["outputTokens"] == counts["totalTokens"]
    return Usage(
        model=model,
        input_tokens=counts["inputTokens"] - (read + written if includes_cache else 0),
        cache_read_tokens=read,
        cache_write_tokens=written,
        output_tokens=counts["outputTokens"],
    )
