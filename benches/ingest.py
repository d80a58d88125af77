"""Measures what it costs to store large feeds and sitemaps: python3 benches/ingest.py target/release/mannerly

A CSV feed is crawled on loopback, and again after one price in twenty has changed. Python's csv and sqlite3
insert the same rows in the same round. Bytes are Linux's count of the blocks that the crawl wrote, temporary
files included, so the temporary folder must be on a disk.
"""

import argparse
import csv
import functools
import os
import shutil
import sqlite3
import statistics
import subprocess
import tempfile
import threading
import time
from contextlib import closing
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

POLICY = """preset = "{}"
bot = {{ name = "BenchBot", url = "https://example.org/bot" }}
pace = {{ interval = "20ms" }}
schedule = {{ every = "0s", windows = [] }}
budget = {{ bytes = "none", pages = {} }}
response = {{ download_bytes = "1GB" }}
[[site]]
url = "{}"
"""
COLUMNS = ["id", "title", "link", "price", "availability", "gtin", "brand"]


class Cost(NamedTuple):
    cpu: float
    written: float
    peak: float
    size: float
    peer: float = 0


class Files(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        # A file that changes twice in a second would be answered with 304.
        del self.headers["If-Modified-Since"]
        super().do_GET()

    def log_message(self, *_: object) -> None:
        pass


def scrambled(number: int) -> int:
    return number * 2_654_435_761 % 999_999_937


def write_feed(path: Path, origin: str, count: int, day: int) -> None:
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(COLUMNS)
        for n in range(count):
            code = f"400{scrambled(n):09}"
            check = -sum(int(digit) * (1, 3)[at % 2] for at, digit in enumerate(code)) % 10
            price = f"{10 + n % 90 + (day if n % 20 == 0 else 0)}.90 EUR"
            link = f"{origin}/p/{n}"
            rows.writerow([n, f"Product {n}", link, price, "in stock", f"{code}{check}", f"Brand {n % 50}"])


def crawl(command: Path, folder: Path, document: Path) -> Cost:
    child = subprocess.Popen([command, "crawl", "--allow-private"], cwd=folder, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, f"the crawl failed in {folder}"
    cpu = usage.ru_utime + usage.ru_stime
    return Cost(cpu, usage.ru_oublock * 512, usage.ru_maxrss * 1024, document.stat().st_size)


def count_rows(folder: Path, rows: str) -> int:
    with closing(sqlite3.connect(folder / "mannerly-data" / "mannerly.db")) as database:
        return int(database.execute(f"SELECT COUNT(*) FROM {rows}").fetchone()[0])


def insert_with_python(feed: Path, folder: Path) -> float:
    start = time.process_time()
    with feed.open(newline="") as file, closing(sqlite3.connect(folder / "peer.db")) as database, database:
        rows = csv.reader(file)
        database.execute(f"CREATE TABLE offers ({', '.join(next(rows))}, PRIMARY KEY (id))")
        database.executemany(f"INSERT INTO offers VALUES ({', '.join('?' * len(COLUMNS))})", rows)
    return time.process_time() - start


def read_feed(command: Path, root: Path, origin: str, count: int) -> list[Cost]:
    folder, feed, costs = Path(tempfile.mkdtemp(dir=root)), root / "feed.csv", []
    (folder / "mannerly.toml").write_text(POLICY.format("feeds", 200, f"{origin}/feed.csv"))
    for day in range(2):
        write_feed(feed, origin, count, day)
        costs.append(crawl(command, folder, feed))
        assert count_rows(folder, "changes") == count + day * len(range(0, count, 20))
    peer = insert_with_python(feed, folder)
    shutil.rmtree(folder)
    return [cost._replace(peer=peer) for cost in costs]


def read_sitemap(command: Path, root: Path, origin: str, count: int) -> list[Cost]:
    folder, sitemap = Path(tempfile.mkdtemp(dir=root)), root / "sitemap.xml"
    (folder / "mannerly.toml").write_text(POLICY.format("rotation", 1, origin))
    with sitemap.open("w") as file:
        file.write("<urlset>")
        file.writelines(f"<url><loc>{origin}/p/item-{scrambled(n)}</loc></url>" for n in range(count))
        file.write("</urlset>")
    cost = crawl(command, folder, sitemap)
    assert count_rows(folder, "pages WHERE role = 'listed'") == count
    shutil.rmtree(folder)
    return [cost]


def report(name: str, cost: Cost, tenth: Cost | None) -> None:
    line = f"{name}: {cost.size / 1e6:.1f} MB, {cost.cpu:.2f} s of CPU, {cost.peak / 2**20:.0f} MiB"
    line += f", wrote {cost.written / cost.size:.1f} times its size"
    if cost.peer:
        line += f", {cost.cpu / cost.peer:.1f} times Python's CPU"
    if tenth:
        line += f"; over a tenth: CPU {cost.cpu / tenth.cpu:.1f}, bytes {cost.written / tenth.written:.1f}"
    print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=Path)
    parser.add_argument("--offers", type=int, default=100_000, help="a sitemap has half as many addresses")
    parser.add_argument("--rounds", type=int, default=3, help="the figures are their medians")
    parser.add_argument("--once", action="store_true", help="leave out the inputs of ten times the size")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Files, directory=root))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        place = (options.command.resolve(), Path(root), f"http://127.0.0.1:{server.server_port}")
        for read, count, names in [
            (read_feed, options.offers, ["offers, first read", "offers, 5% changed"]),
            (read_sitemap, options.offers // 2, ["scrambled addresses"]),
        ]:
            tenths: dict[str, Cost] = {}
            for size in [count] if options.once else [count, count * 10]:
                rounds = [read(*place, size) for _ in range(options.rounds)]
                for name, costs in zip(names, zip(*rounds, strict=True), strict=True):
                    median = Cost(*map(statistics.median, zip(*costs, strict=True)))
                    report(f"{size:,} {name}", median, tenths.get(name))
                    tenths[name] = median


if __name__ == "__main__":
    main()
