"""An adapter for the OpenAI Agents SDK."""

import dataclasses
from typing import Any

from agents import Agent, RunConfig

from .._adapting import choose_client
from .._async import AsyncClient
from .._client import Client
from ._agents import equip, has_tools, reachable
from ._model import FoldingProvider, folding
from ._run import Run, is_among

__all__ = ["with_ibid"]


def with_ibid(
    agent: Agent[Any],
    run_config: RunConfig | None = None,
    *,
    session: str = "",
    client: Client | AsyncClient | None = None,
) -> RunConfig:
    """Returns the config for a run in which text that the model already has is replaced.

    Only requests change, and never the run's items or its session. The agent, and those that it
    hands off to or uses as tools, gain the expand tool and a guard on their tools.
    session names the conversation, and defaults to the config's group_id.
    """
    config = run_config or RunConfig()
    main_agents = reachable(agent, through_tools=False)
    # A hand-off passes on the results of another agent's tools.
    history_has_results = any(has_tools(member) for member in main_agents)
    for member in reachable(agent, through_tools=True):
        is_main = is_among(member, main_agents)
        equip(member, gets_results=history_has_results if is_main else has_tools(member))
    run = Run(
        client=choose_client(client, "openai-agents"),
        session=session or config.group_id or "",
        main_agents=main_agents,
        own_filter=config.call_model_input_filter,
    )
    return dataclasses.replace(
        config,
        model=folding(config.model),
        model_provider=FoldingProvider(config.model_provider),
        call_model_input_filter=run,
    )
