"""The download handler: asks the gate about each of Scrapy's requests."""

from __future__ import annotations

import asyncio
import logging
from weakref import WeakValueDictionary

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import (
    CannotResolveHostError,
    DownloadCancelledError,
    DownloadFailedError,
    IgnoreRequest,
)
from scrapy.http import Response

from .. import Denied, Errand, Exchange, Failed, NotYet, site_of
from ._addon import Addon
from ._wire import Answer, Validators, Wire

logger = logging.getLogger("mannerly.scrapy")


class RequestDenied(IgnoreRequest, Denied):
    """What an errback gets for a request that was not sent. `reason` is its name in the stats."""


class Handler(BaseDownloadHandler):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        addon = crawler.get_addon(Addon)
        assert addon, "only the add-on installs this handler"
        self._gate = addon._gate
        self._wire = Wire(crawler, self._gate.user_agent)
        self._reported: set[tuple[str | None, str]] = set()
        self._queues: WeakValueDictionary[str | None, asyncio.Lock] = WeakValueDictionary()

    async def close(self) -> None:
        await self._wire.close()

    async def download_request(self, request: Request) -> Response:
        try:
            _check(request)
            # Only a site's first request asks, which keeps the scheduler's order and spares the gate a crowd.
            async with self._queues.setdefault(site_of(request.url), asyncio.Lock()):
                validators = await self._validators(request)
                errand = self._errand(request, validators)
                while True:
                    if response := await self._exchange(await self._turn(errand), request, validators):
                        return response
        except Denied as denial:
            self._report("denied", request, denial)
            raise RequestDenied(str(denial), denial.reason, denial.retry_after) from None
        except Failed as failure:
            self._report("failed", request, failure)
            # Scrapy retries these, and each retry comes back through the gate.
            errors = {
                "unresolved": CannotResolveHostError,
                "no_answer": DownloadFailedError,
                "no_connection": DownloadFailedError,
            }
            raise errors.get(failure.reason, DownloadCancelledError)(str(failure)) from None

    async def _validators(self, request: Request) -> Validators:
        """The spider's own, or else those that the policy demands."""
        headers = request.headers.to_unicode_dict()
        own = headers.get("If-None-Match"), headers.get("If-Modified-Since")
        return own if any(own) else await asyncio.to_thread(self._gate._validators, request.url)

    def _errand(self, request: Request, validators: Validators) -> Errand:
        redirected_from = request.meta.get("redirect_urls") or [None]
        return self._gate.errand(
            request.url,
            kind=request.meta.get("mannerly_kind") or self._gate._kind_of(redirected_from[0] or request.url),
            owner=redirected_from[0],
            depth=request.meta.get("depth", 0),
            redirects=request.meta.get("redirect_times", 0),
            etag=validators[0],
            last_modified=validators[1],
        )

    async def _turn(self, errand: Errand) -> Exchange:
        while not isinstance(step := await asyncio.to_thread(errand.ask), Exchange):
            if step.reason == "paused" and not self.crawler.crawling:
                raise NotYet("the crawl was stopped during a pause", step.reason, step.seconds)
            await asyncio.sleep(min(step.seconds, 1) if step.reason == "paused" else step.seconds)
        return step

    async def _exchange(
        self, exchange: Exchange, request: Request, validators: Validators
    ) -> Response | None:
        """Sends one request. None means that the errand goes on."""
        self.crawler.stats.inc_value(
            "mannerly/robots_requests" if exchange.is_robots else "mannerly/requests"
        )
        answer = Answer()
        try:
            sent = Request(exchange.url) if exchange.is_robots else request
            await self._wire.send(exchange, sent, validators, answer)
        except BaseException:
            answer.cancelled = True
            raise
        finally:
            try:
                outcome = await asyncio.to_thread(
                    exchange.finish,
                    error=answer.error,
                    cancelled=answer.cancelled,
                    connected=answer.connected,
                )
                failure = None
            except Failed as error:
                outcome, failure = "usable", error
        if outcome == "again":
            return None
        if failure and not (answer.stop and failure.reason == "cancelled"):
            # An error status is Scrapy's to handle, but a challenge or half a page must not pass for a page.
            if answer.status < 400:
                raise failure
            self._report("failed", request, failure)
        if not failure and outcome == "gone":
            self._gate._keep(request.url, None, None)
        elif not failure and answer.status == 200 and request.method == "GET":
            values = (answer.headers.get(name) for name in ("ETag", "Last-Modified"))
            etag, last_modified = (value.decode() if value and value.isascii() else None for value in values)
            self._gate._keep(request.url, etag, last_modified)
        return answer.response(request, exchange.address)

    def _report(self, what: str, request: Request, error: Denied | Failed) -> None:
        self.crawler.stats.inc_value(f"mannerly/{what}")
        self.crawler.stats.inc_value(f"mannerly/{what}/{error.reason}")
        key = (site_of(request.url), error.reason)
        level = logging.DEBUG if key in self._reported else logging.INFO
        self._reported.add(key)
        logger.log(
            level, "%s %s: %s", what.capitalize(), request, error, extra={"spider": self.crawler.spider}
        )


def _check(request: Request) -> None:
    if request.method not in ("GET", "HEAD") or request.body or "X-HTTP-Method-Override" in request.headers:
        raise Denied("only GET and HEAD are sent", "method")
    if request.meta.get("proxy"):
        raise Denied("no proxy is used", "proxy")
    if "Authorization" in request.headers:
        raise Denied("the bot never logs in", "login")
