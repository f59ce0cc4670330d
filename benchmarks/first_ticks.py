"""How many of the lines that Mark all ticks beforehand are wrong, on a real server's pages.

    python -m benchmarks.first_ticks traps.csv --prompts traps.prompts.csv

The file's scores play the teacher, who marks each screenful rightly. Rows whose `split` is `late`
are uploaded once the rest are marked, and are then marked in the same way.
"""

import random
import tempfile
from collections import Counter

import typer
from selectolax.lexbor import LexborHTMLParser

from app.simulation.graded_file import read_hints
from benchmarks.classes import GradedCsv, PromptsCsv, Size, print_table
from benchmarks.scored_rows import read_rows, scale_of, scores_of
from tests.support.api import Api, body
from tests.support.every_page import ServerVisitor
from tests.support.server import Server


def mark_all(api, visitor, exam, truth):
    """Counts the lines shown, those ticked, and those ticked wrongly."""
    deserved = {one["id"]: truth[one["student"], one["prompt"]] for one in api.scores(exam)}
    path, tally = f"/prompts/{exam['prompts'][0]['id']}/groups", Counter()
    while lines := LexborHTMLParser(visitor.page(path)).css(".line"):
        fields = {}
        for line in lines:
            points = deserved[line.attributes["data-response"]]
            right = line.css_first(f"[data-points='{points:g}']").attributes
            ticked = line.css_first("[checked], [selected]")
            fields[line.css_first("[name]").attributes["name"]] = right["value"]
            tally.update(shown=1, ticked=ticked is not None)
            tally.update(wrong=ticked is not None and ticked.attributes["value"] != right["value"])
        visitor.submit(path, **fields).raise_for_status()
    return tally


def main(
    file: GradedCsv, prompts: PromptsCsv = None, size: Size = 60, questions: int = 100
) -> None:
    hints = read_hints(prompts.read_bytes()) if prompts else {}
    by_prompt, tallies = {}, {"The class": Counter(), "Late answers": Counter()}
    for row in read_rows(file):
        by_prompt.setdefault(row["prompt"], []).append(row)
    with tempfile.TemporaryDirectory() as folder, Server(folder, encoder="default") as server:
        account = server.account()
        api, visitor = Api(account.client), ServerVisitor(server, account.email)
        for name, rows in list(by_prompt.items())[:questions]:
            truth, late = scores_of(rows), [row for row in rows if row.get("split") == "late"]
            early = [(row["student"], name, row["answer"]) for row in rows if row not in late]
            exam = api.upload(
                random.Random(0).sample(early, min(size, len(early))), levels=scale_of(truth)
            )
            if given := hints.get(name):
                wording = {"text": given.question, "reference": "\n".join(given.references)}
                body(api.client.patch(f"/prompts/{exam['prompts'][0]['id']}", json=wording))
            tallies["The class"] += mark_all(api, visitor, exam, truth)
            if late:
                items = [
                    {"student": r["student"], "prompt": name, "text": r["answer"]} for r in late
                ]
                api.post(f"/exams/{exam['id']}/responses", items=items)
                tallies["Late answers"] += mark_all(api, visitor, exam, truth)
    rows = [(title, one["shown"], one["ticked"], one["wrong"]) for title, one in tallies.items()]
    print_table(["", "Lines", "Ticked beforehand", "Wrongly"], rows)


if __name__ == "__main__":
    typer.run(main)
