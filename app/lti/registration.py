"""How this service describes itself to a platform: by dynamic registration, or to Canvas."""

from dataclasses import dataclass
from typing import Any

import httpx2
from pydantic import Field, ValidationError
from sqlalchemy.orm import Session

from app.accounts import credentials
from app.accounts.access import Caller
from app.accounts.models import Credential, CredentialKind, User
from app.db import stop_reading, writing
from app.errors import Forbidden, Unavailable
from app.lti import platforms
from app.lti.messages import SCOPES, SPEC, Said
from app.lti.models import Platform

NAME = "Markbound"
DESCRIPTION = "Grades short written answers together with a teacher."
TOOL = f"{SPEC}/lti-tool-configuration"


@dataclass(frozen=True)
class Tool:
    """This service's addresses."""

    origin: str

    @property
    def login(self) -> str:
        return f"{self.origin}/lti/login"

    @property
    def launch(self) -> str:
        return f"{self.origin}/lti/launch"

    @property
    def deep_link(self) -> str:
        return f"{self.origin}/lti/choose"

    @property
    def jwks(self) -> str:
        return f"{self.origin}/lti/jwks"

    @property
    def domain(self) -> str:
        return self.origin.partition("://")[2]


class _Offer(Said):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    registration_endpoint: str
    authorization_server: str = ""
    scopes_supported: list[str] = SCOPES


class _Registered(Said):
    client_id: str
    tool: dict[str, Any] = Field({}, validation_alias=TOOL)


def new_link(db: Session, admin: Caller) -> str:
    """The path that registers one platform."""
    credentials.revoke(db, Credential.kind == CredentialKind.LMS, Credential.user_id == admin.id)
    secret = credentials.issue(db, CredentialKind.LMS, admin.id, issuer_id=admin.id)
    return f"/lti/register/{secret}"


def admin_behind(db: Session, secret: str, *, spend: bool = False) -> User:
    link = (credentials.spend if spend else credentials.find)(db, CredentialKind.LMS, secret)
    if link is None or link.user is None:
        raise Forbidden("This address has been used or has expired. Make a new one in Markbound.")
    return link.user


def register(db: Session, tool: Tool, secret: str, offer_url: str, token: str) -> Platform:
    admin_behind(db, secret)
    stop_reading(db)
    try:
        details = _agreed(tool, offer_url, token)
    except httpx2.HTTPStatusError as error:
        raise Unavailable(
            f"The platform refused, with status {error.response.status_code}. Start again there."
        ) from error
    except (httpx2.HTTPError, ValidationError, UnicodeError) as error:
        raise Unavailable("The platform can’t be reached, or didn’t answer as LTI asks.") from error
    with writing(db):
        return platforms.save(db, admin_behind(db, secret, spend=True), details)


def _agreed(tool: Tool, offer_url: str, token: str) -> platforms.Details:
    source = platforms.checked_url(offer_url, offer_url)
    bearer = {"Authorization": f"Bearer {token}"} if token else {}
    with platforms.client_for(offer_url) as client:
        offered = client.get(source, headers=bearer).raise_for_status()
        offer = _Offer.model_validate_json(offered.content)
        if platforms.checked_url(offer.issuer, offer_url).netloc != source.netloc:
            raise Forbidden(f"{source.host} can’t speak for {offer.issuer}. Register it by hand.")
        reply = client.post(
            platforms.checked_url(offer.registration_endpoint, offer.issuer),
            json=_description(tool, [one for one in SCOPES if one in offer.scopes_supported]),
            headers=bearer,
        )
    registered = _Registered.model_validate_json(reply.raise_for_status().content)
    return platforms.Details(
        name=source.host,
        issuer=offer.issuer,
        client_id=registered.client_id,
        deployments=str(registered.tool.get("deployment_id") or ""),
        auth_url=offer.authorization_endpoint,
        token_url=offer.token_endpoint,
        keys_url=offer.jwks_uri,
        audience=offer.authorization_server,
    )


def _description(tool: Tool, scopes: list[str]) -> dict[str, Any]:
    placements = ["https://canvas.instructure.com/lti/assignment_selection", "ContentArea"]
    return {
        "application_type": "web",
        "client_name": NAME,
        "response_types": ["id_token"],
        "grant_types": ["implicit", "client_credentials"],
        "token_endpoint_auth_method": "private_key_jwt",
        "initiate_login_uri": tool.login,
        "redirect_uris": [tool.launch],
        "jwks_uri": tool.jwks,
        "scope": " ".join(scopes),
        TOOL: {
            "domain": tool.domain,
            "description": DESCRIPTION,
            "target_link_uri": tool.launch,
            "claims": ["iss", "sub", "name", "email"],
            "https://canvas.instructure.com/lti/privacy_level": "public",
            "messages": [
                {
                    "type": "LtiDeepLinkingRequest",
                    "label": NAME,
                    "target_link_uri": tool.deep_link,
                    "placements": placements,
                }
            ],
        },
    }


def for_canvas(tool: Tool) -> dict[str, Any]:
    """A developer key's settings."""
    choosing = {"message_type": "LtiDeepLinkingRequest", "target_link_uri": tool.deep_link}
    placements = [
        {"placement": one, **choosing} for one in ("assignment_selection", "link_selection")
    ]
    return {
        "title": NAME,
        "description": DESCRIPTION,
        "oidc_initiation_url": tool.login,
        "target_link_uri": tool.launch,
        "public_jwk_url": tool.jwks,
        "scopes": SCOPES,
        "extensions": [
            {
                "platform": "canvas.instructure.com",
                "domain": tool.domain,
                "privacy_level": "public",
                "settings": {"text": NAME, "placements": placements},
            }
        ],
    }
