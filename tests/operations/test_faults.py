"""The short form of `benchmarks.faults`, and stopping gracefully, with real processes."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
from dbos import DBOSClient

from app.jobs import system_database
from app.uploads.preparing import EMBED_LATE
from tests.support.cluster import Cluster, wait_for
from tests.support.faults import Faults, sqlite_on_a_small_disk
from tests.support.load import Load, query, unfinished_work


def test_a_cluster_loses_nothing_to_faults_and_stops_gracefully(postgres):
    with Cluster.started(postgres) as cluster:
        load = Load(cluster)
        faults = Faults(load, postgres)
        with load.running():
            faults.land(faults.kill_worker, "upload")
            faults.land(faults.kill_web, "release")
            faults.land(faults.restart_postgres, "grading")
        load.check()
        cluster.wait_until_ready()
        assert cluster.replicas_agree(load.client, load.graded_exam)
        assert_work_in_hand_is_finished_at_shutdown(cluster, load)


def assert_work_in_hand_is_finished_at_shutdown(cluster, load):
    """A lock on the exam holds up a grade and a job until their processes are told to stop."""
    settings, exam = load.settings, load.released_exam
    api = cluster.api(load.client, webs=cluster.webs[:1])
    score = api.scores(exam)[0]
    waiting = "SELECT pid FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
    with ThreadPoolExecutor(1) as thread, psycopg.connect(settings.database_url) as holder:
        # No job is queued for it, as when a replica dies just after its commit.
        holder.execute("UPDATE exams SET status = 'preparing' WHERE id = %s", [exam["id"]])
        holder.commit()
        holder.execute("UPDATE exams SET status = 'ready' WHERE id = %s", [exam["id"]])
        grade = thread.submit(api.grade, score, 1)
        assert wait_for(lambda: len(query(settings.database, waiting)) == 2, 30)
        for one in cluster.processes:
            one.process.terminate()
        assert wait_for(lambda: cluster.count_in_logs("Waiting for connections to close"), 30)
        holder.commit()

    assert grade.result()["points"] == 1
    assert [one.process.wait(30) for one in cluster.processes] == [0] * 4
    assert cluster.count_in_logs('"unfinished": 0') == 2
    for line in cluster.workers[0].log.read_text().splitlines():
        assert json.loads(line)["message"]


def test_sqlite_outlasts_a_full_disk_and_forgets_old_workflows():
    with sqlite_on_a_small_disk(mount=False) as cluster:
        (server,), load = cluster.webs, Load(cluster)
        faults = Faults(load)
        with load.running():
            faults.land(faults.fill_disk, "grading")
        load.check()

        server.process.terminate()
        assert server.process.wait(30) == 0
        assert_old_workflows_are_done_or_forgotten(server, load)


def assert_old_workflows_are_done_or_forgotten(server, load):
    """One is as the first release queued it, and no row says that it is owed."""
    client = DBOSClient(system_database_url=system_database(server.settings))
    first_release = {"queue_name": "jobs", "workflow_name": "run_job", "app_version": "1"}
    old = "SELECT count(*) FROM workflow_status WHERE completed_at = 1"
    with closing(sqlite3.connect(server.folder / "jobs.sqlite3", isolation_level=None)) as jobs:
        aged = "UPDATE workflow_status SET completed_at = 1 WHERE status = 'SUCCESS'"
        assert jobs.execute(aged).rowcount
        client.enqueue(first_release, EMBED_LATE, 1)
        server.start()
        assert wait_for(lambda: jobs.execute(old).fetchone() == (0,), 30)
    assert wait_for(lambda: client.list_workflows(name=EMBED_LATE, status="SUCCESS"), 30)
    assert wait_for(lambda: not unfinished_work(load.settings), 30)
    client.destroy()
