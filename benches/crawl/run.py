"""Measures a whole crawl's CPU time and peak memory on loopback shops, beside Scrapy's.

Needs Linux, GNU time, openssl and Scrapy. Exits with 1 if a crawler misses a price or gets one wrong.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from statistics import median
from typing import NamedTuple

from shops import Shops, certify

GAP_MS = 100
POLICY = f"""
preset = "rotation"
bot = {{ name = "BenchBot", url = "https://example.org/bot" }}
pace.interval = "{GAP_MS}ms"
find.thumbnails = false
"""


class Cost(NamedTuple):
    cpu_seconds: float
    peak_mib: float


class Bench:
    def __init__(self, binary: Path, shops: Shops, folder: Path) -> None:
        self._binary, self._shops, self._folder = binary, shops, folder

    def mannerly(self, name: str, sites: Iterable[str], prices: dict[str, str]) -> Cost:
        """Each site is the body of a [[site]] table."""
        policy = self._folder / "mannerly.toml"
        policy.write_text(POLICY + "".join(f"[[site]]\n{site}\n" for site in sites))
        options = ["--allow-private", "--ca-file", "ca.pem", "--data", name]
        cost = self._measure(f"mannerly, {name}", [self._binary, "crawl", *options])
        offers = [self._binary, "offers", "--format", "jsonl", "--data", name]
        check(subprocess.check_output(offers, cwd=self._folder), prices)
        return cost

    def mannerly_on_pages(self, name: str, shops: int) -> Cost:
        sites = (f'url = "{origin}"' for origin in self._shops.origins[:shops])
        return self.mannerly(name, sites, self._shops.page_prices(shops))

    def scrapy_on_pages(self, name: str, shops: int) -> Cost:
        (self._folder / "shops.txt").write_text("\n".join(self._shops.origins[:shops]))
        spider = [
            sys.executable,
            "-m",
            "scrapy",
            "runspider",
            Path(__file__).resolve().with_name("spider.py"),
        ]
        options = ["-ashops=shops.txt", f"-sDOWNLOAD_DELAY={GAP_MS / 1000}", "-Oitems.jsonl"]
        cost = self._measure(f"Scrapy, {name}", [*spider, *options])
        check((self._folder / "items.jsonl").read_bytes(), self._shops.page_prices(shops))
        return cost

    def _measure(self, name: str, command: list[str | Path]) -> Cost:
        # A child of this process would inherit its peak memory, so the small `time` stands between.
        timed = ["time", "--format=%U %S %M %e", "--output=cost", *command]
        self._shops.requests = self._shops.connections = 0
        done = subprocess.run(timed, cwd=self._folder, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{name} failed:\n{done.stderr}")
        user, system, peak_kib, wall = map(float, (self._folder / "cost").read_text().split())
        cost = Cost(user + system, peak_kib / 1024)
        figures = f"{cost.cpu_seconds:7.2f} s CPU {cost.peak_mib:7.1f} MiB {wall:7.1f} s in all"
        traffic = f"{self._shops.requests:7} requests on {self._shops.connections} connections"
        print(f"{name:40}{figures} {traffic}", flush=True)
        return cost


def check(lines: bytes, prices: dict[str, str]) -> None:
    found = {offer["url"]: Decimal(offer["price"]) for offer in map(json.loads, lines.splitlines())}
    right = sum(found.get(url) == Decimal(price) for url, price in prices.items())
    if not right == len(prices) == len(found):
        sys.exit(f"{right} of {len(prices)} prices are right, among {len(found)} found")


def median_of(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(median, zip(*costs, strict=True)))


def compare(bench: Bench, scheme: str, shops: int, rounds: int) -> None:
    """The two take turns, so that a busy spell of the machine falls on both."""
    names = [f"{shops} shops, {scheme}, round {number + 1}" for number in range(rounds)]
    pairs = [(bench.mannerly_on_pages(name, shops), bench.scrapy_on_pages(name, shops)) for name in names]
    ours, theirs = map(median_of, zip(*pairs, strict=True))
    for name, cost in [("mannerly", ours), ("Scrapy", theirs)]:
        print(f"{name + ', median':40}{cost.cpu_seconds:7.2f} s CPU {cost.peak_mib:7.1f} MiB")
    cpu, memory = ours.cpu_seconds / theirs.cpu_seconds, ours.peak_mib / theirs.peak_mib
    shares = [our.cpu_seconds / their.cpu_seconds for our, their in pairs]
    print(f"mannerly takes {cpu:.3f} of Scrapy's CPU time and {memory:.3f} of its peak memory")
    print(f"In single rounds it took {min(shares):.3f} to {max(shares):.3f} of the CPU time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="such as target/release/mannerly")
    parser.add_argument("--shops", type=int, default=200, help="for the comparison; 0 leaves it out")
    parser.add_argument("--rounds", type=int, default=7, help="of the comparison")
    parser.add_argument("--many-shops", type=int, default=2000, help="for mannerly alone; 0 leaves it out")
    parser.add_argument("--feed-mb", type=int, default=200, help="the feed's size; 0 leaves it out")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        tls = certify(max(options.shops, 1), Path(folder))
        shops = Shops(max(options.shops, options.many_shops, 1), Path(folder, "feed.xml"))
        bench = Bench(options.binary.resolve(), shops, Path(folder))
        if options.shops:
            compare(bench, "HTTP", options.shops, options.rounds)
            secure = Bench(
                options.binary.resolve(), Shops(options.shops, Path(folder, "feed.xml"), tls), Path(folder)
            )
            compare(secure, "HTTPS", options.shops, options.rounds)
        if options.many_shops:
            bench.mannerly_on_pages(f"{options.many_shops} shops alone", options.many_shops)
        if options.feed_mb:
            site = f'url = "{shops.origins[0]}"\nfeed = "{shops.origins[0]}/feed.xml"'
            bench.mannerly(f"{options.feed_mb} MB feed", [site], shops.write_feed(options.feed_mb * 10**6))
    print("Every price was found.")


if __name__ == "__main__":
    main()
