"""Calls to a platform's roster and gradebook for one activity. Hold no transaction meanwhile."""

import time
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import Any, TypeVar

import httpx2
from joserfc.jwk import RSAKey
from pydantic import TypeAdapter, ValidationError

from app.errors import Unavailable
from app.lti import keys, messages
from app.lti.messages import Column, Members, Person, Result, Said
from app.lti.models import Activity, Platform
from app.lti.platforms import checked_url
from app.tables import now

PAGE_SIZE, MOST_PAGES = 100, 5000
PAUSES = (0.5, 1.0, 2.0, 4.0)
"""Seconds between tries at one call, unless the platform names a wait."""
LONGEST_PAUSE = 10.0
Shape = TypeVar("Shape")


class Busy(Unavailable):
    """The same call may work later."""

    def __init__(self, message: str, wait_seconds: float = 0) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds


class Refused(Unavailable):
    """The platform has answered, and not as hoped."""


class _Token(Said):
    access_token: str


def _media(name: str) -> str:
    return f"application/vnd.ims.{name}+json"


def _below(column_url: str, part: str) -> str:
    """Moodle's columns have a query, which stays at the end."""
    path, mark, query = column_url.partition("?")
    return f"{path.rstrip('/')}/{part}{mark}{query}"


def _is_throttled(reply: httpx2.Response) -> bool:
    # Canvas says so with a 403.
    is_limit = reply.status_code == 403 and "rate limit" in reply.text.lower()
    return is_limit or reply.status_code in (408, 429, 502, 503, 504)


def _parsed(shape: type[Shape], reply: httpx2.Response) -> Shape:
    try:
        return TypeAdapter(shape).validate_json(reply.content)
    except ValidationError as error:
        # A page about maintenance, as often as not.
        raise Busy("The platform’s answer couldn’t be read.") from error


