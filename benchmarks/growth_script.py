"""One walk through every feature, on an exam of any size. `growth` times its steps."""

import random
import re
import shutil
from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from typer.testing import CliRunner

from app.cli import cli
from app.uploads.api.forms import MAX_ITEMS
from tests.support.api import body, long_csv
from tests.support.forms import fields_of
from tests.support.sized_exam import pages_about

# The axes along which a step's job grows.
ANSWER = frozenset({"items"})
STUDENT = ANSWER | {"questions"}
QUESTION = ANSWER | {"students", "grades"}
EXAM = STUDENT | QUESTION
JOB_BY_ADDRESS = {"responses": ANSWER, "students": STUDENT, "my": STUDENT, "prompts": QUESTION}
GRADEBOOK_HEADER = ("Student", "ID", "Section", "Quiz (2)")
REST_READS = {
    "exams": """status readiness audits audit-sizes confusion review/budget review/forecast
        review/split?grades=20 overall overall/distribution scores totals marks.csv totals.csv feed
        scores?release=latest releases releases/1/changes record record/marks record/grades.csv
        agreement differences regrade-requests decisions reader marks.xlsx""",
    "prompts": "rubric readings",
    "responses": "explanation",
    "students": "export erasure",
}


@dataclass(frozen=True)
class Size:
    students: int = 300
    questions: int = 4
    items: int = 3
    grades: int = 20
    """For each question."""


def stretched(answers, count, rng):
    """The real (text, points) first, and then the start of one joined to the end of another."""
    made = list(answers[:count])
    while len(made) < count:
        (start, points), (end, _) = rng.choices(answers, k=2)
        words = start.split()[: rng.randint(3, 12)] + end.split()[-rng.randint(3, 12) :]
        made.append((" ".join(words), points))
    return made


