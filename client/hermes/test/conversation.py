"""A conversation in Hermes itself, with the toolsets that its CLI would choose."""

import contextvars
import threading
from concurrent.futures import ThreadPoolExecutor

from hermes_cli.config import load_config
from hermes_cli.plugins import PluginManager, discover_plugins
from hermes_cli.tools_config import _get_platform_tools
from hermes_state import SessionDB
from run_agent import AIAgent

discover_plugins()
invoke_on_caller = PluginManager.invoke_hook


def invoke_on_worker(*args, **event):
    with ThreadPoolExecutor(1) as worker:
        return worker.submit(contextvars.copy_context().run, invoke_on_caller, *args, **event).result()


class Conversation:
    def __init__(self, session):
        config = load_config()
        model = config["model"]
        self.store = SessionDB()
        self.messages = self.store.get_messages_as_conversation(session)
        self.agent = AIAgent(
            model=model["default"],
            **{key: model[key] for key in ("provider", "base_url", "api_key", "api_mode")},
            enabled_toolsets=sorted(_get_platform_tools(config, "cli")),
            platform="cli",
            session_id=session,
            session_db=self.store,
            quiet_mode=True,
            tool_delay=0,
        )

    def say(self, prompt):
        outcome = self.agent.run_conversation(prompt, conversation_history=self.messages, task_id=self.agent.session_id)
        assert not outcome.get("error"), outcome["error"]
        self.messages = outcome["messages"]

    def compact(self):
        self.messages, _ = self.agent._compress_context(self.messages, None, force=True)

    def rewind(self):
        last = max(at for at, message in enumerate(self.messages) if message["role"] == "user")
        self.messages = self.messages[:last]
        session = self.agent.session_id
        self.store.rewind_to_message(session, self.store.list_recent_user_messages(session)[0]["id"])

    def run_hooks_on(self, threads):
        """Later versions give each hook a thread, so that they can abandon a slow one."""
        PluginManager.invoke_hook = invoke_on_worker if threads == "workers" else invoke_on_caller

    def review(self):
        self.agent._spawn_background_review(list(self.messages), review_skills=True)
        for thread in threading.enumerate():
            if thread.name == "bg-review":
                thread.join()
