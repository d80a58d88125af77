"""What the httpx and requests adapters share."""

from __future__ import annotations

import threading
import time
import weakref
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TypedDict

from ._errors import Denied
from ._native import _Answer, _Call, _Session, site_of

# They describe the bytes on the wire, and the body that is handed on is decoded.
_FRAMING = ("content-encoding", "content-length", "transfer-encoding", "mannerly-receipt")


class Options(TypedDict, total=False):
    """The keywords that every adapter takes after its policy file."""

    data: str | PathLike[str]
    """The data folder, `mannerly-data` by default. One adapter can have it at a time."""
    database: str | None
    """A PostgreSQL URL in its place, which several processes can share."""
    allow_private: bool
    """Permits loopback and private addresses."""
    resolve: dict[str, str] | dict[str, list[str]]
    """Gives each host one address, or a list to try in turn."""
    ca_file: str | PathLike[str] | None
    """Certificate authorities to trust in place of Mozilla's."""
    start_urls: Sequence[str]
    """URLs that count as listed, like those of `mannerly crawl`."""
    patience: float
    """The longest wait in seconds that is slept through, 300 by default. A longer one is a denial."""


def check(method: str, headers: Mapping[str, str], *, has_body: bool) -> None:
    """Denies a request that would mean something else without the parts that are never sent."""
    if method != "GET" or has_body:
        raise Denied("only GET is sent, and without a body", "method")
    if "Authorization" in headers:
        raise Denied("the bot never logs in", "login")


def headers_of(answer: _Answer) -> list[tuple[str, str]]:
    kept = [(name, value) for name, value in answer.headers if name not in _FRAMING]
    return [*kept, ("content-length", str(len(answer.body))), ("mannerly-receipt", str(answer.receipt))]


class Session:
    def __init__(self, policy: str | PathLike[str], options: Options) -> None:
        self.native = _Session(policy, **options)
        # A program that never closes it still saves, and its runs are resumed.
        weakref.finalize(self, self.native.close, False)
        self._queues: weakref.WeakValueDictionary[str | None, threading.Semaphore] = (
            weakref.WeakValueDictionary()
        )
        self._queues_lock = threading.Lock()

    def fetch(self, url: str, headers: Mapping[str, str], kind: str | None, depth: int) -> _Answer:
        with self._queues_lock:
            queue = self._queues.setdefault(site_of(url), threading.Semaphore())
        # Only a site's first caller asks, which spares the gate a crowd.
        with queue:
            call = self.start(url, headers, kind, depth)
            while isinstance(step := call.advance(), float):
                time.sleep(step)
            call.deliver(step)
            return step

    def start(self, url: str, headers: Mapping[str, str], kind: str | None, depth: int) -> _Call:
        texts = [(name, value) for name, value in headers.items() if isinstance(value, str)]
        return self.native.start(url, texts, kind, min(depth, 255))
