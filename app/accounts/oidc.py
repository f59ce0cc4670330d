"""The conversation with an OpenID Connect provider: the code flow with state, nonce and PKCE."""

import hmac
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration, OAuth2Mixin, OpenIDMixin
from authlib.integrations.httpx_client import OAuth2Client
from cachetools.func import ttl_cache
from joserfc import jws
from joserfc.errors import InvalidClaimError, JoseError
from pydantic import SecretStr

from app.accounts import claims
from app.accounts.claims import Claims
from app.accounts.credentials import digest_of
from app.errors import Forbidden, Unavailable
from app.settings import Settings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Attempt:
    """One sign-in. All follows from a secret in the browser's cookie, so any replica can end it."""

    secret: str
    redirect_uri: str

    def derived(self, purpose: str) -> str:
        return digest_of(f"{purpose} {self.secret}")


class _Client(OAuth2Mixin[Any], OpenIDMixin, BaseApp[Any]):
    client_cls = OAuth2Client


# Loading the trusted certificates takes longer than the rest of a call.
_tls = cache(httpx2.create_ssl_context)


# A client keeps the provider's metadata and keys, which would else be fetched for each sign-in.
@ttl_cache(ttl=3600)
def _client(issuer: str, client_id: str | None, secret: SecretStr | None) -> _Client:
    address = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
    calling: dict[str, Any] = {"timeout": 10, "verify": _tls()}
    published = str(httpx2.get(address, **calling).raise_for_status().json().get("issuer"))
    if not claims.may_publish(issuer, published):
        raise ValueError(f"it calls itself {published}")
    return _Client(
        FrameworkIntegration("sso"),
        issuer=published,
        client_id=client_id,
        client_secret=secret.get_secret_value() if secret else None,
        server_metadata_url=address,
        client_kwargs={"scope": "openid email", "code_challenge_method": "S256", **calling},
    )


@contextmanager
def _provider(settings: Settings) -> Iterator[_Client]:
    try:
        yield _client(
            settings.oidc_issuer or "", settings.oidc_client_id, settings.oidc_client_secret
        )
    except (AuthlibBaseError, JoseError) as error:
        log.warning("Single sign-on was refused: %r", error)
        raise Forbidden("Single sign-on couldn’t confirm who you are. Try again.") from error
    except (httpx2.HTTPError, ValueError) as error:
        log.warning("The single sign-on provider failed: %r", error)
        raise Unavailable("Single sign-on isn’t answering. Try again shortly.") from error


def _asking_to_refresh(provider: _Client) -> dict[str, str]:
    """What gets a refresh token that outlasts the person's session at the provider."""
    metadata = provider.load_server_metadata()
    if metadata.get("issuer") == claims.GOOGLE:
        return {"access_type": "offline", "prompt": "consent"}
    if "offline_access" in metadata.get("scopes_supported", ()):
        return {"scope": "openid email offline_access"}
    return {}


def authorization_url(settings: Settings, attempt: Attempt) -> str:
    asked = {name: attempt.derived(name) for name in ("state", "nonce", "code_verifier")}
    with _provider(settings) as provider:
        asked |= _asking_to_refresh(provider)
        return str(provider.create_authorization_url(attempt.redirect_uri, **asked)["url"])


def claims_for(settings: Settings, attempt: Attempt, state: str, code: str) -> Claims:
    expected = attempt.derived("state")
    if not (attempt.secret and hmac.compare_digest(state.encode(), expected.encode())):
        raise Forbidden("This sign-in took too long, or began in another browser. Try again.")
    if not code:
        raise Forbidden("Single sign-on was cancelled or refused.")
    with _provider(settings) as provider:
        verifier = attempt.derived("code_verifier")
        token = provider.fetch_access_token(attempt.redirect_uri, code=code, code_verifier=verifier)
        published = provider.load_server_metadata()["issuer"]
        about = proven = _proven(provider, published, token, attempt.derived("nonce"))
        says_enough = "email_verified" in proven or claims.is_microsofts(proven)
        if not says_enough and "userinfo_endpoint" in provider.server_metadata:
            about = {**proven, **provider.userinfo(token={**token, "userinfo": proven})}
        return Claims(
            issuer=claims.issuer_for(published, proven),
            subject=str(proven["sub"]),
            published_issuer=published,
            email=str(about.get("email")),
            doubt=claims.doubt_about_address(published, about),
            organisation=proven.get("hd"),
            refresh_token=token.get("refresh_token") if _asking_to_refresh(provider) else None,
        )


def _proven(provider: _Client, published: str, token: dict[str, Any], nonce: str) -> claims.Token:
    proven = provider.parse_id_token(
        token,
        nonce,
        {
            "aud": {"essential": True, "value": provider.client_id or ""},
            "iss": {"essential": True, "validate": lambda said, _: claims.is_from(published, said)},
        },
    )
    if proven is None:
        raise ValueError("it sent no ID token")
    # Microsoft lists all tenants' keys together, and each says whom it may sign for.
    key_id = jws.extract_compact(token["id_token"].encode()).headers().get("kid")
    for key in provider.fetch_jwk_set()["keys"]:
        if key.get("kid") == key_id and not claims.is_from(
            str(key.get("issuer", published)), proven
        ):
            raise InvalidClaimError("iss")
    return proven


def renewed(settings: Settings, refresh_token: str) -> str | None:
    """The refresh token to use next time. None if the provider no longer stands by its holder."""
    with _provider(settings) as provider:
        try:
            token = provider.fetch_access_token(
                grant_type="refresh_token", refresh_token=refresh_token
            )
        except AuthlibBaseError as refusal:
            if refusal.error in ("invalid_grant", "access_denied"):
                return None
            raise
    return str(token.get("refresh_token") or refresh_token)
