"""Middleware that comes after ibid's could clear a source unseen."""

import unittest
import uuid

from langchain.agents import create_agent
from langchain.agents.middleware import ModelRetryMiddleware
from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from ibid_dedup.langchain import IbidMiddleware

TEXT = "\n".join(f"line {number} of the text, long enough to fold" for number in range(40))


class EchoModel(FakeMessagesListChatModel):
    def bind_tools(self, *_, **__):
        return self

    def _generate(self, messages, *args, **kwargs):
        self.responses = [AIMessage(messages[-1].text)]
        return super()._generate(messages, *args, **kwargs)


def last_result_sent(*middleware):
    messages = [HumanMessage(str(uuid.uuid4()))]
    for call_id in "ab":
        messages.append(AIMessage("", tool_calls=[{"id": call_id, "name": "read", "args": {"path": call_id}}]))
        messages.append(ToolMessage([TEXT], tool_call_id=call_id))
    agent = create_agent(EchoModel(responses=[]), middleware=middleware)
    return agent.invoke({"messages": messages})["messages"][-1].text


class OrderTest(unittest.TestCase):
    def test_it_folds_when_last_or_when_told_to(self):
        self.assertIn("[ibid ", last_result_sent(ModelRetryMiddleware(), IbidMiddleware()))
        self.assertIn("[ibid ", last_result_sent(IbidMiddleware(check_order=False), ModelRetryMiddleware()))

    def test_it_warns_and_folds_nothing_otherwise(self):
        with self.assertWarnsRegex(UserWarning, "Put IbidMiddleware last"):
            self.assertEqual(last_result_sent(IbidMiddleware(), ModelRetryMiddleware()), TEXT)


unittest.main()
