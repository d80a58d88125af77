"""Fetchers that set up TLS in their own way, against a shop with a certificate of its own."""

import json
import ssl
import sys

import pytest
from conftest import BUILD, HERE, PYTHON_EXAMPLE, Reply

FEED = b"<rss/>"


@pytest.fixture
def shop(work, open_shop):
    options = "-x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=shop"
    extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
    work.run("openssl", "req", *options.split(), *extensions.split())
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(work.path / "cert.pem", work.path / "key.pem")
    return open_shop({"/feed.xml": Reply(body=FEED, headers={"Content-Type": "text/xml"})}, tls=tls)


def feed_url(shop):
    return f"https://{shop.site}:{shop.server_port}/feed.xml"


@pytest.mark.parametrize("is_trusted", [True, False])
def test_the_embedded_example_verifies_the_certificate(is_trusted, work, shop):
    work.policy(preset="feeds")
    work.export(shop.site)
    options = ["--allow-private", *(["--ca-file", "cert.pem"] if is_trusted else [])]
    done = work.run(BUILD / "examples/tls", *options, "policy.bin", "state", feed_url(shop), check=False)
    expected = (0, FEED, ["/robots.txt", "/feed.xml"]) if is_trusted else (1, b"", [])
    assert (done.returncode, done.stdout, shop.paths()) == expected, done.stderr


@pytest.mark.parametrize("is_trusted", [True, False])
def test_the_python_example_verifies_the_certificate(is_trusted, work, shop, monkeypatch):
    if is_trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(work.path / "cert.pem"))
    work.run(sys.executable, PYTHON_EXAMPLE, "--allow-private", "mannerly.toml", feed_url(shop))
    assert shop.paths() == (["/robots.txt", "/feed.xml"] if is_trusted else [])


@pytest.mark.parametrize("is_trusted", [True, False])
def test_the_python_adapters_verify_the_certificate(is_trusted, work, shop):
    options = json.dumps({"allow_private": True, "ca_file": "cert.pem" if is_trusted else None})
    work.run(sys.executable, HERE / "fetch_with.py", "httpx", options, feed_url(shop))
    assert shop.paths() == (["/robots.txt", "/feed.xml"] if is_trusted else [])


@pytest.mark.parametrize("is_trusted", [True, False])
def test_the_async_client_verifies_the_certificate(is_trusted, work, shop):
    options = ["--allow-private", *(["--ca-file", "cert.pem"] if is_trusted else [])]
    work.run(BUILD / "examples/all_at_once", *options, "mannerly.toml", feed_url(shop))
    assert shop.paths() == (["/robots.txt", "/feed.xml"] if is_trusted else [])
