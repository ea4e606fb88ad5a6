"""A small agent loop that calls plugins when Hermes does, with the same arguments."""

import json
import urllib.request
import uuid
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import standin_tools as tools
from loader import CONFIG, HOME, Plugins

PLUGINS = Plugins()
WINDOW = CONFIG["model"]["context_length"]


class Conversation:
    def __init__(self, session):
        self.session = self.task = session
        self.context_compressor = SimpleNamespace(context_length=WINDOW)
        self._memory_write_origin = "assistant_tool"
        self.file = HOME / f"{session}.json"
        self.messages = json.loads(self.file.read_text()) if self.file.exists() else []

    def say(self, prompt):
        run_turn(self, prompt)
        self.file.write_text(json.dumps(self.messages))

    def compact(self):
        """Keeps the last two turns. No hook is told."""
        summary = {"role": "user", "content": "[CONTEXT COMPACTION] Tools were used."}
        self.messages = [summary, *self.messages[self.turn_starts()[-2] :]]

    def rewind(self):
        del self.messages[self.turn_starts()[-1] :]

    def review(self):
        fork = Conversation(self.session)
        fork.task, fork._memory_write_origin = str(uuid.uuid4()), "background_review"
        run_turn(fork, "Review the conversation above.")

    def turn_starts(self):
        return [at for at, message in enumerate(self.messages) if message["role"] == "user"]


def run_turn(agent, prompt):
    ids = {"session_id": agent.session, "task_id": agent.task, "turn_id": str(uuid.uuid4())}
    agent.messages.append({"role": "user", "content": prompt})
    PLUGINS.fire("pre_llm_call", user_message=prompt, conversation_history=list(agent.messages), **ids)
    schemas = [{"name": name} for name in (*tools.PLAIN, "execute_code", "delegate_task")]
    schemas += [schema for schema, _ in PLUGINS.tools.values()]
    while True:
        request = {"messages": agent.messages, "tools": [{"type": "function", "function": s} for s in schemas]}
        request = PLUGINS.rewrite("llm_request", "request", request, **ids)
        PLUGINS.fire("pre_api_request", conversation_history=list(agent.messages), **ids)
        message = PLUGINS.execute(request, ask_model, **ids)
        agent.messages.append(message)
        if not message.get("tool_calls"):
            break
        with ThreadPoolExecutor(8) as pool:
            agent.messages.extend(pool.map(lambda call: answer(call, ids), message["tool_calls"]))
    PLUGINS.fire("on_session_end", **ids)
    return message["content"]


def ask_model(request):
    url = CONFIG["model"]["base_url"] + "/chat/completions"
    with urllib.request.urlopen(url, json.dumps(request).encode()) as response:
        return json.load(response)["choices"][0]["message"]


def answer(call, ids):
    tool = call["function"]["name"]
    result = call_tool(tool, json.loads(call["function"]["arguments"]), {**ids, "tool_call_id": call["id"]})
    return {"role": "tool", "tool_call_id": call["id"], "content": tools.deliver(tool, result, WINDOW)}


def call_tool(tool, args, ids):
    event = {"tool_name": tool, **ids}
    args = PLUGINS.rewrite("tool_request", "args", args, **event)
    for directive in PLUGINS.fire("pre_tool_call", args=args, **event):
        assert directive["action"] == "block", "a plugin approved a call"
        return tools.dumps(error=directive["message"])
    if tool == "delegate_task":
        return delegate(args["goal"], ids)
    if tool == "execute_code":
        nested = {**ids, "session_id": "", "turn_id": "", "tool_call_id": ""}
        result = tools.execute_code(args["code"], lambda tool, args: call_tool(tool, args, nested))
    elif tool in tools.PLAIN:
        result = tools.PLAIN[tool](**args)
    else:
        result = PLUGINS.tools[tool][1](args, session_id=ids["session_id"], task_id=ids["task_id"], user_task=None)
    replies = PLUGINS.fire("transform_tool_result", args=args, result=result, status="ok", **event)
    return next((reply for reply in replies if isinstance(reply, str)), result)


def delegate(goal, ids):
    child = Conversation(str(uuid.uuid4()))
    PLUGINS.fire("subagent_start", parent_session_id=ids["session_id"], child_session_id=child.session)
    return tools.dumps(results=[{"summary": run_turn(child, goal)}])
