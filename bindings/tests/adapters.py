"""Each fetcher with the gate inside, as a program that fetches a list of URLs and ends.

To put another through the conformance suite, add a function here with `@adapter`.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass

from conftest import BUILD, C_LIBRARIES, HERE, PYTHON_EXAMPLE, VALGRIND

# What an adapter may lack. A test that needs it is not run on that adapter.
SIGNATURES = "signs its requests"

# Every adapter resolves this name to an address without a listener, and then to the shop's.
NAME, ADDRESSES = "shop.example", ["127.0.0.9", "127.0.0.1"]
OPTIONS = ["--allow-private", *(word for ip in ADDRESSES for word in ("--resolve", f"{NAME}:{ip}"))]


@dataclass
class Adapter:
    fetch: Callable
    lacks: set


ADAPTERS = {}


def adapter(*, lacks=()):
    def register(fetch):
        ADAPTERS[fetch.__name__] = Adapter(fetch, set(lacks))
        return fetch

    return register


def exported(work):
    if not (work.path / "policy.bin").exists():
        work.export("127.0.0.1", "127.0.0.2", NAME)
    return "policy.bin"


@adapter()
def std(work, urls):
    work.run(BUILD / "examples/std_fetch", *OPTIONS[1:], "mannerly.toml", *urls)


@adapter(lacks=[SIGNATURES])
def embedded(work, urls):
    work.run(BUILD / "examples/fetch", *OPTIONS, exported(work), "state", *urls)


def run_c(source, work, urls):
    if not (work.path / "program").exists():
        work.compile(source, *C_LIBRARIES)
    # Valgrind takes seconds to start, so it watches only the longest scenario.
    watcher = VALGRIND if len(urls) > 3 else []
    work.run(*watcher, "./program", *OPTIONS, exported(work), "state", *urls)


@adapter(lacks=[SIGNATURES])
def c(work, urls):
    run_c("examples/fetch.c", work, urls)


@adapter()
def python(work, urls):
    work.run(sys.executable, PYTHON_EXAMPLE, *OPTIONS, "mannerly.toml", *urls)


@adapter()
def reqwest(work, urls):
    work.run(BUILD / "examples/all_at_once", *OPTIONS, "mannerly.toml", *urls)


def run_python(name, work, urls):
    options = json.dumps({"allow_private": True, "resolve": {NAME: ADDRESSES}})
    work.run(sys.executable, HERE / "fetch_with.py", name, options, *urls)


@adapter()
def httpx(work, urls):
    run_python("httpx", work, urls)


@adapter()
def async_httpx(work, urls):
    run_python("async_httpx", work, urls)


@adapter()
def requests(work, urls):
    run_python("requests", work, urls)


@adapter()
def gateway(work, urls):
    with work.gateway(*OPTIONS) as client:
        for url in urls:
            client.post("/fetch", json={"url": url})
        client.post("/end-runs", json={}).raise_for_status()


@adapter()
def scrapy(work, urls):
    # Scrapy's own retries come back through the gate as new fetches, which no other adapter makes.
    work.scrapy(urls, MANNERLY_RESOLVE={NAME: ADDRESSES}, RETRY_ENABLED=False)
