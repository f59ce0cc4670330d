"""Kills, restarts and a full disk under load; and a backup under load, restored on both databases.

    python -m benchmarks.faults [--faults 200] [--parts ...] [--kinds ...] [--phases ...]

Linux only. As root the full disk is a tmpfs; otherwise it is a file size limit of 0.
"""

import argparse
import itertools
import json
import os
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from benchmarks.fault_load import WholeLoad
from tests.support.api import Api
from tests.support.cluster import Cluster, wait_for
from tests.support.faults import Faults, sqlite_on_a_small_disk
from tests.support.forking import Forked
from tests.support.load import answers, stored_grades
from tests.support.platform import Platform
from tests.support.postgres import Postgres
from tests.support.server import Server
from tests.support.stand_in import StandIn

PHASES = ("upload", "grading", "release", "requests", "reading", "passback")
PLAN = {
    "postgres": {
        "kill_web": ("upload", "grading", "release", "requests"),
        "kill_worker": ("upload", "reading", "passback"),
        "restart_postgres": PHASES,
    },
    "sqlite": {"kill_web": PHASES, "fill_disk": PHASES},
}
ROW = "  {:<18}{:<10}{:>8}{:>8}{:>9}"


def audited_and_released(load):
    api, exam = load.api, load.add_exam(answers(200, scored=40, variants=200))
    truth = {(s["student"], s["prompt"]): len(s["text"]) % 3 for s in api.scores(exam)}
    api.audit(exam, truth, 10)
    api.post(f"/exams/{exam['id']}/releases")
    return exam


def everything_about(api, exam):
    path = f"/exams/{exam['id']}"
    listings = [api.items(f"{path}/{name}") for name in ("scores", "totals", "audits", "releases")]
    return [*listings, api.scores(exam, release="latest")]


def check_backup(load, postgres):
    """What the load changes meanwhile is compared at the last release that the backup holds."""
    exam, source = audited_and_released(load), load.cluster.webs[0]
    assert wait_for(lambda: load.releases and load.uploads)
    with tempfile.TemporaryDirectory() as folder, postgres.database("template0") as url:
        file, before = Path(folder, "backup"), set(load.acknowledged_grades())
        source.run("backup", file)
        meanwhile = len(load.grades) - len(before)
        assert meanwhile, "The load had stopped."
        load.stopping.set()
        load.raise_errors(wait=True)
        live_marks = []
        for database_url in (None, url):
            server = Server(Path(folder, "restored"), database_url)
            server.fork = Forked
            server.run("restore", file)
            with server:
                api = Api(server.client(load.client.headers["Authorization"].split()[1]))
                assert (
                    before <= set(stored_grades(server.settings)) <= set(load.acknowledged_grades())
                )
                assert everything_about(api, exam) == everything_about(load.api, exam)
                number = api.get(f"/exams/{load.released_exam['id']}/releases/latest")["number"]
                released = [a.scores(load.released_exam, release=number) for a in (api, load.api)]
                assert released[0] == released[1]
                live_marks.append(api.scores(load.graded_exam))
        assert live_marks[0] == live_marks[1]
    print(
        f"  backup while {meanwhile} grades came in: the same grades, marks, audits and releases "
        "on SQLite and on Postgres"
    )


def drill(cluster, postgres, stand_ins, shares, backup):
    """`shares` says how many faults to land, by kind and phase."""
    load = WholeLoad(cluster, *stand_ins)
    faults = Faults(load, postgres)
    print(ROW.format("Fault", "During", "Landed", "Caused", "Seconds"), flush=True)
    with load.running():
        for (kind, phase), count in shares.items():
            started = time.monotonic()
            caused = sum(faults.land(getattr(faults, kind), phase) for _ in range(count))
            seconds = round(time.monotonic() - started)
            print(ROW.format(kind, phase, count, caused, seconds), flush=True)
        cluster.wait_until_ready()
        load.focus = "grading"
        if backup:
            check_backup(load, postgres)
    load.check()
    repeated = sum(person.balancer.repeated_posts for person in load.people.values())
    reading, passback = load.jobs.values()
    print(
        f"  {sum(shares.values())} faults landed. None lost or doubled of {len(load.uploads)} "
        f"uploads, {len(load.grades)} grades, {len(load.releases)} releases, "
        f"{len(reading.texts)} readings, {passback.arrived} scores passed back and "
        f"{len(load.requests.decided)} requests, and every job finished.\n"
        f"  {repeated} POSTs were repeated, and {reading.calls - len(reading.texts)} answers "
        "were sent to the reader again because its reply had not been stored.",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200, help="shared out over the rows")
    parser.add_argument("--parts", nargs="+", choices=list(PLAN), default=list(PLAN))
    parser.add_argument("--phases", nargs="+", choices=PHASES, default=PHASES)
    parser.add_argument("--kinds", nargs="+", help="of fault, as the table names them")
    parser.add_argument("--backup", action=argparse.BooleanOptionalAction, default=True)
    args = parser.parse_args()
    rows = [
        (part, kind, phase)
        for part in args.parts
        for kind, phases in PLAN[part].items()
        for phase in phases
        if phase in args.phases and kind in (args.kinds or [kind])
    ]
    counts, started = (
        Counter(itertools.islice(itertools.cycle(rows), args.faults)),
        time.monotonic(),
    )
    # As the command does, which is too late for a process that has loaded NumPy already.
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with Postgres.started(fsync=True) as postgres:
        for part in args.parts:
            shares = {row[1:]: count for row, count in counts.items() if row[0] == part}
            with (
                StandIn() as reader,
                Platform.running(None) as platform,
                service(part, postgres, reader) as cluster,
                errors_shown(cluster),
            ):
                drill(cluster, postgres, (reader, platform), shares, args.backup)
    print(f"{args.faults} faults in {time.monotonic() - started:.0f} s")


@contextmanager
def errors_shown(cluster):
    """If the drill fails, the service's last errors, since its logs go with it."""
    try:
        yield
    except AssertionError:
        for process in cluster.processes:
            lines = [x for x in process.log.read_text().splitlines() if "be used" not in x]
            for error in [json.loads(line) for line in lines if '"level": "ERROR"' in line][-5:]:
                print(error["message"], error.get("exc_info", ""), sep="\n")
        raise


@contextmanager
def service(part, postgres, reader):
    def adapt(process):
        process.fork = Forked
        process.environment |= {"MARKBOUND_READER_URL": reader.url, "MARKBOUND_READER_MODEL": "any"}

    if part == "postgres":
        print("Postgres, two web replicas and two workers", flush=True)
        with Cluster.started(postgres, adapt=adapt) as cluster:
            yield cluster
    else:
        with sqlite_on_a_small_disk(adapt=adapt) as cluster:
            disk = "a tmpfs" if cluster.webs[0].folder.is_mount() else "a file size limit"
            print(f"SQLite, one process; the full disk is {disk}", flush=True)
            yield cluster


if __name__ == "__main__":
    main()
