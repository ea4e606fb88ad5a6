"""Stands in for Hermes's plugin loader, with its rules for hooks and middleware.

Hermes logs and ignores a callback's exception. Here it fails the test.
"""

import copy
import importlib.util
import sys
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import yaml

HOME = Path.home() / ".hermes"
CONFIG = yaml.safe_load((HOME / "config.yaml").read_text())


class Plugins:
    """Also the context that each plugin registers with."""

    def __init__(self):
        self.hooks, self.middleware, self.tools = defaultdict(list), defaultdict(list), {}
        self._manager = SimpleNamespace(_hooks=self.hooks, _middleware=self.middleware)
        for manifest in sorted(HOME.glob("plugins/*/plugin.yaml")):
            name = yaml.safe_load(manifest.read_text())["name"]
            if name in CONFIG["plugins"]["enabled"]:
                spec = importlib.util.spec_from_file_location(f"loaded_{name}", manifest.with_name("__init__.py"))
                sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
                spec.loader.exec_module(module)
                module.register(self)

    def register_hook(self, name, callback):
        self.hooks[name].append(callback)

    def register_middleware(self, kind, callback):
        self.middleware[kind].append(callback)

    def register_tool(self, name, toolset, schema, handler):
        self.tools[name] = (schema, handler)

    def fire(self, name, **event):
        """Every callback gets the same event, whatever the others return."""
        return [answer for hook in self.hooks[name] if (answer := hook(**event)) is not None]

    def rewrite(self, kind, key, value, **event):
        """Request middleware shares one copy, and the last to return one wins."""
        event |= {key: copy.deepcopy(value), f"original_{key}": copy.deepcopy(value)}
        answers = [answer for middleware in self.middleware[kind] if (answer := middleware(**event))]
        return answers[-1][key] if answers else event[key]

    def execute(self, request, send, **event):
        """Execution middleware nests, the first outermost."""
        chain = list(self.middleware["llm_execution"])

        def call(depth, request):
            if depth == len(chain):
                return send(request)
            return chain[depth](request=request, next_call=lambda inner: call(depth + 1, inner), **event)

        return call(0, request)
