"""Web replicas and workers as separate processes, and clients that treat them as one service."""

import itertools
import tempfile
import threading
import time
import uuid
from contextlib import ExitStack, contextmanager

import httpx2

from tests.support.api import Api
from tests.support.server import Server, Worker

PATIENCE_SECONDS = 180


def wait_for(condition, seconds=PATIENCE_SECONDS, every=0.05):
    """What `condition` returns once that is true, or None when the time is up."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if found := condition():
            return found
        time.sleep(every)
    return None


class Balancer(httpx2.HTTPTransport):
    """Takes the replicas in turn. If `patient`, it repeats a call through an outage."""

    def __init__(self, webs, patient):
        super().__init__(trust_env=False, verify=False)
        self.turns, self.patient = itertools.cycle(webs), patient
        self.posting_to = None
        self.repeated_posts = 0
        self.may_post = threading.Event()
        self.may_post.set()

    def handle_request(self, request):
        is_post = request.method == "POST"
        if is_post:
            request.headers["Idempotency-Key"] = uuid.uuid4().hex
        request.read()
        deadline = time.monotonic() + PATIENCE_SECONDS * self.patient
        while True:
            web = next(self.turns)
            request.url = request.url.copy_with(port=web.port)
            self.posting_to = web if is_post else None
            if is_post:
                self.may_post.wait(PATIENCE_SECONDS)
            try:
                response = super().handle_request(request)
                response.read()
                if response.status_code != 503 or time.monotonic() > deadline:
                    return response
            except httpx2.TransportError as error:
                if time.monotonic() > deadline:
                    raise
                if isinstance(error, httpx2.ConnectError):
                    time.sleep(0.05)
                    continue
            finally:
                self.posting_to = None
            self.repeated_posts += is_post
            time.sleep(0.2)


class Cluster:
    def __init__(self, webs, workers=()):
        self.webs, self.workers = webs, workers
        self.processes = [*webs, *workers]

    @classmethod
    @contextmanager
    def started(cls, postgres, encoder="none", workers=2, adapt=lambda process: None):
        """Two web replicas and the workers, all started at once on an empty database."""
        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            url = stack.enter_context(postgres.database(template="template0"))
            cluster = cls(
                [Server(folder, url, encoder, options=["--no-jobs"]) for _ in range(2)],
                [Worker(folder, url, encoder) for _ in range(workers)],
            )
            for process in cluster.processes:
                adapt(process)
                process.launch()
                stack.callback(process.kill)
            cluster.wait_until_ready()
            yield cluster

    def wait_until_ready(self):
        for process in self.processes:
            process.wait_until_ready()

    def api(self, client, *, patient=False, webs=None):
        """As the holder of `client`'s token, on every replica or on `webs`."""
        balancer = Balancer(webs or self.webs, patient)
        shared = {"base_url": client.base_url, "headers": client.headers, "timeout": 600}
        api = Api(httpx2.Client(transport=balancer, trust_env=False, **shared))
        api.balancer = balancer
        return api

    def replicas_agree(self, client, exam):
        first, second = (
            self.api(client, webs=[web]).scores(exam, limit=10**4) for web in self.webs
        )
        return first == second

    def count_in_logs(self, words):
        return sum(process.log.read_text().count(words) for process in self.processes)
