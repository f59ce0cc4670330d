"""The real `markbound serve` and `worker`, as processes on loopback. Benchmarks use them too."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import closing, suppress
from functools import cached_property
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

import httpx2

from app.accounts import credentials
from app.accounts.models import CredentialKind
from app.accounts.service import add_user
from app.db import connect, session_factory, writing
from app.settings import Settings

PASSWORD = "correct horse battery"
START_SECONDS = 120


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Account(NamedTuple):
    email: str
    client: httpx2.Client


class Process:
    """A `markbound` command that runs until it is stopped."""

    fork = None
    """Starts it in another way than by its command."""

    def __init__(self, data_dir, database_url=None, encoder="none", command=None, options=()):
        self.folder = Path(data_dir)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.command, self.options = command or Path(sys.executable).with_name("markbound"), options
        self.log = self.folder / f"{type(self).__name__.lower()}-{uuid.uuid4().hex[:6]}.log"
        self.settings = Settings(database_url=database_url, data_dir=self.folder)
        self.environment = {
            **os.environ,
            "MARKBOUND_DATA_DIR": str(self.folder),
            "MARKBOUND_ENCODER": encoder,
            "DATABASE_URL": database_url or "",
        }

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_error):
        self.kill()

    def start(self):
        self.launch()
        self.wait_until_ready()

    def launch(self):
        with self.log.open("a") as log:
            self.log_start = log.tell()
            if self.fork:
                arguments = [*self.arguments(), *self.options]
                self.process = self.fork(arguments, self.environment, self.folder, self.log)
                return
            self.process = subprocess.Popen(
                [self.command, *self.arguments(), *self.options],
                env=self.environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def wait_until_ready(self):
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            if self.is_ready():
                return
            time.sleep(0.1)
        self.kill()
        raise RuntimeError(f"The process did not start:\n{self.log.read_text()}")

    def kill(self):
        """`kill -9`."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def cpu_seconds(self):
        """Linux only, like `peak_megabytes`."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1024

    def run(self, *arguments, stdin=None):
        return subprocess.run(
            [self.command, *arguments],
            env=self.environment,
            cwd=self.folder,
            input=stdin,
            text=True,
            stdout=subprocess.PIPE,
            check=True,
        ).stdout


class Worker(Process):
    def arguments(self):
        return ["worker"]

    def executor_id(self):
        found = re.search(rb'"worker": "(\d+)"', self.log.read_bytes()[self.log_start :])
        return found and found[1].decode()

    is_ready = executor_id


class Server(Process):
    @cached_property
    def port(self):
        return free_port()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def arguments(self):
        return ["serve", "--port", str(self.port)]

    def is_ready(self):
        with suppress(OSError), closing(HTTPConnection("127.0.0.1", self.port, 5)) as probe:
            probe.request("GET", "/healthz")
            return probe.getresponse().status == 200

    def setup_link(self):
        return re.findall(r"http://\S+/setup/\S+", self.log.read_text())[-1]

    def account(self, admin=False):
        """A new account, made in the database because the command line is slow to start."""
        email = f"teacher-{uuid.uuid4().hex[:6]}@example.org"
        engine = connect(self.settings.database)
        with session_factory(engine)() as db, writing(db):
            user = add_user(db, email, PASSWORD, admin=admin)
            token = credentials.issue(db, CredentialKind.TOKEN, user.id)
        engine.dispose()
        return Account(email, self.client(token))

    def client(self, token):
        return httpx2.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {token}"},
            timeout=300,
            trust_env=False,
        )