class Services:
    def __init__(
        self, client: httpx2.Client, key: RSAKey, platform: Platform, activity: Activity
    ) -> None:
        self.client, self.key, self.platform = client, key, platform
        self.resource, self.is_canvas = activity.resource, activity.is_canvas
        may_edit = messages.COLUMN_SCOPE in activity.scopes
        self.column_scope = messages.COLUMN_SCOPE if may_edit else messages.READ_COLUMN_SCOPE
        self.tokens: dict[str, str] = {}

    def people(self, url: str) -> list[Person]:
        # With `rlid` Canvas adds its own ids, but Moodle hides those who can't yet see the link.
        query = {"limit": PAGE_SIZE, **({"rlid": self.resource} if self.is_canvas else {})}
        media = "lti-nrps.v2.membershipcontainer"
        pages = self._pages("the roster", url, messages.ROSTER_SCOPE, media, query)
        listed = [person for page in pages for person in _parsed(Members, page).members]
        if not listed:
            # Believing it would end every match and every role.
            raise Busy("The platform’s roster came back empty.")
        return [person for person in listed if person.status == "Active"]

    def column(self, url: str) -> Column:
        accept = {"Accept": _media("lis.v2.lineitem")}
        return _parsed(Column, self._call("the column", "GET", url, self.column_scope, accept))

    def own_column(self, url: str, label: str, maximum: int) -> Column:
        """The activity's, which is made unless an earlier try has done so."""
        query, media = {"resource_link_id": self.resource}, "lis.v2.lineitemcontainer"
        for page in self._pages("the columns", url, self.column_scope, media, query):
            if found := _parsed(list[Column], page):
                return found[0]
        headers = dict.fromkeys(("Accept", "Content-Type"), _media("lis.v2.lineitem"))
        new = {"label": label, "scoreMaximum": maximum, "resourceLinkId": self.resource}
        made = self._call(
            "a new column", "POST", url, self.column_scope, headers, new, repeatable=False
        )
        return _parsed(Column, made)

    def results(self, column_url: str) -> list[Result]:
        # Open edX would cut the list short at a limit, and name no next page.
        query = {"limit": PAGE_SIZE} if self.is_canvas else {}
        url, media = _below(column_url, "results"), "lis.v2.resultcontainer"
        pages = self._pages("the grades", url, messages.RESULT_SCOPE, media, query)
        return [result for page in pages for result in _parsed(list[Result], page)]

    def send(
        self, column_url: str, subject: str, score: Decimal, maximum: Decimal, *, over_edit: bool
    ) -> None:
        body: dict[str, Any] = {
            "userId": subject,
            "scoreGiven": float(score),
            "scoreMaximum": float(maximum),
            "activityProgress": "Completed",
            "gradingProgress": "FullyGraded",
            # A repeat keeps this time, so a late copy can't replace anything newer.
            "timestamp": now().isoformat(timespec="milliseconds"),
        }
        if self.is_canvas:
            keep = {"prioritize_non_tool_grade": not over_edit}
            body["https://canvas.instructure.com/lti/submission"] = keep
        headers = {"Content-Type": _media("lis.v1.score")}
        url = _below(column_url, "scores")
        self._call("the score", "POST", url, messages.SCORE_SCOPE, headers, body)

    def _pages(
        self, what: str, url: str, scope: str, media: str, query: dict[str, Any]
    ) -> Iterator[httpx2.Response]:
        first = page = checked_url(url, self.platform.issuer).copy_merge_params(query)
        for _ in range(MOST_PAGES):
            yield (reply := self._call(what, "GET", str(page), scope, {"Accept": _media(media)}))
            if "next" not in reply.links:
                return
            last, page = page, page.join(reply.links["next"]["url"])
            if page == last or page.netloc != first.netloc:
                break
        raise Refused(f"The platform’s pages of {what} lead elsewhere, or never end.")

    def _call(
        self,
        what: str,
        method: str,
        url: str,
        scope: str,
        headers: dict[str, str],
        body: object = None,
        *,
        repeatable: bool = True,
    ) -> httpx2.Response:
        address = checked_url(url, self.platform.issuer)

        def call() -> httpx2.Response:
            self.tokens[scope] = self.tokens.get(scope) or self._new_token(scope)
            sent = headers | {"Authorization": f"Bearer {self.tokens[scope]}"}
            return _patiently(
                lambda: self.client.request(method, address, headers=sent, json=body),
                PAUSES if repeatable else (),
            )

        had_token = scope in self.tokens
        if (reply := call()).status_code == 401 and had_token:
            del self.tokens[scope]
            reply = call()
        return _accepted(reply, what)

    def _new_token(self, scope: str) -> str:
        platform = self.platform
        about = dict.fromkeys(("iss", "sub"), platform.client_id)
        about["aud"] = platform.audience or platform.token_url
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "scope": scope,
        }

        def ask() -> httpx2.Response:
            # An assertion works only once.
            signed = {"client_assertion": keys.signed(self.key, about)}
            return self.client.post(platform.token_url, data=form | signed)

        reply = _accepted(_patiently(ask, PAUSES), "Markbound’s key or permissions")
        return _parsed(_Token, reply).access_token


def _patiently(call: Callable[[], httpx2.Response], pauses: Sequence[float]) -> httpx2.Response:
    for pause in (*pauses, None):
        try:
            if not _is_throttled(reply := call()):
                return reply
            named = reply.headers.get("Retry-After", "")
            busy = Busy("The platform is busy.", int(named[:6]) if named.isdecimal() else 0)
        except httpx2.RequestError:
            busy = Busy("The platform isn’t answering.")
        if pause is None or busy.wait_seconds > LONGEST_PAUSE:
            break
        time.sleep(max(pause, busy.wait_seconds))
    raise busy


def _accepted(reply: httpx2.Response, what: str) -> httpx2.Response:
    """The reply's own words are left out: they can be a page of code, or name another student."""
    if reply.is_success:
        return reply
    if reply.is_server_error:
        raise Busy(f"The platform failed at {what} (status {reply.status_code}).")
    raise Refused(f"The platform refused {what} (status {reply.status_code}).")
