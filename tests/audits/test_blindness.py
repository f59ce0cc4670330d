"""An auditor must learn nothing of the machine's marks, nor of how the audit is going."""

import itertools
import re
import zipfile
from io import BytesIO

import numpy as np
from fastapi.routing import iter_route_contexts
from pydantic import TypeAdapter
from sqlalchemy import select

from app.accounts.models import Role
from app.arrays import pack, unpack
from app.caching import forget_everything
from app.calibration.models import Pick
from app.db import writing
from app.exams.models import Response
from app.marks.machine import fitting
from app.marks.models import StoredSheet
from app.scoring.arrays import MACHINE
from app.uploads.demo import demo_rows
from tests.support.api import body, long_csv
from tests.support.marked_exam import BANDS, MarkedExam
from tests.support.site import DEMO_TRUTH, on_one_database

TIMES = re.compile(rb"\d\d:\d\d(:[\d.]+)?")
USUAL_QUERY = {"amount": 5, "unit": "answers", "grades": 5, "target": 1}
SHOWS_NO_EXAM = {"/openapi.json", "/metrics"}


def choices_in(schema, name):
    """(parameter, value) for every fixed choice that a query parameter's schema offers."""
    for value in schema.get("enum", [True] if schema.get("type") == "boolean" else []):
        yield name, value
    for inner in schema.get("anyOf", []):
        yield from choices_in(inner, name)
    for field, inner in schema.get("properties", {}).items():
        yield from choices_in(inner, field)


def inlined(schema, definitions):
    if not isinstance(schema, dict | list):
        return schema
    if isinstance(schema, list):
        return [inlined(one, definitions) for one in schema]
    if "$ref" in schema:
        return definitions[schema["$ref"].rpartition("/")[2]]
    return {key: inlined(value, definitions) for key, value in schema.items()}


def choices_of(parameter):
    schema = TypeAdapter(parameter.field_info.annotation).json_schema()
    return list(choices_in(inlined(schema, schema.get("$defs")), parameter.alias))


def parameters(dependant, kind):
    yield from getattr(dependant, kind)
    for inner in dependant.dependencies:
        yield from parameters(inner, kind)


def every_get(app, ids):
    """An address for each GET route and each of its choices. In a new install, ids start at 1."""
    for route in iter_route_contexts(app.routes):
        if "GET" not in (route.methods or ()) or route.path in SHOWS_NO_EXAM:
            continue
        values = {}
        for parameter in parameters(route.dependant, "path_params"):
            owner = re.search(rf"(\w*)\W*\{{{parameter.name}\b", route.path)[1]
            offered = [value for _, value in choices_of(parameter)]
            values[parameter.name] = offered or ids.get(owner, [1])
        queries = [
            {},
            *(
                {n: v}
                for one in parameters(route.dependant, "query_params")
                for n, v in choices_of(one)
            ),
        ]
        for combination, query in itertools.product(itertools.product(*values.values()), queries):
            path = route.path_format.format(**dict(zip(values, combination, strict=True)))
            yield path, tuple(query.items())


def seen_by(person, addresses):
    seen = {}
    for path, query in addresses:
        client = person.client if path.startswith("/api/") else person.browser
        usual = USUAL_QUERY if re.search("forecast|split|/to$", path) else {}
        reply = client.get(f"http://testserver{path}", params={**usual, **dict(query)})
        assert reply.status_code < 500, path
        content = reply.content
        if content.startswith(b"PK"):
            with zipfile.ZipFile(BytesIO(content)) as workbook:
                content = b"".join(map(workbook.read, workbook.namelist()))
        seen[path, query] = (reply.status_code, TIMES.sub(b"", content))
    return seen


def turn_the_machine_upside_down(site, monkeypatch):
    """Other machine marks, wherever they are kept or made, and nothing else."""
    fit = fitting.fit
    monkeypatch.setattr(
        fitting, "fit", lambda pool, rows, levels, *a, **k: fit(pool, rows, 2 - levels, *a, **k)
    )
    with site.db() as db, writing(db):
        for response in db.scalars(select(Response).where(Response.predicted.is_not(None))):
            response.predicted = (response.predicted + 1) % 3
        for pick in db.scalars(select(Pick)):
            pick.reason = {**pick.reason, "machine_points": 9, "chance_wrong": 0.123}
        for sheet in db.scalars(select(StoredSheet)):
            arrays = unpack(sheet.arrays)
            rows = np.isin(arrays["source"], MACHINE)
            arrays["level"][rows] = (arrays["level"][rows] + 1) % 3
            arrays["confidence"][rows] = 1.2 - arrays["confidence"][rows]
            arrays["probabilities"][rows] = np.roll(arrays["probabilities"][rows], 1, axis=1) ** 2
            sheet.arrays = pack(**arrays)
            poor = {"expected": 0.21, "low": 0.11, "high": 0.31}
            sheet.forecast = dict.fromkeys(sheet.forecast or {}, poor)
    forget_everything()


