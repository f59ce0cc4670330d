"""Moodle's Responses report: numbered slots, whose question may differ for each student."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from app.formats.errors import listed
from app.formats.layouts.moodle_grades import Grades
from app.formats.layouts.moodle_report import OUT_OF, Frame, frame_of, numbered, text_of
from app.formats.layouts.wording import Wordings
from app.formats.names import is_dash, tidy
from app.formats.numbers import format_points, ungrouped_points
from app.formats.reading import Layout, Reading
from app.formats.selection import are_brief, looks_like_choices
from app.formats.tables import Row, Table

_RESPONSE = frozenset({"response", "antwort", "réponse", "respuesta", "resposta", "antwoord"})
_QUESTION = frozenset({"question", "frage", "pregunta", "questão", "pergunta", "vraag"})
_TRUE_OR_FALSE = frozenset(
    {"true", "false", "wahr", "falsch", "vrai", "faux", "verdadero", "falso"}
)
_MATCHING_LISTS = re.compile(r"\{[^{}]*\} -> \{[^{}]*\}\s*\Z")


class _Heading(NamedTuple):
    column: int
    words: str
    label: str


class _Slot(NamedTuple):
    label: str
    response: int
    question: int | None
    right_answer: int | None


def recognises(table: Table) -> bool:
    return (frame := frame_of(table)) is not None and bool(_slots(frame))


def read(reading: Reading) -> None:
    table, frame = reading.table, frame_of(reading.table)
    assert frame is not None
    slots = _slots(frame)
    finished = reading.rows_without(
        "Rows that are no finished attempt", frame.last_tries(), lambda r: not frame.is_finished(r)
    )
    roster = reading.enrol(frame.identity(), finished)
    rows = reading.counted_rows(roster, time=frame.time)
    grades = reading.grades and Grades(reading.grades, frame, [slot.label for slot in slots])
    graded = grades.rows_for(reading, roster) if grades else {}
    reading.quiz_max = grades.quiz_max if grades else frame.quiz_max
    reading.is_cut = not table.is_web_page

    stems = _choice_stems([row for _, row in rows], slots)
    wordings, awaited = Wordings(reading, html=False), set()
    drawn: defaultdict[int, set[int]] = defaultdict(set)
    alike: defaultdict[Hashable, set[int]] = defaultdict(set)
    for student, (line, cells) in rows:
        if grades and line in graded:
            reading.totals[student] = grades.total(graded[line])
        for place, slot in enumerate(slots):
            wording = table.header[slot.response] if slot.question is None else cells[slot.question]
            if not text_of(wording) and not text_of(cells[slot.response]):
                continue
            key, text = wordings.identify(student, stems.get(wording, text_of(wording)))
            share = grades.shares[place] if grades else None
            question = reading.question(
                # Two random slots may draw one question, and be worth different points.
                (key, share and share.worth),
                text,
                free_text=wording not in stems,
                reference="" if slot.right_answer is None else text_of(cells[slot.right_answer]),
                max_points=share.marks if share else None,
                worth=share.worth if share else None,
            )
            drawn[place].add(question)
            alike[key].add(question)
            answer, points = text_of(cells[slot.response]), graded.get(line)
            score = (
                grades.score(points, place, is_answered=bool(answer)) if grades and points else ""
            )
            if score is None:
                awaited.add(question)
            # Moodle writes a dash for no answer, and nothing for one without words, as a picture.
            is_unseen = not cells[slot.response].strip() and (points is None or score != "")
            reading.add(student, question, None if is_unseen else answer, line, score or "")
    _name_by_worth(reading, (at for same in alike.values() if len(same) > 1 for at in same))
    has_wording = all(slot.question is not None for slot in slots)
    beside = {one for versions in drawn.values() if versions & awaited for one in versions}
    _leave_to_moodle(reading, awaited, beside, has_wording=has_wording)
    _advise(reading, has_wording=has_wording)


def _slots(frame: Frame) -> list[_Slot]:
    """Each has up to three columns with its number: question, response and right answer."""
    first = (frame.grade or 0) + 1 if frame.is_whole else 0
    headings = [
        _Heading(column, *numbered(heading))
        for column, heading in enumerate(frame.table.header)
        if column >= first and not OUT_OF.fullmatch(heading)
    ]
    runs = [list(run) for _, run in groupby(headings, lambda heading: heading.label)]
    named = _slots_by_name(frame, headings)
    # Languages share words, so a known word for the response needn't mean one for the question.
    is_plain = named and all(slot.response < (slot.right_answer or math.inf) for slot in named)
    return named if is_plain or not frame.is_whole else _slots_by_shape(frame, runs)


def _slots_by_name(frame: Frame, headings: list[_Heading]) -> list[_Slot]:
    by_label: defaultdict[str, list[_Heading]] = defaultdict(list)
    for heading in headings:
        by_label[heading.label].append(heading)
    slots = []
    for column, words, label in headings:
        if words in _RESPONSE and (frame.is_whole or label[:1].isdigit()):
            # A teacher may give two questions one label, so the nearest columns go together.
            near = sorted(by_label[label], key=lambda one: abs(one.column - column))[1:3]
            question = next((one.column for one in near if one.words in _QUESTION), None)
            right = (one.column for one in near if one.words not in _QUESTION | _RESPONSE)
            slots.append(_Slot(label, column, question, next(right, None)))
    return slots


def _slots_by_shape(frame: Frame, runs: list[list[_Heading]]) -> list[_Slot]:
    shapes = [tuple(heading.words for heading in run) for run in runs]
    usual = max(shapes, key=Counter(shapes).__getitem__, default=())
    runs = [run for run, shape in zip(runs, shapes, strict=True) if shape == usual]
    if len(usual) > 3 or not all(usual) or not any(run[0].label[:1].isdigit() for run in runs):
        return []
    at = int(len(usual) > 1 and _starts_with_question(frame, runs))
    return [
        _Slot(
            run[0].label,
            run[at].column,
            run[0].column if at else None,
            run[at + 1].column if at + 1 < len(run) else None,
        )
        for run in runs
    ]


def _starts_with_question(frame: Frame, runs: list[list[_Heading]]) -> bool:
    """Two columns are a question and its response, or a response and the right answer."""
    if len(runs[0]) != 2:
        return True
    if runs[0][0].words in runs[0][1].words:
        return False
    rows = [row.cells for row in frame.table.rows if frame.is_finished(row)]
    if any(is_dash(cells[run[0].column]) for cells in rows for run in runs):
        return False
    first, second = (
        sum(len({cells[run[at].column].partition(": ")[0] for cells in rows}) for run in runs)
        for at in (0, 1)
    )
    return first <= second


def _choice_stems(rows: list[Row], slots: list[_Slot]) -> dict[str, str]:
    """For each wording that ends in the options that its student saw, the part before them."""
    responses: defaultdict[str, set[str]] = defaultdict(set)
    for _, cells in rows:
        for slot in slots:
            if slot.question is not None:
                responses[cells[slot.question]].add(text_of(cells[slot.response]))
    stems = {}
    shuffles: defaultdict[tuple[str, frozenset[str]], list[str]] = defaultdict(list)
    for wording in responses:
        # Only the HTML download keeps the line break before the options.
        stem, _, listing = wording.rpartition(
            next((s for s in ("\n: ", "   : ") if s in wording), ": ")
        )
        if lists := _MATCHING_LISTS.search(wording):
            stems[wording] = wording[: lists.start()]
        elif stem and ";" in listing:
            shuffles[stem, _options(listing)].append(wording)
    for (stem, options), wordings in shuffles.items():
        picked = [_options(text) for wording in wordings for text in responses[wording] if text]
        if picked and all(choice <= options for choice in picked):
            stems.update(dict.fromkeys(wordings, stem))
    return stems


def _options(listing: str) -> frozenset[str]:
    return frozenset(map(tidy, listing.split(";")))


def _name_by_worth(reading: Reading, positions: Iterable[int]) -> None:
    """A late file finds a question by its name, which must not depend on whose row is first."""
    for question in map(reading.questions.__getitem__, positions):
        worth = format_points(round(question.worth or Decimal(0), 2))
        question.name = reading.new_name(f"Worth {worth}: {question.text}")


def _leave_to_moodle(
    reading: Reading, awaited: set[int], beside: set[int], *, has_wording: bool
) -> None:
    """Finds the questions that Moodle marked: by its Grades report, or else by their answers.

    `awaited` need a person, and `beside` share a slot with one that does.
    """
    given: defaultdict[int, list[str]] = defaultdict(list)
    for entry in reading.entries:
        if entry.text:
            given[entry.question].append(entry.text)
    scored = {entry.question for entry in reading.entries if entry.score}
    has_essay = any(
        reading.questions[question].free_text and not are_brief(texts)
        for question, texts in given.items()
    )
    for position, question in enumerate(reading.questions):
        texts = given[position]
        if position in awaited or (
            awaited and (position in scored or not (texts or position in beside))
        ):
            question.free_text = position in awaited
        elif texts and (
            {text.casefold() for text in texts} <= _TRUE_OR_FALSE
            or (not has_wording and looks_like_choices(texts))
            or (has_essay and _looks_keyed(texts, question.reference))
        ):
            question.free_text = False


def _looks_keyed(texts: list[str], right_answer: str | None) -> bool:
    """An essay has no right answer, and is more than a number or a word or two."""
    are_numbers = all(ungrouped_points(text) is not None for text in texts)
    return bool(right_answer) or are_numbers or (len(texts) > 2 and are_brief(texts))


def _advise(reading: Reading, *, has_wording: bool) -> None:
    unseen = (
        reading.students[entry.student].key
        for entry in reading.entries
        if entry.text is None and reading.questions[entry.question].free_text
    )
    if students := dict.fromkeys(unseen):
        reading.report.note(
            f"The file has no words for an answer of {listed(students)}, which may be a picture "
            "or a recording. It is not taken as blank: look at it in Moodle, and grade it here."
        )
    if reading.is_cut:
        reading.report.note(
            "Moodle’s CSV and Excel downloads cut an answer at “<”, so that “x<y holds” arrives "
            "as “x”. For whole answers, download the report as an HTML table and upload that."
        )
    if not has_wording:
        reading.report.note(
            "The file has no question text, so a random question's versions cannot be told apart. "
            "If the quiz is random or shuffled, export again with “question text” ticked."
        )


LAYOUT = Layout(
    "moodle",
    "a Moodle responses report",
    recognises,
    read,
    advice_on_missing_points="Upload the quiz’s Grades report beside its responses.",
)
