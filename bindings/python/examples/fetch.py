"""An http.client fetcher that asks the gate before every request, and prints what became of each URL.

python fetch.py [--allow-private] [--resolve HOST:IP]... mannerly.toml URL...
"""

import argparse
import http.client
import shelve
import socket
import ssl
import threading
import time
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import mannerly

Validators = tuple[str | None, str | None]


@dataclass
class Answer:
    """How far one request got, and what came back."""

    connected: bool = False
    body: bytearray = field(default_factory=bytearray)
    validators: Validators = (None, None)


def send(exchange: mannerly.Exchange, headers: dict[str, str], answer: Answer) -> None:
    """One request on one connection, to the address that was charged."""
    url = urlsplit(exchange.url)
    is_https = url.scheme == "https"
    address = exchange.address, url.port or (443 if is_https else 80)
    with socket.create_connection(address, exchange.send_within) as tcp:
        # A socket's timeout bounds each read, and not their sum.
        deadline = threading.Timer(exchange.time_left, tcp.shutdown, [socket.SHUT_RDWR])
        connection = http.client.HTTPConnection(url.netloc)
        connection.sock = tcp.dup()
        deadline.start()
        try:
            if is_https:
                connection.sock = ssl.create_default_context().wrap_socket(
                    connection.sock, server_hostname=url.hostname
                )
            if not exchange.send_within:
                raise TimeoutError("connecting took too long")
            answer.connected = True
            connection.sock.settimeout(None)
            target = exchange.url.removeprefix(f"{url.scheme}://{url.netloc}")
            connection.request("GET", target, headers={"Host": url.netloc, **headers})
            with connection.getresponse() as response:
                read(exchange, response, answer)
        finally:
            deadline.cancel()
            connection.close()


def read(exchange: mannerly.Exchange, response: http.client.HTTPResponse, answer: Answer) -> None:
    answer.validators = response.getheader("ETag"), response.getheader("Last-Modified")
    headers = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in response.getheaders()]
    if not exchange.head(response.status, headers):
        return
    # No compression is asked for. The gate fails a body that is compressed all the same.
    while piece := response.read1(65536):
        answer.body += piece
        if not (exchange.wire(len(piece)) and exchange.body(piece)):
            return
    if response.length or not exchange.time_left:
        raise http.client.IncompleteRead(b"")


def fetch(gate: mannerly.Gate, url: str, validators: Validators = (None, None)) -> tuple[str, Answer]:
    """Goes through robots.txt, redirects and retries. Raises Denied or Failed."""
    errand = gate.errand(url, etag=validators[0], last_modified=validators[1])
    conditions = dict(zip(["If-None-Match", "If-Modified-Since"], validators, strict=True))
    while True:
        step = errand.ask()
        if isinstance(step, mannerly.Wait):
            time.sleep(step.seconds)
            continue
        headers = {name: value for name, value in conditions.items() if value and step.is_conditional}
        answer, problem = Answer(), None
        try:
            send(step, {"User-Agent": gate.user_agent, **step.signature(), **headers}, answer)
        except (OSError, http.client.HTTPException) as error:
            problem = repr(error)
        if (outcome := step.finish(error=problem, connected=answer.connected)) not in ("again", "redirect"):
            return outcome, answer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--allow-private", action="store_true")
    parser.add_argument("--resolve", action="append", default=[], metavar="HOST:IP")
    parser.add_argument("policy")
    parser.add_argument("urls", nargs="+")
    arguments = parser.parse_args()
    resolve: dict[str, list[str]] = {}
    for host, _, address in (pin.partition(":") for pin in arguments.resolve):
        resolve.setdefault(host, []).append(address)
    gate = mannerly.Gate(
        arguments.policy,
        allow_private=arguments.allow_private,
        resolve=resolve,
        start_urls=arguments.urls,
        keeps_validators=True,
    )
    with gate, shelve.open("mannerly-data/validators") as kept:
        for url in arguments.urls:
            try:
                outcome, answer = fetch(gate, url, kept.get(url, (None, None)))
                print(f"{outcome}, {len(answer.body)} bytes\t{url}")
                if outcome == "usable":
                    kept[url] = answer.validators
            except (mannerly.Denied, mannerly.Failed) as error:
                print(f"{error}\t{url}")


if __name__ == "__main__":
    main()
