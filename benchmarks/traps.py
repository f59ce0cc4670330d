"""What keys settle, and which late answers are confidently wrong, through a real server.

    python -m benchmarks.traps traps.csv --prompts traps.prompts.csv

The file's `split` is `class` or `late`, and its scores play the teacher. The class's right answers
are accepted in a key's preview, and no late one is. `--keys` is JSON: keys by prompt.
"""

import json
import tempfile
import time
from pathlib import Path
from typing import Annotated

import typer

from app.scoring.text.keys.key import KEYS, Marker
from app.simulation.graded_file import read_hints
from benchmarks.classes import GradedCsv, PromptsCsv, print_table
from benchmarks.scored_rows import read_rows, scale_of, scores_of
from tests.support.api import Api, body
from tests.support.server import Server

SURE = 0.8
KEYS_FILE = Path(__file__).with_name("trap_keys.json")
MONSTERS = ["9^9^9^9", "1e999999999", "9e999 Gm^4", "(" * 9_000 + "1" + ")" * 9_000, "1" * 300]
MONSTERS += ["1 " + "m/" * 140, "1 000" * 60, "wind, " * 50, "x=" * 149 + "1", "word " * 4_000]


def after_preview(key, rows):
    """A list's additions need a teacher's judgement, so it stays as it is."""
    if key["kind"] == "list":
        return key
    marker = Marker(KEYS.validate_python(key), [0, 1], case_sensitive=False)
    top = max(float(row["score"]) for row in rows)
    right = {
        one["answer"] for one in rows if one["split"] == "class" and float(one["score"]) == top
    }
    missed = sorted(text for text in right if marker.mark(text)[0] != 1)
    return key | {"accepted": [*key.get("accepted", []), *missed]}


def marks_of(api, rows, hints, key, *, graded):
    """One prompt's class, and then its late answers: each row with its mark."""
    name, truth = rows[0]["prompt"], scores_of(rows)
    early = [(one["student"], name, one["answer"]) for one in rows if one["split"] == "class"]
    exam = api.upload(early, levels=scale_of(truth))
    path = f"/prompts/{exam['prompts'][0]['id']}"
    if given := hints.get(name):
        wording = {"text": given.question, "reference": "\n".join(given.references)}
        body(api.client.patch(path, json=wording))
    if key:
        api.put(f"{path}/key", **key)
    if graded:
        api.work(path, truth)
    late = [
        {"student": one["student"], "prompt": name, "text": one["answer"]}
        for one in rows
        if one["split"] == "late"
    ]
    if late:
        api.post(f"/exams/{exam['id']}/responses", items=late)
    scores = {score["student"]: score for score in api.scores(exam)}
    return [row | scores[row["student"]] for row in rows]


def wrong_among(marks):
    return [one for one in marks if one["points"] != float(one["score"])]


def quoted(marks):
    return ", ".join(f"“{one['answer']}”" for one in marks)


def slowest_monster(keys):
    seconds = []
    for key in keys.values():
        marker = Marker(KEYS.validate_python(key), [0, 1], case_sensitive=False)
        for text in MONSTERS:
            marker.mark("1 m")
            start = time.process_time()
            marker.mark(text)
            seconds.append(time.process_time() - start)
    return max(seconds)


def main(
    file: GradedCsv,
    prompts: PromptsCsv = None,
    keys: Annotated[Path, typer.Option(exists=True)] = KEYS_FILE,
) -> None:
    hints = read_hints(prompts.read_bytes()) if prompts else {}
    by_prompt = {}
    for row in read_rows(file):
        by_prompt.setdefault(row["prompt"], []).append(row)
    drafts = json.loads(keys.read_text(encoding="utf-8"))
    saved = {name: after_preview(key, by_prompt[name]) for name, key in drafts.items()}
    settling, doubting = [], []
    with tempfile.TemporaryDirectory() as folder, Server(folder, encoder="default") as server:
        api = Api(server.account().client)

        def marks(names, chosen, graded):
            each = (marks_of(api, by_prompt[n], hints, chosen.get(n), graded=graded) for n in names)
            return [one for some in each for one in some if one["answer"].strip()]

        for title, chosen in {"As typed": drafts, "After the preview": saved}.items():
            every = marks(chosen, chosen, graded=False)
            keyed = [one for one in every if one["source"] == "key"]
            wrong = wrong_among(keyed)
            settling.append((title, f"{len(keyed)} of {len(every)}", len(wrong), quoted(wrong)))
        for title, chosen in {"None": {}, "After the preview": saved}.items():
            late = [one for one in marks(by_prompt, chosen, graded=True) if one["split"] == "late"]
            wrong = [one for one in wrong_among(late) if one["points"] is not None]
            sure = [one for one in wrong if one["confidence"] is None or one["confidence"] >= SURE]
            unmarked = sum(one["points"] is None for one in late)
            doubting.append((title, len(late), unmarked, len(wrong), len(sure), quoted(sure)))
    print_table(["Keys", "Settled", "Wrongly", "Which"], settling)
    print_table(["Keys", "Late", "Unmarked", "Wrong", f"And {SURE} sure", "Which"], doubting)
    print(f"The slowest hostile text took {1000 * slowest_monster(drafts):.1f} ms of CPU.")


if __name__ == "__main__":
    typer.run(main)
