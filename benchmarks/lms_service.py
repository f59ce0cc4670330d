"""Sends each file in some folders through a real server, by REST and in Chromium, and compares
what is stored, and the gradebook files that come back, with the folder's expected.json.

    python -m benchmarks.lms_service FOLDER [FOLDER ...]
"""

import argparse
import json
import re
import sys
import tempfile
import time
from decimal import Decimal
from pathlib import Path

from playwright.sync_api import expect
from sqlalchemy import select

from app.db import connect, session_factory
from app.exams.models import Prompt, Student
from app.formats.tables import read_table
from benchmarks.lms_samples import Imported, Refused, check_answer_files, differences
from tests.support.api import Api, body
from tests.support.browser import launched_chromium
from tests.support.server import PASSWORD, Server


class ByRest:
    def __init__(self, api):
        self.api = api

    def upload(self, path, options, grades=None):
        files = {"file": path.read_bytes()} | (
            {"grades_file": grades.read_bytes()} if grades else {}
        )
        preview = self.api.client.post("/exams/preview", files=files, data=options)
        made = self.api.client.post("/exams", files=files, data={"name": "Q", **options})
        if preview.status_code == 422:
            assert made.json() == preview.json()
            return Refused(*map(made.json().get, ("detail", "line", "parameter")))
        exam = body(made)
        while exam["status"] == "preparing":
            time.sleep(0.2)
            exam = self.api.get(f"/exams/{exam['id']}")
        return exam["id"], body(preview)["used_columns"]["student_column"]

    def fill(self, exam_id, path, item, include):
        file, fields = {"file": path.read_bytes()}, {"item": item, "include": include}
        return self.api.client.post(f"/exams/{exam_id}/gradebook", files=file, data=fields).content


class InBrowser:
    def __init__(self, page):
        self.page = page

    def press(self, name):
        with self.page.expect_navigation():
            self.page.get_by_role("button", name=name, exact=True).click()

    def upload(self, path, options, grades=None):
        page = self.page
        page.goto("/uploads/new")
        page.get_by_label("File", exact=True).set_input_files(path)
        if grades:
            page.get_by_label("Grades report").set_input_files(grades)
        page.get_by_role("button", name="Preview").click()
        alert, discard = page.get_by_role("alert"), page.get_by_text("Discard the file")
        expect(alert.or_(discard)).to_be_visible(timeout=60_000)
        if alert.is_visible():
            return refusal(alert.locator("p").inner_text())
        page.wait_for_load_state()
        while page.get_by_text("A question about your file").count():
            parameter = page.locator("input[name=parameter]").first.input_value()
            if parameter not in options:
                return refusal(page.locator("legend").inner_text(), parameter)
            page.locator(f"[value='{options[parameter]}']").check()
            self.press("Continue")
        if "questions" in options:
            for box in page.locator("[name=questions]").all():
                box.set_checked(box.get_attribute("value") in options["questions"])
            self.press("Update the preview")
        if "score_column" in options:
            page.get_by_label("Existing grades").select_option(options["score_column"])
            self.press("Update the preview")
        student_column = page.locator("[name=student_column]").input_value()
        self.press("Create the exam")
        expect(page.get_by_role("link", name="Hand back", exact=True)).to_be_visible(timeout=60_000)
        return page.url.split("/")[-2], student_column

    def fill(self, exam_id, path, item, include):
        page = self.page
        page.goto(f"/exams/{exam_id}/gradebook")
        page.get_by_label("Gradebook export").set_input_files(path)
        self.press("Continue")
        title = page.locator("[name=item] option", has_text=item.rpartition(" (")[0] or item)
        page.locator("[name=item]").select_option(title.get_attribute("value"))
        page.locator("[name=include]").select_option(include)
        self.press("Preview")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download for").click()
        return download.value.path().read_bytes()


def refusal(message, parameter=None):
    line = re.match(r"Line (\d+)", message)
    return Refused(message, line and int(line[1]), parameter)


