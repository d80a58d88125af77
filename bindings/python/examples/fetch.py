"""An http.client fetcher that asks the gate before every request, and prints what became of each URL.

python fetch.py [--allow-private] mannerly.toml URL...
"""

import argparse
import http.client
import socket
import ssl
import threading
import time
from urllib.parse import urlsplit

import mannerly


def send(exchange: mannerly.Exchange, user_agent: str, body: bytearray) -> None:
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
            connection.sock.settimeout(None)
            target = exchange.url.removeprefix(f"{url.scheme}://{url.netloc}")
            connection.request("GET", target, headers={"Host": url.netloc, "User-Agent": user_agent})
            with connection.getresponse() as response:
                read(exchange, response, body)
        finally:
            deadline.cancel()
            connection.close()


def read(exchange: mannerly.Exchange, response: http.client.HTTPResponse, body: bytearray) -> None:
    headers = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in response.getheaders()]
    if not exchange.head(response.status, headers):
        return
    # No compression is asked for, so wire and body are the same.
    while piece := response.read1(65536):
        body += piece
        if not (exchange.wire(len(piece)) and exchange.body(piece)):
            return
    if response.length or not exchange.time_left:
        raise http.client.IncompleteRead(b"")


def fetch(gate: mannerly.Gate, url: str) -> tuple[str, bytes]:
    """Goes through robots.txt, redirects and retries. Raises Denied or Failed."""
    errand = gate.errand(url)
    while True:
        step = errand.ask()
        if isinstance(step, mannerly.Wait):
            time.sleep(step.seconds)
            continue
        body, problem = bytearray(), None
        try:
            send(step, gate.user_agent, body)
        except (OSError, http.client.HTTPException) as error:
            problem = repr(error)
        if (outcome := step.finish(error=problem)) not in ("again", "redirect"):
            return outcome, bytes(body)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--allow-private", action="store_true")
    parser.add_argument("policy")
    parser.add_argument("urls", nargs="+")
    arguments = parser.parse_args()
    with mannerly.Gate(
        arguments.policy, allow_private=arguments.allow_private, start_urls=arguments.urls
    ) as gate:
        for url in arguments.urls:
            try:
                outcome, body = fetch(gate, url)
                print(f"{outcome}, {len(body)} bytes\t{url}")
            except (mannerly.Denied, mannerly.Failed) as error:
                print(f"{error}\t{url}")


if __name__ == "__main__":
    main()
