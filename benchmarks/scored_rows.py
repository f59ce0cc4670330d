"""A scored file's rows, for the benchmarks in which its scores play a server's teacher."""

import csv


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as lines:
        return list(csv.DictReader(lines))


def scores_of(rows):
    return {(row["student"], row["prompt"]): float(row["score"]) for row in rows}


def scale_of(truth):
    return ",".join(map(str, sorted(set(truth.values()))))
