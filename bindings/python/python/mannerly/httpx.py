"""Transports that make an httpx client keep a policy's promises.

    httpx.Client(transport=mannerly.httpx.Transport("mannerly.toml"))
    httpx.AsyncClient(transport=mannerly.httpx.AsyncTransport("mannerly.toml"))

A request that is not permitted raises `mannerly.Denied`. Closing the client ends its sites' runs, unless an
exception ends its `with` block. A request's `extensions` may give its `kind` and its `depth`.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from types import TracebackType
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import anyio
import anyio.to_thread
import httpx

from ._errors import Failed
from ._native import _Answer, site_of
from ._session import Options, Session, check, headers_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["AsyncTransport", "Transport"]

# A request holds a thread while it is on the network, and none while it waits.
_THREADS = 256


class Transport(httpx.BaseTransport):
    """For `httpx.Client`. Threads can share it."""

    def __init__(self, policy: str | PathLike[str], **options: Unpack[Options]) -> None:
        """Raises PolicyError, or OSError if the state cannot be opened or another crawl has it."""
        self._session = Session(policy, options)

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        with _transport_errors():
            return _response(request, self._session.fetch(*_wanted(request)))

    def end_runs(self) -> None:
        """Says that a pass is done, in a program that keeps its client for the next."""
        self._session.native.end_runs()

    def close(self) -> None:
        self._session.native.close(True)

    def __exit__(
        self,
        exc_type: type[BaseException] | None = None,
        exc_value: BaseException | None = None,
        traceback: TracebackType | None = None,
    ) -> None:
        self._session.native.close(exc_type is None)


class AsyncTransport(httpx.AsyncBaseTransport):
    """For `httpx.AsyncClient`, under asyncio or trio. A request may be cancelled at any time."""

    def __init__(self, policy: str | PathLike[str], **options: Unpack[Options]) -> None:
        """Raises PolicyError, or OSError if the state cannot be opened or another crawl has it."""
        self._session = Session(policy, options)
        self._threads = anyio.CapacityLimiter(_THREADS)
        self._queues: WeakValueDictionary[str | None, anyio.Lock] = WeakValueDictionary()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        wanted, run = _wanted(request), anyio.to_thread.run_sync
        async with self._queues.setdefault(site_of(wanted[0]), anyio.Lock()):
            with _transport_errors():
                call = await run(self._session.start, *wanted, limiter=self._threads)
                # After a cancellation the thread still reports its answer to the gate.
                while isinstance(
                    step := await run(call.advance, abandon_on_cancel=True, limiter=self._threads), float
                ):
                    await anyio.sleep(step)
            call.deliver(step)
            return _response(request, step)

    async def end_runs(self) -> None:
        """Says that a pass is done, in a program that keeps its client for the next."""
        await anyio.to_thread.run_sync(self._session.native.end_runs)

    async def aclose(self) -> None:
        await self.__aexit__()

    async def __aexit__(
        self,
        exc_type: type[BaseException] | None = None,
        exc_value: BaseException | None = None,
        traceback: TracebackType | None = None,
    ) -> None:
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(self._session.native.close, exc_type is None)


def _wanted(request: httpx.Request) -> tuple[str, httpx.Headers, str | None, int]:
    headers, extensions = request.headers, request.extensions
    check(request.method, headers, has_body="Content-Length" in headers or "Transfer-Encoding" in headers)
    return str(request.url), headers, extensions.get("kind"), extensions.get("depth", 0)


@contextmanager
def _transport_errors() -> Iterator[None]:
    try:
        yield
    except Failed as failure:
        unreached = failure.reason in ("no_connection", "unresolved")
        raise (httpx.ConnectError if unreached else httpx.TransportError)(str(failure)) from failure


def _response(request: httpx.Request, answer: _Answer) -> httpx.Response:
    # httpx takes a response's URL from its request, and the gate has followed the redirects.
    request.url = httpx.URL(answer.url)
    request.headers["Host"] = request.url.netloc.decode()
    headers = [(name.encode(), value.encode()) for name, value in headers_of(answer)]
    return httpx.Response(answer.status, headers=headers, stream=httpx.ByteStream(answer.body))
