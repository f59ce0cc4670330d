"""`markbound user` and `markbound token`. Each command imports what it needs."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from app.commands import database, settings

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

users = typer.Typer(no_args_is_help=True, help="Manage accounts.")
tokens = typer.Typer(no_args_is_help=True, help="Manage API tokens.")

MakeAdmin = Annotated[bool, typer.Option("--admin", help="Let the account manage the others.")]
PasswordStdin = Annotated[
    bool, typer.Option("--password-stdin", help="Read the password from standard input.")
]


def _password(db: "Session", from_stdin: bool) -> str | None:
    """None is asked for while passwords are turned off."""
    from app.accounts import rules
    from app.db import stop_reading

    is_allowed = rules.allows_passwords(db, settings())
    stop_reading(db)
    if not is_allowed:
        typer.echo("Passwords are off. `markbound user allow-passwords` turns them on.", err=True)
        return None
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))


@users.command("add")
def add_user(email: str, admin: MakeAdmin = False, password_stdin: PasswordStdin = False) -> None:
    """Add an account with a course of its own."""
    from app.accounts import service
    from app.db import writing

    with database() as db:
        password = _password(db, password_stdin)
        with writing(db):
            user = service.add_user(db, email, password, admin=admin)
    typer.echo(f"Added {user.email}.")


@users.command("recover")
def recover(email: str, admin: MakeAdmin = False, password_stdin: PasswordStdin = False) -> None:
    """Let someone back in: set a new password, reactivate the account and lift sign-in limits."""
    from app.accounts import administration, service
    from app.db import writing

    with database() as db:
        password = _password(db, password_stdin)
        with writing(db):
            user = service.known_user(db, email)
            administration.recover(db, user, password, admin=admin)
    typer.echo(
        f"{user.email} can sign in with {'the new password' if password else 'single sign-on'}."
    )
    if user.code_key:
        typer.echo("It still takes a code. `markbound user lost-phone` turns that off.")


@users.command("reset-link")
def reset_link(email: str) -> None:
    """Print a link with which someone chooses a new password, in any browser."""
    from app.accounts import administration, rules, service
    from app.db import writing

    with database() as db, writing(db):
        rules.require_passwords(db, settings())
        path = administration.reset_link(db, None, service.known_user(db, email))
    site = settings().public_url
    typer.echo(f"{site or ''}{path}")
    if not site:
        typer.echo("Put Markbound’s address in front of this.", err=True)


@users.command("lost-phone")
def lost_phone(email: str) -> None:
    """Turn off an account's two-step sign-in, and sign it out everywhere."""
    from app.accounts import second_step, service
    from app.db import writing

    with database() as db, writing(db):
        second_step.turn_off(db, None, user := service.known_user(db, email))
    typer.echo(f"{user.email} can sign in without a code, and set up a new phone.")


@users.command("allow-passwords")
def allow_passwords() -> None:
    """Turn passwords back on, as when single sign-on is broken."""
    from app.accounts import rules
    from app.db import writing

    with database() as db, writing(db):
        rules.turn_passwords_on(db, None)
    typer.echo("Passwords are on.")


@users.command("list")
def list_users() -> None:
    """Print every account's address, and whether it is an admin's or deactivated."""
    from app.accounts import administration

    with database() as db:
        for user in administration.users_matching(db, ""):
            marks = ["admin"] * user.is_admin + ["deactivated"] * (not user.is_active)
            typer.echo("\t".join([user.email, *marks]))


@tokens.command("create")
def create_token(
    email: str,
    name: Annotated[str, typer.Option(help="Shown on the Account page.")] = "Command line",
    days: Annotated[int, typer.Option(help="How long it works.")] = 365,
    read_only: Annotated[bool, typer.Option("--read-only", help="It changes nothing.")] = False,
    course: Annotated[
        int | None, typer.Option(min=1, max=2**63 - 1, help="The id of the one course it reaches.")
    ] = None,
) -> None:
    """Print a new bearer token for an account."""
    from app.accounts import service
    from app.accounts.tokens import TokenTerms, create_token
    from app.db import writing

    with database() as db, writing(db):
        user = service.known_user(db, email)
        secret = create_token(db, None, user, TokenTerms(name, days, read_only, course))
    typer.echo(secret)
