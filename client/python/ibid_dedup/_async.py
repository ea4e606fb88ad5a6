"""The client for asyncio. Its methods are those of the blocking client, which documents them."""

from __future__ import annotations

import asyncio
import functools
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from ._client import Client, Context
from ._options import ClientOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack

_P = ParamSpec("_P")
_T = TypeVar("_T")


def awaitable(blocking: Callable[_P, _T]) -> Callable[_P, Coroutine[Any, Any, _T]]:
    @functools.wraps(blocking)
    async def run(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        # A thread of its own, since waiting for one of the loop's would not count towards the deadline.
        executor = ThreadPoolExecutor(1, "ibid")
        future = executor.submit(blocking, *args, **kwargs)
        executor.shutdown(wait=False)
        return await asyncio.wrap_future(future)

    return run


class AsyncClient:
    """Is like `Client`, and never blocks the event loop."""

    def __init__(self, **options: Unpack[ClientOptions]) -> None:
        self._client = Client(**options)
        self.transform_messages = awaitable(self._client.transform_messages)
        self.report_usage = awaitable(self._client.report_usage)
        self.expand = awaitable(self._client.expand)
        self.report = awaitable(self._client.report)

    def context(self, session: str, name: str = "main") -> AsyncContext:
        return AsyncContext(self._client.context(session, name))


class AsyncContext:
    """Is like `Context`. Get it from `AsyncClient.context`."""

    def __init__(self, context: Context) -> None:
        self.transform_result = awaitable(context.transform_result)
        self.restore_orphans = awaitable(context.restore_orphans)
        self.check_call = awaitable(context.check_call)
        self.report_usage = awaitable(context.report_usage)
