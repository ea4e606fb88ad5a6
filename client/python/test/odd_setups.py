"""The adapters under settings that the scenarios' applications do not have. The models are scripted."""

import asyncio
import copy
import json
import unittest
import uuid

from agents import Agent, Model, ModelResponse, RunConfig, Runner, Usage, function_tool
from langchain.agents import create_agent
from langchain.agents.middleware import ModelRetryMiddleware
from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText

from ibid_dedup import Client
from ibid_dedup.langchain import IbidMiddleware
from ibid_dedup.openai_agents import with_ibid

TEXT = "\n".join(f"line {number} of the text, long enough to fold" for number in range(40))
SECRET = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6"


class EchoModel(FakeMessagesListChatModel):
    """It takes no tools."""

    use_previous_response_id: bool = False

    def _generate(self, messages, *args, **kwargs):
        self.responses = [AIMessage(messages[-1].text)]
        return super()._generate(messages, *args, **kwargs)


def last_result_sent(*middleware, between="", **settings):
    messages = [HumanMessage(str(uuid.uuid4()))]
    for call_id, content in (("a", ""), ("b", between)):
        messages.append(AIMessage(content, tool_calls=[{"id": call_id, "name": "read", "args": {"path": call_id}}]))
        messages.append(ToolMessage([TEXT], tool_call_id=call_id))
    agent = create_agent(EchoModel(responses=[], **settings), middleware=middleware)
    return agent.invoke({"messages": messages})["messages"][-1].text


class LangChainTest(unittest.TestCase):
    def test_it_folds_when_last_or_when_told_to(self):
        self.assertIn("[ibid ", last_result_sent(ModelRetryMiddleware(), copy.deepcopy(IbidMiddleware())))
        self.assertIn("[ibid ", last_result_sent(IbidMiddleware(check_order=False), ModelRetryMiddleware()))

    def test_it_warns_and_folds_nothing_otherwise(self):
        with self.assertWarnsRegex(UserWarning, "Put IbidMiddleware last"):
            self.assertEqual(last_result_sent(IbidMiddleware(), ModelRetryMiddleware()), TEXT)

    def test_a_source_must_be_in_the_request_and_in_view(self):
        self.assertEqual(last_result_sent(IbidMiddleware(), use_previous_response_id=True), TEXT)
        compaction = {"type": "compaction", "content": "So far, so good."}
        for block in (compaction, {"type": "non_standard", "value": compaction}):
            self.assertEqual(last_result_sent(IbidMiddleware(), between=[block]), TEXT)


class CallingModel(Model):
    """Calls these tools in turn, and then answers."""

    def __init__(self, *calls):
        self.calls, self.inputs, self.tools = list(calls), [], []

    async def get_response(self, system_instructions, input, model_settings, tools, *_, **__):
        self.inputs.append(copy.deepcopy(input))
        self.tools = [tool.name for tool in tools]
        if self.calls:
            name = self.calls.pop(0)
            item = ResponseFunctionToolCall(type="function_call", call_id=uuid.uuid4().hex, name=name, arguments="{}")
        else:
            text = ResponseOutputText(type="output_text", text="Done.", annotations=[])
            item = ResponseOutputMessage(type="message", id="m", role="assistant", status="completed", content=[text])
        return ModelResponse([item], Usage(), None)

    def stream_response(self, *_, **__):
        raise NotImplementedError


@function_tool
def token() -> str:
    """Returns a token."""
    return SECRET


class AgentsTest(unittest.TestCase):
    def test_a_nested_history_is_redacted(self):
        model = CallingModel("token", "transfer_to_expert")
        agent = Agent(name="main", model=model, tools=[token], handoffs=[Agent(name="expert", model=model)])
        own = RunConfig(nest_handoff_history=True, tracing_disabled=True)
        Runner.run_sync(agent, "Go.", run_config=with_ibid(agent, own, client=Client(redact=True)))
        self.assertNotIn(SECRET, json.dumps(model.inputs))
        transcript = model.inputs[-1][0]
        self.assertEqual(transcript["role"], "assistant")
        self.assertIn("[ibid redacted: ", str(transcript["content"]))
        self.assertEqual(model.tools, ["ibid_expand"])

    def test_the_expand_tool_is_left_out_where_it_has_no_use(self):
        for options in ({}, {"tools": [token], "tool_use_behavior": "stop_on_first_tool"}):
            model = CallingModel()
            agent = Agent(name="main", model=model, **options)
            Runner.run_sync(agent, "Go.", run_config=with_ibid(agent, RunConfig(tracing_disabled=True)))
            self.assertNotIn("ibid_expand", model.tools)

    def test_a_later_run_without_ibid_is_left_alone(self):
        async def run_twice():
            await Runner.run(agent, "Go.", run_config=with_ibid(agent, own, client=Client(redact=True)))
            await Runner.run(agent, SECRET, run_config=own)

        model, own = CallingModel(), RunConfig(tracing_disabled=True)
        agent = Agent(name="main", model=model)
        asyncio.run(run_twice())
        self.assertIn(SECRET, str(model.inputs[-1]))


unittest.main()
