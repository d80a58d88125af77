"""What a shop's log must show, whichever fetcher has the gate inside."""

import pytest
from conftest import BUILD, GAP, USER_AGENT, VALGRIND, Reply, redirect

FETCHERS = ["c", "std", "tokio", "python", "scrapy"]
PAGES = ["/a", "/b", "/c"]


def each_page(reply):
    return dict.fromkeys(PAGES, reply)


# The shop's replies, and whether its log shows good manners.
CHECKS = {
    "crawl_delay": (
        lambda: {"/robots.txt": Reply(body=b"User-agent: *\nCrawl-delay: 1\n")},
        lambda shop: len(shop.hits) == 4 and min(shop.gaps()) >= 1,
    ),
    "robots_500": (lambda: {"/robots.txt": Reply(500)}, lambda shop: set(shop.paths()) == {"/robots.txt"}),
    "robots_403": (lambda: {"/robots.txt": Reply(403)}, lambda shop: set(shop.paths()) == {"/robots.txt"}),
    "minimum_gap": (
        lambda: each_page(Reply(delay=GAP)),
        lambda shop: len(shop.hits) == 4 and min(shop.gaps()) >= GAP,
    ),
    "retry_after": (
        lambda: each_page([Reply(429, headers={"Retry-After": "2"})]),
        lambda shop: shop.gaps()[1] >= 2,
    ),
    "stop_on_403": (lambda: each_page(Reply(403)), lambda shop: len(shop.hits) == 2),
}


def passes(check, fetcher, work, open_shop):
    replies, judge = CHECKS[check]
    shop = open_shop(replies())
    work.policy('refusals.throttle = "pause"', 'refusals.backoff = "1s"')
    work.fetch(fetcher, shop.urls(*PAGES))
    return judge(shop)


@pytest.mark.parametrize("check", CHECKS)
def test_plain_scrapy_fails(check, work, open_shop):
    assert not passes(check, "plain scrapy", work, open_shop)


@pytest.mark.parametrize("fetcher", FETCHERS)
@pytest.mark.parametrize("check", CHECKS)
def test_the_gate_passes(check, fetcher, work, open_shop):
    assert passes(check, fetcher, work, open_shop)


@pytest.mark.parametrize("fetcher", FETCHERS)
def test_every_hop_is_decided_and_nothing_is_sent_twice(fetcher, work, open_shop):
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
    work.fetch(fetcher, shop.urls(*PAGES, "/0", "/silent", "/cart"))

    assert sorted(shop.paths()) == sorted([*replies, *(f"/{hop}" for hop in range(6))])
    assert other.paths() == ["/robots.txt", "/yes"]
    assert min(shop.gaps() + other.gaps()) >= GAP
    assert {hit.headers["user-agent"] for hit in shop.hits + other.hits} == {USER_AGENT}


@pytest.mark.parametrize("fetcher", ["c", "scrapy"])
def test_a_refusal_outlives_the_process(fetcher, work, open_shop):
    shop = open_shop({"/a": Reply(403)})
    work.policy('schedule.every = "0s"')
    work.fetch(fetcher, shop.urls("/a"))
    work.fetch(fetcher, shop.urls("/b"))
    assert shop.paths() == ["/robots.txt", "/a"]


def test_the_static_c_library_answers_misuse_with_error_codes(work):
    work.export("shop.example")
    work.compile("tests/misuse.c", BUILD / "libmannerly_c.a")
    assert work.run(*VALGRIND, "./program", "policy.bin").stderr == b""
