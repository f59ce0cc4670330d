"""An exam of any size, taken as far as a release, and the addresses of its pages."""

import re

from app.uploads.demo import demo_rows
from tests.support.every_page import page_routes, with_ids

ABOUT_AN_EXAM = re.compile(r"/(exams|prompts|responses|students|audits)/\{")
DOWNLOAD_OR_REDIRECT = re.compile(r"(\.(\{format\}|csv|json)|/copy/to|prompt_id\}/copy)$")


def made_up_answers():
    return [(text, points) for _, question, text, points in demo_rows() if question == "Seasons"]


def exam_pages(api, students, answers_by_question, graded):
    """By route. `answers_by_question` has a list of (text, points) for each question."""
    rows, truth = [], {}
    for student in range(students):
        for question, answers in enumerate(answers_by_question):
            text, points = answers[student % len(answers)]
            # Past the end of the list, a number keeps answers from being twins.
            text += f" {student // len(answers)}" * (student >= len(answers))
            key = f"Student {student:04}", f"Q{question + 1}"
            truth[key] = points
            rows.append((*key, text, points if student < graded else ""))
    levels = ",".join(map(str, sorted(set(truth.values()))))
    exam = api.upload(rows, levels=levels, score_column="score")
    home = f"/exams/{exam['id']}"
    api.put(f"{home}/overall", bands=[{"name": "Pass", "min_points": len(answers_by_question) / 2}])
    # Out of reach, so that at every size the pages have more grading to offer.
    api.put(f"{home}/standard", right=1)
    audit = api.audit(exam, truth, min(graded, 50) // 2)
    api.post(f"{home}/releases")
    scores = api.get(f"{home}/scores", limit=graded * len(answers_by_question) + 50)["items"]
    ids = {
        "exams": exam["id"],
        "prompts": exam["prompts"][0]["id"],
        "responses": next(score["id"] for score in scores if score["source"] == "model"),
        "students": api.get(f"{home}/totals", limit=1)["items"][0]["id"],
        "audits": audit["id"],
    }
    return pages_about(api, ids)


def pages_about(api, ids):
    """By route, for a released exam. `ids` has it, a prompt, a response, a student and a check."""
    ids = {**ids, "releases": 1, "record": "marks"}
    other = api.upload([("a", "Q1", "one")], "Next year")
    queries = {
        "/exams/{exam_id}/copy": f"?source={other['id']}",
        "/exams/{exam_id}/plan/forecast": "?amount=5&unit=percent",
    }
    routes = [route.path_format for route in page_routes()]
    return {
        route: with_ids(route, ids) + queries.get(route, "")
        for route in routes
        if route == "/" or (ABOUT_AN_EXAM.match(route) and not DOWNLOAD_OR_REDIRECT.search(route))
    }
