"""What `agreement` measures, through a real server: each run uploads the file as a new exam.

    python -m benchmarks.served_agreement powergrading.csv --prompts powergrading.prompts.csv

The file's scores play the teacher.
"""

import tempfile

import numpy as np
import typer

from app.simulation.graded_file import read_hints
from benchmarks.classes import GradedCsv, PromptsCsv, Runs, mean_and_error
from benchmarks.scored_rows import read_rows, scale_of, scores_of
from tests.support.api import Api, agreement, body
from tests.support.server import Server


def share_right(api, data, truth, hints, grades):
    exam = api.upload(data, levels=scale_of(truth))
    for prompt in exam["prompts"]:
        if given := hints.get(prompt["name"]):
            wording = {"text": given.question, "reference": "\n".join(given.references)}
            body(api.client.patch(f"/prompts/{prompt['id']}", json=wording))
    api.teach(exam, truth, grades)
    return agreement(api.scores(exam), truth)


def main(file: GradedCsv, grades: int = 50, runs: Runs = 20, prompts: PromptsCsv = None) -> None:
    hints = read_hints(prompts.read_bytes()) if prompts else {}
    data, truth = file.read_bytes(), scores_of(read_rows(file))
    with tempfile.TemporaryDirectory() as folder, Server(folder, encoder="default") as server:
        api = Api(server.account().client)
        shares = np.array([share_right(api, data, truth, hints, grades) for _ in range(runs)])
    print(f"{mean_and_error(shares, runs)} right; from {shares.min():.4f} to {shares.max():.4f}")


if __name__ == "__main__":
    typer.run(main)
