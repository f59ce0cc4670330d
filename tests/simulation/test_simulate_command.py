import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from app.scoring.learner.selection import STRATEGIES
from app.scoring.text.encoder import DEFAULT_ENCODER, MULTILINGUAL_ENCODER, EncoderUnavailable
from app.simulation import inputs, runner
from app.simulation.command import simulate

WORDS = ["no idea", "it needs light", "it needs light and water"]
ROWS = [f"{name},{WORDS[i % 3]} {i},{i % 3}" for name in ("plants", "<b>") for i in range(24)]
QUICK = ["--jobs", "1", "--runs", "1", "--grades", "10", "--encoder", "none"]

cli = typer.Typer()
cli.command()(simulate)


class LetterCounts:
    def __init__(self, name):
        self.name, self.seen = name, []

    def encode(self, texts):
        self.seen += texts
        counts = [[text.count(letter) for letter in "aeiou"] for text in texts]
        return np.array(counts, dtype=np.float16).reshape(-1, 5) / 4


@pytest.fixture(autouse=True)
def marks_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("marks.csv").write_text("\n".join(["prompt,answer,score", *ROWS]))


@pytest.fixture
def replayed(monkeypatch):
    """The names of the methods replayed so far."""
    names, replay = [], runner.replay

    def recording(trial, pool, method, grades):
        names.append(method.name)
        return replay(trial, pool, method, grades)

    monkeypatch.setattr(runner, "replay", recording)
    return names


def run(*arguments, file="marks.csv"):
    return CliRunner().invoke(cli, [file, *QUICK, *arguments], catch_exceptions=False)


def results(*arguments):
    return json.loads(run("--json", *arguments).stdout)


def test_it_says_what_would_be_saved_and_writes_a_report_that_stands_alone():
    outcome = run("--seconds-per-answer", "60", "--runs", "2")
    saved = json.loads(Path("marks-simulation/results.json").read_text())
    report = Path("marks-simulation/report.html").read_text(encoding="utf-8")

    grades = saved["savings"]["headline"]["grades"]
    assert f"Grading {grades} of the 48 answers" in outcome.stdout
    assert f"saves {48 - grades} minutes" in outcome.stdout
    assert "Replaying the grading: 8 of 8" in outcome.stderr
    for part in ("Learning curves", "Error reduction by question", "Perplexity", ".chart-line"):
        assert part in report
    assert "<b>" not in report
    assert not re.search(r"<script|<link|src=|https?:", report)


def test_json_compares_each_usable_pairing_with_the_baseline():
    study = results(
        *("--learner", "default", "--learner", "svm"),
        *("--strategy", "default", "--strategy", "margin"),
        *("--held-out", "--seeds", "one-per-level", "--batches", "20"),
    )
    names = [method["name"] for method in study["methods"]]
    assert names == ["Markbound", "Markbound, margin", "SVM, margin", "SVM, random"]
    assert (study["baseline"], study["savings"]) == ("SVM, random", None)
    assert all(method["curve"]["grades"] == [3, 10] for method in study["methods"])
    assert study["prompts"][0]["class_imbalance"] == pytest.approx(0)


def test_an_interrupted_simulation_carries_on_to_the_same_results(monkeypatch, replayed):
    def interrupted_on_second_prompt(trial, *arguments):
        if trial.prompt.name != "plants":
            raise KeyboardInterrupt
        return replay(trial, *arguments)

    replay = runner.replay
    with monkeypatch.context() as patch:
        patch.setattr(runner, "replay", interrupted_on_second_prompt)
        stopped = run()
    assert (stopped.exit_code, len(replayed)) == (130, 2)
    next(Path("marks-simulation/work").glob("*.json")).write_text('[{"grades": 1')

    resumed = results()
    assert len(replayed) == 2 + 3
    assert resumed == results("--out", "fresh")


