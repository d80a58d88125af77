"""What is particular to the Scrapy add-on."""

import gzip
import os
import ssl

import pytest
from conftest import GAP, USER_AGENT, Reply

ROBOTS = {"/robots.txt": Reply(body=b"User-agent: *\nDisallow: /no\n")}
GZIP = {"Content-Encoding": "gzip"}


def denials(seen):
    prefix = "mannerly/denied/"
    return {key.removeprefix(prefix): count for key, count in seen["stats"].items() if key.startswith(prefix)}


def test_refreshes_retries_and_media_pass_the_gate(work, open_shop):
    shop = open_shop(
        ROBOTS
        | {
            "/refresh": Reply(body=b'<html><meta http-equiv="refresh" content="0; url=/no/1"></html>'),
            "/photos": Reply(body=b'<html><img src="/no/2.jpg"><img src="/yes.jpg"></html>'),
            "/flaky": [Reply(500)],
        }
    )
    work.policy('revisit.after = "0s"')
    pipelines = {"scrapy.pipelines.files.FilesPipeline": 1}
    seen = work.scrapy(
        shop.urls("/refresh", "/photos", "/flaky"), ITEM_PIPELINES=pipelines, FILES_STORE="files"
    )
    assert sorted(shop.paths()) == ["/flaky", "/flaky", "/photos", "/refresh", "/robots.txt", "/yes.jpg"]
    assert min(shop.gaps()) >= GAP
    assert denials(seen) == {"robots": 2}


def test_a_spider_cannot_change_who_asks_or_how(work, open_shop):
    shop = open_shop({"/a": Reply(headers={"Set-Cookie": "id=1"})})
    proxy = open_shop()
    a, b, c, d, e, f = shop.urls("/a", "/b", "/c", "/d", "/e", "/f")
    disguise = {"User-Agent": "Firefox", "Cookie": "id=2", "Host": "other.example", "Accept-Language": "da"}
    requests = [
        a,
        {"url": b, "headers": disguise, "cookies": {"id": "3"}},
        {"url": c, "method": "POST"},
        {"url": d, "meta": {"proxy": proxy.urls("")[0]}},
        {"url": e, "headers": {"Authorization": "Basic YTpi"}},
        {"url": f, "method": "HEAD"},
    ]
    seen = work.scrapy(requests, USER_AGENT="Firefox", COOKIES_ENABLED=True)
    assert [f"{hit.method} {hit.path}" for hit in shop.hits] == [
        "GET /robots.txt",
        "GET /a",
        "GET /b",
        "HEAD /f",
    ]
    sent = shop.hits[2].headers
    assert (sent["user-agent"], sent["host"], sent["accept-language"]) == (USER_AGENT, b.split("/")[2], "da")
    assert "cookie" not in sent and not proxy.hits
    assert denials(seen) == {"method": 1, "proxy": 1, "login": 1}
    assert seen["errors"] == dict.fromkeys([c, d, e], "RequestDenied")


def test_the_charged_address_is_dialled_and_a_private_one_only_if_allowed(work, open_shop):
    shop = open_shop()
    work.policy('schedule.every = "0s"')
    host, resolve = f"shop.example:{shop.server_port}", {"shop.example": shop.site}
    seen = work.scrapy([f"http://{host}/a"], MANNERLY_RESOLVE=resolve, MANNERLY_ALLOW_PRIVATE=False)
    assert denials(seen) == {"private_address": 1} and not shop.hits
    work.scrapy([f"http://{host}/a"], MANNERLY_RESOLVE=resolve)
    assert [hit.headers["host"] for hit in shop.hits] == [host, host]


def test_the_certificate_must_name_the_host(work, open_shop, monkeypatch):
    options = "-x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=shop.example"
    work.run("openssl", "req", *options.split(), "-addext", "subjectAltName=DNS:shop.example")
    monkeypatch.setenv("SSL_CERT_FILE", str(work.path / "cert.pem"))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(work.path / "cert.pem", work.path / "key.pem")
    shop = open_shop(tls=tls)
    resolve = dict.fromkeys(["shop.example", "other.example"], shop.site)
    urls = [f"https://{host}:{shop.server_port}/a" for host in resolve]
    seen = work.scrapy(urls, MANNERLY_RESOLVE=resolve)
    assert list(seen["pages"]) == urls[:1] and denials(seen) == {"unreachable": 1}
    assert shop.paths() == ["/robots.txt", "/a"]


