import itertools
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

from app.scoring.arrays import NO_LEVEL, Source
from app.scoring.audit.audit_size import proves, size_plans
from app.scoring.audit.bounds import alpha, audit_order, carry_over, misses, most_wrong, sample_rows
from tests.scoring.mark_tables import marked, only_rows, sum_rule, with_marks

RULE = sum_rule(2, cuts=[2])
FROZEN = with_marks(marked(np.ones((10, 2), dtype=int)), {18: 1, 19: 1})
"""Ten students on the cut. The last is graded by hand, which leaves 18 machine marks."""


@pytest.mark.parametrize("risk", [0.025, 0.11, 0.31])
@pytest.mark.parametrize("population", range(1, 10))
def test_the_formula_matches_every_possible_sample(population, risk):
    for checked in range(population + 1):
        samples = list(itertools.combinations(range(population), checked))
        found = [
            Counter(sum(member < wrong for member in sample) for sample in samples)
            for wrong in range(population + 1)
        ]
        for seen in range(checked + 1):
            plausible = [
                wrong
                for wrong, counts in enumerate(found)
                if Fraction(sum(counts[e] for e in range(seen + 1)), len(samples)) > risk
            ]
            assert most_wrong(population, checked, seen, risk) == max(plausible)
        for wrong, counts in enumerate(found):
            too_low = sum(
                n for e, n in counts.items() if most_wrong(population, checked, e, risk) < wrong
            )
            assert too_low / len(samples) <= risk


def test_all_audits_together_spend_under_five_percent():
    assert 0.0499 < sum(alpha(k) for k in range(1, 30)) < 0.05
    with pytest.raises(ValueError, match="from 1"):
        alpha(0)


def test_impossible_counts_are_refused():
    with pytest.raises(ValueError, match="wrong <= checked"):
        most_wrong(10, 5, 6, 0.025)


def test_the_order_holds_each_machine_mark_once():
    rng = np.random.default_rng(0)
    frozen = with_marks(FROZEN, {0: NO_LEVEL}, Source.NONE)
    order = audit_order(frozen, "response", rng).tolist()
    assert order != sorted(order) == list(range(101, 118))
    assert sorted(audit_order(frozen, "response", rng, prompt=0)) == list(range(102, 118, 2))
    assert sorted(audit_order(frozen, "student", rng)) == list(range(9))
    assert sample_rows(frozen, "student", np.array([3, 0])).tolist() == [6, 7, 0, 1]
    with pytest.raises(ValueError, match="whole exam"):
        audit_order(frozen, "student", rng, prompt=0)


def test_each_sampled_twin_counts_and_so_does_an_ungraded_response():
    graded = with_marks(with_marks(FROZEN, {0: 2, 1: 1}), {2: 2}, Source.TWIN)
    assert misses(FROZEN, graded, "response", np.array([100, 101, 102]), RULE) == 2
    assert misses(FROZEN, graded, "response", np.array([101, 103]), RULE) == 1


def test_a_miss_stays_a_miss_when_its_grade_is_changed_before_the_next_audit():
    graded, sampled = with_marks(FROZEN, {0: 1, 1: 1}), np.array([100, 101])
    assert misses(FROZEN, graded, "response", sampled, RULE, missed_before={100}) == 1


def test_a_student_is_a_miss_only_if_the_overall_grade_was_wrong():
    graded = with_marks(FROZEN, {0: 0, 1: 2, 2: 0, 3: 1, 4: 1})
    verdicts = [misses(FROZEN, graded, "student", np.array([at]), RULE) for at in range(3)]
    assert verdicts == [0, 1, 1]  # Errors cancel; the grade was wrong; not wholly graded.


