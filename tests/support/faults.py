"""Faults for a cluster under load. One counts only if it was seen to interrupt its phase."""

import os
import random
import resource
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.cluster import Cluster, wait_for
from tests.support.load import query, unfinished_work
from tests.support.server import Server

DISK_MEGABYTES = 512
AIM_SECONDS, FULL_SECONDS = 60, 10
TRIES = 10
JOB_INTERRUPTED = (
    "being automatically retried",
    "Database connection failed",
    "is not queued yet",
)


class Faults:
    def __init__(self, load, postgres=None):
        self.load, self.cluster, self.postgres = load, load.cluster, postgres
        self.rng = random.Random(0)

    def land(self, fault, phase):
        """Repeat `fault` until it interrupts `phase`, and return how often that took."""
        for tries in range(1, TRIES + 1):
            self.load.raise_errors()
            if fault(phase):
                return tries
        raise AssertionError(f"{fault.__name__} never landed during {phase}.")

    def kill_web(self, phase):
        balancer = self.load.people[phase].balancer
        for web in self.cluster.webs:
            web.wait_until_ready()
        victim = self._aim(phase)
        before = balancer.repeated_posts
        victim.kill()
        victim.launch()
        return wait_for(lambda: balancer.repeated_posts > before, 1)

    def kill_worker(self, _phase):
        """Only uploads need workers. The new process has a new id, so the old never comes back."""
        for worker in self.cluster.workers:
            worker.wait_until_ready()
        settings, by_id = self.load.settings, {w.executor_id(): w for w in self.cluster.workers}
        busy = wait_for(lambda: sorted(by_id.keys() & set(unfinished_work(settings))), every=0.1)
        time.sleep(self.rng.uniform(0, 1))
        by_id[victim := self.rng.choice(busy)].kill()
        left_work = victim in unfinished_work(settings)
        by_id[victim].launch()
        assert wait_for(lambda: victim not in unfinished_work(settings), every=0.2), "No takeover."
        return left_work

    def restart_postgres(self, phase):
        self.cluster.wait_until_ready()
        if phase == "upload":
            wait_for(lambda: unfinished_work(self.load.settings), every=0.1)
        else:
            self._aim(phase)
        before = self._interruptions(phase)
        self.postgres.stop(self.rng.choice(["immediate", "fast"]))
        time.sleep(0.5)
        self.postgres.start()
        return self._interruptions(phase) > before

    def fill_disk(self, phase):
        self.cluster.wait_until_ready()
        before = self._interruptions(phase)
        with _full_disk(self.cluster.webs[0]):
            landed = wait_for(lambda: self._interruptions(phase) > before, FULL_SECONDS, every=0.2)
        # Or the next fault would meet people who are still repeating their calls.
        grades, releases = len(self.load.grades), len(self.load.releases)
        wait_for(lambda: len(self.load.releases) > releases and len(self.load.grades) > grades + 1)
        return landed

    def _aim(self, phase):
        """The replica that is in the middle of one of the phase's POSTs."""
        balancer = self.load.people[phase].balancer
        victim = wait_for(lambda: balancer.posting_to, AIM_SECONDS, every=0.002)
        self.load.raise_errors()
        # Spread over the call, so that some faults come between its commit and its reply.
        time.sleep(self.rng.uniform(0, 0.3 if phase == "upload" else 0.015))
        return victim or self.cluster.webs[0]

    def _interruptions(self, phase):
        signs = JOB_INTERRUPTED if phase == "upload" else ()
        jobs = sum(map(self.cluster.count_in_logs, signs))
        return self.load.people[phase].balancer.repeated_posts + jobs


@contextmanager
def sqlite_on_a_small_disk(mount=True):
    """One `markbound serve`, with its data on a tmpfs where this user may mount one."""
    with tempfile.TemporaryDirectory() as folder:
        server = Server(disk := Path(folder, "disk"))
        server.log = Path(folder, "log")
        if mount:
            options = f"size={DISK_MEGABYTES}m"
            subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", disk], check=False)
        try:
            with server:
                yield Cluster([server])
        finally:
            if disk.is_mount():
                subprocess.run(["umount", disk], check=True)


@contextmanager
def _full_disk(server):
    """Without a disk of its own to fill, the process is forbidden to write to any file."""
    if server.folder.is_mount():
        # Or grades would go on fitting into the room that the write-ahead log has to spare.
        query(server.settings.database, "PRAGMA wal_checkpoint(TRUNCATE)")
        with tempfile.TemporaryFile(dir=server.folder) as filler:
            for size in (1 << 24, 1 << 12):
                with suppress(OSError):
                    for _ in range(DISK_MEGABYTES << 8):
                        os.write(filler.fileno(), bytes(size))
            yield
    else:
        limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
        try:
            yield
        finally:
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
