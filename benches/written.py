"""Measures the bytes that a crawl writes to disk: python3 benches/written.py target/debug/mannerly

Twenty loopback shops are crawled three times under each preset, with the pauses shortened. Before each
run, one price in twenty changes. The figure is Linux's count of the blocks that the crawl wrote, so the
temporary folder must be on a disk.
"""

import json
import random
import resource
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SHOPS, PAGES, FEED_ITEMS = 20, 100, 1000
WORDS = random.Random(0).choices([f"word{number}" for number in range(2000)], k=5000)
POLICY = """preset = "{}"
bot = {{ name = "BenchBot", url = "https://example.org/bot", email = "bot@example.org" }}
pace = {{ interval = "20ms", block_interval = "0s" }}
schedule = {{ every = "0s", windows = [] }}
revisit = {{ after = "0s", per_day = "none" }}
"""


class Shop(BaseHTTPRequestHandler):
    run = 0
    requests = 0

    def do_GET(self) -> None:
        Shop.requests += 1
        kind, text = self.content(f"http://{self.headers['Host']}")
        self.send_response(200 if text else 404)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def content(self, origin: str) -> tuple[str, str]:
        if self.path == "/sitemap.xml":
            urls = "".join(f"<url><loc>{origin}/p/{n}</loc></url>" for n in range(PAGES))
            return "application/xml", f"<urlset>{urls}</urlset>"
        if self.path == "/feed.xml":
            items = "".join(
                f"<item><g:id>{n}</g:id><title>Product {n}</title><link>{origin}/p/{n}</link>"
                f"<g:price>{self.price(n)} EUR</g:price></item>"
                for n in range(FEED_ITEMS)
            )
            rss = f'<rss xmlns:g="http://base.google.com/ns/1.0"><channel>{items}</channel></rss>'
            return "application/xml", rss
        if self.path.startswith("/p/"):
            number = int(self.path[3:])
            offer = {"@type": "Offer", "price": self.price(number), "priceCurrency": "EUR"}
            product = json.dumps({"@type": "Product", "name": f"Product {number}", "offers": offer})
            # Real pages differ at each request, so each one is stored.
            text = f"<p>{origin} {Shop.run} {' '.join(WORDS)}</p>"
            return "text/html", f'<html><script type="application/ld+json">{product}</script>{text}</html>'
        return "text/plain", ""

    def price(self, number: int) -> str:
        return f"{10 + (number + Shop.run) // 20}.90"

    def log_message(self, *_: object) -> None:
        pass


def measure(command: Path, preset: str, origins: list[str]) -> None:
    site = '[[site]]\nurl = "{0}"\n' + ('feed = "{0}/feed.xml"\n' if preset == "feeds" else "")
    sites = "".join(map(site.format, origins))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "mannerly.toml").write_text(POLICY.format(preset) + sites)
        for run in range(3):
            Shop.run, Shop.requests = run, 0
            before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_oublock
            subprocess.run([command, "crawl", "--allow-private"], cwd=folder, check=True, capture_output=True)
            written = (resource.getrusage(resource.RUSAGE_CHILDREN).ru_oublock - before) * 512
            size = sum(file.stat().st_size for file in Path(folder, "mannerly-data").iterdir())
            print(
                f"{preset} run {run + 1}: {Shop.requests} requests, {written / 1e6:.1f} MB written,", end=" "
            )
            print(f"{size / 1e6:.1f} MB kept", flush=True)


def main() -> None:
    servers = [ThreadingHTTPServer((f"127.0.{number}.1", 0), Shop) for number in range(1, SHOPS + 1)]
    for server in servers:
        threading.Thread(target=server.serve_forever, daemon=True).start()
    origins = ["http://{}:{}".format(*server.server_address) for server in servers]
    for preset in ["feeds", "rotation", "nightly"]:
        measure(Path(sys.argv[1]).resolve(), preset, origins)


if __name__ == "__main__":
    main()
