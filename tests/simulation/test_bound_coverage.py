"""A short run of benchmarks/bound_coverage.py's check."""

import numpy as np
import pytest

from app.scoring.audit import bounds
from tests.support.invented_exams import Case, simulate_exam

PLAIN = Case(students=60, prompts=3, size=20)
EVERYTHING = Case(students=40, prompts=3, size=8, twins=True, most_audits=2, aftermath=True)


def share_too_high(case, unit, exams):
    rng = np.random.default_rng(0)
    return np.mean([simulate_exam(case, unit, rng).claimed_too_much for _ in range(exams)])


@pytest.mark.parametrize("unit", ["response", "student"])
@pytest.mark.parametrize(("case", "exams"), [(PLAIN, 200), (EVERYTHING, 60)])
def test_the_bound_seldom_claims_too_much(case, exams, unit):
    assert share_too_high(case, unit, exams) <= 0.05


@pytest.mark.parametrize("unit", ["response", "student"])
def test_the_check_catches_a_reckless_bound(unit, monkeypatch):
    monkeypatch.setattr(bounds, "RISK", 0.99)
    assert share_too_high(PLAIN, unit, 60) > 0.15
