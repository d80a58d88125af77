"""A robots.txt matcher and a politeness gate.

`mannerly.httpx`, `mannerly.requests` and `mannerly.scrapy` put the gate inside those libraries.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._errors import Denied, Failed, NotYet, PolicyError
from ._native import Errand, Exchange, Gate, Robots, Wait, site_of

__all__ = [
    "Denied",
    "Errand",
    "Exchange",
    "Failed",
    "Gate",
    "NotYet",
    "PolicyError",
    "Robots",
    "Wait",
    "site_of",
]

if TYPE_CHECKING:
    from . import httpx as httpx
    from . import requests as requests
else:

    def __getattr__(name: str) -> object:
        """Imports an adapter when it is first named, because each needs a library of its own."""
        if name in ("httpx", "requests", "scrapy"):
            return import_module(f".{name}", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
