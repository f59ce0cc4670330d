"""`markbound import`. What is slow to load is imported only when the command runs."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app import commands
from app.errors import Invalid, Refusal
from app.formats.errors import Ambiguous, FileRefused

if TYPE_CHECKING:
    from app.uploads.importing import Importer
    from app.uploads.late import LateOptions

SUFFIXES = {".csv", ".tsv", ".txt", ".xls", ".xlsx", ".html", ".htm"}
LARGEST_ID = 2**63 - 1


def import_files(
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Files, or folders of them.")],
    user: Annotated[str, typer.Option(help="The course's owner, or an admin, by email.")],
    course: Annotated[
        int | None, typer.Option(min=1, max=LARGEST_ID, help="By default the user's own.")
    ] = None,
    into: Annotated[
        int | None, typer.Option(min=1, max=LARGEST_ID, help="Merge into the exam with this id.")
    ] = None,
    levels: Annotated[str | None, typer.Option(help="Such as 0,1,2 or 0-3.")] = None,
    grades: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="Moodle's Grades report, for one file."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="How to read, such as duplicates=last."),
    ] = None,
    scores_are_random: Annotated[
        bool, typer.Option("--scores-are-random", help="The grades are a random sample's.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would happen.")] = False,
) -> None:
    """Make an exam of each file of answers, named after it. A refused file stops no other."""
    from app.accounts.access import Caller
    from app.accounts.service import find_user
    from app.uploads.importing import Importer

    files, options, install = _files(paths), _options(settings or [], levels), commands.settings()
    if grades and len(files) > 1:
        raise typer.BadParameter("It goes with one file of answers.", param_hint="--grades")
    with commands.database() as db:
        if (account := find_user(db, user)) is None:
            raise typer.BadParameter(f"{user} has no account.", param_hint="--user")
        importer = Importer(
            db, install, Caller.of(account), options, grades, scores_are_random, dry_run
        )
        refused = sum(not _import(importer, path, course, into) for path in files)
    if refused:
        typer.echo(f"{refused} of {len(files)} files were refused.", err=True)
        raise typer.Exit(1)


def _files(paths: list[Path]) -> list[Path]:
    files = []
    for path in paths:
        inside = sorted(path.iterdir()) if path.is_dir() else []
        # Hidden files, and the lock files of open workbooks, are no exams.
        files += [
            file
            for file in inside
            if file.is_file() and file.suffix.lower() in SUFFIXES and file.name[0] not in ".~"
        ]
        files += [] if path.is_dir() else [path]
    if not files:
        raise typer.BadParameter("There is no CSV, TSV, Excel or HTML file there.")
    return files


def _options(settings: list[str], levels: str | None) -> "LateOptions":
    from pydantic import ValidationError

    from app.uploads.controls import LISTS
    from app.uploads.late import LateOptions
    from app.uploads.scales import parse_scale

    chosen: dict[str, Any] = {}
    for name, _, value in (setting.partition("=") for setting in settings):
        chosen[name] = [*chosen.get(name, []), value] if name in LISTS else value
    try:
        if typed := levels or chosen.get("levels"):
            chosen["levels"] = [level.points for level in parse_scale(typed)]
        return LateOptions.model_validate(chosen)
    except Invalid as error:
        raise typer.BadParameter(error.message, param_hint="--levels") from error
    except ValidationError as error:
        first = error.errors()[0]
        raise typer.BadParameter(
            f"{first['loc'][0]}: {first['msg']}", param_hint="--set"
        ) from error


def _import(importer: "Importer", path: Path, course: int | None, into: int | None) -> bool:
    try:
        lines = importer.merge(path, into) if into else importer.create(path, course)
    except (Refusal, FileRefused, OSError) as error:
        lines = [str(error)]
        if isinstance(error, Ambiguous):
            lines += [
                f"--set {shlex.quote(f'{error.parameter}={value}')}  ({label})"
                for value, label in error.choices
            ] or [f"Settle it with --set {error.parameter}=…"]
        typer.echo(f"{path}: " + "\n  ".join(lines), err=True)
        return False
    typer.echo(f"{path}: " + "\n  ".join(lines))
    return True
