"""Times the robots check beside Protego's, on the same files and URLs. Use a release wheel.

python bindings/python/benches/protego_ratio.py FOLDER_OF_ROBOTS_FILES
"""

import random
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from mannerly import Robots
from protego import Protego

AGENT = "ExampleBot"
URLS_PER_FILE = 200
ROUNDS = 5


def urls_for(text: str, chance: random.Random) -> list[str]:
    """Half are made from the file's own patterns, and half are product pages."""
    patterns = re.findall(r"(?im)^(?:dis)?allow: *(/[!-\"$-~]*)", text) or ["/"]
    paths = [chance.choice(patterns).replace("*", "tea").rstrip("$") for _ in range(URLS_PER_FILE // 2)]
    paths += [f"/products/green-tea-{chance.randrange(10**6)}" for _ in range(URLS_PER_FILE // 2)]
    return [f"https://shop.example{path}" for path in paths]


def cpu_seconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(ROUNDS):
        started = time.process_time()
        call()
        times.append(time.process_time() - started)
    return min(times)


def measure(text: str, urls: list[str]) -> tuple[float, float, int]:
    """Our time, Protego's time, and how many verdicts differ."""
    ours, theirs = Robots(text, AGENT), Protego.parse(text)
    return (
        cpu_seconds(lambda: [ours.allowed(url) for url in urls]),
        cpu_seconds(lambda: [theirs.can_fetch(url, AGENT) for url in urls]),
        sum(ours.allowed(url) != theirs.can_fetch(url, AGENT) for url in urls),
    )


def main() -> None:
    paths = sorted(Path(sys.argv[1]).rglob("*.txt")) if len(sys.argv) == 2 else []
    if not paths:
        sys.exit(__doc__)
    chance = random.Random(1)
    texts = (path.read_text("utf-8-sig", "replace") for path in paths)
    ours, theirs, differing = zip(*(measure(text, urls_for(text, chance)) for text in texts), strict=True)
    checks = len(paths) * URLS_PER_FILE
    ratios = [slow / fast for fast, slow in zip(ours, theirs, strict=True)]
    print(f"{len(paths)} files, {checks} checks, {sum(differing)} verdicts differ")
    print(
        f"mannerly {sum(ours) / checks * 1e9:.0f} ns, Protego {sum(theirs) / checks * 1e9:.0f} ns per check"
    )
    print(f"{sum(theirs) / sum(ours):.1f} times as fast; by file, median {statistics.median(ratios):.1f}")


if __name__ == "__main__":
    main()
