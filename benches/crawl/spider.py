"""The Scrapy peer: the same requests at the same pace, with what Scrapy does not need turned off."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from scrapy.http import Response
from scrapy.spiders import SitemapSpider


class Prices(SitemapSpider):
    name = "prices"
    custom_settings: ClassVar[dict[str, Any]] = {
        "CONCURRENT_REQUESTS": 32,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
        "COOKIES_ENABLED": False,
        "DOWNLOAD_DELAY_JITTER": 0,
        "LOG_LEVEL": "WARNING",
        "ROBOTSTXT_OBEY": True,
        "TELNETCONSOLE_ENABLED": False,
    }

    def __init__(self, shops: str) -> None:
        self.sitemap_urls = [f"{origin}/sitemap.xml" for origin in Path(shops).read_text().split()]
        super().__init__()

    def parse(self, response: Response) -> Iterator[dict[str, str]]:
        for text in response.xpath('//script[@type="application/ld+json"]/text()').getall():
            product = json.loads(text)
            offer = product["offers"]
            yield {
                "url": response.url,
                "name": product["name"],
                "price": offer["price"],
                "currency": offer["priceCurrency"],
            }
