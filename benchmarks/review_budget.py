"""Overall grades against review budget on the speaking exam of Singla et al. (EAAI-22).

python -m benchmarks.review_budget speaking.csv [--runs 3]
"""

import argparse
from collections import defaultdict
from decimal import Decimal
from pathlib import Path

import numpy as np

from app.scoring.overall import Rule
from app.scoring.review.planner import plan
from app.scoring.review.reward import DEFAULT_STRATEGY
from app.simulation.review.budgets import METHODS, RANKINGS, stages
from app.simulation.review.exam_file import read_exam_file
from app.simulation.review.rules import from_lookup, sum_and_bands
from app.simulation.review.starts import rows_only, with_other_system
from app.simulation.review.study import measure

PAPERS_MODELS = (
    "BERT-Baseline",
    "BERT-TwoStage",
    "LSTMAttn-Baseline",
    "LSTMAttn-TwoStage",
    "LSTM-Baseline",
)
SCALE = [Decimal(label) for label in range(6)]
CUTS = [Decimal(cut) for cut in (3, 7, 11, 15)]
SHARES = (0, 0.1, 0.3, 0.5)
HISTORY_SHARE = 0.3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument(
        "--lookup", type=Path, default=Path(__file__).with_name("speaking_rule.csv")
    )
    parser.add_argument("--model", action="append", help="a column of marks; repeatable")
    parser.add_argument("--runs", type=int, default=3, help="draws of the history, a model")
    parser.add_argument("--rankings", type=int, default=RANKINGS, help="in a whole review")
    options = parser.parse_args()

    results, forecasts = defaultdict(list), defaultdict(list)
    for number, model in enumerate(options.model or PAPERS_MODELS):
        exam = read_exam_file(options.file.read_bytes(), predicted_column=model, scale=SCALE)
        rules: dict[str, Rule] = {
            "look-up table": from_lookup(exam, options.lookup.read_bytes()),
            "sum and bands": sum_and_bands(exam, CUTS),
        }
        for run in range(options.runs):
            rng = np.random.default_rng([number, run])
            start, seed = with_other_system(exam, HISTORY_SHARE, rng), int(rng.integers(2**32))
            trials = [(method, method, start) for method in METHODS]
            trials.append(("look-ahead, confusion rows alone", DEFAULT_STRATEGY, rows_only(start)))
            for rule_name, rule in rules.items():
                for name, method, begun in trials:
                    tables = stages(begun, rule, method, SHARES, seed, options.rankings)
                    results[rule_name, name].append([measure(one, rule, begun) for one in tables])
                forecast = plan(start.table, rule, seed, start.other)
                covered = (
                    forecast.now.low <= measure(start.table, rule, start)[0] <= forecast.now.high
                )
                after = [forecast.share_after(round(s * forecast.budgets[-1])) for s in SHARES]
                forecasts[rule_name].append([covered, *after])

    for rule_name, forecast_runs in forecasts.items():
        print(f"\n{rule_name}: accuracy / QWK (standard error of accuracy at 30%)\n")
        print("| Strategy | " + " | ".join(f"{share:.0%}" for share in SHARES) + " | |")
        for (its_rule, name), runs in results.items():
            if its_rule == rule_name:
                cells = [f"{right:.3f} / {qwk:.3f}" for right, qwk in np.mean(runs, axis=0)]
                error = np.std(np.array(runs)[:, SHARES.index(0.3), 0]) / np.sqrt(len(runs))
                print(f"| {name} | " + " | ".join(cells) + f" | ({error:.3f}) |")
        covered, *after = np.mean(forecast_runs, axis=0)
        print("| the planner's forecast for look-ahead | " + " | ".join(f"{s:.3f}" for s in after))
        print(f"The forecast's 90% range held the starting accuracy in {covered:.0%} of runs.")


if __name__ == "__main__":
    main()
