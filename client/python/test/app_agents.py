"""An application on the OpenAI Agents SDK, with its sessions on disk."""

import asyncio
import json
import sys

from agents import (
    Agent,
    OpenAIChatCompletionsModel,
    OpenAIResponsesCompactionSession,
    RunConfig,
    Runner,
    SQLiteSession,
    function_tool,
    handoff,
    set_tracing_disabled,
)
from agents.run_config import ModelInputData
from application import hits, save, serve
from openai import AsyncOpenAI

from ibid_dedup.openai_agents import with_ibid

set_tracing_disabled(True)
IS_STREAMED = sys.argv[1] == "streamed"
# A name goes to the Responses API through the run's provider, and an instance does not.
model = "gpt-4.1" if IS_STREAMED else OpenAIChatCompletionsModel("gpt-4.1", AsyncOpenAI())


@function_tool
def search(ids: list[int]) -> str:
    """Searches the passages."""
    return json.dumps(hits(ids))


helper = Agent(name="helper", model=model, tools=[search])
expert = Agent(name="expert", model=model, tools=[search])
delegate = helper.as_tool("delegate", "Runs a sub-agent.", on_stream=(lambda _: None) if IS_STREAMED else None)
agent = Agent(name="main", model=model, tools=[search, function_tool(save), delegate], handoffs=[handoff(expert)])


def keep_last_two_turns(data):
    items = data.model_data.input
    prompts = [at for at, item in enumerate(items) if item.get("role") == "user"]
    return ModelInputData(items[prompts[-2] :], data.model_data.instructions)


async def take_turn(session, prompt, mode):
    stored = history = SQLiteSession(session, "sessions.db")
    if mode == "summarise":
        options = {"compaction_mode": "input", "should_trigger_compaction": lambda _: True}
        history = OpenAIResponsesCompactionSession(session, stored, **options)
    own = RunConfig(group_id=session, call_model_input_filter=keep_last_two_turns if mode == "trim" else None)
    if IS_STREAMED:
        result = Runner.run_streamed(agent, prompt, session=history, run_config=with_ibid(agent, own))
        async for _ in result.stream_events():
            pass
    else:
        await Runner.run(agent, prompt, session=history, run_config=with_ibid(agent, own))
        if mode == "summarise":
            # The SDK compacts by itself only after a reply of the Responses API.
            await history.run_compaction({"force": True})
    return await stored.get_items()


with asyncio.Runner() as runner:
    serve(lambda **turn: runner.run(take_turn(**turn)))
