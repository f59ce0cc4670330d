import re

import typer
from typer.testing import CliRunner

from app.uploads.command import import_files
from tests.formats import moodle_quiz as quiz
from tests.formats.files import as_csv
from tests.support.api import long_csv
from tests.support.site import on_one_database


def test_a_folder_is_imported_and_can_be_run_again(settings, teacher, tmp_path, monkeypatch):
    monkeypatch.setenv("MARKBOUND_DATA_DIR", str(settings.data_dir))
    monkeypatch.setenv("MARKBOUND_ENCODER", "none")
    monkeypatch.setenv("DATABASE_URL", settings.database_url or "")
    folder, cli = tmp_path / "files", typer.Typer()
    folder.mkdir()
    cli.command()(import_files)
    (folder / "a.csv").write_bytes(long_csv([("s1", "Q", "first"), ("s1", "Q", "second")]))
    (folder / "b.csv").write_bytes(long_csv([("s2", "Q", "ice")]))
    (folder / "~$b.xlsx").write_bytes(b"\0")

    def run(path, *options):
        return CliRunner().invoke(cli, [str(path), "--user", teacher.user.email, *options])

    assert "would import 1" in run(folder / "b.csv", "--dry-run").output
    first = run(folder, "--levels", "2")
    second = run(folder, "--set", "duplicates=last")
    exam = {"id": re.search(r"b.csv: exam (\d+)", first.output)[1]}
    merged = run(folder / "a.csv", "--into", exam["id"], "--set", "duplicates=first")

    assert (first.exit_code, second.exit_code, merged.exit_code) == (1, 0, 0)
    assert "--set duplicates=last" in first.stderr
    assert "b.csv: skipped" in second.output
    assert [score["text"] for score in teacher.scores(exam)] == ["ice", "first"]
    assert teacher.get(f"/exams/{exam['id']}")["prompts"][0]["levels"] == [0, 1, 2]
    assert run(folder, "--set", "colour=red").exit_code == 2


@on_one_database
def test_a_grades_report_goes_beside_one_file(settings, teacher, tmp_path, monkeypatch):
    monkeypatch.setenv("MARKBOUND_DATA_DIR", str(settings.data_dir))
    monkeypatch.setenv("MARKBOUND_ENCODER", "none")
    monkeypatch.setenv("DATABASE_URL", "")
    (responses := tmp_path / "quiz.html").write_bytes(quiz.as_html(quiz.responses()))
    (grades := tmp_path / "grades.csv").write_bytes(as_csv(quiz.grades()))
    cli, options = typer.Typer(), ["--grades", str(grades), "--set", "attempt=highest"]
    cli.command()(import_files)

    done = CliRunner().invoke(cli, [str(responses), "--user", teacher.user.email, *options])

    exam_id = re.search(r"exam (\d+), 8 answers from 3 students", done.output)[1]
    assert teacher.items(f"/exams/{exam_id}/totals")[1]["other_points"] == 2.8572
