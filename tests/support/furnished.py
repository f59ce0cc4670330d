"""A course with one of everything that a route can name."""

from sqlalchemy import func, select, update

from app.accounts import credentials
from app.accounts.models import Credential, CredentialKind, Invitation, User
from app.db import writing
from app.exams.models import Student
from app.grading.models import ReusableComment
from app.handback.models import SavedReply
from app.lti import platforms
from app.lti.models import Activity, Learner, LmsCourse
from app.lti.platforms import Details
from tests.support.api import long_csv
from tests.support.forms import fields_of
from tests.support.route_rules import ANSWERS, GRADEBOOK, PLATFORM

WORDS = ("ice", "steam", "rain", "fog", "snow", "hail", "dew", "frost")


def newest(site, table):
    with site.db() as db:
        return db.scalar(select(func.max(table.id)))


def _upload(owner):
    rows = [(f"s{n}", q, word, n % 3) for q in ("Q1", "Q2") for n, word in enumerate(WORDS)]
    file = long_csv(rows, ("student", "prompt", "answer", "predicted"))
    return owner.upload(file, levels="0,1,2", predicted_column="predicted")


def furnish_course(site, owner, grader, member):
    """Ids by name. Those named `own_...` hold the owner's and the grader's, by user id."""
    deleted, checked, exam = _upload(owner), _upload(owner), _upload(owner)
    home, course = f"/exams/{exam['id']}", f"/courses/{exam['course']}"
    owner.client.delete(f"/exams/{deleted['id']}")
    ids = {
        "course": exam["course"],
        "member": member.user.id,
        "deleted": deleted["id"],
        "checked": checked["id"],
        "checked_prompt": checked["prompts"][0]["id"],
        "exam": exam["id"],
        "prompt": exam["prompts"][0]["id"],
        "student": newest(site, Student),
    }
    owner.post(f"{course}/members", email="invited@example.org", role="viewer")
    ids["invitation"] = newest(site, Invitation)

    owner.post(f"{home}/releases")
    *_, classmate, student = owner.post(f"{home}/student-links")["items"]
    for name, link in (("link_secret", student), ("classmate_secret", classmate)):
        ids[name] = link["url"].rpartition("/")[2]
    ids["audit"] = owner.post(f"{home}/audits", size=1, prompt=exam["prompts"][1]["id"])["id"]
    owner.grade(owner.get(f"/audits/{ids['audit']}/next"), 1)
    ids["reviewed"] = owner.grade(owner.get(f"{home}/review/next"), 1)["response"]
    free, offered, *graded = (s for s in owner.scores(exam) if s["source"] == "external")
    ids |= {"free": free["id"], "offered": offered["id"]}
    owner.submit(f"/responses/{offered['id']}/comment", comment="Good", reuse=True)
    ids["comment"] = newest(site, ReusableComment)

    owner.put(f"{home}/second-marking", percent=100)
    ids["disputed"] = member.grade(member.get(f"{home}/second/next"), 2)["response"]
    given = {one["id"]: one["grade"] for one in owner.items(f"{home}/record/marks")}
    ids["disputed_grade"] = given[ids["disputed"]]
    member.grade(member.get(f"{home}/second/next"), 1)
    ids["offered_grade"] = member.grade(offered, 0)["id"]
    assert grader.get(f"{home}/second/next")["id"] == offered["id"]

    ids["apart"] = graded.pop()["id"]
    ids["apart_grade"] = member.post(f"/responses/{ids['apart']}/regrades", points=1, reason="Why")[
        "id"
    ]

    ids["open_audit"] = owner.post(f"/exams/{checked['id']}/audits", size=4)["id"]
    sample = f"/audits/{ids['open_audit']}/next"
    ids |= {"own_grade": {}, "own_audit_grade": {}}
    for person, answer in zip((owner, grader), graded, strict=False):
        ids["own_grade"][person.user.id] = person.grade(answer, 1)["id"]
        ids["own_audit_grade"][person.user.id] = person.grade(person.get(sample), 1)["id"]
    ids["sampled"] = owner.get(sample)["id"]
    ids["asked"], decided = (graded.pop()["id"] for _ in range(2))
    ids["request"], request = (
        owner.post(f"/responses/{one}/regrade-requests", reason="Why")["id"]
        for one in (ids["asked"], decided)
    )
    member.post(f"/regrade-requests/{request}/decision", points=2, reply="Yes", save_reply=True)
    ids["reply"] = newest(site, SavedReply)
    ids["students_answer"] = owner.get(f"/students/{ids['student']}")["marks"][0]["response"]["id"]
    release = fields_of(owner.page(f"{home}/hand-back"), "/decisions/release")
    ids["decisions_stamp"] = release[1]["shown"][0]
    return ids | _link_to_a_platform(site, ids)


