"""One permitted request on one connection.

Scrapy's own handlers look the host up again and retry on a reused connection, so this one uses aiohttp.
"""

from __future__ import annotations

import asyncio
import io
import ipaddress
import math
import time
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import aiohttp
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from yarl import URL

from .. import Exchange

# The headers that say who is asking, how the message is framed, or on what condition. We set them.
_OURS = (
    "accept-encoding", "connection", "content-length", "cookie", "forwarded", "from", "host",
    "if-modified-since", "if-none-match", "proxy-", "sec-ch-ua", "signature", "transfer-encoding",
    "user-agent", "via", "x-forwarded-", "x-real-ip",
)  # fmt: skip
_CONDITIONS = ("If-None-Match", "If-Modified-Since")
_PIECE_BYTES = 64 * 1024

Validators = tuple[str | None, str | None]


class _Broken(Exception):
    """A broken response."""


class _NoConnection(Exception):
    """Connecting or the TLS handshake failed, so nothing was sent."""


@dataclass
class Answer:
    """What has come back so far."""

    status: int = 0
    protocol: str | None = None
    headers: Headers = field(default_factory=Headers)
    body: io.BytesIO = field(default_factory=io.BytesIO)
    error: str | None = None
    cancelled: bool = False
    connected: bool = True
    stop: StopDownload | None = None

    def response(self, request: Request, address: str) -> Response:
        body = self.body.getvalue()
        response = responsetypes.from_args(headers=self.headers, url=request.url, body=body)(
            url=request.url,
            status=self.status,
            headers=self.headers,
            body=body,
            flags=["download_stopped"] if self.stop else None,
            ip_address=ipaddress.ip_address(address),
            protocol=self.protocol,
        )
        if self.stop and self.stop.fail:
            self.stop.response = response
            raise self.stop
        return response


class Wire:
    def __init__(self, crawler: Crawler, user_agent: str) -> None:
        self._crawler = crawler
        self._max_size = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        local = crawler.settings.get("DOWNLOAD_BIND_ADDRESS")
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                force_close=True, limit=0, local_addr=(local, 0) if isinstance(local, str) else local
            ),
            headers={"User-Agent": user_agent, "Accept-Encoding": "gzip"},
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            middlewares=(_without_retry,),
        )

    async def close(self) -> None:
        await self._session.close()

    async def send(
        self, exchange: Exchange, request: Request, validators: Validators, answer: Answer
    ) -> None:
        """Fills in `answer`, its error included."""
        limit = min(exchange.time_left, request.meta.get("download_timeout") or math.inf)
        try:
            await asyncio.wait_for(self._transfer(exchange, request, validators, answer), limit)
        except asyncio.TimeoutError:
            answer.error = "timed out"
        except _NoConnection as error:
            answer.error, answer.connected = str(error), False
        except (_Broken, aiohttp.ClientError, OSError, zlib.error) as error:
            answer.error = str(error) or type(error).__name__

    async def _transfer(
        self, exchange: Exchange, request: Request, validators: Validators, answer: Answer
    ) -> None:
        url = URL(exchange.url, encoded=True)
        headers = [pair for pair in request.headers.to_tuple_list() if not pair[0].lower().startswith(_OURS)]
        conditions = zip(_CONDITIONS, validators, strict=True)
        headers += [(name, value) for name, value in conditions if value and exchange.is_conditional]
        headers += exchange.signature(request.method).items()
        started = time.monotonic()
        async with self._session.request(
            request.method,
            url.with_host(exchange.address),
            headers=[("Host", url.raw_authority), *headers],
            server_hostname=url.raw_host if url.scheme == "https" else None,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(connect=max(exchange.send_within, 0.001), ceil_threshold=math.inf),
        ) as response:
            request.meta["download_latency"] = time.monotonic() - started
            answer.status, answer.headers = response.status, Headers(response.raw_headers)
            answer.protocol = response.version and f"HTTP/{response.version.major}.{response.version.minor}"
            is_head = request.method == "HEAD"
            # The length of a HEAD's answer is that of a body which does not come.
            shown = [
                pair for pair in response.raw_headers if not is_head or pair[0].lower() != b"content-length"
            ]
            # The gate fails a part of a page, because it does not know that this one was asked for.
            status = 200 if response.status == 206 and "Range" in request.headers else response.status
            if not await asyncio.to_thread(exchange.head, status, shown):
                return
            facts = {"headers": answer.headers, "body_length": response.content_length}
            if (
                not self._is_stopped(signals.headers_received, exchange, request, answer, **facts)
                and not is_head
            ):
                await self._read(response, exchange, request, answer)

    async def _read(
        self, response: aiohttp.ClientResponse, exchange: Exchange, request: Request, answer: Answer
    ) -> None:
        max_size = (
            not exchange.is_robots and request.meta.get("download_maxsize", self._max_size)
        ) or math.inf
        # Decoded here, because the gate caps the decoded size and looks for challenge pages.
        decoder = _Decoder(b",".join(answer.headers.pop("Content-Encoding", [])))
        async for chunk in response.content.iter_chunked(_PIECE_BYTES):
            if not exchange.wire(len(chunk)):
                return
            for piece in decoder.pieces(chunk):
                answer.body.write(piece)
                answer.cancelled = answer.body.tell() > max_size
                if not exchange.body(piece) or answer.cancelled:
                    return
            if self._is_stopped(signals.bytes_received, exchange, request, answer, data=chunk):
                return
        decoder.finish()

    def _is_stopped(
        self, signal: object, exchange: Exchange, request: Request, answer: Answer, **facts: Any
    ) -> bool:
        """Sends one of Scrapy's signals, whose receivers may raise StopDownload."""
        if not exchange.is_robots:
            sent = self._crawler.signals.send_catch_log(
                signal, request=request, spider=self._crawler.spider, **facts
            )
            for _, result in sent:
                if isinstance(stop := getattr(result, "value", None), StopDownload):
                    answer.stop, answer.cancelled = stop, True
        return answer.cancelled


class _Decoder:
    """Decodes gzip in bounded pieces, so that a small body cannot unpack past the cap."""

    def __init__(self, encoding: bytes) -> None:
        self._encoding = encoding.strip().lower()
        self._member: zlib._Decompress | None = None

    def pieces(self, chunk: bytes) -> Iterator[bytes]:
        if self._encoding in (b"", b"identity"):
            yield chunk
            return
        if self._encoding not in (b"gzip", b"x-gzip"):
            raise _Broken(f"the encoding {self._encoding!r} was not asked for")
        while chunk:
            self._member = member = self._member or zlib.decompressobj(zlib.MAX_WBITS | 16)
            yield member.decompress(chunk, _PIECE_BYTES)
            chunk = member.unused_data if member.eof else member.unconsumed_tail
            if member.eof:
                self._member = None

    def finish(self) -> None:
        if self._member:
            raise _Broken("the gzip body is cut short")


async def _without_retry(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """aiohttp sends a GET again when the server hangs up, unless the error is one that it does not know."""
    try:
        return await send(request)
    except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
        raise _NoConnection(str(error) or type(error).__name__) from error
    except aiohttp.ClientError as error:
        raise _Broken(str(error) or type(error).__name__) from error
