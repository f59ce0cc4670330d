"""Which of a file's questions are taken for marking."""

from collections import defaultdict
from collections.abc import Callable

from app.formats.errors import Ambiguous, Choice, listed, quoted
from app.formats.names import lookalike_key, tidy
from app.formats.reading import Entry, Reading
from app.formats.records import Question

_MOST_OPTIONS = 8
_MOST_WORDS_OF_A_KEY = 3

Pick = Callable[[list[Question]], list[str]]
"""Names the questions to take, given the file's, which say whether the options would take them."""


def take_questions(reading: Reading, pick: Pick | None = None) -> None:
    _settle_untyped(reading)
    questions, asked = reading.questions, reading.options.questions
    # A browser sends the line breaks of a name back in its own way.
    wanted = None if asked is None else {tidy(name) for name in asked}
    for question in questions:
        question.taken = question.free_text if wanted is None else tidy(question.name) in wanted
    choices = [Choice(question.name, tidy(question.name)) for question in questions]
    if unknown := (wanted or set()) - {choice.label for choice in choices}:
        message = f"The file has no question {quoted(min(unknown))}. Which should be marked?"
        raise Ambiguous(message, parameter="questions", choices=choices)
    if pick:
        picked = set(pick(questions))
        for question in questions:
            question.taken = question.name in picked
    if not any(question.taken for question in questions):
        cause = "No question looks like free text" if asked is None else "No question is chosen"
        raise Ambiguous(f"{cause}. Which should be marked?", parameter="questions", choices=choices)
    if others := [question.name for question in questions if not question.taken]:
        is_guess = asked is None and pick is None
        looks = (
            "look like ones that the LMS marks"
            if reading.from_lms
            else "do not look like free-text questions"
        )
        cause = looks if is_guess else "were not chosen"
        reading.report.leave_out(f"Not marked here, as they {cause}: {listed(others)}")


def looks_like_choices(texts: list[str]) -> bool:
    """Whether the answers are a few options, each picked often."""
    different = len(set(map(_option, set(texts))))
    return 0 < different <= _MOST_OPTIONS and 2 * different <= len(texts)


def are_brief(texts: list[str]) -> bool:
    """Whether the answers are a word, a number or a phrase each, as a key can match."""
    return all(len(t.split()) <= _MOST_WORDS_OF_A_KEY and not t.endswith(".") for t in texts)


def looks_auto_marked(reading: Reading, entries: list[Entry]) -> bool:
    return are_brief([entry.text or "" for entry in entries]) and _marked_alike(reading, entries)


def _option(text: str) -> str:
    return lookalike_key(tidy(text))


def _settle_untyped(reading: Reading) -> None:
    """Free text unless shown otherwise: a question wrongly passed over would lose its marks."""
    given: defaultdict[int, list[Entry]] = defaultdict(list)
    if reading.untyped:
        for entry in reading.entries:
            if entry.text and entry.question in reading.untyped:
                given[entry.question].append(entry)
    for position in reading.untyped:
        reading.questions[position].free_text = not _is_marked_choice(reading, given[position])


def _is_marked_choice(reading: Reading, entries: list[Entry]) -> bool:
    texts = [entry.text or "" for entry in entries]
    return looks_like_choices(texts) and _marked_alike(reading, entries)


def _marked_alike(reading: Reading, entries: list[Entry]) -> bool:
    marked = {(entry.text, reading.points(entry.score, entry.line)) for entry in entries}
    points = {points for _, points in marked}
    marked_alike = len(marked) == len({text for text, _ in marked})
    return marked_alike and None not in points and any(points)
