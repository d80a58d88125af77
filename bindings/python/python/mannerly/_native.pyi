from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal, final

__all__ = ["Errand", "Exchange", "Gate", "Robots", "Wait", "_Answer", "_Call", "_Session", "site_of"]

def site_of(text: str, /) -> str | None:
    """The registrable domain or IP address of a URL or host; None if the text is neither."""

@final
class Robots:
    """What one robots.txt (RFC 9309) asks of one bot."""

    def __new__(
        cls, content: bytes | str, agent: str, *, former_names: Sequence[str] = ..., both_groups: bool = False
    ) -> Robots:
        """`agent` is the bot's name, such as `ExampleBot`, and not its whole User-Agent header.

        The groups of `former_names` apply if none names `agent`. With `both_groups`, a path must pass `*`
        as well as the bot's group.
        """
    def allowed(self, url: str, /) -> bool:
        """Whether an absolute URL, or a path with its query, may be fetched. Give it as it will be sent."""
    def rule(self, url: str, /) -> str | None:
        """The deciding rule, such as `Disallow: /cart`."""
    @property
    def crawl_delay(self) -> float | None:
        """In seconds."""

@final
class Gate:
    """Decides whether and when each request may be sent, and keeps its receipt. Threads can share it.

    Use it in a `with` statement, or call `close`.
    """

    def __new__(
        cls,
        policy: str | PathLike[str],
        data: str | PathLike[str] = ...,
        *,
        database: str | None = None,
        allow_private: bool = False,
        resolve: dict[str, str] | dict[str, list[str]] = ...,
        start_urls: Sequence[str] = ...,
        keeps_validators: bool = False,
    ) -> Gate:
        """Raises PolicyError, or OSError if the state cannot be opened or another crawl has it.

        State goes to the folder `data` (by default `mannerly-data`), or to the PostgreSQL URL `database`.
        `allow_private` permits loopback and private addresses, and `resolve` gives each host one address,
        or a list to try in turn.
        `start_urls` count as listed, like those of `mannerly crawl`.
        `keeps_validators` says that you pass each URL's `etag` and `last_modified`, as some policies require.
        """
    @property
    def user_agent(self) -> str:
        """The User-Agent header of every request."""
    def _kind_of(self, url: str) -> Any: ...
    def _validators(self, url: str) -> tuple[str | None, str | None]: ...
    def _keep(self, url: str, etag: str | None, last_modified: str | None) -> None: ...
    def errand(
        self,
        url: str,
        *,
        kind: Literal["page", "sitemap", "feed", "probe", "data", "document", "image"] | None = None,
        owner: str | None = None,
        depth: int = 0,
        redirects: int = 0,
        etag: str | None = None,
        last_modified: str | None = None,
    ) -> Errand:
        """Starts a fetch, or raises Denied for a malformed URL.

        By default it is for a page, or for a feed if the policy permits no pages and the path ends like one.
        `owner` is the site whose run pays, `depth` the links since a start page, and `redirects` those that
        you followed yourself. `etag` and `last_modified` are those of your copy.
        """
    def close(self, *, finished: bool = True) -> None:
        """Saves and frees the state. Unless `finished`, the next crawl resumes these sites' runs."""
    def __enter__(self) -> Gate: ...
    def __exit__(self, kind: object, _error: object, _traceback: object, /) -> None: ...

@final
class Errand:
    """One fetch on its way through robots.txt, redirects and retries."""

    @property
    def url(self) -> str:
        """The URL that is wanted, after the redirects so far."""
    def ask(self) -> Exchange | Wait:
        """What to do next. Raises Denied, or Failed if the host has no address.

        It never sleeps, but blocks on the disk and on DNS.
        """

@final
class Wait:
    """Ask again after `seconds`."""

    @property
    def seconds(self) -> float:
        """How long nothing can be sent for this errand."""
    @property
    def reason(self) -> str:
        """Why, as a name that later releases keep."""

@final
class Exchange:
    """One GET or HEAD request to send now: without cookies, logins, a proxy, redirects or retries.

    `head`, `wire` and `body` return whether to read on.
    """

    @property
    def url(self) -> str:
        """The URL to send, exactly as it is."""
    @property
    def address(self) -> str:
        """The address that was charged. Dial this one and no other."""
    @property
    def is_robots(self) -> bool:
        """Whether this is for robots.txt, ahead of the request that was asked about."""
    @property
    def is_conditional(self) -> bool:
        """Whether to send If-None-Match and If-Modified-Since."""
    @property
    def send_within(self) -> float:
        """The seconds in which the request must be written."""
    @property
    def time_left(self) -> float:
        """The seconds in which the connection must be closed."""
    def signature(self, method: str = "GET", /) -> dict[str, str]:
        """The headers that sign this request; none unless the policy has a `bot.signing_key`."""
    def head(self, status: int, headers: Sequence[tuple[bytes, bytes]], /) -> bool:
        """Shows the gate the final status, and the headers as names and values."""
    def wire(self, length: int, /) -> bool:
        """Counts bytes of body before any decoding."""
    def body(self, piece: bytes, /) -> bool:
        """Shows the gate a piece of the decoded body."""
    def finish(
        self, *, error: str | None = None, cancelled: bool = False, connected: bool = True
    ) -> Literal["usable", "unchanged", "gone", "redirect", "again"]:
        """Ends the exchange once its connection is done with, or raises Failed.

        After `redirect` or `again`, ask the errand again. Give `error` for a timeout or a broken response,
        and `cancelled` if you gave up for reasons of your own. Give `connected=False` if connecting or
        the TLS handshake failed, so that nothing was sent. The site is not blamed, and the errand goes on.
        """

@final
class _Session:
    def __new__(
        cls,
        policy: str | PathLike[str],
        *,
        data: str | PathLike[str] = ...,
        database: str | None = None,
        allow_private: bool = False,
        resolve: dict[str, str] | dict[str, list[str]] = ...,
        ca_file: str | PathLike[str] | None = None,
        start_urls: Sequence[str] = ...,
        patience: float = 300.0,
    ) -> _Session: ...
    def start(self, url: str, headers: Sequence[tuple[str, str]], kind: str | None, depth: int) -> _Call: ...
    def end_runs(self) -> None: ...
    def close(self, finished: bool) -> None: ...

@final
class _Call:
    def advance(self) -> _Answer | float:
        """Asks and sends until there is an answer, or a wait in seconds."""
    def deliver(self, answer: _Answer) -> None:
        """Keeps the validators of an answer that its caller is about to get."""

@final
class _Answer:
    @property
    def url(self) -> str: ...
    @property
    def status(self) -> int: ...
    @property
    def receipt(self) -> int: ...
    @property
    def headers(self) -> list[tuple[str, str]]: ...
    @property
    def body(self) -> bytes: ...
