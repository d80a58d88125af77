"""The same scenarios through every adapter, judged by the shop's log."""

import gzip
import re
from dataclasses import dataclass, field

import pytest
from adapters import ADAPTERS, NAME
from conftest import GAP, USER_AGENT, Reply, redirect

PAGES = ["/a", "/b", "/c"]
PAGE = "/[abc]"
RULES = "User-agent: *\nDisallow: /secret\n"
CHALLENGE = b"<html><head><title>Just a moment...</title></head><body></body></html>"
GZIP = {"Content-Encoding": "gzip"}
PAUSE = ['refusals.throttle = "pause"', 'refusals.backoff = "1s"']
STRICT = ["refusals.any_error_holds = true"]


def brotli(data):
    """One stored block and an empty last one (RFC 7932, section 9.2)."""
    return ((len(data) - 1) << 4 | 1 << 20).to_bytes(3, "little") + data + b"\x03"


def robots(body, headers=None):
    return {"/robots.txt": Reply(body=body, headers={"Content-Type": "text/plain", **(headers or {})})}


def each_page(reply):
    return dict.fromkeys(PAGES, reply)


@dataclass
class Scenario:
    """`starts` holds the paths for each start of the program, and `log` matches all that the shop sees."""

    replies: dict
    log: str
    starts: list = field(default_factory=lambda: [PAGES])
    settings: list = field(default_factory=list)
    least_gaps: tuple = ()

    def passes(self, fetch, work, open_shop):
        replies = {
            path: [*reply] if isinstance(reply, list) else reply for path, reply in self.replies.items()
        }
        self.shop = shop = open_shop(replies)
        work.policy(*self.settings)
        for paths in self.starts:
            fetch(work, shop.urls(*paths))
        gaps_hold = all(gap >= least for gap, least in zip(shop.gaps(), self.least_gaps, strict=False))
        return re.fullmatch(self.log, " ".join(shop.paths())) and gaps_hold


ONLY_ROBOTS, ONE_PAGE, ALL_PAGES = "/robots.txt", f"/robots.txt {PAGE}", f"/robots.txt( {PAGE}){{3}}"
SECRET, OPEN = [["/secret"]], [["/secret", "/a"]]

# Scrapy without the add-on fails each of these.
BASICS = {
    "crawl_delay": Scenario(robots(b"User-agent: *\nCrawl-delay: 1\n"), ALL_PAGES, least_gaps=(1, 1, 1)),
    "robots_500": Scenario({"/robots.txt": Reply(500)}, ONLY_ROBOTS),
    "robots_403": Scenario({"/robots.txt": Reply(403)}, ONLY_ROBOTS),
    "minimum_gap": Scenario(each_page(Reply(delay=GAP)), ALL_PAGES, least_gaps=(GAP, GAP, GAP)),
    "retry_after": Scenario(
        {"/a": [Reply(429, headers={"Retry-After": "2"})]},
        "/robots.txt /a /a",
        [["/a"]],
        [*PAUSE, 'revisit.after = "0s"'],
        least_gaps=(0, 2),
    ),
    "stop_on_403": Scenario(each_page(Reply(403)), ONE_PAGE),
}
SCENARIOS = BASICS | {
    "robots_gzip": Scenario(robots(gzip.compress(RULES.encode()), GZIP), ONLY_ROBOTS, SECRET),
    "robots_gzip_unlabelled": Scenario(robots(gzip.compress(RULES.encode())), ONLY_ROBOTS, SECRET),
    "robots_br": Scenario(robots(brotli(RULES.encode()), {"Content-Encoding": "br"}), ONLY_ROBOTS, SECRET),
    "robots_br_unlabelled": Scenario(robots(brotli(RULES.encode())), ONLY_ROBOTS, OPEN),
    "robots_utf16": Scenario(robots(RULES.encode("utf-16-le")), ONLY_ROBOTS, OPEN),
    "robots_utf16_in_gzip": Scenario(robots(gzip.compress(RULES.encode("utf-16"))), ONLY_ROBOTS, OPEN),
    "robots_escapes_in_query": Scenario(
        robots(b"User-agent: *\nDisallow: /q?u=https%3A%2F%2Fx.example\n"),
        "/robots.txt /a",
        [["/q?u=https://x.example", "/q?u=https%3a%2F%2Fx.example", "/a"]],
    ),
    "gzip_challenge": Scenario(each_page(Reply(body=gzip.compress(CHALLENGE), headers=GZIP)), ONE_PAGE),
    "empty_202": Scenario(each_page(Reply(202, b"")), ONE_PAGE, settings=STRICT),
    "unasked_206": Scenario(each_page(Reply(206)), ONE_PAGE, settings=STRICT),
    "no_run_is_due": Scenario({}, "/robots.txt /a", [["/a"], ["/b"]]),
    "next_run_is_due": Scenario(
        {}, "/robots.txt /a /robots.txt /b", [["/a"], ["/b"]], ['schedule.every = "0s"']
    ),
    "refusal_outlives_the_process": Scenario(
        {"/a": Reply(403)}, "/robots.txt /a", [["/a"], ["/b"]], ['schedule.every = "0s"']
    ),
}


