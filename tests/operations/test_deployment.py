"""What the Dockerfile, the compose file and the docs promise of each other."""

import re
import tomllib
from pathlib import Path

import yaml

from app.db import connect
from app.operations.worker import SYSTEM_CONNECTIONS
from app.settings import Settings

ROOT = Path(__file__).parents[2]
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def test_the_constraints_pin_all_that_the_service_needs_as_it_is_locked():
    locked = tomllib.loads((ROOT / "uv.lock").read_text())["package"]
    needed, waiting = set(), [("markbound", None)]
    while waiting:
        needed.add(wanted := waiting.pop())
        for package in (one for one in locked if one["name"] == wanted[0]):
            extras = package.get("optional-dependencies", {})
            for one in extras[wanted[1]] if wanted[1] else package.get("dependencies", []):
                waiting += {(one["name"], x) for x in [None, *one.get("extra", [])]} - needed
    names = {name for name, _ in needed} - {"markbound"}

    lines = (ROOT / "constraints.txt").read_text().splitlines()[1:]

    pins = {f"{one['name']}=={one['version']}" for one in locked if one["name"] in names}
    assert {line.split(" ; ")[0] for line in lines} == pins, "Run scripts/pin."


def test_compose_hides_no_setting_behind_an_empty_one():
    for service in ("web", "worker"):
        for name, value in COMPOSE[service]["environment"].items():
            assert value and not re.search(r"\$\{\w+(:?-)?\}", value), name


def test_the_documented_cluster_fits_the_connections_that_compose_allows():
    docs = (ROOT / "docs" / "hosting.md").read_text()
    webs, workers = map(int, re.search(r"web=(\d+) --scale worker=(\d+)", docs).groups())
    per_web, per_worker = map(
        int, re.search(r"(\d+) for each web process and (\d+)", docs).groups()
    )
    allowed = int(re.search(r"max_connections=(\d+)", str(COMPOSE["db"]["command"]))[1])
    pool = connect(Settings(database_url="postgresql://").database).pool
    own = pool.size() + pool._max_overflow

    assert own < per_web and own + SYSTEM_CONNECTIONS < per_worker
    assert webs * per_web + workers * per_worker < allowed
    assert f"allows {allowed}" in docs
