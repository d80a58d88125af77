"""A requests session that keeps a policy's promises.

    session = mannerly.requests.Session("mannerly.toml")

A request that is not permitted raises `mannerly.Denied`. Closing the session ends its sites' runs, unless an
exception ends its `with` block. `get` also takes a request's `kind` and its `depth`.
"""

from __future__ import annotations

import io
from contextvars import ContextVar
from http.client import responses
from os import PathLike
from typing import TYPE_CHECKING, Any

import requests
from requests.adapters import BaseAdapter, HTTPAdapter
from urllib3 import HTTPHeaderDict, HTTPResponse

from . import _session
from ._errors import Denied, Failed

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Session"]

# requests has no place for further arguments between a session and its adapter.
_kind_and_depth: ContextVar[tuple[str | None, int]] = ContextVar("kind_and_depth", default=(None, 0))


class Session(requests.Session):
    """Threads can share it. An adapter that is mounted on it is not used, because it would skip the gate."""

    def __init__(self, policy: str | PathLike[str], **options: Unpack[_session.Options]) -> None:
        """Raises PolicyError, or OSError if the state cannot be opened or another crawl has it."""
        super().__init__()
        # The environment's proxies and .netrc are meant for other traffic.
        self.trust_env = False
        self._session = _session.Session(policy, options)
        self._adapter = _Adapter(self._session)

    def request(
        self, *args: Any, kind: str | None = None, depth: int = 0, **kwargs: Any
    ) -> requests.Response:
        earlier = _kind_and_depth.set((kind, depth))
        try:
            return super().request(*args, **kwargs)
        finally:
            _kind_and_depth.reset(earlier)

    def get_adapter(self, url: str) -> BaseAdapter:
        return self._adapter

    def end_runs(self) -> None:
        """Says that a pass is done, in a program that keeps its session for the next."""
        self._session.native.end_runs()

    def close(self) -> None:
        self._session.native.close(True)

    def __exit__(self, *exception: object) -> None:
        self._session.native.close(not any(exception))


class _Adapter(HTTPAdapter):
    def __init__(self, session: _session.Session) -> None:
        super().__init__()
        self._session = session

    def send(self, request: requests.PreparedRequest, *_: Any, **settings: Any) -> requests.Response:
        headers: Any = request.headers
        _session.check(request.method or "", headers, has_body=bool(request.body))
        if any((settings.get("proxies") or {}).values()):
            raise Denied("no proxy is used", "proxy")
        try:
            answer = self._session.fetch(request.url or "", headers, *_kind_and_depth.get())
        except Failed as failure:
            raise requests.ConnectionError(str(failure), request=request) from failure
        raw = HTTPResponse(
            io.BytesIO(answer.body),
            HTTPHeaderDict(_session.headers_of(answer)),
            answer.status,
            reason=responses.get(answer.status, ""),
            preload_content=False,
        )
        response = self.build_response(request, raw)
        response.url = answer.url
        return response
