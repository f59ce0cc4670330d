"""Runs the web application, a worker, or both in one process."""

import gc
import os
import signal
import sys
import tempfile
import time
from contextlib import AbstractContextManager, nullcontext, suppress
from threading import Thread
from typing import Any

import uvicorn
from sqlalchemy import Engine

from app.accounts.service import new_setup_secret
from app.db import connect, session_factory, writing
from app.duties import upkeep
from app.errors import Invalid
from app.migrate import migrate
from app.operations.logs import LOGGING, start_logging
from app.operations.waiting import keep_warning
from app.operations.worker import Worker
from app.settings import Settings

SHUTDOWN_SECONDS = 25
IDLE_SECONDS = 130
"""Longer than proxies and clients keep an idle connection, or one could close as it is reused."""


def serve(settings: Settings, host: str, port: int, workers: int, *, jobs: bool) -> None:
    engine = _start(settings, needs_postgres=not jobs)
    # Before the worker starts, whose backlog would slow the loading. Each child makes its own.
    app = web_app() if workers == 1 else f"{__name__}:web_app"
    if not jobs:
        Thread(target=keep_warning, args=(session_factory(engine), settings), daemon=True).start()
    with suppress(KeyboardInterrupt), _worker(settings, engine) if jobs else nullcontext():
        with session_factory(engine)() as db, writing(db):
            secret = new_setup_secret(db)
        if secret:
            site = settings.public_url or f"http://{_reachable(host)}:{port}"
            link = f"{site}/setup/{secret}"
            print(f"Create the admin account at this link, which works once:\n  {link}", flush=True)
        if not jobs:
            Thread(target=_finish_merges, args=[engine], daemon=True).start()
        _run_web(app, host, port, workers)


def _finish_merges(engine: Engine) -> None:
    """One that a crash cut short keeps its exam closed, and no worker may be running."""
    from app.uploads.merging import finish_merges

    with session_factory(engine)() as db:
        finish_merges(db)


def work(settings: Settings) -> None:
    with suppress(KeyboardInterrupt), _worker(settings, _start(settings, needs_postgres=True)):
        while True:
            time.sleep(3600)


def _start(settings: Settings, *, needs_postgres: bool) -> Engine:
    if needs_postgres and settings.database.get_backend_name() != "postgresql":
        raise Invalid(
            "Separate workers need Postgres: set DATABASE_URL. "
            "On SQLite, plain `markbound serve` runs the jobs itself."
        )
    start_logging()
    # A query gives way to other threads for each row. By default a busy one then runs for 5 ms.
    sys.setswitchinterval(0.0002)
    # A search for garbage stops every thread, and a big file's rows would set off hundreds.
    gc.set_threshold(10_000, 10, 10)
    if settings.encoder == "none":
        # Older exams may still name one, which is then taken from the disk or not at all.
        os.environ["HF_HUB_OFFLINE"] = "1"
    # Like Ctrl-C. Once uvicorn has finished its requests it raises the signal again.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    engine = connect(settings.database)
    migrate(engine)
    return engine


def _worker(settings: Settings, engine: Engine) -> AbstractContextManager[None]:
    return Worker(settings, engine).running(upkeep)


def web_app() -> object:
    from app.main import create_app

    app = create_app()
    # What is loaded by now stays. Searching it for garbage would stall every request at times.
    gc.freeze()
    return app


def _run_web(app: Any, host: str, port: int, workers: int) -> None:
    with tempfile.TemporaryDirectory(prefix="markbound-metrics-") as folder:
        if workers > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        uvicorn.run(
            app,
            factory=workers > 1,
            host=host,
            port=port,
            workers=workers,
            log_config=LOGGING,
            # The app logs requests, and decides which proxies to believe, by itself.
            access_log=False,
            proxy_headers=False,
            timeout_keep_alive=IDLE_SECONDS,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )


def _reachable(host: str) -> str:
    if host in ("0.0.0.0", "::"):
        return "localhost"
    return f"[{host}]" if ":" in host else host
