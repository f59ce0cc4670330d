"""People who upload, grade and release round after round, and note all that was acknowledged."""

import random
import threading
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from sqlalchemy import NullPool, create_engine, make_url, text

from app.jobs import system_database
from app.uploads.demo import demo_rows
from tests.support.api import body, long_csv
from tests.support.cluster import wait_for

BETWEEN_ROUNDS = {"upload": 60}
"""Seconds, or else 5, for those whom no fault is aimed at just now."""
STUDENTS, PROMPTS, IMPORTED_GRADES = 7_000, 3, 30
"""Of each upload: enough for its parts, and its marking, to go through the queue."""


def answers(students, prompts=1, scored=0, variants=1):
    """The first prompt has grades for the first `scored` students."""
    rng, known = random.Random(0), [row[2:] for row in demo_rows() if row[2].strip()]
    rows = []
    for student in range(students):
        for prompt in range(prompts):
            answer, points = rng.choice(known)
            score = points if prompt == 0 and student < scored else ""
            rows.append((student, f"Q{prompt}", f"{answer[:30]} {student % variants}", score))
    return long_csv(rows)


@cache
def big_file():
    return answers(STUDENTS, PROMPTS, IMPORTED_GRADES)


def query(url, statement):
    with create_engine(url, poolclass=NullPool).connect() as connection:
        return [tuple(row) for row in connection.execute(text(statement))]


def unfinished_work(settings, *names):
    """The executor's id, or None, of each workflow (of `names`) that is running or waiting."""
    url = make_url(system_database(settings))
    table = "workflow_status" if url.get_backend_name() == "sqlite" else "dbos.workflow_status"
    running = "CASE status WHEN 'PENDING' THEN executor_id END"
    unfinished = f"SELECT name, {running} FROM {table} WHERE status IN ('ENQUEUED', 'PENDING')"
    return [executor for name, executor in query(url, unfinished) if name in names or not names]


class Load:
    def __init__(self, cluster):
        self.cluster, self.settings = cluster, cluster.webs[0].settings
        self.account = cluster.webs[0].account(admin=True)
        self.client = self.account.client
        self.api = cluster.api(self.client, patient=True)
        self.people = defaultdict(lambda: cluster.api(self.client, patient=True))
        self.phases = {"upload": self._upload, "grading": self._grade, "release": self._release}
        self.focus, self.rounds, self.card = None, Counter(), None
        self.graded_exam = self.api.upload(answers(1_000, variants=1_000), levels="0,1,2")
        self.released_exam = self.add_exam(answers(100, scored=30, variants=100))
        self.released_score = self.api.scores(self.released_exam)[0]
        self.uploads, self.grades, self.releases = [], [], []
        self.stopping, self.faults = threading.Event(), 0

    def add_exam(self, file):
        return self.api.upload(file, levels="0,1,2", score_column="score")

    @contextmanager
    def running(self):
        with ThreadPoolExecutor(len(self.phases)) as threads:
            self.runs = [threads.submit(self._repeat, phase) for phase in self.phases]
            try:
                yield
            finally:
                self.stopping.set()
            self.raise_errors(wait=True)

    def wait_for(self, condition, every):
        """Patience runs out only once no fault has come for all of it. Faults can starve a job."""
        while True:
            faults, found = self.faults, wait_for(condition, every=every)
            if found or self.faults == faults:
                return found

    def raise_errors(self, wait=False):
        for run in self.runs:
            if wait or run.done():
                run.result()

    def _repeat(self, phase):
        while not self.stopping.is_set():
            self.phases[phase](self.people[phase])
            self.rounds[phase] += 1
            rest = BETWEEN_ROUNDS.get(phase, 5)
            wait_for(lambda: self.focus in (None, phase) or self.stopping.is_set(), rest)

    def _upload(self, api):
        form = {"name": "Big", "levels": "0,1,2", "score_column": "score"}
        exam = body(api.client.post("/exams", files={"file": big_file()}, data=form))
        self.uploads.append(exam["id"])

        def prepared(path=f"/exams/{exam['id']}"):
            found = api.get(path)
            return found["status"] != "preparing" and found

        exam = self.wait_for(prepared, every=0.2)
        assert exam and exam["status"] == "ready", ("The job did not finish.", exam)
        counts = [exam["students"], *(prompt["responses"] for prompt in exam["prompts"])]
        assert counts == [STUDENTS] * (1 + PROMPTS), ("The exam is half imported.", exam)

    def _grade(self, api):
        (prompt,) = self.graded_exam["prompts"]
        self.card = api.get(f"/prompts/{prompt['id']}/next") or self.card
        # Here, so that the grade is what meets a disk that has filled up.
        self.stopping.wait(0.2)
        self.grades.append(api.grade(self.card, len(self.card["text"]) % 3))

    def _release(self, api):
        # By another client, so that only releases count as this phase's calls.
        self.grades.append(self.api.grade(self.released_score, len(self.releases) % 3))
        self.stopping.wait(0.3)
        self.releases.append(api.post(f"/exams/{self.released_exam['id']}/releases")["number"])

    def acknowledged_grades(self):
        return sorted((int(g["id"]), int(g["response"]), int(g["points"])) for g in self.grades)

    def check(self):
        """Once the load has stopped: the database holds what was acknowledged, and no more."""
        settings, database = self.settings, self.settings.database
        assert wait_for(lambda: not unfinished_work(settings), every=0.3), "A job did not finish."
        assert stored_grades(settings) == self.acknowledged_grades(), "Grades are lost or doubled."
        listed = self.api.items(f"/exams/{self.released_exam['id']}/releases")
        assert sorted(release["number"] for release in listed) == self.releases
        exams = query(
            database,
            """SELECT exams.id, status, count(DISTINCT responses.id), count(grades.id) FROM exams
            JOIN prompts ON exam_id = exams.id
            LEFT JOIN responses ON responses.prompt_id = prompts.id
            LEFT JOIN grades ON response_id = responses.id
            WHERE exams.name = 'Big' GROUP BY exams.id ORDER BY exams.id""",
        )
        whole = ("ready", STUDENTS * PROMPTS, IMPORTED_GRADES)
        assert exams == [(int(exam_id), *whole) for exam_id in self.uploads], exams
        assert not query(database, "SELECT id FROM uploads")


def stored_grades(settings):
    """Those of the kind that the load gives."""
    given = "SELECT id, response_id, level FROM grades WHERE kind = 'teach' ORDER BY id"
    return query(settings.database, given)
