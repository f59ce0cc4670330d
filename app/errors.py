"""Why a request can't be done, in words for the person who made it."""


class Refusal(Exception):
    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


class Invalid(Refusal):
    """The input is wrong."""


class NotSignedIn(Refusal):
    """No valid sign-in or token came with the request."""


class Forbidden(Refusal):
    """The caller may see the thing, but not do this to it."""


class NotFound(Refusal):
    """It doesn't exist, or the caller may not know that it does."""

    def __init__(self, thing: str) -> None:
        super().__init__(f"There is no such {thing}, or it belongs to someone else’s course.")


class Conflict(Refusal):
    """The input is fine, but not in the present state of things."""


class Gone(Refusal):
    """It was there once, and won't be again."""


class TooOften(Refusal):
    """The same request may work after a wait."""

    def __init__(self, message: str, wait_seconds: float) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds


class Unavailable(Refusal):
    """Another service that the request needs didn't answer properly."""
