"""Settings, read from the environment."""

from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import (
    BeforeValidator,
    Field,
    IPvAnyNetwork,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from sqlalchemy import URL, make_url


def _split(listed: object) -> object:
    return listed.lower().replace(",", " ").split() if isinstance(listed, str) else listed


Names = Annotated[list[str], NoDecode, BeforeValidator(_split)]
Networks = Annotated[list[IPvAnyNetwork], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="MARKBOUND_",
        env_ignore_empty=True,
        populate_by_name=True,
        hide_input_in_errors=True,
    )

    database_url: str | None = Field(default=None, validation_alias="DATABASE_URL")
    data_dir: Path = user_data_path("markbound")
    encoder: str = "default"
    """`default`, `none`, a Hugging Face model's name, or a folder that holds one."""
    entailment: str = "default"
    """Likewise, for the model that holds answers against a model answer."""

    reader_url: str | None = None
    """Of an OpenAI-compatible server, such as `http://localhost:11434/v1`."""
    reader_model: str | None = None
    reader_key: SecretStr | None = None
    reader_concurrency: Annotated[int, Field(ge=1, le=64)] = 4
    reader_timeout_seconds: PositiveFloat = 120
    reader_reply_tokens: PositiveInt = 1_000

    public_url: str | None = None
    """Where people reach the service, such as `https://marks.example.org`."""
    trusted_hosts: Names = []
    """Further names that the service answers to. `*.example.org` and `*` are patterns."""
    trusted_proxies: Networks = []
    """Whose `X-Forwarded-For` and `X-Forwarded-Proto` are believed, besides loopback's."""
    max_body_megabytes: PositiveInt = 5
    """Of any request but a signed-in caller's upload."""
    account_requests_per_minute: NonNegativeInt = 60_000
    address_requests_per_minute: NonNegativeInt = 120_000
    session_idle_minutes: Annotated[int, Field(ge=10, le=525_600)] = 12 * 60
    session_hours: Annotated[int, Field(ge=1, le=8_760)] = 14 * 24

    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_name: str = "your school account"
    """Completes the button's "Sign in with"."""
    oidc_domains: Names = []
    """Anyone with a verified address at one of these gets an account without an invitation."""
    oidc_grace_days: Annotated[int, Field(ge=1, le=3_650)] = 14
    """How long a sign-on vouches for someone, where the provider can't be asked again."""

    @field_validator("public_url")
    @classmethod
    def _origin_only(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/"):
            raise ValueError("give a scheme and a host only, such as https://marks.example.org")
        return f"{parts.scheme}://{parts.netloc.lower()}"

    @field_validator("reader_url")
    @classmethod
    def _base_of_api(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("give a whole address, such as http://localhost:11434/v1")
        if "@" in parts.netloc or parts.query:
            raise ValueError("teachers see this address, so put any key in MARKBOUND_READER_KEY")
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        return f"{parts.scheme}://{parts.netloc}{path or '/v1'}"

    @model_validator(mode="after")
    def _whole_reader(self) -> Self:
        if bool(self.reader_url) != bool(self.reader_model):
            raise ValueError("set MARKBOUND_READER_URL and MARKBOUND_READER_MODEL together")
        return self

    @model_validator(mode="after")
    def _whole_provider(self) -> Self:
        if bool(self.oidc_issuer) != bool(self.oidc_client_id):
            raise ValueError("set MARKBOUND_OIDC_ISSUER and MARKBOUND_OIDC_CLIENT_ID together")
        issuer = urlsplit(self.oidc_issuer or "https:")
        if issuer.scheme != "https" and issuer.hostname not in ("localhost", "127.0.0.1", "::1"):
            raise ValueError("MARKBOUND_OIDC_ISSUER must start with https://")
        return self

    @property
    def database(self) -> URL:
        if self.database_url is None:
            return self.sqlite_file("markbound.sqlite3")
        url = make_url(self.database_url)
        if url.drivername in ("postgres", "postgresql"):
            return url.set(drivername="postgresql+psycopg")
        return url

    def sqlite_file(self, name: str) -> URL:
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return URL.create("sqlite", database=str(self.data_dir.resolve() / name))
