from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import hypergeom

from app.scoring.arrays import Source
from app.scoring.audit.audit_size import proves
from app.scoring.audit.verdict import leans, size_to_prove
from app.scoring.review.correction import Checked
from app.scoring.review.readiness import Standard, path_to, risk_of, stakes_for
from app.scoring.review.rehearsal import graded, rehearse, right_grades
from app.scoring.review.reward import strategy_named
from app.scoring.review.scenarios import Case, Doubt
from tests.scoring.mark_tables import random_exam, sum_rule, table_of

NO_DOUBT = Doubt(np.zeros(1), np.zeros(1))


def alike(students, chances):
    return table_of(np.tile(chances, (students, 1, 1)))


@pytest.mark.parametrize("students", [1000, 40_000])
def test_the_expected_counts(students):
    table = table_of([[[0.8, 0.2, 0]], [[0.1, 0.6, 0.3]]] * (students // 2))
    risk = risk_of(Case(table, sum_rule(1, cuts=[0, 1, 2])), Standard(), NO_DOUBT)
    shares = np.array([risk.wrong, risk.too_low, risk.failed]) / students
    assert shares == pytest.approx([0.3, 0.25, 0.1], abs=0.01)
    assert risk.of == students and not risk.is_met()


def test_without_bands_marks_are_counted_and_nobody_fails():
    risk = risk_of(Case(alike(500, [[0.8, 0.2]] * 2), sum_rule(2)), Standard(read_fails=True))
    assert (risk.of, risk.failed, risk.unread_fails) == (1000, 0, 0)
    assert risk.wrong == pytest.approx(200, abs=10)


def test_an_error_that_all_answers_share_keeps_a_large_exam_from_being_sure():
    case = Case(alike(5000, [[0.065, 0.935]]), sum_rule(1))
    assert risk_of(case, Standard(), NO_DOUBT).is_met()
    assert not risk_of(case, Standard()).is_met()


def test_only_a_persons_best_attempt_counts():
    case = Case(table_of([[[0.6, 0.4]], [[0, 1]]]), sum_rule(1, cuts=[1]))
    assert risk_of(case, Standard()).failed > 0.3
    risk = risk_of(
        replace(case, table=replace(case.table, first=np.array([0, 0]))), Standard(read_fails=True)
    )
    assert (risk.of, risk.wrong, risk.is_met()) == (1, 0, True)


def test_a_proof_settles_the_share_right_but_not_the_wrong_fails():
    rule = sum_rule(1, cuts=[1, 2])
    too_high, failing = (
        risk_of(Case(alike(300, [chances]), rule), Standard())
        for chances in ([0, 0.3, 0.7], [0.7, 0.3, 0])
    )
    assert too_high.is_met(proved=True) and not too_high.is_met()
    assert not failing.is_met(proved=True)


def test_the_estimate_is_near_what_review_takes_and_the_standard_then_holds():
    (table, truth), rule, standard = random_exam(600, 3), sum_rule(3, cuts=[2, 3, 5]), Standard()
    table = graded(table, np.arange(90), truth)
    path = path_to(Case(table, rule), standard, risk_of(Case(table, rule), standard))
    while not (risk := risk_of(Case(table, rule), standard)).is_met():
        strategy = strategy_named("look-ahead", stakes_for(risk, standard))
        (table,) = rehearse(table, rule, strategy, 0, truth, [40], batch=40)

    assert path.grades[-1] == pytest.approx(np.sum(table.source == Source.HUMAN) - 90, rel=0.2)
    assert right_grades(table, rule, truth).mean() >= 0.9
    assert path.after(0).wrong > path.after(200).wrong > path.after(10**6).wrong


def checked(truth, table):
    return Checked(table.prompt, table.level, truth, table.probabilities, table.level < 0)


def test_honest_chances_seldom_surprise_a_check():
    exams = (random_exam(40, 2, seed=seed) for seed in range(200))
    assert sum(checked(truth, table).is_surprising for table, truth in exams) <= 8


def test_a_surprising_check_moves_the_chances_to_what_it_found():
    table = alike(100, [[0.95, 0.04, 0.01]])
    found = checked(np.repeat([0, 1, 2], [50, 25, 25]), table)
    assert found.is_surprising
    assert found.corrected(0, table.probabilities)[0] == pytest.approx([0.5, 0.25, 0.25], abs=0.06)


def test_a_lean_is_named_only_where_it_is_clear():
    prompt, mark = np.repeat([0, 1], 20), np.ones(40, int)
    assert leans(prompt, mark, np.tile([0, 1, 2, 2, 1], 8)) == []
    (one,) = leans(prompt, mark, np.r_[np.full(20, 2), np.tile([0, 2], 10)])
    assert (one.prompt, one.word) == (0, "harsh")
    (whole,) = leans(prompt, mark, np.tile([0, 1], 20))
    assert (whole.prompt, whole.word) == (None, "kind")


@pytest.mark.parametrize("wrong", [0, 20, 50, 80])
def test_the_proposed_size_is_likely_to_prove_the_standard(wrong):
    size = size_to_prove(1000, 100, wrong / 1000, 0.025)
    enough = [misses for misses in range(wrong + 1) if misses <= size]
    enough = [misses for misses in enough if proves(1000, size, misses, 0.025) >= 0.9]
    assert hypergeom.pmf(enough, 1000, wrong, size).sum() >= 0.7
    assert proves(1000, size // 3, round(wrong * size / 3000), 0.025) < 0.9
