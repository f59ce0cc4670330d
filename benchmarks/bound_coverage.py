"""How often the audit's bound claims too much, in invented exams whose truth is known.

python -m benchmarks.bound_coverage [--exams 2000]
"""

import argparse

import numpy as np

from app.scoring.audit.bounds import Unit
from tests.support.invented_exams import Case, simulate_exam

CASES = {
    "60 responses": Case(students=30, prompts=2, size=15),
    "1,200 responses": Case(students=200, prompts=6, size=100),
    "50,000 responses": Case(students=10_000, prompts=5, size=300),
    "1,200, many twins": Case(students=200, prompts=6, size=50, twins=True),
    "1,200, up to 5 audits": Case(students=200, prompts=6, size=30, most_audits=5),
    "1,200, changes afterwards": Case(students=200, prompts=6, size=100, aftermath=True),
    "600, twins, 3 audits, changes": Case(100, 6, 20, twins=True, most_audits=3, aftermath=True),
}
UNITS: tuple[Unit, ...] = ("response", "student")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exams", type=int, default=2000, help="for each case and unit")
    exams = parser.parse_args().exams
    print("| Case | Audit size | Unit | Claimed too much | U too low | Mean slack |")
    print("|---|---|---|---|---|---|")
    for number, (name, case) in enumerate(CASES.items()):
        for unit in UNITS:
            rng = np.random.default_rng([number, UNITS.index(unit)])
            outcomes = [simulate_exam(case, unit, rng) for _ in range(exams)]
            too_much, unlucky, slack = np.mean(
                [(one.claimed_too_much, one.unlucky, one.slack) for one in outcomes], axis=0
            )
            figures = f"{too_much:.2%} | {unlucky:.2%} | {slack:.3f}"
            print(f"| {name} | {case.size} | {unit} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
