"""The platforms that admins have registered, and the addresses that may be called for them."""

from urllib.parse import urlsplit

import httpx2
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.models import LMS_ISSUER
from app.errors import Conflict, Invalid, NotFound
from app.lti.models import Platform
from app.record.models import Action
from app.record.service import Actor, note

TIMEOUT_SECONDS = 20.0


class Details(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, str_max_length=2000)

    name: str = Field(min_length=1, max_length=200)
    issuer: str = Field(min_length=1, max_length=500)
    client_id: str = Field(min_length=1, max_length=500)
    deployments: str = ""
    auth_url: str
    token_url: str
    keys_url: str
    audience: str = ""


def _is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


def checked_url(url: str, issuer: str) -> httpx2.URL:
    """Only a platform on this same machine may name addresses on it, and do without TLS."""
    try:
        parsed = httpx2.URL(url)
        schemes = ("http", "https") if _is_local(issuer) else ()
        if parsed.host and parsed.scheme in (schemes if _is_local(url) else ("https",)):
            return parsed
    except (httpx2.InvalidURL, ValueError):
        pass
    raise Invalid(f"“{url[:100]}” isn’t a platform’s address that starts with https://.")


def client_for(issuer: str) -> httpx2.Client:
    """It follows no redirect, which could lead a token elsewhere."""
    return httpx2.Client(timeout=TIMEOUT_SECONDS, trust_env=not _is_local(issuer))


def all_platforms(db: Session) -> list[Platform]:
    return list(db.scalars(select(Platform).order_by(Platform.id)))


def platform_for(db: Session, platform_id: int) -> Platform:
    if (platform := db.get(Platform, platform_id)) is None:
        raise NotFound("platform")
    return platform


def save(db: Session, by: Actor, details: Details, platform: Platform | None = None) -> Platform:
    """Add a platform, or change one."""
    for url in (details.auth_url, details.token_url, details.keys_url):
        checked_url(url, details.issuer)
    same = select(Platform).filter_by(issuer=details.issuer, client_id=details.client_id)
    if (other := db.scalar(same)) and other is not platform:
        raise Conflict(f"“{other.name}” has this issuer and client id. Add the deployment there.")
    action = Action.LMS_CHANGED if platform else Action.LMS_ADDED
    realm = f"{LMS_ISSUER}{details.issuer} at {httpx2.URL(details.keys_url).netloc.decode()}"
    platform = platform or Platform(realm=realm)
    for field, value in details:
        setattr(platform, field, value)
    platform.deployments = details.deployments.replace(",", " ").split()
    db.add(platform)
    db.flush()
    note(db, by, action, f"{platform.name}, with keys at {platform.keys_url}")
    return platform


def remove(db: Session, by: Actor, platform: Platform) -> None:
    """Its links go with it. Accounts, courses and marks stay."""
    note(db, by, Action.LMS_REMOVED, platform.name)
    db.delete(platform)
