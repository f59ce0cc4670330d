"""The docs say what is so: their examples run, and what they name exists."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.server import Server
from tests.support.site import on_one_database

ROOT = Path(__file__).parents[1]
GUIDE = (ROOT / "docs/api.md").read_text()
RUNNERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def test_the_examples_print_what_the_guide_shows(tmp_path):
    examples = re.findall(r"```(\w+)\n(.*?)```\n\n```text\n(.*?)```", GUIDE, re.DOTALL)
    assert [language for language, *_ in examples] == re.findall("```(sh|python)", GUIDE) != []
    with Server(tmp_path / "data") as server:
        token = server.account().client.headers["Authorization"].removeprefix("Bearer ")
        settings = {"MARKBOUND_URL": server.url, "MARKBOUND_TOKEN": token, "no_proxy": "127.0.0.1"}
        for language, code, shown in examples:
            ran = subprocess.run(
                [*RUNNERS[language], code],
                cwd=tmp_path,
                env={**os.environ, **settings},
                capture_output=True,
                text=True,
            )
            assert (ran.returncode, ran.stdout) == (0, shown), ran.stderr
    assert "001" in (tmp_path / "totals.csv").read_text()


@on_one_database
def test_the_reference_describes_every_call_and_every_change_can_be_repeated(site):
    reference = site.visitor().browser.get("/openapi.json").json()
    tags, used = {tag["name"] for tag in reference["tags"]}, set()

    for path, calls in reference["paths"].items():
        for method, call in calls.items():
            assert len(call["summary"].split()) > 1, f"Give {method} {path} a docstring."
            assert len(call["tags"]) == 1, path
            used.update(call["tags"])
            if method == "post" and not path.endswith(("/preview", "/gradebook")):
                assert "idempotency-key" in [one["name"] for one in call["parameters"]], path
    assert used == tags


def test_the_security_page_names_only_real_tests():
    written = "".join(path.read_text() for path in (ROOT / "tests").rglob("test_*.py"))
    named = re.findall(r"`(test_\w+)`", (ROOT / "docs/security.md").read_text())

    assert named
    assert [name for name in named if f"def {name}(" not in written] == []
