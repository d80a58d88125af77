"""Runs the lines in the table of docs/embedding.md against a shop on loopback."""

import json
import re
import sys
import textwrap

import pytest
from conftest import BUILD, C_LIBRARIES, HERE

ROOT = HERE.parent.parent
ROWS = re.findall(r"^\| \[(.+?)\].*? \| `(.+)` \|$", (ROOT / "docs/embedding.md").read_text(), re.MULTILINE)
EXAMPLES = {name: lines.split("`<br>`") for name, lines in ROWS}


def python(work, code):
    code = code.replace('"mannerly.toml"', '"mannerly.toml", allow_private=True')
    if "await" in code:
        code = f"import asyncio\nasync def main():\n{textwrap.indent(code, ' ')}\nasyncio.run(main())"
    return work.run(sys.executable, "-c", code)


def rust(work, code):
    built = work.run(
        "env",
        f"--chdir={ROOT}",
        "cargo",
        "build",
        "--workspace",
        "--lib",
        "--bins",
        "--examples",
        "--message-format=json",
    )
    artifacts = [json.loads(line) for line in built.stdout.splitlines()]
    files = {one["target"]["name"]: one["filenames"][0] for one in artifacts if "filenames" in one}
    crate = re.search(r"mannerly_\w+", code)[0]
    code = (
        code.replace('"mannerly.toml"', f'{crate}::Config::new("mannerly.toml").allow_private(true)')
        + "Ok(())"
    )
    if "await" in code:
        runtime = "tokio::runtime::Builder::new_current_thread().enable_all().build()?"
        code = f"{runtime}.block_on(async {{ {code} }})"
    (work.path / "main.rs").write_text(f"fn main() -> Result<(), Box<dyn std::error::Error>> {{ {code} }}")
    externs = [f"--extern={name}={files[name]}" for name in (crate, "tokio")]
    work.run("rustc", "--edition=2024", f"-L{BUILD}/deps", *externs, "main.rs")
    return work.run("./main")


def c(work, code):
    code = code.replace('"state", 0', '"state", MANNERLY_DANGER_ALLOW_PRIVATE')
    (work.path / "main.c").write_text(f'#include "mannerly_curl.h"\nint main(void) {{\n{code}\n}}\n')
    work.export("127.0.0.1")
    work.compile(work.path / "main.c", *C_LIBRARIES)
    return work.run("./program")


def through_gateway(*program):
    def run(work, code):
        assert b"[default: 127.0.0.1:8090]" in work.mannerly("gateway", "--help")
        with work.serving("gateway", "--allow-private", "--listen", "127.0.0.1:0") as address:
            return work.run(*program, code.replace("http://127.0.0.1:8090", address))

    return run


RUNNERS = {
    **dict.fromkeys(["httpx", "Async httpx", "requests"], python),
    **dict.fromkeys(["Async Rust", "Blocking Rust"], rust),
    "C": c,
    "curl": through_gateway("bash", "-c"),
    "Node": through_gateway("node", "--input-type=module", "-e"),
}


def test_every_example_is_short_and_is_run():
    assert EXAMPLES.keys() == {*RUNNERS, "Scrapy"} and max(map(len, EXAMPLES.values())) <= 5
    libcurl = ["examples/fetch.c", "include/mannerly_curl.h"]
    assert sum(len((ROOT / "bindings/c" / file).read_text().splitlines()) for file in libcurl) < 80


@pytest.mark.parametrize("name", RUNNERS)
def test_example(name, work, open_shop):
    shop = open_shop()
    code = "\n".join(EXAMPLES[name]).replace("https://shop.example/tea", *shop.urls("/tea"))
    assert b"<body>Tea</body>" in RUNNERS[name](work, code).stdout
    assert shop.paths() == ["/robots.txt", "/tea"]


def test_the_scrapy_example(work, open_shop):
    shop, settings = open_shop(), {}
    exec("\n".join(EXAMPLES["Scrapy"]), {}, settings)
    seen = work.scrapy(shop.urls("/tea", "/cart"), addon=False, MANNERLY_ALLOW_PRIVATE=True, **settings)
    assert list(seen["pages"]) == shop.urls("/tea") and shop.paths() == ["/robots.txt", "/tea"]
