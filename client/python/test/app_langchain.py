"""An application on LangChain, with a checkpointer on disk."""

import asyncio
import sys

from application import hits, save, serve
from langchain.agents import create_agent
from langchain.agents.middleware import ClearToolUsesEdit, ContextEditingMiddleware, SummarizationMiddleware
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from ibid_dedup.langchain import IbidMiddleware

model = ChatOpenAI(model="gpt-4.1", stream_usage=True)


def search(ids: list[int]) -> list[dict]:
    """Searches the passages."""
    return hits(ids)


def delegate(input: str) -> str:
    """Runs a sub-agent."""
    helper = create_agent(model, [search], middleware=[IbidMiddleware()], checkpointer=False)
    return helper.invoke({"messages": [input]})["messages"][-1].text


def agent_for(mode, checkpointer):
    reducers = {
        "": [],
        "trim": [ContextEditingMiddleware(edits=[ClearToolUsesEdit(trigger=1, keep=2)])],
        "summarise": [SummarizationMiddleware(model, trigger=("messages", 8), keep=("messages", 5))],
    }
    middleware = [*reducers[mode], IbidMiddleware()]
    return create_agent(model, [search, save, delegate], middleware=middleware, checkpointer=checkpointer)


def take_turn(session, prompt, mode):
    config = {"configurable": {"thread_id": session}}
    with SqliteSaver.from_conn_string("checkpoints.db") as saver:
        agent = agent_for(mode, saver)
        agent.invoke({"messages": [prompt]}, config)
        return agent.get_state(config).values


async def stream_turn(session, prompt, mode):
    config = {"configurable": {"thread_id": session}}
    async with AsyncSqliteSaver.from_conn_string("checkpoints.db") as saver:
        agent = agent_for(mode, saver)
        async for _ in agent.astream({"messages": [prompt]}, config, stream_mode="messages"):
            pass
        return (await agent.aget_state(config)).values


with asyncio.Runner() as runner:
    serve(take_turn if sys.argv[1] == "blocking" else lambda **turn: runner.run(stream_turn(**turn)))
