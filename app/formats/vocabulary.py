"""What people call their columns, the likeliest name first."""

from app.formats.names import column_key


def _names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(","))


STUDENT = _names("student, candidate, pupil, learner")
SCHOOL_ID = _names(
    "student id, student number, student no, sis id, sis user id, id number, sid, candidate id, "
    "candidate number, candidate no, pupil id, learner id, roll number, roll no, "
    "matriculation number, your student id, your student number, what is your student id, "
    "what is your student number, Matrikelnummer, Matrikelnr, ID-Nummer, numéro étudiant, "
    "numéro d'identification, matricule, número de ID, matrícula, matricola, studentnummer"
)
EMAIL = _names(
    "email, email address, student email, school email, your email, your email address, "
    "what is your email, what is your email address, E-Mail-Adresse, adresse e-mail, "
    "adresse de courriel, courriel, dirección de correo, correo electrónico, "
    "dirección de correo electrónico, e-mailadres"
)
USERNAME = _names("username, login, login id, user id, user, Anmeldename, Benutzername")
OTHER_STUDENT = _names(
    "id, participant, participant id, respondent, Schüler, Schülerin, élève, étudiant, alumno, "
    "estudiante, leerling, aluno, studente"
)
FULL_NAME = _names(
    "name, full name, student name, candidate name, your name, your full name, what is your name, "
    "what is your full name, first and last name, nom, nombre, naam, nome"
)
FIRST_NAME = _names("first name, given name, forename, Vorname, prénom, nombre, voornaam")
LAST_NAME = _names(
    "last name, surname, family name, Nachname, nom de famille, nom, apellidos, apellido, "
    "achternaam"
)

PROMPT = _names(
    "prompt, prompt id, question id, question number, question no, question, item, item id, task, "
    "Frage, Aufgabe, pregunta, vraag, domanda, pergunta, question text, prompt text"
)
QUESTION_TEXT = _names("question text, prompt text, question")
ANSWER = _names(
    "answer, response, answer text, response text, student answer, student response, Antwort, "
    "réponse, respuesta, antwoord, risposta, resposta, text"
)
REFERENCE = _names("reference, reference answer, model answer, right answer, correct answer")
MAX_POINTS = _names("max points, max score, maximum points, points possible, out of")

ATTEMPT = _names("attempt, attempt number, attempt no, Versuch")
TIME = _names("timestamp, submitted, submitted at, submission time, Zeitstempel, horodateur")
MARKING = _names(
    "score, points, mark, marks, grade, predicted, feedback, comment, comments, source, Punkte"
)
ABOUT_THE_STUDENT = _names(
    "class, your class, section, group, period, class period, cohort, course, school, teacher, "
    "year, gender, sex, language, first language, date, time, total, total score, total points, "
    "overall grade, notes, remarks, split, Klasse, classe"
)
_NOT_QUESTIONS = (
    *STUDENT, *SCHOOL_ID, *EMAIL, *USERNAME, *OTHER_STUDENT, *FULL_NAME, *FIRST_NAME, *LAST_NAME,
    *TIME, *MARKING, *ABOUT_THE_STUDENT,
)  # fmt: skip
SUMMARY_ROW = _names("total, totals, grand total, sum, average, mean, Summe, Gesamt")

_NOT_QUESTION_KEYS = frozenset(map(column_key, _NOT_QUESTIONS))


def could_be_question(column: str) -> bool:
    return column_key(column) not in _NOT_QUESTION_KEYS
