"""Key presses and clicks to mark a class of 60, then the next 60, on the real pages in Chromium.

python -m benchmarks.small_class powergrading.csv [--prompts powergrading.prompts.csv]

The file's scores play the teacher, who starts on the exam's overview with the file uploaded.
They scroll until every answer has been wholly in view. They use a heading's control where that
saves clicks on the answers in view, click the right level of each other answer, and press Enter.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from app.scoring.text.twins import twin_key
from benchmarks.scored_rows import read_rows
from tests.support.api import Api, agreement
from tests.support.browser import launched_chromium, sign_in, watched_page
from tests.support.server import Server

CLASS_SIZE = 60
TARGETS = (120, 60)
SCREEN_MS = 600
"""A screenful can’t be confirmed as soon as it appears."""
WINDOW = {"width": 1440, "height": 900}
IN_VIEW = """(elements) => elements.filter((element) => {
  const box = element.getBoundingClientRect();
  return box.top >= 0 && box.bottom <= innerHeight;
}).map((element) => element.dataset.response)"""


CHOSEN = """(lines) => lines.map((line) =>
  [line.dataset.response, line.querySelector(":checked")?.dataset.points])"""


class Teacher:
    """Every input goes through `click` or `press`, which count it."""

    def __init__(self, page, deserved):
        self.page, self.deserved = page, deserved
        self.actions, self.read, self.most_on_screen = Counter(), {}, 0
        self.ticked = []

    def click(self, kind, target):
        # Playwright would scroll to it for free.
        while not target.evaluate_all(IN_VIEW):
            self.scroll()
        self.actions[kind] += 1
        target.click()

    def press(self, kind, key):
        self.actions[kind] += 1
        self.page.keyboard.press(key)

    def scroll(self):
        before = self.page.evaluate("scrollY")
        self.press("scrolling", "PageDown")
        self.page.wait_for_timeout(SCREEN_MS)
        if self.page.evaluate("scrollY") == before:
            raise RuntimeError(f"Something on {self.page.url} can't be scrolled into view.")

    def follow(self, role, name):
        with self.page.expect_navigation(url=lambda url, left=self.page.url: url != left):
            self.click("finding the way", self.page.get_by_role(role, name=name).first)

    def mark_screenful(self):
        lines = self.page.locator(".line")
        waiting = lines.evaluate_all("(lines) => lines.map((line) => line.dataset.response)")
        self.most_on_screen = max(self.most_on_screen, len(waiting))
        self.ticked += [
            points == self.deserved[response_id]
            for response_id, points in lines.evaluate_all(CHOSEN)
            if points
        ]
        while True:
            self.mark_groups(waiting)
            for response_id in lines.evaluate_all(IN_VIEW):
                if response_id in waiting:
                    waiting.remove(response_id)
                    self.mark_line(response_id)
            if not waiting:
                break
            self.scroll()
        self.page.wait_for_timeout(SCREEN_MS)
        with self.page.expect_navigation():
            self.press("confirming", "Enter")

    def mark_groups(self, waiting):
        for head in self.page.locator(".set-head:has(.levels-choice)").all():
            under = head.locator("xpath=..").locator(".line")
            chosen, in_view = dict(under.evaluate_all(CHOSEN)), under.evaluate_all(IN_VIEW)
            if in_view and head.evaluate_all(IN_VIEW) and chosen.keys() <= set(waiting):
                [(points, right)] = Counter(map(self.deserved.get, in_view)).most_common(1)
                if right > 1 + sum(chosen[one] == self.deserved[one] for one in in_view):
                    self.click("marking groups", head.get_by_role("radio", name=points, exact=True))

    def mark_line(self, response_id):
        line = self.page.locator(f".line[data-response='{response_id}']")
        self.read[response_id] = line.locator(".written").inner_text()
        right = line.get_by_role("radio", name=self.deserved[response_id], exact=True)
        if not right.is_checked():
            self.click("marking lines", right)


def mark_class(page, api, rows, name, wording, seen, reuse):
    """`seen` holds each (question, answer) that the teacher has read, and gains this class's."""
    exam = api.upload([(r["student"], r["prompt"], r["answer"]) for r in rows], name, levels="0,1")
    for prompt in exam["prompts"] if wording else []:
        api.client.patch(
            f"/prompts/{prompt['id']}", json=wording[prompt["name"]]
        ).raise_for_status()
    truth = {(row["student"], row["prompt"]): int(row["score"]) for row in rows}
    answers = {score["id"]: score for score in api.scores(exam)}
    teacher = Teacher(
        page, {id: str(truth[s["student"], s["prompt"]]) for id, s in answers.items()}
    )

    page.goto(f"/exams/{exam['id']}")
    teacher.follow("link", "Continue")
    if reuse:
        teacher.follow("link", "Reuse your marks")
        teacher.follow("button", "Reuse these questions")
    while page.locator(".line").count():
        teacher.mark_screenful()

    scores = api.scores(exam)
    seen |= {(answers[id]["prompt"], twin_key(text)) for id, text in teacher.read.items()}
    keys = [(score["prompt"], twin_key(score["text"])) for score in scores]
    unseen = sum(key not in seen for key in keys if key[1])
    by_machine = sum(score["source"] not in ("human", "twin", "rule") for score in scores)
    parts = ", ".join(f"{count} {kind}" for kind, count in teacher.actions.most_common())
    print(
        f"  {name}: {teacher.actions.total()} actions (at most {TARGETS[reuse]}): {parts}\n"
        f"    {len(scores)} answers, {agreement(scores, truth):.1%} marked right, {unseen} never "
        f"shown, {by_machine} left to the machine; {len(teacher.read)} texts read, at most "
        f"{teacher.most_on_screen} a screen; {len(teacher.ticked)} ticked beforehand, "
        f"{teacher.ticked.count(False)} wrongly",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--prompts", type=Path, help="the questions and their reference answers")
    parser.add_argument("--skip", type=int, default=0, help="students to pass over")
    parser.add_argument("--encoder", default="default", help="`none` for n-grams alone")
    arguments = parser.parse_args()

    rows = read_rows(arguments.file)
    students = list(dict.fromkeys(row["student"] for row in rows))[arguments.skip :]
    first, second = (
        [row for row in rows if row["student"] in students[start : start + CLASS_SIZE]]
        for start in (0, CLASS_SIZE)
    )
    trials = {"Without reference answers": {}}
    if arguments.prompts:
        trials["With reference answers"] = {
            row["prompt"]: {
                "text": row["question"],
                "reference": row["reference"].replace(" | ", "\n"),
            }
            for row in read_rows(arguments.prompts)
        }
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, encoder=arguments.encoder) as server,
        launched_chromium() as chromium,
    ):
        for title, wording in trials.items():
            print(title)
            account, seen = server.account(), set()
            with watched_page(chromium, server, viewport=WINDOW) as page:
                sign_in(page, account.email)
                api = Api(account.client)
                mark_class(page, api, first, "First 60", wording, seen, reuse=False)
                mark_class(page, api, second, "Next 60", {}, seen, reuse=True)


if __name__ == "__main__":
    main()
