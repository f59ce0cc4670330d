import re
from typing import get_args

import pytest

from app.accounts.models import Role
from app.exams.models import Prompt
from app.exams.overall import OverallRule
from app.marks.progress import PromptProgress, gains_most
from app.planning.pace import pace_from
from app.planning.planner import StrategyName
from app.scoring.learner.forecast import Forecast
from app.scoring.review import planner
from app.scoring.review.reward import STRATEGIES
from tests.support.marked_exam import MarkedExam, put_history
from tests.support.site import DEMO_ANSWERS


@pytest.fixture(autouse=True)
def short_rehearsals(monkeypatch):
    monkeypatch.setattr(planner, "SAMPLE_ROWS", 400)


@pytest.fixture
def marked(teacher):
    marked = MarkedExam(students=40).upload(teacher)
    put_history(teacher, marked)
    return marked


def next_step(person, home):
    return re.search(r'href="([^"]+)">Continue', person.page(home))[1]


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


def test_continue_follows_an_agreed_split(teacher, marked):
    split = teacher.get(f"{marked.home}/review/split", grades=80)
    assert (split["teaching"], split["review"], split["audit"]) == ({}, 60, 20)
    shown = teacher.page(f"{marked.home}/plan/forecast", amount=80, unit="answers")
    assert "Your choice" in shown and "Follow this plan" in shown

    teacher.submit(f"{marked.home}/plan/split", grades=80, strategy="look-ahead")
    assert teacher.get(f"{marked.home}/review/budget")["left"] == 60
    assert next_step(teacher, marked.home) == f"{marked.home}/review"


def test_a_split_sends_effort_to_teaching_while_that_pays(teacher):
    exam = teacher.taught_exam(each=4)
    home = f"/exams/{exam['id']}"
    teaching = teacher.get(f"{home}/review/split", grades=30)["teaching"]
    teacher.submit(f"{home}/plan/split", grades=30, strategy="look-ahead")
    assert next_step(teacher, home) in {f"/prompts/{prompt_id}/teach" for prompt_id in teaching}
    assert teacher.get(f"{home}/review/budget")["left"] == 30 - sum(teaching.values())


def test_a_small_class_is_sent_to_mark_everything(teacher):
    exam = teacher.upload(DEMO_ANSWERS[:20], levels="0,1,2")
    prompt = exam["prompts"][0]["id"]
    assert next_step(teacher, f"/exams/{exam['id']}") == f"/prompts/{prompt}/groups"


def progress(prompt_id, graded, right):
    prompt = Prompt(id=prompt_id, levels=[{"points": 0}, {"points": 10_000}])
    forecast = Forecast(right, right - 0.05, right + 0.05)
    return PromptProgress(prompt, 1000, graded, graded, 1000 - graded, 0, 0, 0, forecast, forecast)


def test_teaching_goes_where_it_gains_most_and_stops_when_it_no_longer_pays():
    easy, hard = progress(1, 30, 0.9), progress(2, 30, 0.6)
    assert gains_most([easy, hard], OverallRule()) is hard
    assert gains_most([easy, hard], OverallRule(weights={1: 10})) is easy
    assert not hard.is_taught
    assert progress(2, 400, 0.75).is_taught


def test_pace_leaves_out_breaks():
    assert pace_from([8, 10, 12, 10, 10, 400, 86_400]).seconds == 10
    assert not pace_from([8, 10]).measured
