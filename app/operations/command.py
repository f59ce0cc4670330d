"""`markbound backup` and `markbound restore`."""

from pathlib import Path
from typing import Annotated

import typer

from app.commands import engine, settings


def backup(file: Annotated[Path, typer.Argument(dir_okay=False)]) -> None:
    """Save everything to one file. The service can keep running."""
    from app.operations.backup import back_up

    with engine() as source:
        back_up(source, file)
    typer.echo(f"Saved {file}. It holds students’ answers and marks, so keep it safe.")


def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    erasures_from: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE_OR_URL",
            help="A list of erasures, a newer backup, or the database that this one replaces.",
        ),
    ] = None,
) -> None:
    """Load a backup into an empty install, on either database, less any students erased since."""
    from app.operations import backup
    from app.settings import Settings

    with engine() as target:
        sources = [
            Settings(database_url=one).database if "://" in one else Path(one)
            for one in erasures_from or ()
        ]
        remarks = backup.restore(target, settings(), file, sources)
    typer.echo("\n".join([f"Restored {file}.", *remarks]))