def test_only_whole_answers_within_the_caps_reach_the_spider(work, open_shop):
    challenge = b"<html><title>Just a moment...</title><script>window._cf_chl_opt={}</script></html>"
    replies = {
        "/packed": Reply(body=gzip.compress(b"tea " * 20_000) + gzip.compress(b"end"), headers=GZIP),
        "/slow": Reply(delay=4),
        "/large": Reply(body=b"x" * 200_000),
        "/cut": Reply(body=gzip.compress(b"tea")[:-9], headers=GZIP),
        "/bomb": Reply(body=gzip.compress(b"x" * 5_000_000), headers=GZIP),
        "/challenge": Reply(body=gzip.compress(challenge), headers=GZIP),
    }
    shop = open_shop(replies)
    work.policy('response.page_bytes = "100KB"', 'response.page_deadline = "2s"')
    seen = work.scrapy(shop.urls(*replies, "/after"), RETRY_ENABLED=False)
    assert list(seen["pages"].values()) == ["tea " * 20_000 + "end"]
    failed = [seen["stats"][f"mannerly/failed/{cause}"] for cause in ("too_large", "no_answer", "challenge")]
    assert failed == [2, 2, 1]
    assert shop.paths() == ["/robots.txt", *replies]


def test_the_budget_and_the_schedule_hold(work, open_shop):
    shop = open_shop()
    work.policy("budget.pages = 2")
    assert denials(work.scrapy(shop.urls("/a", "/b", "/c"))) == {"page_budget": 1}
    assert denials(work.scrapy(shop.urls("/c"))) == {"not_due": 1}
    assert shop.paths() == ["/robots.txt", "/a", "/b"]


def test_start_urls_are_listed_and_links_have_a_depth(work, open_shop):
    links = {"/tea/": b'<a href="/tea/1">1</a><a href="/coffee">2</a>', "/tea/1": b'<a href="/tea/2">2</a>'}
    shop = open_shop({path: Reply(body=body) for path, body in links.items()})
    work.policy("schedule.windows = []", "scope.depth = 1", preset="nightly")
    assert denials(work.scrapy(shop.urls("/tea/"))) == {"not_listed": 1, "depth": 1}
    assert shop.paths() == ["/robots.txt", *links]


def test_the_weekly_preset_reads_a_leaflet_and_then_asks_conditionally(work, open_shop):
    leaflet = Reply(body=b"%PDF-1.4", headers={"Content-Type": "application/octet-stream", "ETag": '"1"'})
    shop = open_shop({"/week.pdf": [leaflet, Reply(304, b"")]})
    work.policy("schedule.windows = []", 'schedule.every = "0s"', preset="weekly")
    for _ in range(2):
        assert "mannerly/failed" not in work.scrapy(shop.urls("/week.pdf"))["stats"]
    assert [hit.headers.get("if-none-match") for hit in shop.hits] == [None, None, None, '"1"']


@pytest.mark.parametrize(
    ("policy", "settings", "named"),
    [
        ("pace.intervall = 1", {}, "pace.interval"),
        ("", {"HTTPCACHE_ENABLED": True}, "HTTPCACHE_ENABLED"),
        ("", {"DOWNLOAD_HANDLERS": {"https": "other.Handler"}}, "DOWNLOAD_HANDLERS"),
        ("", {"MANNERLY_POLICY": ""}, "MANNERLY_POLICY"),
    ],
)
def test_it_refuses_to_start_and_names_the_setting(policy, settings, named, work, open_shop):
    shop = open_shop()
    work.policy(policy)
    done = work.scrapy(shop.urls("/a"), check=False, **settings)
    assert done.returncode != 0 and not shop.hits
    assert any("PolicyError: " in line and named in line for line in done.stderr.decode().splitlines())


def test_the_command_works_on_its_state(work, open_shop):
    shop = open_shop({"/b": Reply(403, b"No bots today")})
    work.policy('refusals.forbidden = "hold"', 'refusals.backoff = "1s"', 'schedule.every = "0s"')
    assert denials(work.scrapy(shop.urls("/a", "/b", "/c"))) == {"held": 1}

    receipts = [(row["url"], row["status"]) for row in work.rows("receipts")]
    assert sorted(receipts) == list(zip(shop.urls("/a", "/b", "/robots.txt"), [200, 403, 404], strict=True))
    assert b"held" in work.mannerly("status")
    assert b"No bots today" in work.mannerly("review", shop.site)

    work.mannerly("review", shop.site, "--release")
    work.scrapy(shop.urls("/c"))
    work.mannerly("opt-out", shop.site)
    assert denials(work.scrapy(shop.urls("/d"))) == {"opted_out": 1}
    assert shop.paths() == ["/robots.txt", "/a", "/b", "/robots.txt", "/c"]


def test_state_can_live_in_postgresql(work, open_shop):
    shop = open_shop()
    database = os.environ["MANNERLY_TEST_POSTGRES"] + "/postgres"  # set by .ci/postgres
    work.policy('schedule.every = "0s"')
    work.scrapy(shop.urls("/a"), MANNERLY_DATABASE=database)
    assert len(work.rows("receipts", "--database", database)) == 2
    work.mannerly("opt-out", shop.site, "--database", database)
    assert denials(work.scrapy(shop.urls("/b"), MANNERLY_DATABASE=database)) == {"opted_out": 1}
    assert shop.paths() == ["/robots.txt", "/a"] and not (work.path / "mannerly-data").exists()