class TestByResponse:
    """Rows 0 to 3 were sampled, row 0 was a miss, and U is 4."""

    completed = with_marks(FROZEN, {0: 0, 1: 1, 2: 1, 3: 1})

    def after(self, current, frozen=FROZEN, completed=completed, prompt=None):
        sampled = np.arange(100, 104)
        return carry_over(frozen, completed, current, "response", sampled, 4, RULE, prompt).standing

    def test_the_audits_own_corrections_count(self):
        now = self.after(self.completed)
        assert (now.total, now.machine, now.wrong, now.corrected) == (20, 18, 3, 1)
        assert (now.share_of_all, now.share_of_machine) == (17 / 20, 15 / 18)

    def test_later_corrections_raise_the_bound_and_confirmations_do_not(self):
        reviewed = with_marks(with_marks(self.completed, {5: 2, 6: 1}), {7: 2}, Source.TWIN)
        assert (self.after(reviewed).wrong, self.after(reviewed).corrected) == (1, 3)

    def test_more_corrections_than_allowed_for_void_the_claim(self):
        now = self.after(with_marks(self.completed, dict.fromkeys(range(4, 8), 2)))
        assert (now.contradicted, now.wrong) == (True, 10)

    def test_no_more_can_be_wrong_than_are_unchecked(self):
        assert self.after(with_marks(self.completed, dict.fromkeys(range(4, 17), 1))).wrong == 1

    def test_changing_an_audit_grade_is_no_correction(self):
        assert self.after(with_marks(self.completed, {1: 2})).wrong == 3

    @pytest.mark.parametrize("row", [0, 1, 18], ids=["miss", "hit", "hand-given at the freeze"])
    @pytest.mark.parametrize("new_mark", [1, 2])
    def test_an_undo_adds_one(self, row, new_mark):
        now = self.after(with_marks(self.completed, {row: new_mark}, Source.MODEL))
        assert (now.wrong, now.undone) == (4, 1)

    def test_a_machine_mark_other_than_the_frozen_one_is_not_vouched_for(self):
        assert self.after(with_marks(self.completed, {9: 2}, Source.MODEL)).wrong == 4

    def test_no_mark_counts_as_wrong_until_a_human_gives_one(self):
        frozen, completed = (
            with_marks(table, {17: NO_LEVEL}, Source.NONE) for table in (FROZEN, self.completed)
        )
        for source, wrong in [(Source.MODEL, 4), (Source.HUMAN, 3)]:
            now = self.after(with_marks(completed, {17: 1}, source), frozen, completed)
            assert (now.wrong, now.unmarked, now.machine_wrong) == (wrong, wrong - 3, 3)

    def test_late_responses_are_counted_apart(self):
        frozen, completed = (only_rows(table, np.arange(16)) for table in (FROZEN, self.completed))
        now = self.after(self.completed, frozen, completed)
        assert (now.total, now.wrong, now.late, now.late_unchecked) == (16, 3, 4, 2)
        assert now.share_with_late == 15 / 20

    def test_an_audit_of_one_prompt_ignores_the_others(self):
        completed = with_marks(FROZEN, {0: 0, 2: 1})
        current = with_marks(completed, {5: 0, 7: 0})
        now = carry_over(
            FROZEN, completed, current, "response", np.array([100, 102]), 4, RULE, 0
        ).standing
        assert (now.total, now.machine, now.wrong) == (10, 9, 3)


class TestByStudent:
    """Students 0 and 1 were sampled, student 0 was a miss, and U is 3."""

    completed = with_marks(FROZEN, {0: 0, 1: 1, 2: 1, 3: 1})

    def after(self, current, frozen=FROZEN, completed=completed):
        return carry_over(frozen, completed, current, "student", np.arange(2), 3, RULE).standing

    def test_the_audits_own_corrections_count(self):
        now = self.after(self.completed)
        assert (now.total, now.machine, now.wrong, now.corrected) == (10, 9, 2, 1)

    def test_a_review_that_changes_a_grade_adds_one_and_any_other_nothing(self):
        now = self.after(with_marks(self.completed, {4: 0, 6: 2}))
        assert (now.wrong, now.changed, now.corrected) == (3, 1, 1)

    @pytest.mark.parametrize("row", [2, 18], ids=["audited", "hand-given at the freeze"])
    def test_an_undo_adds_one(self, row):
        now = self.after(with_marks(self.completed, {row: 1}, Source.MODEL))
        assert (now.wrong, now.undone) == (3, 1)

    def test_a_regrade_adds_one_even_if_the_grade_stays(self):
        frozen, completed = (with_marks(table, {8: 1}) for table in (FROZEN, self.completed))
        assert self.after(with_marks(completed, {8: 2}), frozen, completed).wrong == 3

    def test_a_missing_mark_counts_as_wrong(self):
        frozen, completed = (
            with_marks(table, {8: NO_LEVEL}, Source.NONE) for table in (FROZEN, self.completed)
        )
        now = self.after(completed, frozen, completed)
        assert (now.wrong, now.unmarked) == (3, 1)

    def test_a_late_answer_unsettles_its_student_and_late_students_are_apart(self):
        frozen, completed = (only_rows(table, np.arange(15)) for table in (FROZEN, self.completed))
        now = self.after(self.completed, frozen, completed)
        assert (now.total, now.wrong, now.late, now.late_unchecked) == (8, 3, 2, 1)


@pytest.mark.parametrize(
    ("size", "found", "share"), [(50, 0, 0.931), (100, 0, 0.966), (100, 10, 0.838)]
)
def test_what_a_first_audit_of_a_thousand_marks_proves(size, found, share):
    assert proves(1000, size, found, alpha(1)) == share


def test_twins_make_grading_the_rest_the_better_deal():
    levels = np.ones((400, 1), dtype=int)
    distinct, alike = (
        size_plans(marked(levels, group=group), "response", 0.05, 0.025, (100, 1000))
        for group in (np.arange(400), np.arange(400) % 20)
    )
    assert [(plan.size, plan.grade_the_rest_instead) for plan in distinct] == [
        (100, False),
        (400, True),
    ]
    assert distinct[0].proves_if_expected < distinct[0].proves_if_clean
    assert (alike[0].grades, alike[0].grade_the_rest_instead) == (20, True)
