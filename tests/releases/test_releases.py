from app.accounts.models import Role
from app.db import writing
from app.exams.models import Response
from tests.support.forms import send, text_of
from tests.support.site import DEMO_ANSWERS, DEMO_TRUTH

ROWS = [("s1", "Q", "ice", 2), ("s2", "Q", "fog", 0), ("s3", "Q", "hail", 1)]


def comment(site, score, text):
    with site.db() as db, writing(db):
        db.get_one(Response, int(score["id"])).comment = text


def test_a_release_stays_as_it_was_and_the_next_lists_what_changed(site, teacher):
    exam = teacher.upload(ROWS, score_column="score")
    home = f"/exams/{exam['id']}"
    teacher.put(f"{home}/overall", bands=[{"name": "Pass", "min_points": 1}])
    comment(site, teacher.scores(exam)[0], "Well put.")
    released = teacher.scores(exam)
    assert teacher.client.get(f"{home}/scores?release=latest").status_code == 404
    stale = teacher.browser.get(f"{home}/releases")
    teacher.post(f"{home}/releases")
    assert teacher.client.post(f"{home}/releases").status_code == 409

    comment(site, released[0], "Very well put.")
    teacher.grade(released[1], 1)
    late = [{"student": key, "prompt": "Q", "text": "sleet", "score": 1} for key in ("s3", "s4")]
    teacher.post(f"{home}/responses", items=late)

    first_page = teacher.get(f"{home}/scores", release="latest", limit=1)
    assert send(teacher.browser, stale, "/releases").status_code == 409
    send(teacher.browser, teacher.browser.get(f"{home}/releases"), "/releases", note="Appeals")
    assert teacher.get(first_page["next"])["items"] == released[1:2]
    assert teacher.scores(exam, release=1) == released
    assert teacher.scores(exam, release="latest") == teacher.scores(exam) != released
    assert "Well put." in teacher.client.get(f"{home}/marks.csv?release=1").text
    changes = teacher.items(f"{home}/releases/2/changes")
    assert [(c["student"], c["kind"], c["old_points"], c["points"]) for c in changes] == [
        ("s1", "feedback", 2, 2),
        ("s2", "mark", 0, 1),
        ("s2", "overall grade", 0, 1),
        ("s3", "changed answer", 1, 1),
        ("s4", "new answer", None, 1),
        ("s4", "overall grade", None, 1),
    ]
    latest = teacher.get(f"{home}/releases/latest")
    assert (latest["number"], latest["note"], latest["changes"]) == (2, "Appeals", 6)
    assert "Overall grade 0 → 1Below Pass → Pass" in text_of(
        teacher.page(f"{home}/releases/2/changes")
    )


def test_a_release_pins_its_audit_and_is_hidden_from_an_auditor(site, teacher):
    exam = teacher.upload([row for row in DEMO_ANSWERS if row[1] == "Plant food"], levels="2")
    teacher.teach(exam, DEMO_TRUTH, 12)
    home = f"/exams/{exam['id']}"
    viewer, outsider = site.colleague(teacher, Role.VIEWER), site.person("other@example.org")
    audit = teacher.audit(exam, DEMO_TRUTH, size=3)
    [proof] = teacher.post(f"{home}/releases")["audits"]
    assert proof["id"] == audit["id"]
    assert f"at least {int(audit['lower_bound'] * 100)}%" in proof["statement"]
    assert viewer.client.post(f"{home}/releases").status_code == 403

    teacher.post(f"{home}/audits", size=3, unit="response")

    both = ["marks.csv?release=1", "totals.xlsx?release=1", "releases", "releases/1/changes"]
    calls = ["scores?release=1", "totals?release=latest", "releases/1"]
    for client, paths in (("browser", [*both, "results?release=1"]), ("client", both + calls)):
        for path in paths:
            replies = [
                getattr(who, client).get(f"{home}/{path}") for who in (teacher, viewer, outsider)
            ]
            assert [reply.status_code for reply in replies] == [409, 200, 404], path
    assert teacher.client.post(f"{home}/releases").status_code == 409
    teacher.put(f"{home}/overall", bands=[{"name": "Pass", "min_points": 1}])
    assert proof["statement"] in viewer.page(f"{home}/results", release=1)
    assert proof["statement"] not in viewer.page(f"{home}/results")
    assert "by audit" in {score["checked"] for score in viewer.scores(exam, release=1)}
    assert "by audit" not in {score["checked"] for score in viewer.scores(exam)}
