"""Rewrites the input between the runner and the model."""

import contextlib
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any

from agents import Model, ModelProvider, ModelResponse, ModelSettings, Tool, TResponseInputItem
from agents.handoffs import get_conversation_history_wrappers
from agents.items import TResponseStreamEvent

from .._adapting import has_expand_tool, is_partial, may_be_cleared
from .._async import awaitable
from .._values import Outcome, Usage
from ._run import ModelCall, current_call

_Input = str | list[TResponseInputItem]

_WAS_TRANSCRIPT = "ibid_transcript"


def folding(model: str | Model | None) -> str | Model | None:
    """A model that is given by name is wrapped by the provider."""
    return FoldingModel(model) if isinstance(model, Model) and not isinstance(model, FoldingModel) else model


class FoldingProvider(ModelProvider):
    def __init__(self, provider: ModelProvider) -> None:
        self._provider = provider

    def get_model(self, model_name: str | None) -> Model:
        model = self._provider.get_model(model_name)
        return model if isinstance(model, FoldingModel) else FoldingModel(model)

    async def aclose(self) -> None:
        await self._provider.aclose()


class FoldingModel(Model):
    """Outside a run with ibid it changes nothing."""

    def __init__(self, model: Model) -> None:
        self._wrapped = model
        # The base class has a default for each of these, which would hide the model's own.
        for name in vars(Model):
            if not name.startswith("__") and name not in vars(FoldingModel) and callable(getattr(model, name)):
                setattr(self, name, getattr(model, name))

    def __getattr__(self, name: str) -> Any:
        if name == "_wrapped":  # as while it is being copied
            raise AttributeError(name)
        return getattr(self._wrapped, name)

    async def get_response(
        self,
        system_instructions: str | None,
        input: _Input,
        model_settings: ModelSettings,
        tools: list[Tool],
        *args: Any,
        **kwargs: Any,
    ) -> ModelResponse:
        request = _Request(self._wrapped)
        outgoing = await request.rewrite(input, model_settings, tools, kwargs)
        response = await self._wrapped.get_response(
            system_instructions, outgoing, model_settings, tools, *args, **kwargs
        )
        await request.end(response.usage)
        return response

    async def stream_response(
        self,
        system_instructions: str | None,
        input: _Input,
        model_settings: ModelSettings,
        tools: list[Tool],
        *args: Any,
        **kwargs: Any,
    ) -> AsyncIterator[TResponseStreamEvent]:
        request = _Request(self._wrapped)
        outgoing = await request.rewrite(input, model_settings, tools, kwargs)
        events = self._wrapped.stream_response(system_instructions, outgoing, model_settings, tools, *args, **kwargs)
        async with contextlib.AsyncExitStack() as stack:
            if isinstance(events, AsyncGenerator):
                stack.push_async_callback(events.aclose)
            async for event in events:
                if event.type == "response.completed" or event.type == "response.incomplete":
                    await request.end(event.response.usage)
                yield event


def _is_transcript(item: object) -> bool:
    """A hand-off that nests the history copies it, results and all, into an assistant's message."""
    opening, _ = get_conversation_history_wrappers()
    return isinstance(item, dict) and item.get("role") == "assistant" and opening in str(item.get("content"))


def _as_given(item: Any) -> Any:
    if not isinstance(item, dict) or _WAS_TRANSCRIPT not in item:
        return item
    return {key: value for key, value in item.items() if key != _WAS_TRANSCRIPT} | {"role": "assistant"}


class _Request:
    """One try at a model call."""

    def __init__(self, model: Model) -> None:
        call = current_call.get()
        self._call: ModelCall | None = call if call and not call.is_over else None
        self._model_name = str(getattr(model, "model", ""))
        self._outcome: Outcome[Any] | None = None

    async def rewrite(self, given: _Input, settings: ModelSettings, tools: list[Tool], more: dict[str, Any]) -> _Input:
        if self._call is None:
            return given
        items: list[Any] = [{"role": "user", "content": given}] if isinstance(given, str) else given
        # The model's own words are not redacted, and a transcript only poses as those.
        listed = [{**item, "role": "user", _WAS_TRANSCRIPT: True} if _is_transcript(item) else item for item in items]
        self._outcome = await awaitable(self._call.client.transform_messages)(
            listed,
            session=self._call.session,
            context=self._call.context,
            can_expand=has_expand_tool(tools),
            may_be_cleared=may_be_cleared(vars(settings)),
            partial=is_partial(more, vars(settings)),
        )
        return [_as_given(item) for item in self._outcome.messages]

    async def end(self, counts: Any) -> None:
        if self._call is None or self._outcome is None:
            return
        self._call.is_over = True
        if counts and counts.input_tokens:
            await awaitable(self._call.client.report_usage)(self._outcome, self._usage_of(counts))

    def _usage_of(self, counts: Any) -> Usage:
        read = getattr(counts.input_tokens_details, "cached_tokens", None) or 0
        written = getattr(counts.input_tokens_details, "cache_write_tokens", None) or 0
        return Usage(
            model=self._model_name,
            input_tokens=counts.input_tokens - read - written,
            cache_read_tokens=read,
            cache_write_tokens=written,
            output_tokens=counts.output_tokens,
        )