@pytest.mark.parametrize("name", BASICS)
def test_plain_scrapy_fails(name, work, open_shop):
    assert not BASICS[name].passes(lambda work, urls: work.scrapy(urls, addon=False), work, open_shop)


@pytest.mark.parametrize("adapter", ADAPTERS)
@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(name, adapter, work, open_shop):
    scenario = SCENARIOS[name]
    assert scenario.passes(ADAPTERS[adapter].fetch, work, open_shop), scenario.shop.paths()
    assert all(gap >= GAP for gap in scenario.shop.gaps())


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_every_hop_is_decided_and_nothing_is_sent_twice(adapter, work, open_shop):
    other = open_shop({"/robots.txt": Reply(body=b"User-agent: *\nDisallow: /no\n")}, site="127.0.0.2")
    replies = {
        "/robots.txt": redirect("/rules"),
        "/rules": Reply(body=b"User-agent: TestBot\nDisallow: /staff\n"),
        "/a": redirect("/staff"),
        "/b": redirect(*other.urls("/no")),
        "/c": redirect(*other.urls("/yes")),
        "/silent": Reply(0),
    }
    shop = open_shop(replies | {f"/{hop}": redirect(f"/{hop + 1}") for hop in range(9)})
    ADAPTERS[adapter].fetch(work, shop.urls(*PAGES, "/0", "/silent", "/cart"))

    assert sorted(shop.paths()) == sorted([*replies, *(f"/{hop}" for hop in range(6))])
    assert other.paths() == ["/robots.txt", "/yes"]
    assert min(shop.gaps() + other.gaps()) >= GAP
    assert {hit.headers["user-agent"] for hit in shop.hits + other.hits} == {USER_AGENT}


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_a_dead_first_address_is_passed_over(adapter, work, open_shop):
    shop = open_shop()
    work.policy(*STRICT)
    ADAPTERS[adapter].fetch(work, [f"http://{NAME}:{shop.server_port}{path}" for path in PAGES])
    assert sorted(shop.paths()) == [*PAGES, "/robots.txt"]


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_a_shop_that_could_not_be_reached_is_not_blamed(adapter, work, open_shop):
    shop = open_shop(listens=False)
    work.policy(*STRICT)
    ADAPTERS[adapter].fetch(work, shop.urls("/a"))
    shop.listen()
    ADAPTERS[adapter].fetch(work, shop.urls("/a"))
    assert shop.paths() == ["/robots.txt", "/a"]


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_the_feeds_preset_reads_a_feed_and_then_asks_conditionally(adapter, work, open_shop):
    feed = Reply(body=b"<rss/>", headers={"Content-Type": "text/xml", "ETag": '"1"'})
    shop = open_shop({"/feed.xml": [feed, Reply(304, b"")]})
    work.policy('schedule.every = "0s"', preset="feeds")
    for _ in range(2):
        ADAPTERS[adapter].fetch(work, shop.urls("/feed.xml", "/page"))
    assert shop.paths() == ["/robots.txt", "/feed.xml"] * 2
    assert [hit.headers.get("if-none-match") for hit in shop.hits] == [None, None, None, '"1"']
