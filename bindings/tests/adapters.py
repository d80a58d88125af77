"""Each fetcher with the gate inside, as a program that fetches a list of URLs and ends.

To put another through the conformance suite, add a function here with `@adapter`.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

from conftest import BUILD, PYTHON_EXAMPLE, VALGRIND

# What an adapter may lack. A scenario that needs it is not run on that adapter.
STATE = "keeps stops and runs from one start to the next"
VALIDATORS = "keeps each URL's ETag"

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
    work.run(BUILD / "examples/std_fetch", *OPTIONS, "mannerly.toml", "data", *urls)


@adapter()
def embedded(work, urls):
    work.run(BUILD / "examples/fetch", *OPTIONS, exported(work), "state", *urls)


@adapter()
def c(work, urls):
    work.compile("examples/fetch.c", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lmannerly_c", "-lcurl")
    # Valgrind takes seconds to start, so it watches only the longest scenario.
    watcher = VALGRIND if len(urls) > 3 else []
    work.run(*watcher, "./program", *OPTIONS, exported(work), "state", *urls)


@adapter()
def python(work, urls):
    work.run(sys.executable, PYTHON_EXAMPLE, *OPTIONS, "mannerly.toml", *urls)


@adapter(lacks=[STATE, VALIDATORS])
def tokio(work, urls):
    work.run(BUILD / "mannerly-tokio-example", *OPTIONS, exported(work), *urls)


@adapter(lacks=[VALIDATORS])
def scrapy(work, urls):
    # Scrapy's own retries come back through the gate as new fetches, which no other adapter makes.
    work.scrapy(urls, MANNERLY_RESOLVE={NAME: ADDRESSES}, RETRY_ENABLED=False)
