"""The tool that gives a marker's text back."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from . import _api as api
from . import _constants as constants
from . import _wire as wire
from ._service import AnsweredError, Caller, Service
from ._values import Expansion


@dataclass(frozen=True)
class ToolDefinition:
    name: str
    description: str
    _schema: str

    @property
    def input_schema(self) -> dict[str, Any]:
        """The JSON Schema of the arguments. Each is a new copy, since frameworks change schemas in place."""
        return dict(json.loads(self._schema))


EXPAND_TOOL = ToolDefinition(
    constants.EXPAND_TOOL_NAME, constants.EXPAND_TOOL_DESCRIPTION, constants.EXPAND_TOOL_SCHEMA
)


def expand(service: Service, arguments: Mapping[str, Any] | str) -> Expansion:
    try:
        asked = dict(json.loads(arguments) if isinstance(arguments, str) else arguments)
    except (ValueError, TypeError):
        return Expansion("The arguments must be an object with the marker's id.", is_error=True)

    def work(call: Caller) -> Expansion:
        request: api.ExpandRequest = {
            "id": wire.name(asked.get("id")),
            "fromLine": wire.count(asked.get("from_line")),
            "toLine": wire.count(asked.get("to_line")),
            "pattern": wire.name(asked.get("pattern")),
            "fence": True,
            "redact": service.options.redact,
        }
        return Expansion(wire.decode(call(api.EXPAND, request).get("text", "")) or constants.EXPAND_EMPTY)

    def failure(error: Exception) -> Expansion:
        return Expansion(str(error) if isinstance(error, AnsweredError) else constants.EXPAND_UNANSWERED, is_error=True)

    return service.attempt(work, failure)
