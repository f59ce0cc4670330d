"""Faults for a cluster under load. One counts only if it was seen to interrupt its phase."""

import os
import random
import resource
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy.exc import OperationalError

from app.jobs import CHUNKS
from app.lti.exchange import EXCHANGE
from app.readers.language_model import READ
from app.uploads.preparing import PREPARE
from tests.support.cluster import Cluster, wait_for
from tests.support.load import query, unfinished_work
from tests.support.server import Server

DISK_MEGABYTES = 512
AIM_SECONDS, FULL_SECONDS = 60, 3
TRIES = 10
WORKFLOWS = {"upload": (PREPARE, CHUNKS), "reading": (READ,), "passback": (EXCHANGE,)}
CALLING_OUT = ("reading", "passback")
"""Phases whose work is a job's calls to a stand-in. The others' is their own POSTs."""


class Faults:
    def __init__(self, load, postgres=None):
        self.load, self.cluster, self.postgres = load, load.cluster, postgres
        self.rng = random.Random(0)

    def land(self, fault, phase):
        """Repeat `fault` until it interrupts `phase`, and return how often that took."""
        self.load.focus = phase
        for tries in range(1, TRIES + 1):
            self.load.raise_errors()
            self.cluster.wait_until_ready()
            self.load.faults += 1
            if fault(phase):
                return tries
        raise AssertionError(f"{fault.__name__} never landed during {phase}.")

    def kill_web(self, phase):
        victim, is_interrupted = self._aim(phase, meets_jobs=not self.cluster.workers)
        victim.kill()
        victim.launch()
        return wait_for(is_interrupted, 1)

    def kill_worker(self, phase):
        """The new process has a new id, so the old never comes back."""
        by_id = {worker.executor_id(): worker for worker in self.cluster.workers}

        def busy():
            return sorted(by_id.keys() & {*unfinished_work(self.load.settings, *WORKFLOWS[phase])})

        is_interrupted = self._aim(phase)[1] if phase in CALLING_OUT else lambda: True
        victim = self.rng.choice(wait_for(busy, every=0.1))
        time.sleep(self.rng.uniform(0, phase == "upload"))
        by_id[victim].kill()
        landed = victim in busy() and is_interrupted()
        by_id[victim].launch()
        is_taken_over = wait_for(
            lambda: victim not in unfinished_work(self.load.settings), every=0.2
        )
        assert is_taken_over, "No takeover."
        return landed

    def restart_postgres(self, phase):
        _, is_interrupted = self._aim(phase)
        self.postgres.stop(self.rng.choice(["immediate", "fast"]))
        landed = wait_for(is_interrupted, 1)
        self.postgres.start()
        self._let_recover(phase)
        return landed

    def fill_disk(self, phase):
        may_post = self.load.people[phase].balancer.may_post
        if phase not in WORKFLOWS:
            # Filling takes longer than a call, so the next one is held until there is no room.
            may_post.clear()
        _, is_interrupted = self._aim(phase)
        with _full_disk(self.cluster.webs[0]):
            may_post.set()
            # A job keeps writing, and so has met the full disk if it hasn't ended by then.
            time.sleep(phase in WORKFLOWS)
            landed = wait_for(is_interrupted, 0.1 if phase in WORKFLOWS else FULL_SECONDS)
        self._let_recover(phase)
        return landed

    def _aim(self, phase, meets_jobs=True):
        """Waits until the phase is at work. Returns a replica, and a test of its interruption."""
        load, first = self.load, self.cluster.webs[0]
        if phase in CALLING_OUT:
            job = load.jobs[phase]
            calls = job.calls
            wait_for(lambda: job.calls > calls and job.is_midway(), AIM_SECONDS, every=0.01)
            load.raise_errors()
            # Spread over the job, so that some faults come near its end.
            time.sleep(self.rng.uniform(0, 0.7))
            rounds = job.is_midway() and load.rounds[phase] + 1
            return first, lambda: job.is_midway() and load.rounds[phase] + 1 == rounds
        balancer, has_job = load.people[phase].balancer, phase == "upload" and meets_jobs
        if has_job:
            wait_for(lambda: balancer.posting_to or self._preparing(), AIM_SECONDS, every=0.1)
        victim = has_job or wait_for(lambda: balancer.posting_to, AIM_SECONDS, every=0.002)
        load.raise_errors()
        before = balancer.repeated_posts
        # Spread over the call, so that some faults come between its commit and its reply.
        time.sleep(self.rng.uniform(0, 1 if phase == "upload" else 0.015))
        preparing = self._preparing() if has_job else None
        self.struck_at = load.rounds[phase], preparing

        def is_interrupted():
            with suppress(OperationalError):
                return balancer.repeated_posts > before or (preparing and self._preparing())
            return True  # Postgres was stopped in the middle of the job.

        return victim if victim in self.cluster.webs else first, is_interrupted

    def _preparing(self):
        its = "SELECT id, progress FROM exams WHERE name = 'Big' AND status = 'preparing'"
        return query(self.load.settings.database, its)

    def _let_recover(self, phase):
        """Or the next fault would meet someone who is still repeating a call."""

        def has_moved_on():
            self.load.raise_errors()
            now = self.load.rounds[phase], self._preparing() if phase == "upload" else None
            return now != self.struck_at

        assert phase in CALLING_OUT or wait_for(has_moved_on, every=0.1), "It did not recover."


@contextmanager
def sqlite_on_a_small_disk(mount=True, adapt=lambda process: None):
    """One `markbound serve`, with its data on a tmpfs where this user may mount one."""
    with tempfile.TemporaryDirectory() as folder:
        server = Server(disk := Path(folder, "disk"))
        server.log = Path(folder, "log")
        adapt(server)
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
