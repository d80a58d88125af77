"""Fetches URLs through one of the Python adapters: fetch_with.py ADAPTER OPTIONS_AS_JSON URL..."""

import asyncio
import json
import sys
from contextlib import suppress

import mannerly

adapter, options, *urls = sys.argv[1:]
options = json.loads(options)


def fetch_all(client, error):
    with client:
        for url in urls:
            with suppress(mannerly.Denied, error):
                client.get(url)


async def fetch_all_at_once(client, error):
    async def fetch(url):
        with suppress(mannerly.Denied, error):
            await client.get(url)

    async with client:
        await asyncio.gather(*map(fetch, urls))


if adapter == "requests":
    import requests

    fetch_all(mannerly.requests.Session("mannerly.toml", **options), requests.ConnectionError)
else:
    import httpx

    if adapter == "httpx":
        transport = mannerly.httpx.Transport("mannerly.toml", **options)
        fetch_all(httpx.Client(transport=transport), httpx.TransportError)
    else:
        transport = mannerly.httpx.AsyncTransport("mannerly.toml", **options)
        asyncio.run(fetch_all_at_once(httpx.AsyncClient(transport=transport), httpx.TransportError))
