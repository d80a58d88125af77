"""What is particular to `mannerly gateway`."""

import gzip
import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest
from conftest import BUILD, GAP, Reply, redirect

TOKEN = "sixteen-letters!"


def fetch(gateway, url, **fields):
    return gateway.post("/fetch", json={"url": url, **fields})


def test_it_answers_with_the_shops_response_its_final_url_and_the_receipt(work, open_shop):
    large = random.Random(1).randbytes(3_000_000)
    headers = {"Content-Type": "text/csv", "Content-Encoding": "gzip", "Mannerly-Reason": "forged"}
    replies = {
        "/old.csv": redirect("/new.csv"),
        "/new.csv": Reply(body=gzip.compress(large, 1), headers={**headers, "Set-Cookie": "id=1"}),
        "/gone": Reply(404, b"Gone"),
        "/locked": Reply(423),
        "/silent": Reply(0),
    }
    shop = open_shop(replies)
    with work.gateway("--allow-private") as gateway:
        found = fetch(gateway, *shop.urls("/old.csv"), headers={"Accept-Language": "da", "Cookie": "id=2"})
        gone, locked, silent = (fetch(gateway, url) for url in shop.urls("/gone", "/locked", "/silent"))
    assert (found.status_code, found.headers["Content-Type"]) == (200, "text/csv") and found.content == large
    assert not {"mannerly-reason", "set-cookie"} & found.headers.keys()
    receipts = {row["id"]: row["url"] for row in work.rows("receipts")}
    assert [receipts[int(found.headers["Mannerly-Receipt"])], found.headers["Mannerly-Url"]] == shop.urls(
        "/new.csv", "/new.csv"
    )
    assert (shop.hits[1].headers["accept-language"], shop.hits[1].headers.get("cookie")) == ("da", None)
    assert (gone.status_code, gone.text) == (404, "Gone")
    assert [(reply.status_code, reply.json()["reason"]) for reply in (locked, silent)] == [
        (502, "bad_status"),
        (502, "no_answer"),
    ]


def test_a_denial_has_a_status_of_its_own_and_says_when_to_ask_again(work, open_shop):
    shop = open_shop({"/a": Reply(429, headers={"Retry-After": "600"})})
    work.policy('refusals.throttle = "pause"', 'refusals.backoff = "1s"', 'revisit.after = "0s"')
    with work.gateway("--allow-private") as gateway:
        cart, paused = (fetch(gateway, url) for url in shop.urls("/cart", "/a"))
    assert (cart.status_code, cart.json()["reason"], cart.json()["until"]) == (423, "excluded_path", None)
    assert (paused.status_code, paused.headers["Mannerly-Reason"]) == (423, "paused")
    assert 500 < int(paused.headers["Retry-After"]) == paused.json()["retry_after"] < 700
    assert shop.paths() == ["/robots.txt", "/a"]


def test_many_callers_share_one_pace_and_one_budget(work, open_shop):
    shops = [open_shop(site=site) for site in ("127.0.0.1", "127.0.0.2")]
    work.policy("budget.pages = 4")
    urls = [url for page in range(20) for shop in shops for url in shop.urls(f"/{page}")]
    with work.gateway("--allow-private") as gateway, ThreadPoolExecutor(len(urls)) as callers:
        statuses = [reply.status_code for reply in callers.map(lambda url: fetch(gateway, url), urls)]
    assert sorted(statuses) == [200] * 8 + [423] * 32
    assert all(len(shop.hits) == 5 and min(shop.gaps()) >= GAP for shop in shops)


def test_nothing_is_sent_for_a_caller_that_has_hung_up(work, open_shop):
    shop = open_shop({"/robots.txt": Reply(body=b"User-agent: *\nCrawl-delay: 3")})
    with work.gateway("--allow-private") as gateway:
        with pytest.raises(httpx.ReadTimeout):
            gateway.post("/fetch", json={"url": shop.urls("/a")[0]}, timeout=1)
        fetch(gateway, *shop.urls("/b"))
    assert shop.paths() == ["/robots.txt", "/b"]


def test_a_stop_answers_those_who_wait_and_leaves_the_run_open(work, open_shop):
    shop = open_shop({"/robots.txt": Reply(body=b"User-agent: *\nCrawl-delay: 50")})
    with ThreadPoolExecutor() as callers:
        with work.gateway("--allow-private") as gateway:
            address = gateway.base_url.join("/fetch")
            job = {"json": {"url": shop.urls("/a")[0]}, "timeout": 60, "trust_env": False}
            waiting = callers.submit(httpx.post, address, **job)
            while not shop.hits:
                time.sleep(0.01)
        assert (waiting.result().status_code, waiting.result().json()["reason"]) == (503, "stopping")
    with work.gateway("--allow-private", "--patience", "1") as gateway:
        assert fetch(gateway, *shop.urls("/a")).json()["reason"] == "gap"


def test_web_pages_wrong_calls_and_private_addresses_send_nothing(work, open_shop):
    shop = open_shop()
    job = {"url": shop.urls("/a")[0]}
    with work.gateway("--allow-private") as gateway:
        for status, call in [
            (403, {"json": job, "headers": {"Origin": "https://page.example"}}),
            (403, {"json": job, "headers": {"Sec-Fetch-Site": "same-origin"}}),
            (403, {"json": job, "headers": {"Host": "rebound.example"}}),
            (415, {"json": job, "headers": {"Content-Type": "text/plain"}}),
            (400, {"json": {**job, "method": "POST"}}),
            (400, {"json": {**job, "kind": "food"}}),
            (400, {"json": {"url": "shop"}}),
            (400, {"json": {"url": job["url"] + "a" * 40_000}}),
        ]:
            reply = gateway.post("/fetch", **call)
            assert (reply.status_code, bool(reply.json()["message"])) == (status, True), call
        assert gateway.get("/fetch", params=job).status_code == 405
        preflight = gateway.options("/fetch", headers={"Origin": "https://page.example"})
        assert "access-control-allow-origin" not in preflight.headers
    with work.gateway() as gateway:
        assert fetch(gateway, job["url"]).json()["reason"] == "private_address"
    assert not shop.hits


def test_receipts_are_kept_no_longer_than_the_policy_says(work, open_shop):
    shop = open_shop()
    work.policy('keep.receipts = "1d"')
    with work.gateway("--allow-private") as gateway:
        fetch(gateway, *shop.urls("/a"))
    with closing(sqlite3.connect(work.path / "mannerly-data/mannerly.db")) as database, database:
        database.execute("UPDATE receipts SET sent_at = sent_at - 2 * 86400000")
    with work.gateway("--allow-private") as gateway:
        fetch(gateway, *shop.urls("/b"))
    assert "robots.txt" not in work.rows("receipts")[0]["url"]


def test_a_token_is_checked_and_any_address_but_loopback_needs_one(work, open_shop):
    shop = open_shop()
    # The policy is missing too, so this could not come to listen.
    refused = work.run(
        BUILD / "mannerly", "gateway", "--listen", "0.0.0.0:0", "--policy", "none", check=False
    )
    assert refused.returncode == 2 and b"MANNERLY_TOKEN" in refused.stderr
    with work.gateway("--allow-private", "--token", TOKEN) as gateway:
        assert fetch(gateway, *shop.urls("/a")).status_code == 401
        gateway.headers.update({"Authorization": f"Bearer {TOKEN}", "Host": "gateway"})
        assert fetch(gateway, *shop.urls("/b")).status_code == 200
    assert shop.paths() == ["/robots.txt", "/b"]
