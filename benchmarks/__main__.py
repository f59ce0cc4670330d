"""Runs the benchmarks behind the figures in the docs, one at a time, each within a time limit.

    python -m benchmarks DATA_FOLDER [NAME ...] [--lms FOLDER ...]

DATA_FOLDER has the CSV files that RUNS names. Servers listen on loopback only.
"""

import argparse
import os
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

# The most minutes that each may take, and its arguments. A bare CSV's name is in DATA_FOLDER.
RUNS = [
    (10, "replay powergrading.csv"),
    (20, "agreement asap.csv"),
    (20, "agreement powergrading.csv --grades 30,50 --runs 6"),
    (20, "served_agreement powergrading.csv --runs 30"),
    (20, "served_agreement powergrading.csv --runs 30 --prompts powergrading.prompts.csv"),
    (5, "traps traps.csv --prompts traps.prompts.csv"),
    (10, "agreement mohler.csv --grades 0.333"),
    (10, "agreement mohler.csv --grades 0.333 --prompts mohler.prompts.csv"),
    (10, "agreement scientsbank.csv --grades 0.333 --runs 2"),
    (10, "readers asap.csv asap.readings.csv"),
    (10, "readers asap.csv asap.gpt35.csv --column gpt35_complex --runs 3"),
    (10, "readers alice.csv alice.csv --column gemini3_flash --grades 0.333 --runs 2"),
    (30, "entailment scientsbank.csv scientsbank.prompts.csv --runs 2"),
    (10, "late_answers traps.csv --prompts traps.prompts.csv"),
    (10, "late_answers asap.csv --grades 100"),
    (10, "rubrics asap asap.csv asap.readings.csv asap.rubrics.json"),
    (5, "rubrics raters physics_items.csv"),
    (15, "full_training asap.csv"),
    (15, "calibration asap.csv"),
    (20, "forecast asap.csv --grades 30,100"),
    (10, "forecast powergrading.csv --grades 30,50 --runs 6"),
    (15, "gaming asap.csv benchmarks/asap_questions.csv --runs 1"),
    (15, "gaming asap.csv benchmarks/asap_questions.csv --runs 1 --hide-question"),
    (15, "refit_speed asap.csv"),
    (15, "refit_speed asap.csv --stretch 20000 --ours-only"),
    (60, "paper_tables asap.csv --part ours"),
    (60, "paper_tables asap.csv --part paper"),
    (10, "review_budget speaking.csv"),
    (10, "speaking_review speaking.csv"),
    (10, "readiness asap.csv --exams 40"),
    (10, "readiness asap.csv --exams 20 --questions 2"),
    (5, "readiness powergrading.csv --exams 10 --same-students --cuts 0.6,0.8,0.9"),
    (10, "served_readiness asap.csv"),
    (15, "bound_coverage"),
    (5, "review_speed"),
    (5, "first_ticks traps.csv --prompts traps.prompts.csv"),
    (15, "small_class powergrading.csv --prompts powergrading.prompts.csv"),
    (20, "teach_latency asap.csv"),
    (10, "teach_latency asap.csv --answers 2000 --items 8"),
    (10, "review_latency"),
    (15, "page_speed powergrading.csv"),
    (10, "growth scientsbank.csv"),
    (10, "student_pages powergrading.csv"),
    (15, "follow_up asap.csv --answers 300 --taught 40 --grades 20 --encoder none"),
    (10, "big_upload --million"),
    (15, "many_teachers powergrading.csv"),
    (45, "exam_board powergrading.csv"),
    (15, "stalls asap.csv"),
    (30, "faults"),
    (5, "predictions powergrading.csv"),
    (5, "feed"),
    (5, "feed --postgres"),
    (20, "api_fuzz"),
]
ON_LMS_FOLDERS = ("lms_service", "fuzz_readers")
GRACE_SECONDS = 30


def finishes(arguments, minutes):
    print(f"\n$ python -m benchmarks.{shlex.join(arguments)}", flush=True)
    command = [sys.executable, "-m", f"benchmarks.{arguments[0]}", *arguments[1:]]
    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(command, env={**one_thread, **os.environ}) as process:
        with suppress(subprocess.TimeoutExpired):
            return process.wait(minutes * 60) == 0
        # As Ctrl-C, so that it stops the servers that it started.
        process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_SECONDS)
        process.kill()
    print(f"Stopped after {minutes} minutes.")
    return False


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", help="only these benchmarks")
    parser.add_argument("--lms", nargs="+", default=[], help="sample exports, with expected.json")
    args = parser.parse_args()

    def located(word):
        return (
            str(args.data / word) if word.endswith((".csv", ".json")) and "/" not in word else word
        )

    runs = [(minutes, list(map(located, line.split()))) for minutes, line in RUNS]
    runs += [(10, [name, *args.lms]) for name in ON_LMS_FOLDERS if args.lms]
    if unknown := set(args.names) - {arguments[0] for _, arguments in runs}:
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")
    failed = [
        arguments[0]
        for minutes, arguments in runs
        if (not args.names or arguments[0] in args.names) and not finishes(arguments, minutes)
    ]
    raise SystemExit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
