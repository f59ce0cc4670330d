"""The choices that a preview offers about how its file is read."""

from dataclasses import dataclass
from typing import Any

from app.formats.answers import LAYOUTS, AnswerFile, ReadOptions
from app.formats.decoding import CODE_PAGES
from app.formats.errors import Choice
from app.formats.names import tidy

LABELS = {
    "layout": "Kind of file",
    "sheet": "Sheet",
    "code_page": "File’s language",
    "student_column": "Student",
    "name_column": "Student’s name",
    "prompt_column": "Question",
    "answer_column": "Answer",
    "group_columns": "Groups",
    "questions": "Questions to mark",
    "score_column": "Existing grades",
    "predicted_column": "Another system’s marks",
    "attempt": "Attempt that counts",
    "duplicates": "Of repeated rows, keep the",
    "date_order": "Dates",
    "decimal_sign": "Decimal sign",
    "zeros": "Zeros count as",
    "differences": "Totals that differ from the points",
    "similar_students": "Students with similar ids are",
    "similar_questions": "Questions with similar names are",
    "unidentified": "Rows without a student",
    "question_map": "Questions that the exam lacks",
}
LISTS = ("questions", "group_columns")


@dataclass(frozen=True)
class Control:
    parameter: str
    value: str
    choices: list[Choice]

    @property
    def label(self) -> str:
        return LABELS[self.parameter]


def controls_for(file: AnswerFile, options: ReadOptions) -> list[Control]:
    columns = [Choice(name, tidy(name)) for name in dict.fromkeys(file.columns) if name]
    used, none = file.used_columns, Choice("", "None")
    layouts = dict.fromkeys([file.layout, "long", "wide"])
    controls = [
        Control("layout", file.layout, [Choice(key, _layout_label(key)) for key in layouts]),
        *(
            Control(parameter, used[parameter], columns)
            for parameter in ("student_column", "prompt_column", "answer_column")
            if parameter in used
        ),
        Control("name_column", options.name_column or "", [Choice("", "Automatic"), *columns]),
    ]
    if options.attempt:
        attempts = [Choice(which, f"The {which}") for which in ("highest", "latest", "earliest")]
        controls.append(Control("attempt", options.attempt, attempts))
    if file.has_differences:
        fates = [Choice("keep", "Keep the difference"), Choice("drop", "Drop the difference")]
        controls.append(Control("differences", options.differences or "keep", fates))
    if file.encoding in CODE_PAGES:
        controls.append(
            Control("code_page", file.encoding, [*map(Choice._make, CODE_PAGES.items())])
        )
    for parameter, word in (("score_column", "score"), ("predicted_column", "predicted")):
        chosen = used.get(parameter) or getattr(options, parameter) or ""
        if file.layout == "long":
            controls.append(Control(parameter, chosen, [none, *columns]))
        elif parameter == "score_column" or not LAYOUTS[file.layout].from_lms:
            beside = Choice(chosen or word, "The marks beside each answer")
            controls.append(Control(parameter, chosen, [none, beside]))
    return controls


def changes_in(
    file: AnswerFile, options: ReadOptions, sent: dict[str, list[str]]
) -> dict[str, Any]:
    """The options in a submitted preview that differ from what it showed."""
    changes: dict[str, Any] = {}
    for control in controls_for(file, options):
        [value, *_] = sent.get(control.parameter) or [control.value]
        # A browser sends the line breaks of a name back in its own way.
        if tidy(value) != tidy(control.value):
            changes[control.parameter] = value
    shown = {
        "questions": [question.name for question in file.questions if question.taken],
        "group_columns": options.group_columns or [],
    }
    for parameter, names in shown.items():
        ticked = sent.get(parameter, [])
        if set(map(tidy, ticked)) != set(map(tidy, names)):
            changes[parameter] = ticked
    return changes


def choices_made(options: dict[str, Any]) -> list[tuple[str, str, str]]:
    """The parameter, label and value of each option that was set, so that it can be taken back."""
    return [
        (name, label, _in_words(name, options[name]))
        for name, label in LABELS.items()
        if name in options
    ]


def _in_words(parameter: str, value: str | list[str]) -> str:
    if parameter == "question_map":
        return "as you said"
    if isinstance(value, list):
        return ", ".join(value) or "none"
    return CODE_PAGES[value] if parameter == "code_page" else value


def _layout_label(key: str) -> str:
    plain = {"long": "A row for each answer", "wide": "A row for each student"}
    return plain.get(key, LAYOUTS[key].label.removeprefix("a "))
