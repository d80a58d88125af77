"""Opens the gate, and makes it the only way out of Scrapy."""

from __future__ import annotations

import asyncio

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings, default_settings

from .. import Gate, PolicyError

# Above the command line's, so that nothing can turn the policy off.
_PRIORITY = 100
_HANDLER = "mannerly.scrapy._handler.Handler"
_FIXED: dict[str, bool | int] = {
    "AUTOTHROTTLE_ENABLED": False,
    "COOKIES_ENABLED": False,
    "DOWNLOAD_DELAY": 0,
    "HTTPPROXY_ENABLED": False,
    "ROBOTSTXT_OBEY": False,
}


class Addon:
    """The add-on to name in `ADDONS`. Scrapy calls its methods.

    The crawl fails with a PolicyError that names the setting if the policy could not be kept.
    """

    _gate: Gate

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Addon:
        return cls(crawler)

    def update_settings(self, settings: BaseSettings) -> None:
        _check_scrapy(settings)
        self._gate = Gate(
            settings["MANNERLY_POLICY"],
            settings.get("MANNERLY_DATA", "mannerly-data"),
            database=settings["MANNERLY_DATABASE"] or None,
            allow_private=settings.getbool("MANNERLY_ALLOW_PRIVATE"),
            resolve=settings.getdict("MANNERLY_RESOLVE"),
            start_urls=_start_urls(self._crawler),
            keeps_validators=True,
        )

        # A download handler is below every middleware, pipeline, redirect and retry.
        handlers = {"http": _HANDLER, "https": _HANDLER, "ftp": None, "s3": None}
        settings.set("DOWNLOAD_HANDLERS", {**settings.getdict("DOWNLOAD_HANDLERS"), **handlers}, _PRIORITY)
        settings.setdict({**_FIXED, "USER_AGENT": self._gate.user_agent}, _PRIORITY)
        self._crawler.signals.connect(self._close, signals.spider_closed)

    async def _close(self, reason: str) -> None:
        await asyncio.to_thread(self._gate.close, finished=reason == "finished")


def _start_urls(crawler: Crawler) -> list[str]:
    urls = getattr(crawler.spider or crawler.spidercls, "start_urls", ())
    # Reading a generator would take its URLs from the spider.
    return list(urls) if isinstance(urls, list | tuple | set) else []


def _check_scrapy(settings: BaseSettings) -> None:
    if not settings["MANNERLY_POLICY"]:
        raise PolicyError("set MANNERLY_POLICY to the policy file; `mannerly init` writes one")
    if {"http", "https"} & settings.getdict("DOWNLOAD_HANDLERS").keys():
        raise PolicyError("remove http and https from DOWNLOAD_HANDLERS: they would go around the gate")
    if settings["DOWNLOADER"] != default_settings.DOWNLOADER:
        raise PolicyError("remove DOWNLOADER: it could go around the gate")
    if settings.getbool("HTTPCACHE_ENABLED"):
        raise PolicyError("cannot enforce keep.responses with HTTPCACHE_ENABLED, which stores every response")
    if (
        settings.getbool("TWISTED_REACTOR_ENABLED")
        and "asyncio" not in str(settings["TWISTED_REACTOR"]).lower()
    ):
        raise PolicyError(f"set TWISTED_REACTOR to {default_settings.TWISTED_REACTOR}")
