"""The client of ibid, which replaces text that a model already has with short references.

The adapters are in the modules `langchain`, `openai_agents` and `strands`.
"""

from ._async import AsyncClient, AsyncContext
from ._client import Client, Context
from ._expand import EXPAND_TOOL, ToolDefinition
from ._values import Budget, Expansion, Limit, Outcome, RefusedError, Reply, ServiceError, Usage, Verdict

__all__ = [
    "EXPAND_TOOL",
    "AsyncClient",
    "AsyncContext",
    "Budget",
    "Client",
    "Context",
    "Expansion",
    "Limit",
    "Outcome",
    "RefusedError",
    "Reply",
    "ServiceError",
    "ToolDefinition",
    "Usage",
    "Verdict",
]
