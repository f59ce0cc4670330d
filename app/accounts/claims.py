"""What a provider's ID token proves, with the ways in which Microsoft and Google differ."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

GOOGLE = "https://accounts.google.com"
ANY_TENANT = "{tenantid}"
PERSONAL_TENANT = "9188040d-6c67-4c5b-b112-36a304b66dad"
PERSONAL_DOMAINS = {"gmail.com", "googlemail.com", "outlook.com", "hotmail.com", "live.com"}
_TENANT = "[0-9a-f-]{36}"
_YES = (True, "true", "1")

Token = Mapping[str, Any]


@dataclass(frozen=True)
class Claims:
    issuer: str
    subject: str
    published_issuer: str
    """It can stand for many tenants."""
    email: str
    doubt: str
    """Why the address can't be believed. Empty if it can."""
    organisation: str | None
    """The domain that Google says manages the account."""
    refresh_token: str | None

    def is_same_provider(self, issuer: str) -> bool:
        start, many, _ = self.published_issuer.partition(ANY_TENANT)
        return issuer.startswith(start) if many else issuer == start


def may_publish(configured: str, published: str) -> bool:
    """Microsoft answers for `organizations` with a pattern, and for a domain with a tenant id."""
    asked, given = configured.rstrip("/").split("/"), published.rstrip("/").split("/")
    if given[3:] and re.fullmatch(f"{_TENANT}|{re.escape(ANY_TENANT)}", given[3]):
        del asked[3:4], given[3]
    return asked == given


def issuer_for(published: str, token: Token) -> str:
    """Microsoft's addresses for several tenants publish a pattern, which `tid` fills in."""
    tenant = str(token.get("tid"))
    return published.replace(ANY_TENANT, tenant) if re.fullmatch(_TENANT, tenant) else published


def is_from(published: str, token: Token) -> bool:
    """Google may leave out the scheme."""
    issuer = issuer_for(published, token)
    return ANY_TENANT not in issuer and token.get("iss") in (issuer, issuer.partition("://")[2])


def is_microsofts(token: Token) -> bool:
    return "xms_edov" in token or ("tid" in token and str(token["tid"]) in token["iss"])


def doubt_about_address(published: str, token: Token) -> str:
    email = str(token.get("email") or "")
    # Lower-casing turns some other letters into ASCII ones, and so into someone else's address.
    if not (email and email.isascii()):
        return "Single sign-on gave no email address that can be used here."
    if is_microsofts(token):
        # A tenant's admin can type any address, and make up an `email_verified`.
        if token.get("xms_edov") not in _YES:
            return (
                "Microsoft didn’t say that your address is verified. An admin must verify its "
                "domain, and add the claims email and xms_edov to Markbound’s registration."
            )
        is_guest = str(token.get("tid")) not in str(token.get("idp", token["iss"]))
        is_personal = token.get("tid") == PERSONAL_TENANT or (is_guest and ANY_TENANT in published)
    elif token.get("email_verified") not in _YES:
        return "Single sign-on didn’t say that your address is verified. Verify it there."
    else:
        is_personal = published == GOOGLE and not token.get("hd")
    # Such an account keeps the address after its holder has left the school.
    if is_personal and email.lower().rpartition("@")[2] not in PERSONAL_DOMAINS:
        return f"That is a personal or guest account for {email}. Use the one your school manages."
    return ""
