"""A robots.txt matcher and a politeness gate. `mannerly.scrapy` puts the gate inside Scrapy."""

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
