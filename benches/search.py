"""Times a search beside an earlier build: python3 benches/search.py NEW_BINARY OLD_BINARY [OFFERS]

Each build crawls the same feed from loopback into a folder of its own. The first search of the new build
fills its index, and is timed apart. Each later figure is the least CPU time of three runs.
"""

import random
import resource
import subprocess
import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

POLICY = """preset = "feeds"
bot = {{ name = "BenchBot", url = "https://example.org/bot" }}
pace.interval = "20ms"
budget.bytes = "1GB"
[[site]]
url = "{0}"
feed = "{0}/feed.csv"
"""


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def run(folder: Path, *command: str | Path) -> tuple[float, int]:
    """Gives the CPU seconds that a command took, and the lines that it printed."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output.count(b"\n")


def write_feed(path: Path, origin: str, offers: int) -> list[str]:
    """Gives searches for a word, a part of one, and two words."""
    chance = random.Random(0)
    words = ["".join(chance.choices("abdefgiklmnoprstuv", k=8)) for _ in range(20_000)]
    names = [chance.sample(words, 3) for _ in range(offers)]
    with path.open("w") as feed:
        feed.write("id,title,price,link\n")
        for number, name in enumerate(names):
            feed.write(f"{number},{' '.join(name)},9.90 EUR,{origin}/p/{number}\n")
    return [names[0][0], names[1][0][2:7], " ".join(names[2][:2])]


def main() -> None:
    with tempfile.TemporaryDirectory() as top:
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=top))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        origin = f"http://127.0.0.1:{server.server_port}"
        searches = write_feed(Path(top, "feed.csv"), origin, int(sys.argv[3]) if sys.argv[3:] else 1_000_000)
        builds = [
            (Path(top, name), Path(path).resolve()) for name, path in zip("ab", sys.argv[1:3], strict=True)
        ]
        for folder, binary in builds:
            folder.mkdir()
            (folder / "mannerly.toml").write_text(POLICY.format(origin))
            run(folder, binary, "crawl", "--allow-private")
        print(f"filling the index: {run(*builds[0], 'offers', '--search', searches[0])[0]:.2f} s", flush=True)
        for words in searches:
            command = ["offers", "--format", "jsonl", "--search", words]
            (new, found), (old, expected) = (min(run(*build, *command) for _ in range(3)) for build in builds)
            assert found == expected > 0, (words, found, expected)
            print(f"{words}: {found} in {new:.3f} s, against {old:.3f} s: {old / new:.0f} times as fast")


if __name__ == "__main__":
    main()
