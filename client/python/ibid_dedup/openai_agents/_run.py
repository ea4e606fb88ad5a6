"""Tells models and tools, which outlive a run, what run they are called for."""

import inspect
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from agents import Agent
from agents.run_config import CallModelData, CallModelInputFilter, ModelInputData
from agents.tool_context import ToolContext

from .._client import Client


@dataclass
class ModelCall:
    client: Client
    session: str
    context: str
    is_over: bool = False
    """The variable keeps its value in the caller's task, where a run without ibid may follow."""


current_call: ContextVar[ModelCall | None] = ContextVar("ibid_model_call", default=None)


@dataclass(frozen=True, eq=False)
class Run:
    """Is the run's input filter, and leaves the input to the model's wrapper.

    The SDK does not compact a session whose items a filter has changed.
    """

    client: Client
    session: str
    main_agents: list[Agent[Any]]
    """Those that share the conversation through hand-offs."""
    own_filter: CallModelInputFilter | None

    async def __call__(self, data: CallModelData[Any]) -> ModelInputData:
        filtered = self.own_filter(data) if self.own_filter else data.model_data
        if inspect.isawaitable(filtered):
            filtered = await filtered
        current_call.set(ModelCall(self.client, self.session, self.context_of(data.agent)))
        return filtered

    def context_of(self, agent: object) -> str:
        return "main" if is_among(agent, self.main_agents) else getattr(agent, "name", "main")


def is_among(agent: object, agents: list[Agent[Any]]) -> bool:
    """`in` would compare agents field by field, and their hand-offs may lead in a circle."""
    return any(agent is member for member in agents)


def run_of(context: ToolContext[Any]) -> Run | None:
    found = context.run_config and context.run_config.call_model_input_filter
    return found if isinstance(found, Run) else None