def _link_to_a_platform(site, ids):
    """The platform gives no roster and no column, so nothing calls it."""
    with site.db() as db, writing(db):
        platform = platforms.save(db, None, Details(**PLATFORM | {"client_id": str(ids["exam"])}))
        place = {
            "deployment": "d",
            "context": "c",
            "title": "Physics",
            "course_id": int(ids["course"]),
        }
        lms_course = LmsCourse(platform=platform, **place)
        activity = Activity(lms_course=lms_course, resource="r", exam_id=int(ids["exam"]))
        about = {"subject": "u", "name": "", "identifiers": {}, "exam_id": activity.exam_id}
        db.add(learner := Learner(activity=activity, **about))
    return {"activity": activity.id, "learner": learner.id}


def furnish_accounts(site, owner, admin, home):
    """The owner's own things, and the install's."""
    preview = owner.submit("/uploads", files={"file": ("quiz.csv", ANSWERS)})
    gradebook = owner.submit(f"{home}/gradebook", files={"file": ("book.csv", GRADEBOOK)}).url.path
    ids = {
        "upload": preview.url.path.rpartition("/")[2],
        "upload_version": fields_of(preview.text, "/save")[1]["version"][0],
        "gradebook": gradebook.rpartition("/")[2],
        "stamp": fields_of(owner.page(f"{home}/releases"), "/releases")[1]["shown"][0],
    }
    site.visitor().sign_in(owner.user.email)
    owner.secret_from("/account/tokens", label="Spare")
    forgetful, gone = site.person("forgetful@example.org"), site.person("gone@example.org")
    with site.db() as db, writing(db):
        for kind in (CredentialKind.SESSION, CredentialKind.TOKEN):
            held = select(func.max(Credential.id)).filter_by(kind=kind, user_id=owner.user.id)
            ids[kind.value] = db.scalar(held)
        ids["setup_secret"] = credentials.issue(db, CredentialKind.SETUP, None)
        # An account whose address is unconfirmed is invited to a course, not added at once.
        db.execute(update(User).filter_by(id=owner.user.id).values(is_confirmed=False))
    admin.submit(f"/admin/users/{gone.user.id}/deactivate")
    members = f"/courses/{forgetful.user.own_course_id}/members"
    links = {
        "owner_secret": forgetful.secret_from(members, email=owner.user.email, role="viewer"),
        "reset_secret": admin.secret_from(f"/admin/users/{forgetful.user.id}/reset-link"),
        "newcomer_secret": admin.secret_from("/admin/invitations", email="newcomer@example.org"),
    }
    return {
        **ids,
        **{name: link.rpartition("/")[2] for name, link in links.items()},
        "admin_invitation": newest(site, Invitation),
        "user": forgetful.user.id,
        "ownerless": gone.user.own_course_id,
    }


def filled(value, ids):
    """With the `ids` in place of their {names}, at any depth."""
    if isinstance(value, dict):
        return {filled(key, ids): filled(inner, ids) for key, inner in value.items()}
    if isinstance(value, list):
        return [filled(inner, ids) for inner in value]
    return value.format(**ids) if isinstance(value, str) else value
