"""The exceptions that the native half raises. A `reason` is a name that later releases keep."""

from datetime import datetime, timedelta, timezone


class PolicyError(ValueError):
    """The policy is wrong, or cannot be enforced. The message names the setting."""


class _Reasoned(Exception):
    def __init__(self, message: str, reason: str, *rest: object) -> None:
        super().__init__(message, reason, *rest)
        self.reason = reason

    def __str__(self) -> str:
        return str(self.args[0])


class Denied(_Reasoned):
    """The request was not sent.

    It is worth making again in `retry_after` seconds, at the time `until`. Both are None if waiting does not
    help, as for an excluded path or a site that has opted out.
    """

    def __init__(self, message: str, reason: str, retry_after: float | None = None) -> None:
        super().__init__(message, reason, retry_after)
        self.retry_after = retry_after
        self.until: datetime | None = None
        if retry_after is not None:
            # A shop may ask for a pause that ends after the last year that Python knows.
            self.until = datetime.now(timezone.utc) + timedelta(seconds=min(retry_after, 1e11))


class NotYet(Denied):
    """The request could be sent in `seconds`, which is too long to sleep through."""

    def __init__(self, message: str, reason: str, seconds: float) -> None:
        super().__init__(message, reason, seconds)
        self.seconds = seconds


class Failed(_Reasoned):
    """There is no answer that may be used. `status` is set if a head arrived."""

    def __init__(self, message: str, reason: str, status: int | None) -> None:
        super().__init__(message, reason, status)
        self.status = status
