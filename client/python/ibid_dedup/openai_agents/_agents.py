"""Gives agents the expand tool and the marker guard."""

from collections.abc import Iterator
from typing import Any

from agents import Agent, FunctionTool, ToolGuardrailFunctionOutput, ToolInputGuardrail, ToolInputGuardrailData
from agents.tool_context import ToolContext

from .._adapting import UNNAMED_SESSION, choose_client, has_expand_tool
from .._async import awaitable
from .._expand import EXPAND_TOOL
from ._model import folding
from ._run import is_among, run_of


def reachable(first: Agent[Any], *, through_tools: bool) -> list[Agent[Any]]:
    found = [first]
    for agent in found:
        for other in _called_by(agent, through_tools=through_tools):
            if isinstance(other, Agent) and not is_among(other, found):
                found.append(other)
    return found


def _called_by(agent: Agent[Any], *, through_tools: bool) -> Iterator[object]:
    """The SDK has no public way from a Handoff or a tool to its agent. One that is missed gets no expand tool."""
    for handoff in agent.handoffs:
        reference = getattr(handoff, "_agent_ref", None)
        yield reference() if reference else handoff
    if through_tools:
        yield from (getattr(tool, "_agent_instance", None) for tool in agent.tools)


def has_tools(agent: Agent[Any]) -> bool:
    return bool(agent.tools or agent.mcp_servers)


def equip(agent: Agent[Any], *, gets_results: bool) -> None:
    """It makes new lists, which clones of an agent would share. A second call changes nothing."""
    model = folding(agent.model)
    if model is not agent.model:
        agent.model = model
    # Under any other behaviour, an expansion could become the run's final output.
    goes_on = agent.tool_use_behavior == "run_llm_again" or isinstance(agent.tool_use_behavior, dict)
    if gets_results and goes_on and not has_expand_tool(agent.tools):
        agent.tools = [*agent.tools, _expand_tool()]
    guarded: list[Any] = [*(tool for tool in agent.tools if isinstance(tool, FunctionTool)), *agent.mcp_servers]
    for holder in guarded:
        guardrails = getattr(holder, "tool_input_guardrails", None) or []
        if _GUARD not in guardrails:
            holder.tool_input_guardrails = [*guardrails, _GUARD]


def _expand_tool() -> FunctionTool:
    # A strict schema would make the model give every optional argument.
    return FunctionTool(
        EXPAND_TOOL.name, EXPAND_TOOL.description, EXPAND_TOOL.input_schema, _expand, strict_json_schema=False
    )


async def _expand(context: ToolContext[Any], arguments: str) -> str:
    run = run_of(context)
    client = run.client if run else choose_client(None, "openai-agents")
    expansion = await awaitable(client.expand)(arguments)
    return expansion.text


async def _guard(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
    call, run = data.context, run_of(data.context)
    if run is None:
        return ToolGuardrailFunctionOutput.allow()
    context = run.client.context(run.session or UNNAMED_SESSION, run.context_of(data.agent))
    verdict = await awaitable(context.check_call)(call.tool_name, call.tool_arguments, call_id=call.tool_call_id)
    if verdict.block_reason:
        return ToolGuardrailFunctionOutput.reject_content(verdict.block_reason)
    return ToolGuardrailFunctionOutput.allow()


_GUARD: ToolInputGuardrail[Any] = ToolInputGuardrail(_guard, name="ibid")
