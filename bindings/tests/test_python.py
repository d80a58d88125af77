"""The wheel's matcher and gate, without Scrapy. Nothing is sent."""

import time

import mannerly
import pytest

FILE = (
    "User-agent: *\nDisallow: /*?sort=\nDisallow: /café\n\nUser-agent: OldBot\nDisallow: /$\nCrawl-delay: 2.5"
)


@pytest.mark.parametrize(
    ("url", "rule"),
    [
        ("/tea", None),
        ("/tea?sort=price", "Disallow: /*?sort="),
        ("https://shop.example?sort=price", "Disallow: /*?sort="),
        ("https://shop.example/tea#?sort=", None),
        ("https://shop.example/caf%c3%a9", "Disallow: /caf%C3%A9"),
        ("/go?to=https://shop.example/café", None),
    ],
)
def test_robots_judges_paths_and_urls(url, rule):
    robots = mannerly.Robots(FILE, "NewBot")
    assert (robots.allowed(url), robots.rule(url)) == (rule is None, rule)


def test_robots_knows_former_names_and_both_groups():
    robots = mannerly.Robots(FILE.encode(), "NewBot", former_names=["OldBot"])
    assert (robots.crawl_delay, robots.allowed("https://shop.example"), robots.allowed("/café")) == (
        2.5,
        False,
        True,
    )
    assert not mannerly.Robots(FILE, "OldBot", both_groups=True).allowed("/café")


def test_the_gate_leads_a_fetcher_through_an_errand(work):
    paths = work.path / "mannerly.toml", work.path / "data"
    answers = {"robots.txt": (404, []), "old": (301, [(b"Location", b"/new")]), "new": (200, [])}
    steps = []
    with mannerly.Gate(*paths, allow_private=True) as gate:
        with pytest.raises(OSError):
            mannerly.Gate(*paths)
        errand = gate.errand("http://127.0.0.1/old")
        while "usable" not in steps:
            if isinstance(step := errand.ask(), mannerly.Wait):
                time.sleep(step.seconds)
            else:
                step.head(*answers[step.url.rsplit("/")[-1]])
                steps.append(step.finish())
        assert (steps, errand.url) == (["again", "redirect", "usable"], "http://127.0.0.1/new")
        with pytest.raises(ValueError, match="finished"):
            step.finish()
        with pytest.raises(mannerly.Denied) as denied:
            gate.errand("http://127.0.0.1/cart").ask()
        assert denied.value.reason == "excluded_path"

    with mannerly.Gate(*paths, allow_private=True) as gate, pytest.raises(mannerly.NotYet) as later:
        gate.errand("http://127.0.0.1/other").ask()
    assert later.value.seconds > 11 * 3600
