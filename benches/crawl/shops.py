"""Shops on loopback, each with an address of its own: ten product pages, a sitemap, and one large feed."""

import asyncio
import json
import resource
import ssl
import subprocess
import threading
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

PAGES = 10
PAGE_BYTES = 50_000
ABOUT = "Whole leaves from a small garden, picked in spring &amp; dried in the shade. "


def price(shop: int, item: int) -> str:
    return f"{10 + (shop * 31 + item * 7) % 990}.{(shop + item) % 100:02}"


def page(origin: str, shop: int, item: int) -> str:
    """Mostly menus and tiles, as on a real shop, with the JSON-LD at the end."""
    offer = {
        "@type": "Offer",
        "price": price(shop, item),
        "priceCurrency": "EUR",
        "url": f"{origin}/p/{item}",
    }
    product = {"@context": "https://schema.org", "@type": "Product", "name": f"Tea {item}", "offers": offer}
    start = f'<!doctype html><html lang="en"><head><title>Tea {item}</title></head><body><nav><ul>'
    end = (
        f'</ul></nav><main><h1>Tea {item}</h1><p class="price">€{offer["price"]}</p><p>{ABOUT * 20}</p>'
        f'</main><script type="application/ld+json">{json.dumps(product)}</script></body></html>'
    )
    tile = (
        '<li class="menu__item"><a class="menu__link" href="/c/{0:03}"><img src="/i/{0:03}.jpg" alt="" '
        'loading="lazy"><span class="menu__name">Collection {0:03}</span></a></li>\n'
    )
    tiles = (PAGE_BYTES - len(start) - len(end)) // len(tile.format(0))
    return start + "".join(map(tile.format, range(tiles))) + end


def feed_items(origin: str) -> Iterator[str]:
    for item in count():
        yield (
            f"<item><g:id>{item}</g:id><title>Tea {item}</title><link>{origin}/p/{item}</link>"
            f"<description>{ABOUT * 10}</description><g:price>{price(0, item)} EUR</g:price>"
            "<g:brand>Garden</g:brand><g:availability>in stock</g:availability></item>\n"
        )


def address(shop: int) -> str:
    return f"127.{1 + shop // 256}.{shop % 256}.1"


def certify(shops: int, folder: Path) -> ssl.SSLContext:
    """Makes an authority in the folder's ca.pem, and one certificate from it for all shops."""
    names = ",".join(f"IP:{address(shop)}" for shop in range(shops))
    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    for name, options in [("ca", []), ("shops", [*signed, "-addext", f"subjectAltName={names}"])]:
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
        command = ["openssl", "req", "-x509", *key, "-subj", f"/CN={name}", "-out", f"{name}.pem", *options]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "shops.pem", folder / "shops.key")
    return context


class Shops:
    """Serves from a thread until the process ends."""

    def __init__(self, shops: int, feed: Path, tls: ssl.SSLContext | None = None) -> None:
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        self.requests = self.connections = 0
        self.origins: list[str] = []
        self._feed, self._tls = feed, tls
        self._servers: list[asyncio.Server] = []
        loop = asyncio.new_event_loop()
        for shop in range(shops):
            loop.run_until_complete(self._open(shop))
        threading.Thread(target=loop.run_forever, daemon=True).start()

    def page_prices(self, shops: int) -> dict[str, str]:
        origins = enumerate(self.origins[:shops])
        return {f"{origin}/p/{item}": price(shop, item) for shop, origin in origins for item in range(PAGES)}

    def write_feed(self, size: int) -> dict[str, str]:
        """Makes the first shop's /feed.xml, and gives its prices."""
        prices = {}
        with self._feed.open("w") as feed:
            size -= feed.write('<rss version="2.0" xmlns:g="http://base.google.com/ns/1.0"><channel>\n')
            for item, text in enumerate(feed_items(self.origins[0])):
                if size <= 0:
                    break
                size -= feed.write(text)
                prices[f"{self.origins[0]}/p/{item}"] = price(0, item)
            feed.write("</channel></rss>\n")
        return prices

    async def _open(self, shop: int) -> None:
        host, scheme = address(shop), "https" if self._tls else "http"
        server = await asyncio.start_server(partial(self._visit, shop), host, 0, ssl=self._tls)
        self._servers.append(server)
        self.origins.append(f"{scheme}://{host}:{server.sockets[0].getsockname()[1]}")

    async def _visit(self, shop: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.connections += 1
        try:
            while True:
                path = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
                self.requests += 1
                status, media, body = self._answer(shop, path)
                head = f"HTTP/1.1 {status}\r\nContent-Type: {media}\r\nContent-Length: {len(body)}\r\n\r\n"
                writer.write(head.encode() + body)
                await writer.drain()
        except (asyncio.IncompleteReadError, ConnectionError, ssl.SSLError):
            writer.close()

    def _answer(self, shop: int, path: str) -> tuple[str, str, bytes]:
        origin = self.origins[shop]
        if path == "/robots.txt":
            return "200 OK", "text/plain", b"User-agent: *\nDisallow: /cart\nDisallow: /*?sort=\n"
        if path == "/sitemap.xml":
            urls = "".join(f"<url><loc>{origin}/p/{item}</loc></url>" for item in range(PAGES))
            sitemap = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>'
            return "200 OK", "application/xml", sitemap.encode()
        if path == "/feed.xml":
            return "200 OK", "application/xml", self._feed.read_bytes()
        if path.startswith("/p/"):
            return "200 OK", "text/html; charset=utf-8", page(origin, shop, int(path[3:])).encode()
        return "404 Not Found", "text/plain", b"No such page"
