"""A whole agent with a retriever. Its model is scripted, so it runs offline.

Install the package as docs/python.md says, and run: python examples/python/agent.py
"""

import json
import re
import uuid
from pathlib import Path
from typing import Any

from ibid_dedup import EXPAND_TOOL, Client

Message = dict[str, Any]

PASSAGES = (Path(__file__).parent.parent / "handbook.txt").read_text().strip().split("\n\n")
QUESTIONS = [
    "How long does a refund take?",
    "Is the label for a return free, and when is the refund released?",
    "Do I get a refund or a replacement for a damaged parcel?",
    "Is shipping refunded for a faulty item?",
]


def words_in(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))


def search(query: str) -> str:
    """Returns the three passages that share the most words with the query."""
    scores = [len(words_in(query) & words_in(passage)) for passage in PASSAGES]
    best = sorted(range(len(PASSAGES)), key=lambda number: -scores[number])[:3]
    return json.dumps([{"id": number, "score": scores[number], "text": PASSAGES[number]} for number in best])


def call_model(messages: list[Message]) -> Message:
    """Searches for each question, and then answers. A real model would be offered search and EXPAND_TOOL."""
    if messages[-1]["role"] == "tool":
        return {"role": "assistant", "content": "The handbook answers that."}
    function = {"name": "search", "arguments": json.dumps({"query": messages[-1]["content"]})}
    call = {"id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def run_tool(ibid: Client, session: str, name: str, arguments: str) -> str:
    if name == EXPAND_TOOL.name:
        return ibid.expand(arguments).text
    verdict = ibid.context(session).check_call(name, arguments)
    return verdict.block_reason or search(**json.loads(arguments))


def answer(ibid: Client, session: str, history: list[Message]) -> None:
    """Calls the model until it calls no tool. The history keeps the original texts."""
    while True:
        outcome = ibid.transform_messages(history, session=session, can_expand=True)
        if outcome.tokens_in:
            print(f"  the hits have {outcome.tokens_in} tokens, and the model gets {outcome.tokens_out}")
        reply = call_model(outcome.messages)
        history.append(reply)
        if not reply.get("tool_calls"):
            return
        for call in reply["tool_calls"]:
            result = run_tool(ibid, session, **call["function"])
            history.append({"role": "tool", "tool_call_id": call["id"], "content": result})


def main() -> None:
    ibid = Client(timeout=30)
    session = f"example-{uuid.uuid4().hex[:8]}"
    history: list[Message] = []
    for question in QUESTIONS:
        print(question)
        history.append({"role": "user", "content": question})
        answer(ibid, session, history)
    report = ibid.report(session)
    print(f"Saved {report['net_tokens_saved']} of {report['tokens_in']} tokens, net of ibid's own.")


if __name__ == "__main__":
    main()