def test_only_what_changed_is_replayed(replayed):
    def replays(*arguments):
        replayed.clear()
        assert run("--grades", "3", *arguments).exit_code == 0
        return len(replayed)

    assert (replays(), replays()) == (4, 0)
    assert replays("--runs", "2") == 4
    for changed in ("--grades=4", "--seeds=random", "--levels=0-3", "--random-seed=1"):
        assert replays(changed) == 4
    Path("marks.csv").write_text(Path("marks.csv").read_text().replace("idea 0,0", "idea 0,1", 1))
    assert replays() == 2


def test_several_processes_give_the_results_of_one():
    assert results("--jobs", "2") == results("--out", "alone")


def test_answers_and_hints_are_embedded_once_and_another_encoder_is_another_study(
    monkeypatch, replayed
):
    encoders = {name: LetterCounts(name) for name in ("a", "b")}
    monkeypatch.setattr(inputs, "load_encoder", lambda name, threads: encoders[name])
    Path("prompts.csv").write_text("prompt,question\nplants,What does it need?\n")

    assert results("--encoder", "a", "--prompts", "prompts.csv")["encoder"] == "a"
    assert len(encoders["a"].seen) == 24 + 1
    replayed.clear()
    results("--encoder", "b", "--prompts", "prompts.csv")
    assert replayed == ["Markbound"] * 2


def test_without_its_encoder_it_says_so_and_goes_on(monkeypatch):
    def unavailable(name, threads):
        raise EncoderUnavailable("No network.")

    monkeypatch.setattr(inputs, "load_encoder", unavailable)
    study = results("--encoder", "default")
    assert (study["encoder"], study["notes"]) == (
        None,
        ["Learning from n-grams alone. No network."],
    )


@pytest.mark.parametrize("seeds", ["none", "random-20"])
def test_tiny_and_one_sided_questions_are_replayed(seeds):
    Path("marks.csv").write_text("prompt,answer,score\na,x,1\nb,yes,2\nb,oui,2\nb,,2\nc,是,0\n")
    study = results("--seeds", seeds, "--runs", "2")
    assert study["methods"][0]["curve"]["agreement"][-1] == 0.8
    assert study["savings"]["headline"]["minutes_saved"] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--strategy", "best"], ", ".join(STRATEGIES)),
        (["--learner", "svm", "--strategy", "default"], "needs the default learner"),
        (["--score-column", "mark"], "marks.csv: Line 1: There is no column “mark”"),
        (["--levels", "0,one"], "--levels: “one” is not a number"),
        (["--levels", "1,1"], "different numbers"),
        (["--language", "klingon"], "no lemmas for “klingon”"),
        (["--prompts", "marks.csv"], "no column “question” or “reference”"),
        (["--out", "marks.csv/inside"], "marks.csv"),
    ],
)
def test_bad_input_gets_a_message_and_no_output(arguments, message):
    outcome = run("--json", *arguments)
    assert (outcome.exit_code, outcome.stdout) == (1, "")
    assert message in outcome.stderr


def test_the_command_is_quick_to_import():
    check = "import sys, app.simulation.command; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], cwd=Path(__file__).parents[2], check=True)


def test_a_readers_column_is_evidence_and_gets_replays_of_its_own():
    scores = np.random.default_rng(0).integers(3, size=60)
    rows = [f"s{n},Q,answer {n},{score},{score}" for n, score in enumerate(scores)]
    Path("marks.csv").write_text("\n".join(["student,prompt,answer,score,ai", *rows]))

    def right(*options):
        result = CliRunner().invoke(cli, ["marks.csv", "--json", *QUICK, *options])
        return json.loads(result.stdout)["methods"][0]["curve"]["agreement"][-1]

    assert right() < 0.6 < 0.9 < right("--reader-column", "ai")


def test_the_default_encoder_follows_the_language(monkeypatch):
    monkeypatch.setattr(inputs, "load_encoder", lambda name, threads: LetterCounts(name))
    assert results("--encoder", "default")["encoder"] == DEFAULT_ENCODER
    rows = [f"Q,Pflanzen brauchen Licht und Wasser {n},{n % 2}" for n in range(12)]
    Path("marks.csv").write_text("\n".join(["prompt,answer,score", *rows]))
    assert results("--encoder", "default")["encoder"] == MULTILINGUAL_ENCODER
