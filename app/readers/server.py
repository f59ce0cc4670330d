"""Asks an OpenAI-compatible server a structured question. `consent` decides whether it may."""

import json
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from itertools import cycle
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import httpx2
from pydantic import BaseModel, Field, SecretStr, ValidationError

from app.errors import Unavailable
from app.lazy import cached_property
from app.settings import Settings
from app.tables import now

if TYPE_CHECKING:
    from openai import APIStatusError, OpenAI

LONGEST_REPLY_BYTES = 200_000
PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 10.0, 24 * 3600.0
# Such as <|im_end|>, </s> and [INST], which a server would take for the end of the student's turn.
_CONTROL_TOKEN = re.compile(r"<(?=[|｜/]|\w+>)|\[(?=/?[A-Z_]{4,}\])")
BUSY = "The reader’s server is busy, and has asked for a pause."
MALFORMED = "The reply was not in the form that was asked for."
_NOT_SET_UP = {
    401: "The reader’s server doesn’t accept the key. An admin must check MARKBOUND_READER_KEY.",
    402: "The reader’s server asks for payment.",
    404: "The reader’s server knows no such address or model. An admin must check the settings.",
}


class Unread(Unavailable):
    """This question got no usable reply, though others may."""


class Faulted(Unread):
    """The server is at fault, so the same question may get one later."""


class Paused(Unavailable):
    """No question should be sent for a while."""

    def __init__(self, message: str, seconds: float = PAUSE_SECONDS) -> None:
        super().__init__(message)
        self.seconds = seconds


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


def as_data(material: object) -> str:
    """JSON, so that nothing which a student wrote can end its own quotation."""
    written = json.dumps(material, ensure_ascii=False)
    return _CONTROL_TOKEN.sub(lambda found: f"\\u{ord(found[0]):04x}", written)


class Server:
    """Safe to share between threads."""

    def __init__(
        self, url: str, model: str, key: SecretStr | None, seconds: float, reply_tokens: int
    ) -> None:
        self.url, self.model = url, model
        self._key, self._seconds, self._reply_tokens = key, seconds, reply_tokens
        self._dialects: dict[str, int] = {}

    @property
    def is_local(self) -> bool:
        return urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1")

    def ask(
        self,
        instructions: str,
        material: object,
        schema: dict[str, Any],
        sample: Sequence[object] = (),
    ) -> dict[str, Any]:
        """The reply's JSON object. Servers may ignore `schema`, so the caller must check it.

        A `sample` of material and its reply shows the form to models too small to be told it.
        """
        from openai import APIStatusError

        messages = [
            {"role": "system", "content": instructions},
            *(
                {"role": role, "content": as_data(turn)}
                for role, turn in zip(cycle(("user", "assistant")), [*sample, material])
            ),
        ]
        shape = {"name": "reply", "strict": True, "schema": schema}
        structured = {"response_format": {"type": "json_schema", "json_schema": shape}}
        bounded = {"temperature": 0, "max_tokens": self._reply_tokens}
        # Some servers refuse structured output, and some models the other two options.
        dialects: list[dict[str, Any]] = [structured | bounded, structured, bounded, {}]
        # By schema, since a server may take one and refuse another.
        for dialect in range(self._dialects.get(str(schema), 0), len(dialects)):
            try:
                reply = self._post(messages=messages, **dialects[dialect])
            except APIStatusError as error:
                if error.status_code in (400, 422):
                    continue
                raise _meaning_of(error) from None
            self._dialects[str(schema)] = dialect
            return _object_in(reply, material)
        raise Faulted("The server would not take it. It may be too long for the model.")

    @cached_property
    def _client(self) -> "OpenAI":
        from openai import DefaultHttpxClient, OpenAI

        return OpenAI(
            base_url=self.url,
            api_key=self._key.get_secret_value() if self._key else "none",
            timeout=httpx2.Timeout(self._seconds, connect=5),
            # A pause must hold for every thread, and outlast the process.
            max_retries=0,
            # A redirect would take answers where nobody agreed to send them.
            http_client=DefaultHttpxClient(follow_redirects=False, trust_env=not self.is_local),
        )

    def _post(self, **request: Any) -> bytes:
        from openai import APIConnectionError

        deadline, body = time.monotonic() + self._seconds, b""
        create = self._client.chat.completions.with_streaming_response.create
        try:
            with create(model=self.model, **request) as response:
                for part in response.iter_bytes():
                    if len(body := body + part) > LONGEST_REPLY_BYTES:
                        raise Unread(MALFORMED)
                    if time.monotonic() > deadline:
                        raise Faulted("No reply came in time.")
        except (APIConnectionError, httpx2.HTTPError) as error:
            cause = error.__cause__ if isinstance(error, APIConnectionError) else error
            if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
                raise Paused("The reader’s server can’t be reached.") from None
            is_late = isinstance(cause, httpx2.TimeoutException)
            raise Faulted("No reply came in time." if is_late else "The server failed.") from None
        return body


_servers = cache(Server)


def named_server(settings: Settings) -> Server | None:
    if not (settings.reader_url and settings.reader_model):
        return None
    limits = settings.reader_timeout_seconds, settings.reader_reply_tokens
    return _servers(settings.reader_url, settings.reader_model, settings.reader_key, *limits)


def _meaning_of(error: "APIStatusError") -> Unavailable:
    """Never in the server's own words, which can quote an answer or the key."""
    status, wait = error.status_code, _seconds_in(error.response.headers.get("Retry-After", ""))
    if status == 429 or wait is not None:
        seconds = min(max(PAUSE_SECONDS if wait is None else wait, 0.5), LONGEST_PAUSE_SECONDS)
        return Paused(BUSY, seconds)
    if status in _NOT_SET_UP or status < 400:
        return Paused(_NOT_SET_UP.get(status, _NOT_SET_UP[404]), 30 * PAUSE_SECONDS)
    return Faulted(f"The server failed, with status {status}.")


def _seconds_in(retry_after: str) -> float | None:
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        return float(retry_after)
    with suppress(ValueError, TypeError):
        return (parsedate_to_datetime(retry_after) - now()).total_seconds()
    return None


def _object_in(reply: bytes, material: object) -> dict[str, Any]:
    try:
        choice = _Completion.model_validate_json(reply).choices[0]
    except ValidationError:
        raise Faulted("The server’s reply was not a language model’s.") from None
    if choice.message.refusal or choice.finish_reason == "content_filter":
        raise Unread("The reader refused.")
    # A model may repeat what it was sent, and a student may have written a reply there.
    sent = [one for text in _texts_in(material) for one in _objects_in(text)]
    said = (choice.message.content or "").rpartition("</think>")[2]
    own = [one for one in _objects_in(said) if one not in sent and one != material]
    if choice.finish_reason == "length" and len(own) != 1:
        raise Unread("The reply was cut short. An admin can raise MARKBOUND_READER_REPLY_TOKENS.")
    if len(own) != 1:
        raise Unread(MALFORMED)
    return own[0]


def _texts_in(material: object) -> Iterator[str]:
    if isinstance(material, str):
        yield material
    elif isinstance(material, dict | list):
        for part in material.values() if isinstance(material, dict) else material:
            yield from _texts_in(part)


def _objects_in(text: str) -> Iterator[dict[str, Any]]:
    """Without structured output, models put prose or a code fence around their JSON."""
    decoder, end = json.JSONDecoder(), 0
    for start in list(re.finditer(r'\{\s*"', text))[:200]:
        if start.start() >= end:
            with suppress(ValueError, RecursionError):
                found, end = decoder.raw_decode(text, start.start())
                yield found
