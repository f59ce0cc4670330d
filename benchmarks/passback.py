"""Sends a release to a stand-in platform that throttles, hangs and refuses, and kills the server.

python -m benchmarks.passback [--students 1000] [--kills 3] [--calm] [--postgres]
"""

import argparse
import sys
import tempfile
import time
from contextlib import ExitStack

from app.lti.platforms import TIMEOUT_SECONDS
from tests.support.api import Api
from tests.support.every_page import ServerVisitor
from tests.support.linked_class import LinkedClass, pass_back_through_faults
from tests.support.platform import Platform
from tests.support.postgres import Postgres
from tests.support.server import Server

PERIODS = {"throttle": 47, 429: 53, 503: 101, 500: 331, "hang": 401, "hang after": 433}
REFUSED_SHARE = 0.02


def milliseconds(server, linked, part):
    """Of the server's CPU time, the mean of five."""
    started = server.cpu_seconds()
    assert all(linked.page(part).is_success for _ in range(5))
    return round((server.cpu_seconds() - started) * 200)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=1000)
    parser.add_argument("--kills", type=int, default=3)
    parser.add_argument("--calm", action="store_true", help="no fault and no kill")
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        url = None
        if options.postgres:
            url = stack.enter_context(stack.enter_context(Postgres.started()).database())
        server = stack.enter_context(
            Server(stack.enter_context(tempfile.TemporaryDirectory()), url)
        )
        account = server.account(admin=True)
        teacher = ServerVisitor(server, account.email)
        platform = stack.enter_context(
            Platform.running(lambda: teacher.browser.get("/lti/jwks").json())
        )
        platform.hang_seconds = TIMEOUT_SECONDS + 1
        teacher.submit("/admin/platforms", **platform.details())
        linked = LinkedClass(platform, teacher, Api(account.client), options.students).release()
        periods, kills = ({}, 0) if options.calm else (PERIODS, options.kills)
        started = time.monotonic()
        met, killed_at = pass_back_through_faults(
            server, linked, periods, kills, 3600, refused=0 if options.calm else REFUSED_SHARE
        )
        right = sum(platform.grades.get(who) == due for who, due in linked.right_scores().items())
        is_told = f"{options.students:,} scores are in the gradebook" in linked.words()
        print(f"{right} of {options.students} right, in {time.monotonic() - started:.0f} s")
        print(f"The page says that all arrived: {is_told}")
        print(f"Calls by fault: {dict(met)}. Killed with {killed_at} arrived.")
        print(f"Scores stored twice: {len(platform.posted) - len(set(platform.posted))}")
        for part in ("", "/roster"):
            print(f"/lms{part}: {milliseconds(server, linked, part)} ms of CPU time")
    return int(right != options.students or not is_told)


if __name__ == "__main__":
    sys.exit(main())
