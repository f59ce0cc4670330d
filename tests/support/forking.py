"""Starting `markbound` over and over without its seconds of imports, for faults by the score."""

import multiprocessing
import os

from app.cli import cli
from app.domains import domain_modules

_context = multiprocessing.get_context("forkserver")


class Forked:
    """Like the `Popen` of the command, but forked from a process that has only imported it."""

    def __init__(self, arguments, environment, folder, log):
        routes = [module.__name__ for kind in ("pages", "api") for module in domain_modules(kind)]
        _context.set_forkserver_preload(["__main__", "app.server", "app.main", "openai", *routes])
        self._process = _context.Process(target=_run, args=(arguments, environment, folder, log))
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self):
        self._process.kill()  # It may not lead a group of its own yet.
        self._process.join()


def _run(arguments, environment, folder, log):
    os.setsid()
    os.chdir(folder)
    os.environ.update(environment)
    with log.open("a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    cli(arguments)
