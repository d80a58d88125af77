"""Loopback shops, and each fetcher as a program. `.ci/bindings` builds what these tests run."""

import json
import os
import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path

import httpx
import pytest

HERE = Path(__file__).parent
BUILD = Path(os.environ.get("MANNERLY_BUILD", HERE.parent.parent / "target/debug"))
PYTHON_EXAMPLE = HERE.parent / "python/examples/fetch.py"
C_LIBRARIES = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lmannerly_c", "-lcurl"]
VALGRIND = ["valgrind", "-q", "--error-exitcode=9", "--leak-check=full"]
GAP = 0.3
USER_AGENT = "Mozilla/5.0 (compatible; TestBot/1.0; +https://example.org/bot)"


@dataclass
class Reply:
    """Status 0 hangs up without an answer."""

    status: int = 200
    body: bytes = b"<html><body>Tea</body></html>"
    headers: dict = field(default_factory=dict)
    delay: float = 0


def redirect(to):
    return Reply(302, headers={"Location": to})


@dataclass
class Hit:
    method: str
    path: str
    headers: dict
    started: float
    answered: float = 0


class Shop(ThreadingHTTPServer):
    """Serves `replies` by path, a list in turn and then pages. Any other path is a page."""

    def __init__(self, replies, site, tls):
        super().__init__((site, 0), _Visit, bind_and_activate=False)
        self.server_bind()
        self.listens = False
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.replies, self.site, self.hits = {"/robots.txt": Reply(404), **replies}, site, []

    def listen(self):
        """Until this, connections are refused."""
        self.server_activate()
        self.listens = True
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def handle_error(self, *arguments):
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(*arguments)

    def urls(self, *paths):
        return [f"http://{self.site}:{self.server_port}{path}" for path in paths]

    def paths(self):
        return [hit.path for hit in self.hits]

    def gaps(self):
        return [later.started - hit.answered for hit, later in pairwise(self.hits)]


class _Visit(BaseHTTPRequestHandler):
    def do_GET(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        hit = Hit(self.command, self.path, headers, time.monotonic())
        self.server.hits.append(hit)
        reply = self.server.replies.get(self.path, Reply())
        if isinstance(reply, list):
            reply = reply.pop(0) if reply else Reply()
        time.sleep(reply.delay)
        # Taken before writing: the client may have the answer before this thread runs again.
        hit.answered = time.monotonic()
        if reply.status:
            self.send_response(reply.status)
            for name, value in {
                "Content-Type": "text/html",
                "Content-Length": len(reply.body),
                **reply.headers,
            }.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else reply.body)

    do_HEAD = do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def open_shop():
    shops = []

    def start(replies=None, site="127.0.0.1", tls=None, listens=True):
        shops.append(Shop(replies or {}, site, tls))
        if listens:
            shops[-1].listen()
        return shops[-1]

    yield start
    for shop in shops:
        if shop.listens:
            shop.shutdown()
        shop.server_close()


class Workdir:
    def __init__(self, path):
        self.path = path
        self.policy()

    def policy(self, *settings, preset="rotation"):
        """Each setting is a TOML line with a dotted key."""
        lines = [f'preset = "{preset}"', 'bot.name = "TestBot"', 'bot.version = "1.0"']
        lines += ['bot.url = "https://example.org/bot"', 'bot.email = "bot@example.org"']
        lines += [f'pace.interval = "{GAP * 1000:.0f}ms"', *settings]
        (self.path / "mannerly.toml").write_text("\n".join(lines) + "\n")

    def run(self, *command, check=True):
        done = subprocess.run(command, cwd=self.path, capture_output=True, timeout=120)
        assert not check or done.returncode == 0, done.stderr.decode()
        return done

    def mannerly(self, *arguments):
        return self.run(BUILD / "mannerly", *arguments).stdout

    @contextmanager
    def serving(self, *arguments):
        """Gives the first address that a command announces, and stops the command afterwards."""
        with subprocess.Popen(
            [BUILD / "mannerly", *arguments], cwd=self.path, stderr=subprocess.PIPE
        ) as server:
            try:
                announced = (re.search(rb"http://[\d.:]+", line) for line in server.stderr)
                yield next(filter(None, announced))[0].decode()
            finally:
                server.terminate()
                server.communicate()

    @contextmanager
    def gateway(self, *options):
        with (
            self.serving("gateway", "--listen", "127.0.0.1:0", *options) as address,
            httpx.Client(base_url=address, timeout=60, trust_env=False) as client,
        ):
            yield client

    def rows(self, *arguments):
        return [json.loads(line) for line in self.mannerly(*arguments, "--format", "jsonl").splitlines()]

    def export(self, *sites):
        with open(self.path / "mannerly.toml", "a") as policy:
            policy.writelines(f'[[site]]\nurl = "http://{site}"\n' for site in sites)
        (self.path / "policy.bin").write_bytes(self.mannerly("policy", "export"))

    def compile(self, source, *libraries):
        c = HERE.parent / "c"
        flags = ["-std=c11", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{c}/include"]
        self.run("cc", *flags, c / source, *libraries, "-o", "program")

    def scrapy(self, requests, *, addon=True, check=True, **settings):
        """A request is a URL or the arguments of `scrapy.Request`. Gives what the spider saw."""
        settings = {"ROBOTSTXT_OBEY": True, "DOWNLOAD_DELAY": GAP, "TELNETCONSOLE_ENABLED": False, **settings}
        if addon:
            settings = {"MANNERLY_POLICY": "mannerly.toml", "MANNERLY_ALLOW_PRIVATE": True, **settings}
            settings["ADDONS"] = {"mannerly.scrapy.Addon": 0}
        (self.path / "job.json").write_text(json.dumps(requests))
        options = [
            f"-s{key}={json.dumps(value) if isinstance(value, dict) else value}"
            for key, value in settings.items()
        ]
        done = self.run(
            sys.executable, "-m", "scrapy", "runspider", HERE / "spider.py", *options, check=check
        )
        return json.loads(done.stdout) if check else done


@pytest.fixture
def work(tmp_path):
    return Workdir(tmp_path)
