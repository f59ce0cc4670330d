import json
from pathlib import Path

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from app.simulation.command import simulate

QUICK = ["--runs", "1", "--audits", "3", "--audit-size", "10", "--encoder", "none"]
WORDS = ["no idea", "it needs light", "it needs light and water"]

cli = typer.Typer()
cli.command()(simulate)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    marks, answers = ["student,prompt,score,predicted"], ["student,prompt,answer,score"]
    for student in range(30):
        for prompt in "AB":
            score = rng.integers(3)
            predicted = rng.integers(3) if rng.random() < 0.4 else score
            marks.append(f"{student},{prompt},{score},{predicted}")
            answers.append(f"{student},{prompt},{WORDS[predicted]} {student % 9},{score}")
    Path("marks.csv").write_text("\n".join(marks))
    Path("answers.csv").write_text("\n".join(answers))
    Path("<rule>.csv").write_text("Grade,A,B\nFail,0,any\nFail,1+,0\nPass,1+,1+\n")


def run(*arguments):
    return CliRunner().invoke(cli, [*arguments, *QUICK], catch_exceptions=False)


def test_a_file_without_answers_gets_the_review_study():
    study = json.loads(run("marks.csv", "--json").stdout)
    assert (study["students"], study["to_review"], study["rule"]) == (21, 42, "the exact total")
    names = [curve["name"] for curve in study["strategies"]]
    assert names[:4] == ["random", "uncertainty", "reward", "look-ahead"]
    for curve in study["strategies"]:
        assert curve["accuracy"][0] == study["strategies"][0]["accuracy"][0] < 1
        assert (curve["accuracy"][-1], curve["qwk"][-1]) == (1, 1)
    assert [result["checks"] for result in study["bounds"]["Audit of students"]] == [3] * 4
    assert study == json.loads(Path("marks-simulation/review.json").read_text())


def test_our_model_is_taught_first_and_the_report_stands_alone():
    result = run("answers.csv", "--lookup", "<rule>.csv", "--teach", "6")
    report = Path("answers-simulation/review.html").read_text()
    assert "right overall grade from" in result.stdout
    assert "after 12 grades of teaching" in report
    assert "&lt;rule&gt;.csv" in report
    assert report.count('<figure class="chart">') == 6
    assert not any(text in report for text in ("src=", "href=", "needs light"))


def test_levels_are_typed_as_for_the_learning_study():
    listed, ranged = (run("marks.csv", "--json", "--levels", one) for one in ("0,1,2,3", "0-3"))
    assert json.loads(ranged.stdout) == json.loads(listed.stdout)


def test_a_file_that_teaching_finishes_says_so():
    assert "nothing to compare" in run("answers.csv", "--review", "--teach", "99").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--cuts", "1,x"], "--cuts: “x” is not a number"),
        (["--cuts", "1", "--lookup", "<rule>.csv"], "not both"),
        (["--held-out"], "review study does not take"),
        (["--predicted-column", "ai"], "marks.csv: Line 1: There is no column “ai”"),
    ],
)
def test_bad_options_get_a_plain_message(arguments, message):
    result = run("marks.csv", *arguments)
    assert result.exit_code == 1
    assert message in result.stderr