@on_one_database
def test_no_get_route_tells_an_auditor_anything_of_the_machines_marks(site, teacher, monkeypatch):
    names = list(dict.fromkeys(row[1] for row in demo_rows()))[:2]
    rows = [
        (student, name, text, points if name == names[1] else "")
        for student, name, text, points in demo_rows()
        if name in names and student <= "Student 045"
    ]
    data = long_csv(rows, ("student", "prompt", "answer", "predicted"))
    exam = teacher.upload(data, levels="0,1,2", predicted_column="predicted")
    home = f"/exams/{exam['id']}"
    teacher.put(f"{home}/overall", bands=BANDS)
    teacher.work("/prompts/1", DEMO_TRUTH, 10)
    # Which answer teaching serves next shows no mark, but would follow the model.
    for prompt in exam["prompts"]:
        body(teacher.client.patch(f"/prompts/{prompt['id']}", json={"strategy": "random"}))
    reviewed = teacher.work(f"{home}/review", DEMO_TRUTH, 5)
    teacher.audit(exam, DEMO_TRUTH, 2)
    listing = teacher.get(f"{home}/scores", limit=10)["next"].partition("?")[2].split("&")
    teacher.post(f"{home}/releases")
    marked = {s["source"]: s["id"] for s in teacher.scores(exam)}
    assert marked.keys() >= {"model", "external"}
    teacher.post(f"{home}/audits", size=12)
    audited = teacher.work("/audits/2", DEMO_TRUTH, 2)
    responses = [marked["model"], marked["external"], reviewed[-1]["id"], audited[0]["id"]]
    ids = {"prompts": [1, 2], "audits": [1, 2], "responses": responses}
    addresses = list(every_get(site.app, ids))
    addresses.append((f"/api/v1{home}/scores", tuple(tuple(p.split("=")) for p in listing)))
    onlooker = site.colleague(teacher, Role.VIEWER)
    telling = [
        (path, ())
        for path in (home, f"{home}/results", f"/api/v1{home}/scores", "/api/v1/audits/1/report")
    ]
    # The onlooker goes first, since the record notes their first pull of the marks.
    before_in_plain_view, before = seen_by(onlooker, telling), seen_by(teacher, addresses)

    turn_the_machine_upside_down(site, monkeypatch)

    after, after_in_plain_view = seen_by(teacher, addresses), seen_by(onlooker, telling)
    assert [address for address in addresses if before[address] != after[address]] == []
    assert all(before_in_plain_view[one] != after_in_plain_view[one] for one in telling)
    assert sum(status == 200 for status, _ in after.values()) > 40


def test_whoever_is_served_from_the_sample_is_blind_until_it_is_graded(site, teacher):
    marked = MarkedExam(students=10).upload(teacher)
    grader, home = site.colleague(teacher, Role.GRADER), marked.home
    (reviewed,) = grader.work(f"{home}/review", marked.truth, 1)
    earlier = f"/audits/{teacher.audit(marked.exam, marked.truth, 1)['id']}"
    audit = f"/audits/{teacher.post(f'{home}/audits', size=3)['id']}"
    hidden = [
        *(f"{home}/{end}" for end in ("scores", "confusion", "audit-sizes", "review/forecast")),
        f"{home}/overall/distribution",
        f"{earlier}/report",
        f"/responses/{reviewed['id']}/review-reason",
    ]
    assert grader.client.get(hidden[0]).status_code == 200

    grader.work(audit, marked.truth, 1)

    for person in (teacher, grader):
        assert {person.client.get(path).status_code for path in hidden} == {409}
        for one in person.items(f"{home}/audits"):
            assert one["wrong"] is one["lower_bound"] is one["statement"] is None
    assert grader.browser.get(f"{home}/marks.csv").status_code == 409
    assert "Why you got" not in grader.page(f"{home}/review")
    assert teacher.client.put(f"{home}/review/budget", json={"goal": 0.9}).status_code == 409
    assert teacher.submit(f"{home}/overall/preview", weight=["1"] * 3).status_code == 409

    grader.work(audit, marked.truth)
    assert {grader.client.get(path).status_code for path in hidden} == {200}
