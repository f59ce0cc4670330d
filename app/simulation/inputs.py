"""Turns the command's options into what a study needs, or says what is wrong with them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from app.formats.errors import FileRefused, quoted
from app.formats.scale_text import typed_points
from app.points import MAX_LEVELS
from app.scoring.learner.hints import Hints
from app.scoring.text.encoder import EncoderUnavailable, encoder_for, load_encoder
from app.simulation.graded_file import GradedFile, read_graded_file, read_hints, table_with
from app.simulation.plan import CannotSimulate
from app.simulation.readings_file import with_readings
from app.simulation.rubric_file import read_rubrics
from app.simulation.runner import Embedder

LANGUAGE_SAMPLE = 200


def graded_file(
    file: Path,
    prompts: Path | None,
    score_column: str,
    levels: str | None,
    case_sensitive: bool,
    rubric: Path | None = None,
) -> GradedFile:
    scale, rubrics = scale_in(levels), None
    if rubric:
        with about(rubric.name):
            rubrics = read_rubrics(table_with(rubric.read_bytes(), "points"))
    hints = hints_in(prompts) if prompts else None
    with about(file.name):
        return read_graded_file(
            file.read_bytes(),
            score_column=score_column,
            scale=scale,
            hints=hints,
            rubrics=rubrics,
            case_sensitive=case_sensitive,
        )


def add_readings(graded: GradedFile, file: Path, columns: list[str]) -> GradedFile:
    with about(file.name):
        return with_readings(graded, file.read_bytes(), columns)


def known_language(code: str) -> str:
    if code not in SUPPORTED_LANGUAGES:
        raise CannotSimulate(
            f"There are no lemmas for {quoted(code)}. Choose from "
            f"{', '.join(sorted(SUPPORTED_LANGUAGES))}, or leave out --language: "
            "only the SVM uses it."
        )
    return code


def embedder(
    name: str, cache: Path, threads: int, texts: Sequence[str], notes: list[str]
) -> Embedder | None:
    """Like the service, goes on without an encoder that cannot be loaded, and adds a note.

    The default follows the language of `texts`.
    """
    if name.lower() in ("", "none"):
        return None
    sample = texts[:: len(texts) // LANGUAGE_SAMPLE + 1]
    name = encoder_for(sample) if name == "default" else name
    try:
        return Embedder(load_encoder(name, threads=threads), cache)
    except EncoderUnavailable as failure:
        notes.append(f"Learning from n-grams alone. {failure}")
        return None


def hints_in(prompts: Path) -> dict[str, Hints]:
    with about(prompts.name):
        return read_hints(prompts.read_bytes())


def scale_in(levels: str | None) -> list[Decimal]:
    if levels is None:
        return []
    with about("--levels"):
        scale = sorted(set(typed_points(levels)))
    if not 2 <= len(scale) <= MAX_LEVELS:
        raise CannotSimulate(f"--levels needs 2 to {MAX_LEVELS} different numbers, such as 0,1,2.")
    return scale


@contextmanager
def about(subject: str) -> Iterator[None]:
    try:
        yield
    except FileRefused as refusal:
        raise CannotSimulate(f"{subject}: {refusal.message}") from refusal
