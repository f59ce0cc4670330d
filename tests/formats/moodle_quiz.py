"""A made-up Moodle quiz with a random question: its reports, and the grades that it would give.

Its 7 marks are scaled to 10, so that the Grades report has to round nearly every number.
"""

from decimal import ROUND_HALF_UP, Decimal
from html import escape
from typing import NamedTuple

from tests.formats.files import as_csv

ICE, TIDES, RAIN = "Why does ice float?", "Why is x<y here?", "Why does it rain?"
GAS, BOIL = "Which gas do plants take in?", "Where does water boil, in °C?"
MARKS = (3, 2, 1, 1)


class Words(NamedTuple):
    fixed: list[str]
    grade: str
    question: str
    response: str
    right: str
    slot: str
    finished: str
    awaiting: str
    months: tuple[str, str]
    sign: str


def _words(text, months, sign=","):
    *fixed, grade, question, response, right, slot, finished, awaiting = text.split("|")
    return Words(fixed, grade, question, response, right, slot, finished, awaiting, months, sign)


LANGUAGES = {
    "English": _words(
        "Last name|First name|Email address|Status|Started|Completed|Duration|Grade|Question {}"
        "|Response {}|Right answer {}|Q. {}|Finished|Requires grading",
        ("March", "April"),
        ".",
    ),
    "Portuguese": _words(
        "Sobrenome|Nome|Endereço de email|Estado|Iniciado em|Completo|Tempo utilizado|Avaliar"
        "|Questão {}|Resposta {}|Resposta correta {}|Q. {}|Finalizada|Requer avaliação",
        ("março", "abril"),
    ),
    "Russian": _words(
        "Фамилия|Имя|Адрес электронной почты|Состояние|Тест начат|Завершено|Затраченное время"
        "|Оценка|Вопрос {}|Ответ {}|Правильный ответ {}|В. {}|Завершены|Требует оценивания",
        ("марта", "апреля"),
    ),
    "Hungarian": _words(
        "Vezetéknév|Keresztnév|E-mail cím|Állapot|Kezdés ideje|Befejezés dátuma|Felhasznált idő"
        "|Pont|{}. kérdés|{}. válasz|{}. megoldás|{}. k.|Befejezte|Pontozandó",
        ("március", "április"),
    ),
}


class Attempt(NamedTuple):
    name: str
    month: int
    drawn: str
    answers: tuple[str, str, str, str]
    marks: tuple[int, int, int, int] | None
    """None while it is unfinished."""

    @property
    def email(self):
        return f"{self.name.lower()}@example.org"


ATTEMPTS = [
    Attempt(
        "Bo", 1, RAIN, ("It is cold, I think.", "Clouds cry on us.", "air", "90"), (0, 1, 0, 0)
    ),
    Attempt(
        "Ann", 0, TIDES, ("Less dense.\n\nOpen lattice.", "x<y since y>0", "CO2", "100"), MARKS
    ),
    Attempt(
        "Bo", 0, TIDES, ("Its density is lower.", "y is the larger one", "air", "100"), (3, 0, 0, 1)
    ),
    Attempt("Cy", 0, RAIN, ("It has air in it.", "-", "carbon dioxide", "212"), (1, 0, 1, 0)),
    Attempt("Di", 0, RAIN, ("-", "-", "-", "-"), None),
]
ESSAY_MARKS = {
    text: marks
    for attempt in ATTEMPTS
    for text, marks in zip(attempt.answers[:2], attempt.marks or (), strict=False)
}


def scaled(marks):
    return (Decimal(marks) * 10 / sum(MARKS)).quantize(Decimal("0.01"), ROUND_HALF_UP)


GRADES = {"ann@example.org": scaled(7), "bo@example.org": scaled(4), "cy@example.org": scaled(2)}


def _opening(words, attempt):
    day = f"{28 - 26 * attempt.month} {words.months[attempt.month]} 2026 "
    times = [words.finished, f"{day} 9:00", f"{day} 9:10", "10", "?"]
    unfinished = ["…", f"{day} 9:00", "-", "-", "-"]
    return ["Doe", attempt.name, attempt.email, *(times if attempt.marks else unfinished)]


def responses(language="English", shown=("question", "response"), attempts=ATTEMPTS):
    words = LANGUAGES[language]
    columns = [getattr(words, kind).format(slot) for slot in "1234" for kind in shown]
    rows = [[*words.fixed, f"{words.grade}/10{words.sign}00", *columns]]
    for attempt in attempts:
        questions, right = (ICE, attempt.drawn, GAS, BOIL), ("-", "-", "CO2", "100")
        cells = {"question": questions, "response": attempt.answers, "right": right}
        rows.append([*_opening(words, attempt), *(cells[k][n] for n in range(4) for k in shown)])
    return rows


def grades(language="English", attempts=ATTEMPTS):
    words = LANGUAGES[language]

    def number(marks):
        return str(scaled(marks)).replace(".", words.sign)

    columns = [f"{words.slot.format(slot)} /{number(most)}" for slot, most in enumerate(MARKS, 1)]
    rows = [[*words.fixed, f"{words.grade}/10{words.sign}00", *columns]]
    for attempt in attempts:
        essays = ["-" if text == "-" else words.awaiting for text in attempt.answers[:2]]
        others = map(number, attempt.marks[2:]) if attempt.marks else "--"
        rows.append([*_opening(words, attempt), *essays, *others])
    return [*rows, ["Ø", *[""] * 6, "-", "-", "-", number(1), number(1)]]


def as_html(rows):
    cells = ("".join(f"<td>{escape(str(cell))}</td>" for cell in row) for row in rows)
    table = "".join(f"<tr>{row}</tr>" for row in cells)
    return f"<!DOCTYPE html><html><body><table border=1>{table}</table></body></html>".encode()


def gradebook(feedback=None, header=None):
    """`feedback` is by name, if it is exported at all."""
    views = ["Real", *["Feedback"] * (feedback is not None)]
    titles = [f"{title} ({view})" for title in ("Quiz: Water", "Course total") for view in views]
    usual = ["First name", "Last name", "ID number", "Email address", *titles]
    rows = [header or [*usual, "Last downloaded from this course"]]
    for number, name in enumerate(("Ann", "Bo", "Cy", "Di")):
        own = ["-"] if feedback is None else ["-", feedback.get(name, ""), "-", ""]
        who = [name, "Doe", number or "", f"{name.lower()}@example.org"]
        rows.append([*who, *own, *["-"] * (feedback is None), "1772445600"])
    return as_csv(rows)


WORKSHEET_HEADERS = {
    "English": "Identifier|Full name|Email address|Status|Grade|Maximum grade|Grade can be changed"
    "|Last modified (submission)|Online text|Last modified (grade)|Feedback comments",
    "Polish": "Identyfikator|Imię i nazwisko|Poczta|Stan|Ocena|Maksymalna ocena|Można zmienić"
    "|Modyfikacja (praca)|Tekst online|Modyfikacja (ocena)|Komentarz",
}


def worksheet(language="English"):
    when = "Monday, 2 March 2026, 9:10 AM"
    return [
        WORKSHEET_HEADERS[language].split("|"),
        *(
            [f"Participant {n}", name, f"{name.lower()}@example.org", "", "", "100.00", "Yes", *own]
            for n, (name, *own) in enumerate(
                [
                    ("Ann", when, "Light becomes sugar.   ", "-", ""),
                    ("Bo", when, "Leaves are green.   ", when, "a<b, see me"),
                    ("Cy", when, "", "-", ""),
                    ("Di", "-", "", "-", ""),
                ],
                1,
            )
        ),
    ]
