"""Which account, if any, a single sign-on opens."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts import administration, invitations, rules, service, vouching
from app.accounts.access import Caller, has_whole_account
from app.accounts.claims import Claims
from app.accounts.models import Identity, User
from app.db import upsert
from app.errors import Forbidden
from app.record.models import Action
from app.record.service import note
from app.settings import Settings


def user_for(db: Session, settings: Settings, claims: Claims, signed_in: Caller | None) -> User:
    """The address counts only the first time; after that, the issuer and subject."""
    linked = select(User).join(Identity).filter_by(issuer=claims.issuer, subject=claims.subject)
    user = db.scalar(linked) or _link(db, settings, claims, signed_in)
    if not user.is_active:
        raise service.Deactivated
    vouching.vouch(user, settings, claims.refresh_token)
    return user


def _link(db: Session, settings: Settings, claims: Claims, signed_in: Caller | None) -> User:
    if claims.doubt:
        raise Forbidden(claims.doubt)
    email = service.checked_email(claims.email)
    if signed_in and not signed_in.launched and signed_in.email != email:
        # They may have chosen Connect, and would find themselves in a new and empty account.
        raise Forbidden(
            f"That sign-on is for {email}, so it can’t be connected to {signed_in.email}. "
            "To use it for an account of its own, sign out first."
        )
    invited = invitations.invitations_for(db, email)
    user = service.find_user(db, email)
    if user is None:
        domains = {email.partition("@")[2], claims.organisation} - {None}
        if not invited and not domains <= set(settings.oidc_domains):
            raise Forbidden(f"{email} has no account here. Ask an admin for an invitation.")
        user = service.add_user(db, email, None, way="by single sign-on")
    elif not user.is_confirmed:
        # Whoever chose its password would share the account, unless that is this same person.
        if not has_whole_account(signed_in, user):
            way = "ask an admin to confirm your address"
            if user.password_hash and rules.allows_passwords(db, settings):
                way += ", or sign in with its password and connect single sign-on under Account"
            raise Forbidden(
                f"An account for {email} was made from an invitation or an LMS. If you made it, "
                f"{way}. If you didn’t, ask an admin to free your address."
            )
        administration.confirm_address(db, signed_in, user)
    identity = upsert(db, Identity).values(
        issuer=claims.issuer, subject=claims.subject, user_id=user.id
    )
    is_taken = any(map(claims.is_same_provider, administration.issuers_of(db, user.id)))
    if is_taken or not db.scalar(identity.on_conflict_do_nothing().returning(Identity.user_id)):
        raise Forbidden(
            f"The account for {email} is linked to someone else’s sign-on. Ask an admin."
        )
    note(db, user, Action.SSO_LINKED, f"{email} at {claims.issuer}")
    for invitation in invited:
        invitations.accept(db, invitation, user)
    return user
