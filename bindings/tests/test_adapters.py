"""What is particular to the httpx and requests adapters."""

import asyncio
import gzip
import pickle
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import httpx
import mannerly
import pytest
import requests
from conftest import GAP, USER_AGENT, Reply, redirect


def arguments(work):
    return {"policy": work.path / "mannerly.toml", "data": work.path / "mannerly-data", "allow_private": True}


@pytest.fixture(params=["httpx", "requests"])
def connect(request, work):
    if request.param == "httpx":
        return lambda: httpx.Client(transport=mannerly.httpx.Transport(**arguments(work)))
    return lambda: mannerly.requests.Session(**arguments(work))


def denial(call, *arguments, **keywords):
    with pytest.raises(mannerly.Denied) as raised:
        call(*arguments, **keywords)
    assert raised.type is mannerly.Denied
    return raised.value


def test_a_response_is_the_librarys_own_with_its_final_url_and_receipt(connect, work, open_shop):
    headers = {"Content-Encoding": "gzip", "Content-Type": "text/html; charset=iso-8859-1", "X-Shop": "æ"}
    page = Reply(body=gzip.compress("Grøn te".encode("latin-1")), headers=headers)
    shop = open_shop({"/old": redirect("/new"), "/new": page, "/down": Reply(500, b"Sorry")})
    with connect() as client:
        found, down = map(client.get, shop.urls("/old", "/down"))
    assert (found.status_code, found.text, str(found.url)) == (200, "Grøn te", *shop.urls("/new"))
    assert (down.status_code, down.text) == (500, "Sorry")
    with pytest.raises((httpx.HTTPStatusError, requests.HTTPError)):
        down.raise_for_status()
    receipts = {row["id"]: row["url"] for row in work.rows("receipts")}
    assert receipts[int(found.headers["Mannerly-Receipt"])] == str(found.url)


def test_a_denial_says_why_and_until_when(connect, open_shop):
    shop = open_shop({"/a": Reply(429)})
    with connect() as client:
        cart = denial(client.get, *shop.urls("/cart"))
        assert client.get(*shop.urls("/a")).status_code == 429
        away = denial(client.get, *shop.urls("/b"))
    assert (cart.reason, cart.retry_after, cart.until) == ("excluded_path", None, None)
    assert away.reason == "paused" and "try again in" in str(away)
    assert abs(away.until - datetime.now(timezone.utc) - timedelta(days=30)) < timedelta(days=1)
    assert pickle.loads(pickle.dumps(away)).until == away.until


def test_a_challenge_is_the_librarys_own_error(connect, open_shop):
    shop = open_shop({"/a": Reply(body=b"<html><head><title>Just a moment...</title></head></html>")})
    with connect() as client, pytest.raises((httpx.TransportError, requests.ConnectionError)) as raised:
        client.get(*shop.urls("/a"))
    assert raised.value.__cause__.reason == "challenge"


def test_a_caller_cannot_change_who_asks_or_how(connect, open_shop, monkeypatch):
    shop, proxy = open_shop(), open_shop()
    monkeypatch.setenv("http_proxy", *proxy.urls(""))
    (url,) = shop.urls("/a")
    with connect() as client:
        assert denial(client.post, url).reason == "method"
        assert denial(client.get, url, auth=("a", "b")).reason == "login"
        client.get(url, headers={"User-Agent": "Firefox", "Cookie": "id=1", "Accept-Language": "da"})
    sent = shop.hits[1].headers
    assert (sent["user-agent"], sent["accept-language"], sent.get("cookie")) == (USER_AGENT, "da", None)
    assert shop.paths() == ["/robots.txt", "/a"] and not proxy.hits


def test_a_mounted_adapter_or_a_proxy_does_not_go_around_the_gate(work, open_shop):
    shop = open_shop()
    with mannerly.requests.Session(**arguments(work)) as session:
        session.mount("http://", requests.adapters.HTTPAdapter(max_retries=3))
        assert denial(session.get, *shop.urls("/cart")).reason == "excluded_path"
        assert denial(session.get, *shop.urls("/a"), proxies={"http": shop.urls("")[0]}).reason == "proxy"
    assert not shop.hits


def test_a_kind_can_be_named(work, open_shop):
    shop = open_shop({"/export": Reply(headers={"Content-Type": "text/xml"})})
    work.policy('schedule.every = "0s"', preset="feeds")
    (url,) = shop.urls("/export")
    with mannerly.requests.Session(**arguments(work)) as session:
        assert denial(session.get, url).reason == "kind"
        assert session.get(url, kind="feed").ok
    with httpx.Client(transport=mannerly.httpx.Transport(**arguments(work))) as client:
        assert client.get(url, extensions={"kind": "feed"}).is_success
        with pytest.raises(ValueError, match="sitemap"):
            client.get(url, extensions={"kind": "food"})


def test_threads_share_one_pace(connect, open_shop):
    shop = open_shop()
    with connect() as client, ThreadPoolExecutor(4) as threads:
        pages = list(threads.map(client.get, shop.urls("/a", "/b", "/c", "/d")))
    assert [page.status_code for page in pages] == [200] * 4 and min(shop.gaps()) >= GAP


def test_an_exception_leaves_the_run_open(connect, open_shop):
    shop = open_shop()
    with pytest.raises(KeyError), connect() as client:
        client.get(*shop.urls("/a"))
        with pytest.raises(OSError, match="another crawl"):
            connect()
        raise KeyError
    with connect() as client:
        client.get(*shop.urls("/b"))
    with connect() as client:
        assert denial(client.get, *shop.urls("/c")).reason == "not_due"


def test_a_refusal_is_heard_after_its_task_was_cancelled(work, open_shop):
    shop = open_shop({"/a": Reply(403, delay=1)})

    async def crawl():
        async with httpx.AsyncClient(transport=mannerly.httpx.AsyncTransport(**arguments(work))) as client:
            task = asyncio.create_task(client.get(*shop.urls("/a")))
            while len(shop.hits) < 2:
                await asyncio.sleep(0.01)
            assert task.cancel()
            await client.get(*shop.urls("/b"))

    assert denial(asyncio.run, crawl()).reason == "paused"
    assert shop.paths() == ["/robots.txt", "/a"]
