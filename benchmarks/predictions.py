"""Times predictions beside the embedding alone, and beside a plain scikit-learn service.

The three take turns on the same new texts, so that a busy machine slows them alike.
"""

import os
import random
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Annotated

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
import typer

from app.scoring.text.encoder import DEFAULT_ENCODER, load_encoder
from app.scoring.text.twins import twin_key
from benchmarks.classes import print_table
from benchmarks.varied_answers import varied_rows
from tests.support.api import Api, body
from tests.support.server import Server

OURS, PLAIN, EMBEDDING = "Markbound", "Plain route", "Embedding alone"


class PlainServer(Server):
    def arguments(self):
        self.environment["PYTHONPATH"] = str(Path(__file__).parents[1])
        return ["-m", "uvicorn", "benchmarks.plain_service:app", "--port", str(self.port)]


def timed(sides, batches):
    """By side: the median seconds for a batch, and the mean CPU seconds of whoever did the work."""
    seconds, cpu = defaultdict(list), defaultdict(float)
    for turn, texts in enumerate(batches):
        for name in np.roll(list(sides), turn):
            work, clock = sides[name]
            used, started = clock(), time.perf_counter()
            work(texts)
            seconds[name].append(time.perf_counter() - started)
            cpu[name] += (clock() - used) / len(batches)
    return {name: (np.median(seconds[name]), cpu[name]) for name in sides}


def main(
    file: Annotated[Path, typer.Argument(help="A graded CSV. Its first prompt is varied.")],
    answers: int = 1000,
    grades: int = 200,
    batch: int = 1000,
    batches: int = 3,
    singles: int = 300,
):
    rows = varied_rows(file, 2 * (answers + batch * batches + singles), 1, share=1)
    rows = list({twin_key(row[2]): row for row in rows if row[2].strip()}.values())
    random.Random(0).shuffle(rows)
    new, encoder = iter(row[2] for row in rows[answers:]), load_encoder(DEFAULT_ENCODER)
    known = [(*row[:3], row[3] if at < grades else "") for at, row in enumerate(rows[:answers])]
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, encoder=DEFAULT_ENCODER) as ours,
        PlainServer(folder, command=sys.executable) as plain,
    ):
        api, other = Api(ours.account().client), plain.client("none")
        path = f"/prompts/{api.upload(known, score_column='score')['prompts'][0]['id']}/predictions"
        body(other.post("/fit", json=[row[2:] for row in known[:grades]]))

        def ask(client, texts):
            sent = {"texts": texts} if texts[1:] else {"text": texts[0]}
            return body(client.post(path, json=sent))

        sides = {
            OURS: (lambda texts: ask(api.client, texts), ours.cpu_seconds),
            PLAIN: (lambda texts: ask(other, texts), plain.cpu_seconds),
            EMBEDDING: (encoder.encode, time.process_time),
        }
        timed(sides, [[next(new)] for _ in range(5)])
        assert ask(api.client, [next(new)])["source"] == "model"
        found = {
            size: timed(sides, [[next(new) for _ in range(size)] for _ in range(count)])
            for size, count in ((1, singles), (batch, batches))
        }
    print_table(
        ["Texts", "", "Median ms", "Times embedding", "Times plain", "CPU ms", "Times plain"],
        [
            [
                *(size, name, f"{1000 * seconds:.1f}"),
                *(f"{seconds / each[side][0]:.2f}" for side in (EMBEDDING, PLAIN)),
                *(f"{1000 * cpu:.1f}", f"{cpu / each[PLAIN][1]:.2f}"),
            ]
            for size, each in found.items()
            for name, (seconds, cpu) in each.items()
        ],
    )


if __name__ == "__main__":
    typer.run(main)
