"""A spider that knows nothing of mannerly. It requests what job.json lists, and prints what it saw."""

import json
from pathlib import Path

import scrapy


class Spider(scrapy.Spider):
    name = "shop"

    def __init__(self):
        self.job = json.loads(Path("job.json").read_text())
        self.start_urls = [entry for entry in self.job if isinstance(entry, str)]
        self.pages, self.errors = {}, {}

    async def start(self):
        for at, entry in enumerate(self.job):
            arguments = {"url": entry} if isinstance(entry, str) else entry
            yield scrapy.Request(**arguments, errback=self.failed, priority=-10 * at)

    def parse(self, response):
        self.pages[response.url] = response.text
        yield {"file_urls": [response.urljoin(source) for source in response.css("img::attr(src)").getall()]}
        yield from response.follow_all(css="a")

    def failed(self, failure):
        self.errors[failure.request.url] = failure.type.__name__

    def closed(self, reason):
        seen = {"pages": self.pages, "errors": self.errors, "stats": self.crawler.stats.get_stats()}
        print(json.dumps(seen, default=str))
