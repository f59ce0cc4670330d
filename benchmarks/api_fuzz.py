"""Runs schemathesis against a server of its own on loopback, and fails unless each call succeeds.

python -m benchmarks.api_fuzz [--examples 5] [--seed 1] [--postgres] [--only REGEX]

Each call starts from its working request in `tests/support/route_rules.py`, and the database is put
back after every change.
"""

import argparse
import os
import re
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import ExitStack, closing
from datetime import timedelta
from urllib.parse import parse_qsl

import schemathesis
from schemathesis.engine import events, from_schema
from starlette.routing import compile_path

from app.accounts.models import Role
from app.db import writing
from app.marks.models import Offer
from app.schema import metadata
from app.settings import Settings
from app.tables import now
from app.web.addresses import API_PREFIX
from tests.support.furnished import filled, furnish_course
from tests.support.postgres import Postgres
from tests.support.route_rules import RULES
from tests.support.server import Server
from tests.support.site import Site
from tests.support.stand_in import StandIn, completion
from tests.support.teams import add_graders

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]
DRAFT = {"items": [{"text": "Says why", "points": 1, "feedback": ""}], "max_points": 1}


def furnish(site):
    """The owner, and the ids for the calls that work in the usual course, and for the others."""
    owner = site.person("teacher@example.org")
    grader, (member,) = site.colleague(owner, Role.GRADER), add_graders(site, owner, 1)
    ids = furnish_course(site, owner, grader, member)
    ids = {name: one[owner.user.id] if isinstance(one, dict) else one for name, one in ids.items()}
    site.change(Offer, offered_at=now() - timedelta(hours=1))
    keyed = owner.upload([("s1", "Why does ice go?", "it melts")])
    prompt = keyed["prompts"][0]["id"]
    owner.put(f"/prompts/{prompt}/key", kind="words", accepted=["it melts"])
    owner.put(f"/exams/{keyed['id']}/reader", enabled=True)
    return owner, ids, ids | {"prompt": prompt}


def working_request(path, method, ids, other_ids):
    """The arguments of a schemathesis case."""
    for call in (call for calls, _ in RULES for call in calls if call.method == method):
        own = other_ids if call.ends_in else ids
        if not call.address.startswith("@"):
            continue
        address, _, query = filled(call.address, own).replace("@", API_PREFIX).partition("?")
        if found := compile_path(path)[0].match(address):
            case = {"path_parameters": found.groupdict(), "query": dict(parse_qsl(query))}
            kind = "multipart/form-data" if "file" in call.fields else "application/json"
            body = {"body": filled(call.fields, own), "media_type": kind}
            return case | body if call.fields else case
    raise LookupError(f"Add {method} {path} to tests/support/route_rules.py.")


class Snapshot:
    def __init__(self, site):
        self.site = site
        with site.db() as db:
            self.rows = self._rows(db)

    @staticmethod
    def _rows(db):
        every = {one: one.select().order_by(*one.primary_key) for one in metadata.sorted_tables}
        return {table: db.execute(query).mappings().all() for table, query in every.items()}

    def put_back(self):
        with self.site.db() as db, writing(db):
            if self._rows(db) == self.rows:
                return
            for table in reversed(self.rows):
                db.execute(table.delete())
            for table, rows in self.rows.items():
                if rows:
                    db.execute(table.insert(), [dict(row) for row in rows])


def fuzz(server, site, options):
    """By call: the statuses that it gave. And what went wrong."""
    owner, *ids = furnish(site)
    paths, snapshot = site.app.openapi()["paths"], Snapshot(site)
    requests = {
        name: working_request(path, method.upper(), *ids)
        for path in paths
        for method in paths[path]
        if re.search(options.only, name := f"{method.upper()} {path}")
    }
    config = {
        "seed": options.seed,
        "headers": {"Authorization": owner.client.headers["Authorization"]},
        "checks": {"enabled": False} | {name: {"enabled": True} for name in CHECKS},
        "phases": {"stateful": {"enabled": False}, "coverage": {"unexpected-methods": []}},
        "generation": {"max-examples": options.examples, "database": "none"},
        "suppress-health-check": ["all"],
        "continue-on-failure": True,
        "max-redirects": 0,
        "operations": [
            {
                "include-name": name,
                "parameters": {f"path.{key}": one for key, one in case["path_parameters"].items()},
            }
            for name, case in requests.items()
        ],
    }
    config = schemathesis.Config.from_dict(config)
    schema = schemathesis.openapi.from_url(f"{server.url}/openapi.json", config=config)
    statuses, faults = {name: Counter() for name in requests}, defaultdict(set)

    @schemathesis.hook
    def before_add_examples(context, examples):
        examples.append(context.operation.Case(**requests[context.operation.label]))

    @schemathesis.hook
    def after_call(context, case, response):
        statuses[case.operation.label][response.status_code] += 1
        if response.status_code < 300 and (case.method != "GET" or case.path.endswith("/next")):
            snapshot.put_back()

    chosen = schema.exclude(lambda context: context.operation.label not in requests)
    for event in from_schema(chosen).execute():
        if isinstance(event, events.NonFatalError):
            faults[event.label].add(repr(event.value))
        elif isinstance(event, events.ScenarioFinished):
            checks = (one for own in event.recorder.checks.values() for one in own)
            for info in filter(None, (one.failure_info for one in checks)):
                faults[event.label].add(f"{info.failure}\n{info.code_sample[:1000]}")
    return statuses, faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=5, help="Random ones for each call.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--only", default="", help="Matches calls such as 'GET /api/v1/exams'.")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder, url = stack.enter_context(tempfile.TemporaryDirectory()), None
        if options.postgres:
            url = stack.enter_context(stack.enter_context(Postgres.started()).database())
        reader = stack.enter_context(StandIn())
        reader.reply = lambda answer, request: completion(DRAFT)
        os.environ.update(MARKBOUND_READER_URL=reader.url, MARKBOUND_READER_MODEL="stand-in")
        os.environ["NO_PROXY"] = "127.0.0.1"
        server = stack.enter_context(Server(folder, url))
        site = Site(Settings(database_url=url, data_dir=folder, encoder="none"))
        statuses, faults = fuzz(server, stack.enter_context(closing(site)), options)
    for name in statuses | faults:
        print(f"{name}: {dict(sorted(statuses.get(name, {}).items()))}", *faults[name], sep="\n  ")
    every = sum(statuses.values(), Counter())
    refused = [name for name, own in statuses.items() if min(own, default=400) >= 300]
    failed = [name for name, own in faults.items() if own]
    print(f"Checks: {', '.join(CHECKS)}")
    print(f"{every.total():,} requests to {len(statuses)} calls: {dict(sorted(every.items()))}")
    print(f"{len(failed)} calls failed a check", *failed, sep="\n  ")
    print(f"{len(refused)} calls never succeeded", *refused, sep="\n  ")
    sys.exit(bool(failed or refused))


if __name__ == "__main__":
    main()
