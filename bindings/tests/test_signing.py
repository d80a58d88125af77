"""Signed requests, judged by two libraries from npm that `.ci/bindings` installs."""

import base64
import hashlib
import json
import subprocess

import httpx
import pytest
from adapters import ADAPTERS, SIGNATURES
from conftest import BUILD, HERE, redirect

DIRECTORY = "/.well-known/http-message-signatures-directory"
RFC_9421, WEB_BOT_AUTH = "http-message-signatures", "web-bot-auth"


def accepted(directory, messages, library=RFC_9421):
    job = json.dumps({"directory": directory, "messages": messages})
    done = subprocess.run(
        ["node", HERE / "verify.js"], input=job, text=True, stdout=subprocess.PIPE, check=True
    )
    return [verdict[library] for verdict in json.loads(done.stdout)]


def requests_of(shop):
    return [
        {"method": hit.method, "url": shop.urls(hit.path)[0], "headers": hit.headers} for hit in shop.hits
    ]


def sign(work, *settings):
    work.mannerly("keygen", "-o", "bot.key")
    work.policy('bot.signing_key = "bot.key"', *settings)
    return json.loads(work.mannerly("keys"))


@pytest.mark.parametrize("adapter", [name for name, one in ADAPTERS.items() if SIGNATURES not in one.lacks])
def test_every_hop_has_a_signature_of_its_own(adapter, work, open_shop):
    other = open_shop(site="127.0.0.2")
    shop = open_shop({"/a": redirect(*other.urls("/t%C3%A9?size=2"))})
    directory = sign(work)
    ADAPTERS[adapter].fetch(work, shop.urls("/a"))
    requests = requests_of(shop) + requests_of(other)
    assert accepted(directory, requests) == [True] * 4
    assert {request["headers"]["signature-agent"] for request in requests} == {'sig1="https://example.org"'}


@pytest.mark.parametrize(
    ("form", "library"), [("dictionary", RFC_9421), ("string", RFC_9421), ("string", WEB_BOT_AUTH)]
)
def test_a_crawl_is_verified_and_an_altered_request_is_rejected(form, library, work, open_shop):
    shop = open_shop()
    directory = sign(work, f'bot.signature_agent = "{form}"')
    work.mannerly("crawl", "--allow-private", *shop.urls("/tea?size=2"))
    requests = requests_of(shop)
    assert all(accepted(directory, requests, library))

    (page,) = (request for request in requests if "tea" in request["url"])
    altered = [page | {"method": "POST"}]
    for old, new in [
        ("tea", "cart"),
        ("size=2", "size=3"),
        ("127.0.0.1", "127.0.0.2"),
        ("example.org", "example.net"),
    ]:
        altered.append(json.loads(json.dumps(page).replace(old, new)))
    assert not any(accepted(directory, altered, library))


def test_keys_are_rotated_and_the_owners_listener_publishes_them(work, open_shop):
    shop = open_shop()
    old = sign(work)
    work.run("openssl", "genpkey", "-algorithm", "ed25519", "-out", "new.key")
    work.policy('bot.signing_key = ["new.key", "bot.key"]')
    with work.serving("serve", "--listen", "127.0.0.1:0", "--owners", "127.0.0.1:0") as address:
        served = httpx.get(address + DIRECTORY, trust_env=False)
    assert served.headers["Content-Type"] == "application/http-message-signatures-directory+json"
    assert served.content == work.mannerly("keys") and old["keys"][0] in served.json()["keys"]

    printed = dict(line.split(": ", 1) for line in work.mannerly("keys", "--headers").decode().splitlines())
    digest = base64.b64encode(hashlib.sha256(served.content).digest()).decode()
    for headers in (served.headers, httpx.Headers(printed)):
        assert headers["Content-Digest"] == f"sha-256=:{digest}:" and headers["Signature"].count("=:") >= 2
        responses = [
            {"status": 200, "headers": dict(headers), "request": {"method": "GET", "url": url, "headers": {}}}
            for url in (f"https://example.org{DIRECTORY}", f"https://mirror.example{DIRECTORY}")
        ]
        assert accepted(served.json(), responses) == [True, False]

    ADAPTERS["std"].fetch(work, shop.urls("/a"))
    assert all(accepted(served.json(), requests_of(shop))) and not any(accepted(old, requests_of(shop)))


def test_the_key_reaches_no_output_and_no_stored_file(work, open_shop):
    shop = open_shop()
    sign(work)
    work.run("openssl", "pkey", "-in", "bot.key", "-noout")
    text = (work.path / "bot.key").read_bytes().splitlines()[1]
    seed = base64.b64decode(text)[-32:]
    crawl = work.run(BUILD / "mannerly", "-vv", "crawl", "--allow-private", *shop.urls("/a"))
    commands = ["receipts", "status", "page", "keys", "keys --headers", "policy show", "policy export"]
    outputs = [crawl.stderr, *(work.mannerly(*command.split()) for command in commands)]
    outputs += [file.read_bytes() for file in (work.path / "mannerly-data").iterdir()]
    forms = [seed, seed.hex().encode(), text[24:], base64.urlsafe_b64encode(seed)[:40]]
    assert shop.hits and not any(form in output for form in forms for output in outputs)


def test_nothing_is_sent_without_the_key_that_the_policy_names(work, open_shop):
    shop = open_shop()
    work.policy('bot.signing_key = "lost.key"')
    done = work.run(BUILD / "mannerly", "crawl", "--allow-private", *shop.urls("/a"), check=False)
    assert done.returncode == 2 and b"lost.key" in done.stderr and not shop.hits
