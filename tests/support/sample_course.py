"""A course that has one of everything, so that every page and call has something to show."""

from app.uploads.demo import demo_rows
from tests.support.api import body, long_csv
from tests.support.marked_exam import MarkedExam

HEADER = ("student", "name", "group", "prompt", "answer", "score")
STUDENTS, GRADED_STUDENTS = 24, 12


def as_usual(_field, text):
    return text


class SampleCourse:
    """`fill(field, usual text)` gives what is typed into each field that takes free text.

    `ids` has a value for each parameter of an address, by the word before it.
    """

    def __init__(self, api, fill=as_usual):
        self.api, self.fill, self.ids = api, fill, {}
        course = api.post("/courses", name=fill("course", "Science, year 9"))["id"]
        self.ids.update(courses=course, releases=2, record="marks")
        self.invitation = api.post(
            f"/courses/{course}/members",
            email=fill("email", "grader") + "@example.org",
            role="grader",
        )["link"]
        self.rows = self._rows()
        self.exam = self._upload(fill("exam", "Science quiz"))
        self.home = f"/exams/{self.exam['id']}"
        self._set_up()
        self._mark_and_release()
        self.deleted = api.upload([("a", "Q", "one")], fill("deleted exam", "Last year’s quiz"))
        body(api.client.delete(f"/exams/{self.deleted['id']}"))
        self.marked = MarkedExam(students=12).upload(api, name="Marked by another system")
        self.under_audit = MarkedExam(students=6).upload(api, name="Being checked")
        self.open_audit = api.post(f"{self.under_audit.home}/audits", size=3, unit="response")

    def _rows(self):
        """The demo's first students and two of its questions."""
        fill, demo = self.fill, list(demo_rows())
        students = list(dict.fromkeys(row[0] for row in demo))[:STUDENTS]
        questions = list(dict.fromkeys(row[1] for row in demo))[:2]
        rows = []
        for student, question, answer, points in demo:
            if student in students and question in questions:
                number, is_first = students.index(student), question == questions[0]
                who = (f"{number + 1:03}", student, "9a")
                if number == 0:
                    who = tuple(map(fill, ("student", "name", "group"), who))
                    answer = fill("answer", answer)
                name = fill("question", "Q1") if is_first else "Q2"
                rows.append((*who, name, answer, points if number < GRADED_STUDENTS else ""))
        self.wording = questions[0]
        return rows

    def _upload(self, name):
        return self.api.upload(
            self.file,
            name,
            course=self.ids["courses"],
            levels="0,1,2",
            score_column="score",
            group_columns="group",
        )

    @property
    def file(self):
        return long_csv(self.rows, HEADER)

    def _set_up(self):
        api, fill, prompt = self.api, self.fill, self.exam["prompts"][0]["id"]
        best = {
            "name": fill("level", "Complete"),
            "description": fill("level description", "Gives the cause."),
            "feedback": fill("level feedback", "Well explained."),
        }
        api.put(
            f"/prompts/{prompt}/scale",
            levels=[{"points": p, **(best if p == 2 else {})} for p in range(3)],
        )
        wording = {
            "text": fill("wording", self.wording),
            "reference": fill("model answer", self.rows[0][4]),
        }
        body(api.client.patch(f"/prompts/{prompt}", json=wording))
        api.put(f"{self.home}/overall", bands=[{"name": fill("band", "Pass"), "min_points": 2}])
        self.ids.update(exams=self.exam["id"], prompts=prompt)

    def _mark_and_release(self):
        api, fill = self.api, self.fill
        first = api.scores(self.exam)[0]
        answer = f"/responses/{first['id']}"
        audit = api.post(f"{self.home}/audits", size=3, unit="response")
        while card := api.get(f"/audits/{audit['id']}/next"):
            self.ids["grades"] = api.grade(card, 2)["id"]
        api.post(f"{self.home}/releases", note=fill("release note", "First marks"))
        api.put(f"{answer}/comment", comment=fill("comment", "Say why, too."))
        api.put(f"{answer}/flag", flag=fill("flag", "Hard to read."))
        api.post(f"{answer}/regrades", points=2, reason=fill("reason", "On appeal."))
        api.post(f"{self.home}/releases")
        self.link = api.post(f"{self.home}/student-links")["items"][0]["url"]
        asking = f"{answer}/regrade-requests"
        asked = api.post(asking, reason=fill("request", "I gave the cause."))
        reply = {"reply": fill("reply", "So you did."), "save_reply": True}
        api.post(f"/regrade-requests/{asked['id']}/decision", points=2, apart=True, **reply)
        api.post(f"{self.home}/decisions/release")
        api.post(asking, reason="Please look once more.")
        self.ids["requests"] = asked["id"]
        student = api.items(f"{self.home}/totals")[0]["id"]
        self.ids.update(responses=first["id"], students=student, audits=audit["id"])

    @property
    def gradebook(self):
        student, name, *_ = self.rows[0]
        header = ("Student", "ID", "Section", self.fill("gradebook column", "Quiz") + " (2)")
        return long_csv([(name, student, "9a", "1"), ("Student 002", "002", "9a", "")], header)