class Script:
    """The first question has a rubric, the second a key, and the others levels from 0 to 2.

    `step(name, job, action)` runs an action and gives back its result. Steps of one name are
    one step's first call and its repeats.
    """

    def __init__(self, site, size, questions, step):
        self.site, self.size, self.step = site, size, step
        self.owner = site.person("owner@example.org")
        self.grader = site.colleague(self.owner, "grader")
        self.csrf, rng = self.owner.csrf(), random.Random(0)
        self.rows, self.late, self.truth = [], [], {}
        for number, answers in enumerate(islice(cycle(questions), size.questions), 1):
            for at, (text, points) in enumerate(stretched(answers, size.students * 13 // 10, rng)):
                rows = self.rows if at < size.students else self.late
                rows.append((f"s{at}", f"Q{number}", text))
                self.truth[f"s{at}", f"Q{number}"] = points
        self.graded = [(*row, self.truth[row[:2]]) for row in self.rows]

    def parts(self):
        return [
            *(self.upload, self.set_up, self.teach, self.mark_in_bulk, self.change_the_rules),
            *(self.add_answers, self.plan, self.mark_twice, self.check, self.release),
            *(self.hand_back, self.read_everything, self.reuse, self.run_commands, self.remove),
            self.hold_grades,
        ]

    def rest(self, name, job, request, who=None, **options):
        send = partial((who or self.owner).client.request, *request.split(), **options)
        reply = self.step(f"REST {name}", job, send)
        assert reply.is_success, (request, reply.text)
        return body(reply) if "json" in reply.headers.get("content-type", "") else None

    def page(self, name, job, path, browser=None):
        reply = self.step(f"page {name}", job, partial((browser or self.owner.browser).get, path))
        assert reply.is_success, (path, reply.status_code)
        return reply

    def submit(self, name, job, path, /, files=None, **fields):
        """With the page that it leads to."""
        fields["csrf"] = self.csrf
        send = partial(self.owner.browser.post, path, data=fields, files=files)
        reply = self.step(f"form {name}", job, send)
        assert reply.is_success, (path, reply.status_code, reply.text.partition("<main")[2][:900])
        return reply

    def send(self, name, job, page, action, /, **changes):
        address, fields = fields_of(page.text, action)
        return self.submit(name, job, address, **fields | changes)

    def command(self, *words, data_dir=None):
        env = {
            "MARKBOUND_DATA_DIR": str(data_dir or self.site.settings.data_dir),
            "MARKBOUND_ENCODER": self.site.settings.encoder,
            "DATABASE_URL": None,
        }
        run = partial(CliRunner().invoke, cli, list(map(str, words)), env=env)
        result = self.step(f"command {words[0]}", EXAM, run)
        assert result.exit_code == 0, (result.output, result.exception)

    def mark_for(self, answer):
        if answer["prompt"] != "Q1":
            return {"points": self.truth[answer["student"], answer["prompt"]]}
        words = answer["text"].lower().split()
        return {"items": [item["id"] for item in self.items if item["text"] in words]}

    def work(self, name, job, queue, most, who=None):
        for _ in range(most):
            if not (card := self.rest(f"{name}: next", job, f"GET {queue}/next", who)):
                break
            request = f"POST /responses/{card['id']}/grades"
            self.rest(f"{name}: grade", ANSWER, request, who, json=self.mark_for(card))

    def work_on_pages(self, name, job, path):
        page = self.page(name, job, path)
        for _ in range(3):
            if 'name="response_id"' not in page.text:
                return
            mark = {} if 'name="items"' in page.text else {"points": 1}
            page = self.send(f"{name}: grade", job, page, path, **mark)
        self.send(f"{name}: undo", job, page, "/undo")

    def unmarked(self, prompt, count):
        scores = self.owner.get(f"{self.home}/scores", prompt=prompt["id"], limit=1000)["items"]
        return [one for one in scores if one["source"] == "model"][-count:]

    def upload(self):
        file = {"file": ("Quiz.csv", long_csv(self.rows))}
        self.rest("preview", EXAM, "POST /exams/preview", files=file)
        preview = self.submit("upload", EXAM, "/uploads", files=file)
        saved = self.send(
            "save the upload", EXAM, preview, "/save", scale=["0, 1, 2"] * self.size.questions
        )
        self.spare_home = re.match(r"/exams/\d+", saved.url.path)[0]
        fields = {"name": "Quiz", "levels": "0,1,2"}
        made = self.rest("upload", EXAM, "POST /exams", files=file, data=fields)
        self.home = f"/exams/{made['id']}"
        self.exam = self.owner.get(self.home)
        self.prompts = self.exam["prompts"]
        self.ticked, self.keyed, self.plain = (f"/prompts/{one['id']}" for one in self.prompts[:3])

    def set_up(self):
        texts = [text.lower() for _, prompt, text in self.rows if prompt == "Q1"]
        common = Counter(word for text in texts for word in dict.fromkeys(text.split()))
        items = [{"text": word, "points": 1} for word, _ in common.most_common(self.size.items)]
        request = f"PUT {self.ticked}/rubric"
        self.items = self.rest("new rubric", QUESTION, request, json={"items": items})["items"]
        self.accepted = [text[:100] for _, prompt, text in self.rows if prompt == "Q2"][:4]
        key = {"kind": "words", "accepted": self.accepted[:2]}
        self.rest("new key", QUESTION, f"PUT {self.keyed}/key", json=key)
        self.send("set up", EXAM, self.page("set-up", EXAM, f"{self.home}/set-up"), "/set-up")

    def teach(self):
        scores = self.owner.scores(self.exam, limit=1000)
        texts = {row[:2]: row[2] for row in self.rows}
        grades = [
            {"response": one["id"]}
            | self.mark_for(one | {"text": texts[one["student"], one["prompt"]]})
            for one in scores
            if int(one["student"][1:]) < self.size.grades and one["source"] != "rule"
        ]
        self.rest("bulk grades", EXAM, f"POST {self.home}/grades", json={"grades": grades})
        self.page("overview after bulk grades", EXAM, self.home)
        for name, prompt in (("teach", self.plain), ("teach a rubric", self.ticked)):
            self.work(name, QUESTION, prompt, 3)
            self.work_on_pages(name, QUESTION, f"{prompt}/teach")
        self.work("review", EXAM, f"{self.home}/review", 3)
        self.work_on_pages("review", EXAM, f"{self.home}/review")
        self.work_on_pages("Continue", EXAM, f"{self.home}/continue")

    def mark_in_bulk(self):
        for name, prompt in (("Mark all", self.plain), ("Mark all, rubric", self.ticked)):
            page = self.page(name, QUESTION, f"{prompt}/groups")
            for _ in range(2):
                marks = dict(re.findall(r'name="(mark[^"]*)" value="([\d:]+=[\d.]+)"', page.text))
                rows = re.findall(r'name="row-(mark[^"]*)" value="([\d:]+)"', page.text)
                marks = dict([*marks.items(), *((row, f"{seen}=[]") for row, seen in rows)][:5])
                page = self.submit(f"{name}: confirm", QUESTION, f"{prompt}/groups", **marks)
            last = re.search(r'name="grade_id" value="(\d+)"', page.text)[1]
            self.submit(f"{name}: undo", QUESTION, f"{self.home}/groups/undo", grade_id=last)
        for word in self.items[:2]:
            self.page("search", EXAM, f"{self.home}/answers?q={word['text']}")
        path = f"{self.home}/answers?prompt={self.prompts[2]['id']}&source=model"
        rows = re.findall(r'name="ticked" value="([^"]+)"', self.owner.page(path))
        self.submit("mark what was found", QUESTION, path, ticked=rows[:5], points=1)
        for one in self.unmarked(self.prompts[2], 2):
            answer, mark = f"/responses/{one['id']}", {"points": 1}
            given = self.rest("grade", ANSWER, f"POST {answer}/grades", json=mark)
            self.rest("undo", ANSWER, f"POST /grades/{given['id']}/undo")
            self.rest("regrade", ANSWER, f"POST {answer}/regrades", json=mark | {"reason": "Why"})
            self.rest("comment", ANSWER, f"PUT {answer}/comment", json={"comment": "Good"})

    def change_the_rules(self):
        self.submit("key preview", QUESTION, f"{self.keyed}/key/preview", words=self.accepted[2])
        key = {"kind": "words", "accepted": self.accepted}
        self.rest("change the key", QUESTION, f"PUT {self.keyed}/key", json=key)
        levels = [{"points": points} for points in (0, 0.5, 1, 2)]
        self.rest("change the scale", QUESTION, f"PUT {self.plain}/scale", json={"levels": levels})
        items = [self.items[0] | {"points": 2}, *self.items[1:]]
        self.rest("change the rubric", QUESTION, f"PUT {self.ticked}/rubric", json={"items": items})
        said = [
            {"student": student, "points": self.truth[student, prompt]}
            for student, prompt, _ in self.rows
            if prompt == "Q3"
        ]
        readings = {"reader": "Ours", "items": said}
        self.rest("readings", QUESTION, f"PUT {self.plain}/readings", json=readings)
        self.page("overview after changes", EXAM, self.home)

    def add_answers(self):
        for text in ("It is the same.", "Because they differ."):
            self.rest("prediction", ANSWER, f"POST {self.plain}/predictions", json={"text": text})
        students = list(dict.fromkeys(row[0] for row in self.late))
        in_file, alone = set(students[::3]), students[1:3]
        file = {"file": ("Late.csv", long_csv([row for row in self.late if row[0] in in_file]))}
        self.submit("late file: preview", EXAM, f"{self.home}/uploads", files=file)
        self.rest("late file", EXAM, f"POST {self.home}/uploads", files=file)
        groups = [("one late student", {student}) for student in alone]
        for name, keys in [*groups, ("JSON responses", set(students) - in_file - set(alone))]:
            rows = [row for row in self.late if row[0] in keys]
            # Even one late answer gives its question a new sheet, which has every mark.
            self.rest(name, EXAM, f"POST {self.home}/responses", json={"items": _items(rows)})
        self.page("overview after late answers", EXAM, self.home)

    def plan(self):
        bands = [{"name": "Pass", "min_points": self.size.questions}]
        self.rest("overall rule", EXAM, f"PUT {self.home}/overall", json={"bands": bands})
        # Out of reach, so that at every size the pages have more grading to offer.
        self.rest("standard", EXAM, f"PUT {self.home}/standard", json={"right": 1})
        self.page("forecast", EXAM, f"{self.home}/plan/forecast?amount=5&unit=percent")
        self.work("review with bands", EXAM, f"{self.home}/review", 3)
        self.work_on_pages("Continue with bands", EXAM, f"{self.home}/continue")

    def mark_twice(self):
        self.rest("second marking", EXAM, f"PUT {self.home}/second-marking", json={"percent": 20})
        self.work("second marking", EXAM, f"{self.home}/second", 3, self.grader)
        self.rest("end second marking", EXAM, f"DELETE {self.home}/second/claim", self.grader)

    def check(self):
        self.audit = self.rest("start a check", EXAM, f"POST {self.home}/audits", json={"size": 10})
        path = f"/audits/{self.audit['id']}"
        self.work_on_pages("check", STUDENT, f"{path}/grade")
        self.work("check", STUDENT, path, 10)
        self.rest("check's report", EXAM, f"GET {path}/report")

    def release(self):
        page = self.page("releases", EXAM, f"{self.home}/releases")
        self.send("release", EXAM, page, "/releases", accept="true")
        after = {}
        while (fed := self.rest("feed", EXAM, f"GET {self.home}/feed", params=after))["next"]:
            after = {"after": fed["cursor"]}
        self.rest("end the freeze", EXAM, f"DELETE {self.home}/freeze")
        self.work("teach after a release", QUESTION, self.plain, 1)
        for _ in range(2):
            poll = f"GET {self.home}/feed?after={fed['cursor']}"
            fed = self.rest("feed after a grade", EXAM, poll)
        self.rest("release again", EXAM, f"POST {self.home}/releases", json={})
        lines = [(f"Name {at}", f"s{at}", "7a", "") for at in range(self.size.students)]
        book = long_csv([("Points Possible", "", "", 5), *lines], GRADEBOOK_HEADER)
        file = {"file": ("Book.csv", book)}
        self.submit("gradebook", EXAM, f"{self.home}/gradebook", files=file)
        item = {"item": GRADEBOOK_HEADER[-1]}
        self.rest("gradebook", EXAM, f"POST {self.home}/gradebook", files=file, data=item)

    def hand_back(self):
        made = self.rest("student links", EXAM, f"POST {self.home}/student-links", json={})
        for key in ("s1", "s2"):
            request = f"POST {self.home}/student-links"
            self.rest("one student's link", STUDENT, request, json={"students": [key]})
            self.rest(
                "look up a student", STUDENT, f"GET {self.home}/students/lookup?student={key}"
            )
            self.rest("one student's scores", STUDENT, f"GET {self.home}/scores?student={key}")
        for link in made["items"][:3]:
            self.page("student's own", STUDENT, link["url"], self.site.visitor().browser)
        for one in self.unmarked(self.prompts[2], 2):
            request = f"POST /responses/{one['id']}/regrade-requests"
            asked = self.rest("ask for a regrade", STUDENT, request, json={"reason": "Why"})
            self.page("inbox", EXAM, f"{self.home}/inbox")
            request = f"POST /regrade-requests/{asked['id']}/decision"
            self.rest("decide", STUDENT, request, json={"points": 0 if one["points"] else 2})
            self.rest("follow-up: next", EXAM, f"GET {self.home}/follow-up/next")
            self.rest("release decisions", EXAM, f"POST {self.home}/decisions/release", json={})

    def read_everything(self):
        self.ids = {
            "exams": self.exam["id"],
            "prompts": self.prompts[0]["id"],
            "responses": self.unmarked(self.prompts[0], 1)[0]["id"],
            "students": self.owner.get(f"{self.home}/totals", limit=1)["items"][0]["id"],
            "audits": self.audit["id"],
        }
        for route, path in pages_about(self.owner, self.ids).items():
            for _ in range(2):
                self.page(route, JOB_BY_ADDRESS.get(route.split("/")[1], EXAM), path)
        for kind, ends in REST_READS.items():
            for end in ["", *(f"/{end}" for end in ends.split())] * 2:
                job = JOB_BY_ADDRESS.get(kind, EXAM)
                self.rest(f"/{kind}/ID{end}", job, f"GET /{kind}/{self.ids[kind]}{end}")

    def reuse(self):
        prompts = [{"name": one["name"]} for one in self.prompts]
        fields = {"name": "Next year", "prompts": prompts, "items": _items(sorted(self.late))}
        made = self.rest("exam from JSON", EXAM, "POST /exams/json", json=fields)
        source = {"source": self.exam["id"]}
        self.rest("reuse", EXAM, f"POST /exams/{made['id']}/copy", json=source)
        self.page("overview after reuse", EXAM, f"/exams/{made['id']}")

    def run_commands(self):
        folder = Path(self.site.settings.data_dir).parent
        (file := folder / "Graded.csv").write_bytes(long_csv(self.graded))
        self.command("backup", folder / "backup")
        self.command("restore", folder / "backup", data_dir=folder / "restored")
        shutil.rmtree(folder / "restored")
        self.command("import", file, "--user", self.owner.user.email)
        quick = ("--runs", 1, "--jobs", 1, "--baseline", "default", "--out", folder / "simulation")
        self.command("simulate", file, "--grades", self.size.grades, *quick)

    def remove(self):
        for one in self.owner.get(f"{self.home}/totals", limit=2)["items"]:
            self.rest("erase a student", EXAM, f"DELETE /students/{one['id']}?end_freeze=true")
        trashed = f"/trash/{self.exam['id']}"
        self.rest("to the trash", ANSWER, f"DELETE {self.home}")
        self.rest("from the trash", ANSWER, f"POST {trashed}/restore")
        self.rest("to the trash", ANSWER, f"DELETE {self.home}")
        self.rest("delete for good", EXAM, f"DELETE {trashed}")

    def hold_grades(self):
        """A file that grades every answer waits for a check, and is applied when that ends."""

        def upload(name, rows):
            sent = {
                "files": {"file": ("Graded.csv", long_csv(rows))},
                "data": {"score_column": "score"},
            }
            self.rest(name, EXAM, f"POST {self.spare_home}/uploads", **sent)

        upload("file of grades", [row for row in self.graded if int(row[0][1:]) < self.size.grades])
        audit = self.owner.post(f"{self.spare_home}/audits", size=1)
        upload("file of grades in a check", self.graded)
        card = self.owner.get(f"/audits/{audit['id']}/next")
        request = f"POST /responses/{card['id']}/grades"
        self.rest("apply held grades", EXAM, request, json={"points": 1})


def _items(rows):
    return [dict(zip(("student", "prompt", "text"), row, strict=True)) for row in rows[:MAX_ITEMS]]
