"""The exceptions that the native half raises. A `reason` is a name that later releases keep."""


class PolicyError(ValueError):
    """The policy is wrong, or cannot be enforced. The message names the setting."""


class _Reasoned(Exception):
    def __init__(self, message: str, reason: str, *rest: object) -> None:
        super().__init__(message, reason, *rest)
        self.reason = reason

    def __str__(self) -> str:
        return str(self.args[0])


class Denied(_Reasoned):
    """The request was not sent."""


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
