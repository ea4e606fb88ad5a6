"""An application on Strands, with its sessions on disk."""

import functools

from application import hits, save, serve
from strands import Agent, tool
from strands.agent.conversation_manager import SlidingWindowConversationManager, SummarizingConversationManager
from strands.models.openai import OpenAIModel
from strands.session import FileSessionManager

from ibid_dedup.strands import IbidPlugin

plugin = IbidPlugin()


def new_agent(tools, **options):
    return Agent(OpenAIModel(model_id="gpt-4.1"), tools=tools, plugins=[plugin], callback_handler=None, **options)


@tool
def search(ids: list[int]) -> dict:
    """Searches the passages."""
    return {"status": "success", "content": [{"json": {"hits": hits(ids)}}]}


@tool
def delegate(input: str) -> str:
    """Runs a sub-agent."""
    return str(new_agent([search])(input))


@functools.cache
def agent_for(session):
    return new_agent([search, tool(save), delegate], session_manager=FileSessionManager(session, "sessions"))


def take_turn(session, prompt, mode):
    agent = agent_for(session)
    if mode == "trim":
        SlidingWindowConversationManager(window_size=4, should_truncate_results=False).apply_management(agent)
    if mode == "summarise":
        SummarizingConversationManager(summary_ratio=0.5, preserve_recent_messages=4).reduce_context(agent)
    agent(prompt)
    return agent.messages


serve(take_turn)
