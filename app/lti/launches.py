"""Believing a launch, once, and only in the browser that began it.

A login gives the browser a secret, from which the state and the nonce follow. The platform's post
comes without cookies, so it only earns a ticket. Spending that takes the secret too: the state
alone would let a stranger wait for someone else's launch, and the ticket alone would let them pass
their own launch on.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import httpx2
from joserfc import jws, jwt
from joserfc.errors import ExpiredTokenError, InvalidKeyIdError, JoseError
from joserfc.jwk import KeySet
from pydantic import ValidationError
from pydantic_core import from_json
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from app.accounts.credentials import digest_of, new_secret
from app.db import stop_reading, upsert, writing
from app.errors import Forbidden, Unavailable
from app.lti.messages import Launch
from app.lti.models import Arrival, Platform
from app.lti.platforms import client_for
from app.tables import now

LIFETIME = timedelta(minutes=30)
"""Long enough to sign in or choose on the way, and longer than a token is believed."""
OLDEST_TOKEN_SECONDS, LEEWAY_SECONDS = 600, 30
KEYS_KEPT_SECONDS, KEYS_REFETCHED_SECONDS = 3600, 5
AGAIN = "Open it again from your course."

_fetched: dict[str, tuple[float, KeySet]] = {}


@dataclass(frozen=True)
class Visit:
    """A launch that has been believed and is not yet spent."""

    platform: Platform
    launch: Launch
    state: str
    ticket: str


def state_of(secret: str) -> str:
    return digest_of(f"state {secret}")


def _nonce_of(state: str) -> str:
    return digest_of(f"nonce {state}")


def authorization_url(db: Session, login: Mapping[str, str], state: str, back_to: str) -> str:
    platform = platform_behind(db, login)
    asked = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": back_to,
        "state": state,
        "nonce": _nonce_of(state),
        **{name: login[name] for name in ("login_hint", "lti_message_hint") if name in login},
    }
    return str(httpx2.URL(platform.auth_url).copy_merge_params(asked))


def platform_behind(db: Session, login: Mapping[str, str]) -> Platform:
    found = [
        platform
        for platform in db.scalars(select(Platform).filter_by(issuer=login.get("iss", "")))
        if login.get("client_id") in (None, platform.client_id)
    ]
    if len(found) > 1:
        found = [one for one in found if login.get("lti_deployment_id") in one.deployments]
    if len(found) != 1:
        raise Forbidden("This platform isn’t registered here. Markbound’s admin can add it.")
    return found[0]


def believe(db: Session, id_token: str, state: str) -> Visit:
    try:
        platform = _addressed(db, from_json(jws.extract_compact(id_token.encode()).payload))
        stop_reading(db)
        launch = Launch.model_validate(_proven(platform, id_token, state))
    except ExpiredTokenError as error:
        raise Forbidden(f"This launch has expired. {AGAIN}") from error
    except ValidationError as error:
        first = error.errors()[0]
        where = str(first["loc"][0]).rpartition("/")[2] if first["loc"] else "launch"
        raise Forbidden(f"The platform’s launch can’t be used. {where}: {first['msg']}.") from error
    except (JoseError, ValueError, TypeError) as error:
        raise Forbidden(f"This launch couldn’t be confirmed as the platform’s. {AGAIN}") from error
    if launch.deployment not in platform.deployments:
        raise Forbidden(
            f"The deployment “{launch.deployment}” isn’t registered here. Markbound’s admin can "
            f"add it to {platform.name}."
        )
    ticket = new_secret()
    arrival = upsert(db, Arrival).values(
        state=state,
        platform_id=platform.id,
        ticket=digest_of(ticket),
        claims=launch.model_dump(mode="json"),
        expires_at=now() + LIFETIME,
    )
    with writing(db):
        if not db.scalar(arrival.on_conflict_do_nothing().returning(Arrival.state)):
            raise Forbidden(f"This launch has been used already. {AGAIN}")
    return Visit(platform, launch, state, ticket)


def _addressed(db: Session, unproven: Any) -> Platform:
    """The one registration that the token says it is for."""
    if not isinstance(unproven, dict):
        raise TypeError("The token holds no claims.")
    audience = unproven.get("aud")
    only = audience[0] if isinstance(audience, list) and len(audience) == 1 else audience
    client = unproven.get("azp", only)
    return platform_behind(db, {"iss": str(unproven.get("iss")), "client_id": str(client)})


def _proven(platform: Platform, id_token: str, state: str) -> dict[str, Any]:
    try:
        token = jwt.decode(id_token, _keys_of(platform, KEYS_KEPT_SECONDS), ["RS256"])
    except InvalidKeyIdError:
        token = jwt.decode(id_token, _keys_of(platform, KEYS_REFETCHED_SECONDS), ["RS256"])
    jwt.JWTClaimsRegistry(
        leeway=LEEWAY_SECONDS,
        aud={"essential": True, "value": platform.client_id},
        nonce={"essential": True, "value": _nonce_of(state)},
        exp={"essential": True},
        iat={"essential": True},
    ).validate(token.claims)
    if token.claims["iat"] < time.time() - OLDEST_TOKEN_SECONDS:
        raise ExpiredTokenError("iat")
    return token.claims


def _keys_of(platform: Platform, no_older_than: float) -> KeySet:
    kept = _fetched.get(platform.keys_url)
    if kept is None or time.monotonic() - kept[0] >= no_older_than:
        try:
            with client_for(platform.issuer) as client:
                published = client.get(platform.keys_url).raise_for_status().json()
            kept = _fetched[platform.keys_url] = time.monotonic(), KeySet.import_key_set(published)
        except (httpx2.HTTPError, JoseError, ValueError, LookupError, TypeError) as error:
            raise Unavailable(f"The keys of {platform.name} can’t be fetched just now.") from error
    return kept[1]


def visit_with(db: Session, ticket: str) -> Visit:
    unspent = select(Arrival).filter_by(ticket=digest_of(ticket)).where(Arrival.expires_at > now())
    if (arrival := db.scalar(unspent)) is None:
        raise _spent()
    launch = Launch.model_validate(arrival.claims, by_alias=False, by_name=True)
    return Visit(arrival.platform, launch, arrival.state, ticket)


def spend(db: Session, visit: Visit) -> None:
    unspent = update(Arrival).filter_by(ticket=digest_of(visit.ticket))
    if not db.scalar(unspent.values(ticket=None, claims={}).returning(Arrival.state)):
        raise _spent()


def _spent() -> Forbidden:
    return Forbidden(f"This launch has been used or has expired. {AGAIN}")


def expire_launches(db: Session) -> None:
    with writing(db):
        db.execute(delete(Arrival).where(Arrival.expires_at < now()))