class Comparison:
    def __init__(self, way, api, sessions):
        self.way, self.api, self.sessions = way, api, sessions

    def imported(self, path, options):
        outcome = self.way.upload(path, options)
        if isinstance(outcome, Refused):
            return outcome
        exam_id, student_column = outcome
        with self.sessions() as db:
            prompts = db.scalars(select(Prompt).where(Prompt.exam_id == int(exam_id))).all()
            students = db.scalars(select(Student).where(Student.exam_id == int(exam_id))).all()
        wording = {prompt.name: prompt.wording for prompt in prompts}
        scores = {(s["student"], wording[s["prompt"]]): s for s in self.api.scores({"id": exam_id})}
        return Imported(
            answers={key: score["text"] for key, score in scores.items()},
            scores={k: s["points"] if s["source"] == "human" else None for k, s in scores.items()},
            student_column=student_column,
            names={student.key: student.name or None for student in students},
            auto_points={
                student.key: None if None in student.auto_marks.values() else student.auto_points
                for student in students
            },
        )

    def gradebook(self, path, expected, answers):
        """Every written answer gets 1 point."""
        exam_id, _ = self.way.upload(path.with_name(expected["goes_with"]), {"attempt": "latest"})
        auto = answers.get("auto_points") or {}
        is_whole = bool(auto) and None not in auto.values()
        points = {key: auto[key] if is_whole else 0 for key in expected["matched"]}
        for score in self.api.scores({"id": exam_id}):
            self.api.grade(score, 1)
            points[score["student"]] += 1
        item = expected["item_column"]
        table = read_table(self.way.fill(exam_id, path, item, "total" if is_whole else "written"))
        student, column = table.column(expected["student_column"]), table.column(item)
        written = {row.cells[student]: Decimal(row.cells[column]) for row in table.rows}
        return differences("mark", written, points)

    def filled(self, exam_id, path, item, column=None):
        """A column of the file that comes back, by student."""
        table = read_table(self.way.fill(exam_id, path, item, "total"))
        student, column = table.column("Email address", "ID"), table.column(column or item)
        return {row.cells[student]: row.cells[column] for row in table.rows}

    def values(self, exam_id, path, item, expected):
        written = {key: Decimal(cell) for key, cell in self.filled(exam_id, path, item).items()}
        wanted = {key: Decimal(value) for key, value in expected.items() if value is not None}
        return differences(f"{path.name}: mark", written, wanted)

    def graded(self, path, expected):
        """The totals and the gradebook, once the given grades and comments are in."""
        exam_id, _ = self.way.upload(path, expected.get("options", {}))
        for score in self.api.scores({"id": exam_id}):
            self.api.grade(score, expected["grades"][score["student"]][score["prompt"]])
            if said := expected.get("comments", {}).get(score["student"], {}).get(score["prompt"]):
                self.api.put(f"/responses/{score['id']}/comment", comment=said)
        if "totals" in expected:
            totals = {t["student"]: t["total"] for t in self.api.items(f"/exams/{exam_id}/totals")}
            yield from differences("total", totals, expected["totals"])
        book = expected.get("gradebook", {})
        if "values" in book:
            yield from self.values(
                exam_id, path.with_name(book["file"]), book["item"], book["values"]
            )
        if "feedback" in book:
            column = book["item"].replace("(Real)", "(Feedback)")
            said = self.filled(exam_id, path.with_name(book["file"]), book["item"], column)
            yield from differences(
                "feedback", {k: said[k] for k in book["feedback"]}, book["feedback"]
            )

    def activity(self, folder, files, name, expected):
        """Gives the marks that were given in Moodle, and expects the grades that Moodle gave."""

        def of_kind(words):
            own = (
                n
                for n, f in files.items()
                if f.get("activity", name) == name and words in f["kind"]
            )
            return [folder / file for file in own]

        sheets = of_kind("worksheet")
        if sheets:
            exam_id, _ = self.way.upload(sheets[0], {})
        else:
            whole, grades = of_kind("keeps text")[0], of_kind("before essay marking")[0]
            exam_id, _ = self.way.upload(whole, {"attempt": "highest"}, grades)
        marks = {
            (attempt["student"], answer["moodle_text"]): points
            for attempt in expected.get("attempts", ())
            for answer, points in zip(
                attempt["answers"], attempt["essay_marks"] or (), strict=False
            )
        }
        for score in self.api.scores({"id": exam_id}):
            if sheets:
                self.api.grade(score, expected["essay_marks"][score["student"]])
            elif score["text"]:
                self.api.grade(score, marks[score["student"], score["text"]])
        books = [(book, expected["gradebook_column"]) for book in of_kind("gradebook export")]
        for book, item in [*books, *((sheet, "Grade") for sheet in sheets)]:
            yield from self.values(exam_id, book, item, expected["gradebook_values"])

    def faults(self, folder):
        expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
        for name, faults in check_answer_files(self.imported, folder, expected).items():
            entry = expected.get("files", {}).get(name, {})
            yield name, faults + ([*self.graded(folder / name, entry)] if "grades" in entry else [])
        for name, entry in expected.get("activities", {}).items():
            yield name, list(self.activity(folder, expected["files"], name, entry))
        for name, entry in expected.get("gradebooks", {}).items():
            answers = expected["answer_files"][entry["goes_with"]]
            yield name, list(self.gradebook(folder / name, entry, answers))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    folders, all_right = parser.parse_args().folders, True
    with (
        tempfile.TemporaryDirectory() as data,
        Server(data) as server,
        launched_chromium() as chromium,
    ):
        account, sessions = server.account(), session_factory(connect(server.settings.database))
        browser = InBrowser(chromium.new_page(base_url=server.url))
        browser.page.goto("/sign-in")
        browser.page.get_by_label("Email address").fill(account.email)
        browser.page.get_by_label("Password").fill(PASSWORD)
        browser.press("Sign in")
        api = Api(account.client)
        for label, way in (("REST", ByRest(api)), ("Browser", browser)):
            comparison = Comparison(way, api, sessions)
            results = [result for folder in folders for result in comparison.faults(folder)]
            for name, faults in results:
                if faults:
                    print(f"WRONG  {name}", *faults, sep="\n    ")
            right = sum(not faults for _, faults in results)
            print(f"{label}: {right} of {len(results)} files as expected", flush=True)
            all_right &= 0 < right == len(results)
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
