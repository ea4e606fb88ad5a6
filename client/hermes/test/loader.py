"""Hermes's own plugin manager, for tests that call hooks without a conversation."""

from hermes_cli import middleware, plugins
from tools.registry import registry


class Plugins:
    """Loads every plugin afresh, as a restart of Hermes does. Only the latest one works."""

    def __init__(self):
        plugins.discover_plugins(force=True)
        manager = plugins.get_plugin_manager()
        self.hooks, self.middleware = manager._hooks, manager._middleware
        self.fire = manager.invoke_hook
        self.execute = middleware.run_llm_execution_middleware
        self.call_tool = registry.dispatch
