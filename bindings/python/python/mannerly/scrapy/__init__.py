"""A Scrapy add-on that sends every request through the gate.

ADDONS = {"mannerly.scrapy.Addon": 0}
MANNERLY_POLICY = "mannerly.toml"
"""

from ._addon import Addon
from ._handler import RequestDenied

__all__ = ["Addon", "RequestDenied"]
