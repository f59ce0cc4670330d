from dataclasses import replace
from typing import get_args

import pytest

from app.accounts.models import Role
from app.exams.models import Prompt
from app.marks.progress import PromptProgress, to_teach
from app.planning.planner import StrategyName
from app.queues.pace import pace_from
from app.scoring.learner.forecast import Forecast
from app.scoring.review import planner
from app.scoring.review.reward import STRATEGIES
from tests.support.marked_exam import MarkedExam, put_history
from tests.support.site import DEMO_ANSWERS, DEMO_TRUTH


@pytest.fixture(autouse=True)
def short_rehearsals(monkeypatch):
    monkeypatch.setattr(planner, "SAMPLE_ROWS", 400)


@pytest.fixture
def marked(teacher):
    marked = MarkedExam(students=40).upload(teacher)
    put_history(teacher, marked)
    return marked


def test_a_budget_is_a_count_a_share_minutes_or_a_goal(site, teacher, marked):
    path = f"{marked.home}/review/budget"
    assert teacher.put(path, share=0.1)["total"] == 12
    assert teacher.put(path, minutes=5)["total"] == 15
    assert teacher.put(path, strategy="reward") == teacher.get(path)
    assert (teacher.get(path)["total"], teacher.get(path)["strategy"]) == (15, "reward")
    assert teacher.put(path)["total"] is None

    forecast = teacher.get(f"{marked.home}/review/forecast")
    assert forecast["curves"].keys() == STRATEGIES.keys() == set(get_args(StrategyName))
    goals = [teacher.put(path, goal=goal, strategy="look-ahead")["total"] for goal in (0, 0.9, 1)]
    assert 0 == goals[0] < goals[1] <= goals[2] <= 120

    assert teacher.client.put(path, json={"count": 1, "goal": 0.5}).status_code == 422
    grader = site.colleague(teacher, Role.GRADER)
    assert grader.client.put(path, json={"count": 1}).status_code == 403
    assert "Start reviewing" not in grader.page(f"{marked.home}/plan")


def test_each_strategy_is_used_and_its_reason_is_told_only_after_the_grade(teacher, marked):
    review = f"{marked.home}/review"
    assert "Why you got" not in teacher.page(review)
    for strategy in STRATEGIES:
        teacher.submit(f"{marked.home}/plan", amount=1, unit="answers", strategy=strategy)
        card = teacher.get(f"{review}/next")
        key, reason = (card["student"], card["prompt"]), f"/responses/{card['id']}/review-reason"
        assert teacher.client.get(reason).status_code == 409
        other = (marked.predicted[key] + 1) % 3
        total = sum(p for (s, _), (p, _) in teacher.marks(marked.exam).items() if s == key[0])

        page = teacher.submit(review, response_id=card["id"], points=other).text

        told = teacher.get(reason)
        assert (told["strategy"], told["machine_points"]) == (strategy, marked.predicted[key])
        assert told["grade"] == "CCCBBAA"[total]
        assert f"had given {marked.predicted[key]}, and you gave {other}" in page
        assert teacher.get(f"{review}/next") is None
    assert f"from <bdi>{told['grade']}</bdi> to <bdi>{told['other_grade']}</bdi>" in page


def progress(prompt_id, graded, right):
    prompt = Prompt(id=prompt_id, levels=[{"points": 0}, {"points": 10_000}])
    forecast = Forecast(right, right - 0.05, right + 0.05)
    return PromptProgress(prompt, 1000, graded, graded, 1000 - graded, 0, 0, 0, forecast, forecast)


def test_teaching_starts_where_there_are_no_marks_and_stops_when_it_no_longer_pays():
    easy, hard, new = progress(1, 30, 0.95), progress(2, 30, 0.6), progress(3, 5, 0.6)
    unmarked = replace(progress(4, 12, 0.5), by_model=0, unmarked=988)
    assert to_teach([easy, hard, new, unmarked]) == [unmarked, new, hard]
    assert progress(2, 100, 0.6).is_taught


def test_a_split_shares_grades_between_teaching_review_and_an_audit(teacher, marked):
    split = teacher.get(f"{marked.home}/review/split", grades=80)
    assert (split["teaching"], split["review"], split["audit"]) == ({}, 60, 20)
    split = teacher.get(f"/exams/{teacher.taught_exam(each=4)['id']}/review/split", grades=30)
    assert 0 < sum(split["teaching"].values()) == 30 - split["review"]


def test_a_budget_never_has_more_left_than_there_is_to_grade(teacher, marked):
    assert teacher.put(f"{marked.home}/review/budget", count=5000)["left"] == 120
    for path in ("", "/plan", "/review"):
        assert "5,000" not in teacher.page(marked.home + path)


def test_nothing_is_forecast_before_every_question_has_marks(teacher):
    exam = teacher.upload(DEMO_ANSWERS, levels="0,1,2")
    home = f"/exams/{exam['id']}"
    teacher.work(f"/prompts/{exam['prompts'][0]['id']}", DEMO_TRUTH, 10)

    assert teacher.get(f"{home}/review/forecast") == {"now": None, "budgets": [], "curves": {}}
    assert teacher.get(f"{home}/review/split", grades=50)["expected"] is None
    assert teacher.client.put(f"{home}/review/budget", json={"goal": 0.9}).status_code == 409
    assert "%" not in teacher.page(f"{home}/plan/forecast", amount=50, unit="answers")
    found = teacher.get(f"{home}/readiness")
    assert (found["ready"], found["expected_wrong"], found["grades_needed"]) == (False, None, None)
    assert found["reasons"] == ["239 answers have no mark yet."]


def test_pace_leaves_out_breaks():
    assert pace_from([8, 10, 12, 10, 10, 400, 86_400]).seconds == 10
    assert not pace_from([8, 10]).measured
