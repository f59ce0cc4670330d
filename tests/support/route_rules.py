"""Who may use each route, with a request that works for them. `furnished` explains the {names}."""

from dataclasses import dataclass
from typing import Any

from tests.support.server import PASSWORD

ANSWERS = b"student,prompt,answer\ns9,Q1,late\n"
GRADEBOOK = b"Student,ID,Section,Quiz (2)\nPoints Possible,,,5\nA,s1,7a,1\n"
HISTORY = b"prompt,predicted,score\nQ1,1,1\n"
TABLE = b"Grade,All\nFail,0-2\nPass,3+\n"
POINTS = b"student,points\ns1,1\n"
NEW_PASSWORD = "another long phrase of words"
PLATFORM = {
    **{"name": "LMS", "issuer": "https://lms.invalid", "client_id": "new"},
    **{f"{name}_url": f"https://lms.invalid/{name}" for name in ("auth", "token", "keys")},
}


@dataclass(frozen=True)
class Call:
    method: str
    address: str
    """`@` stands for the API's prefix."""
    fields: dict[str, Any]
    ends_in: int | None
    """The status for those who may, where it is a refusal whoever asks."""


def get(*addresses, ends_in=None):
    return [Call("GET", address, {}, ends_in) for address in addresses]


def send(request, ends_in=None, **fields):
    return [Call(*request.split(), fields, ends_in)]


def queue(address, response, grade, skip_ends_in=None):
    return [
        *get(address),
        *send(f"POST {address}", response_id=response, points=1),
        *send(f"POST {address}/undo", grade_id=grade),
        *send(f"POST {address}/skip", skip_ends_in, response_id=response),
    ]


def under(stem, ends):
    return get(*(stem + end for end in ends.split()))


EXAM, PROMPT, COURSE = "/exams/{exam}", "/prompts/{prompt}", "/courses/{course}"
ACTIVITY = "/activities/{activity}"
LATE = [{"student": "s9", "prompt": "Q1", "text": "late"}]
RULE = {"weight": [1, 2], "band_name": ["A"], "band_from": [0]}
LEVELS = {name: ["", "", ""] for name in ("name", "description", "feedback")}

ANYONE = [
    *get("/lti/jwks", "/lti/canvas.json"),
    # None of these comes from a platform. `tests/lti` has those that do.
    *get("/lti/login", "/lti/register/none", "/lti/enter/none", ends_in=403),
    *(Call("POST", f"/lti/{end}", {}, 403) for end in ("login", "launch", "choose", "register/x")),
    *(Call("POST", f"/lti/enter/x/{end}", {}, 403) for end in ("new-account", "connect", "course")),
    *get("/docs", "/openapi.json", "/static/site.css", "/livez", "/healthz", "/readyz", "/sign-in"),
    *get("/workz"),
    *send("POST /sign-in", email="teacher@example.org", password=PASSWORD),
    *send("POST /sign-out"),
    *get("/invitations/{newcomer_secret}", "/sign-in/code"),
    # None of these is the holder's browser, or halfway in. `tests/accounts` has those that are.
    *get("/reset/{reset_secret}", ends_in=403),
    *send("POST /reset/{reset_secret}", 403, password=NEW_PASSWORD),
    *send("POST /sign-in/code", 401, code="123456"),
    *send("POST /sign-in/two-step", 401, code="123456"),
    *send("POST /invitations/{newcomer_secret}", password=NEW_PASSWORD),
    *get("/my/link/{link_secret}"),
    *send("POST /my/sign-out"),
    # This install has an admin already, and no single sign-on.
    *get("/setup/{setup_secret}", "/sso/start", "/sso/callback", ends_in=403),
    *send("POST /setup/{setup_secret}", 403, email="first@example.org", password=NEW_PASSWORD),
]

STUDENT = [
    *get("/my/{student}"),
    *send("POST /my/{student}/requests", answer="{students_answer}", reason="Why"),
]
SIGNED_IN = [
    *get("/", "/account", "/courses", "/trash", "/uploads/new", "@/courses", "@/exams", "@/trash"),
    *send("POST /account/password", current=PASSWORD, password=NEW_PASSWORD),
    *get("/account/two-step"),
    *send("POST /account/two-step", 409, code="123456"),
    *send("POST /account/two-step/off", 409, code="123456"),
    *send("POST /account/two-step/codes", 409, code="123456"),
    *send("POST /account/sessions/end-others"),
    *send("POST /account/tokens", label="Script"),
    *send("POST /courses", name="Physics"),
    *send("POST /demo"),
    *get("/students?q=s1"),
    *send("POST @/exams/preview", file=ANSWERS),
]

WHOLE_ACCOUNT = send("POST @/courses", name="Physics")

INVITEE = send("POST /invitations/{owner_secret}/join")

# Anyone else is sent back to their own account, with nothing changed.
HOLDER = [
    *send("POST /account/sessions/{session}/end"),
    *send("POST /account/tokens/{token}/revoke"),
]

MAKER = [
    *get("/uploads/{upload}", "/gradebooks/{gradebook}"),
    *get("/gradebooks/{gradebook}/filled?item=0"),
    *send("POST /gradebooks/{gradebook}/discard"),
    *send("POST /uploads/{upload}/options", parameter="duplicates"),
    *send("POST /uploads/{upload}/save", version="{upload_version}", scale="0, 1"),
    *send("POST /uploads/{upload}/discard"),
]

VIEWER = [
    *get(EXAM, f"@{EXAM}", PROMPT, f"@{PROMPT}", COURSE, f"@{COURSE}", f"@{COURSE}/members"),
    *under(EXAM, "/standing /status /insights /answers /check /other-system /overall /plan /team"),
    *under(EXAM, "/plan/forecast?amount=2&unit=answers /gradebook /results /releases"),
    *under(EXAM, "/releases/1/changes /marks.csv /totals.csv /readiness"),
    *under(f"@{EXAM}", "/readiness /standard"),
    *under(EXAM, "/record /record/marks /record/grades.csv"),
    *get(f"@{PROMPT}/rubric"),
    *under(EXAM, "/hand-back /sheets /requests /set-up /set-up/top /grade /students?q=s"),
    *under(f"@{EXAM}", "/hand-back /regrade-requests /saved-replies /decisions"),
    *under(PROMPT, "/curve /mistakes /teach/advice"),
    *get(f"{EXAM}/reader", f"@{EXAM}/reader", f"@{PROMPT}/readings"),
    *get("@/responses/{free}", f"@{EXAM}/feed", f"@{EXAM}/scores?prompt={{prompt}}&student=s1"),
    *get("/responses/{free}", "/responses/{free}/writer", "@/responses/{free}/explanation"),
    *get("/students/{student}", "/students/{student}/sheet", "@/students/{student}"),
    *get("/audits/{audit}/report", "@/audits/{audit}", "@/audits/{audit}/report"),
    *under(f"@{EXAM}", "/status /audits /audit-sizes /confusion /assignments /second-marking"),
    *under(f"@{EXAM}", "/review/budget /review/forecast /review/split?grades=2"),
    *under(f"@{EXAM}", "/overall /overall/outside-points /overall/distribution"),
    *under(f"@{EXAM}", "/scores /totals /marks.csv /totals.csv /students/lookup?student=s1"),
    *under(f"@{EXAM}", "/releases /releases/1 /releases/1/changes"),
    *under(f"@{EXAM}", "/record /record/marks /record/grades.csv"),
    *send("POST /account/tokens", label="Script", course="{course}"),
    *send(f"POST {EXAM}/overall/preview", **RULE),
    *send(f"POST {EXAM}/gradebook", file=GRADEBOOK),
    *send(f"POST @{EXAM}/gradebook", file=GRADEBOOK, item="Quiz (2)"),
    *send(f"POST @{EXAM}/gradebook/preview", file=GRADEBOOK, item="Quiz (2)"),
    *send(f"POST @{PROMPT}/predictions", text="it melts"),
    *get(f"@{PROMPT}/key", ends_in=404),
]

GRADER = [
    *queue(f"{PROMPT}/teach", "{free}", "{own_grade}"),
    *queue(f"{EXAM}/review", "{free}", "{own_grade}"),
    *queue(f"{EXAM}/continue", "{free}", "{own_grade}"),
    *queue(f"{EXAM}/second", "{offered}", "{own_grade}", skip_ends_in=409),
    *queue("/audits/{open_audit}/grade", "{sampled}", "{own_audit_grade}", skip_ends_in=409),
    *queue(f"{EXAM}/inbox", "{asked}", "{own_grade}"),
    *queue(f"{EXAM}/follow-up", "{free}", "{own_grade}"),
    *get(f"@{EXAM}/follow-up/next"),
    *send("POST @/regrade-requests/{request}/decision", points=1),
    *send("POST @/responses/{free}/follow-up", points=1),
    *send(f"POST {EXAM}/replies/{{reply}}/remove"),
    *send(f"DELETE @{EXAM}/saved-replies/{{reply}}"),
    *send(f"POST {EXAM}/second/stop"),
    *under(EXAM, "/groups /groups/done /slips"),
    *get(f"{PROMPT}/groups", "/responses/{free}/guess", "@/responses/{reviewed}/review-reason"),
    *send(f"POST {PROMPT}/groups", mark="{free}:0:0:1=1"),
    *send(f"POST {EXAM}/groups/undo", grade_id="{own_grade}"),
    *send(f"POST {EXAM}/answers", mark="{free}:0:0:1=1"),
    *send(f"POST {EXAM}/answers", undo="{own_grade}"),
    *send(f"POST {EXAM}/slips", mark="{free}:0:0:1=1"),
    *send(f"POST {EXAM}/slips", first="{free}", second="{offered}"),
    *send(f"POST {EXAM}/slips", undo="{own_grade}"),
    *send("POST /responses/{free}/comment", comment="Good"),
    *send("POST /responses/{free}/flag", note="Copied?"),
    *send(f"POST {PROMPT}/comments/{{comment}}/remove"),
    *send("POST /responses/{free}/regrade", points=1, reason="Why", over=0, scale_version=0),
    *send("POST /responses/{apart}/rejoin", over="{apart_grade}"),
    *send("POST @/responses/{apart}/rejoin"),
    *get(f"@{PROMPT}/next", f"@{EXAM}/review/next", f"@{EXAM}/second/next"),
    *get("@/audits/{open_audit}/next"),
    *send(f"DELETE @{EXAM}/second/claim"),
    *send("POST @/responses/{free}/grades", points=1),
    *send("POST @/responses/{offered}/grades", points=1, replaces="{offered_grade}"),
    *send(f"POST @{EXAM}/grades", grades=[{"response": "{free}", "points": 1}]),
    *send("POST @/grades/{own_grade}/undo"),
    *send("POST @/responses/{free}/regrades", points=1, reason="Why"),
    *send("PUT @/responses/{free}/comment", comment="Good"),
    *send("PUT @/responses/{free}/flag", flag="Copied?"),
]

OWNER = [
    *under(COURSE, "/record /record.csv"),
    *under(EXAM, "/lms?activity={activity} /lms/roster?activity={activity}"),
    *get(ACTIVITY, f"{ACTIVITY}/progress"),
    *send(f"POST {ACTIVITY}/exam", exam="{checked}"),
    *send(f"POST {ACTIVITY}/unmatch", learner="{learner}"),
    *send(f"POST {ACTIVITY}/send", 409, shown="none"),
    *send(f"POST {ACTIVITY}/column", 409),
    *(
        Call("POST", f"{ACTIVITY}/{end}", {}, None)
        for end in ("read", "matches", "choices", "stop", "unlink-course")
    ),
    *send(f"POST {COURSE}/name", name="Physics"),
    *send(f"POST {COURSE}/members", email="new@example.org", role="owner"),
    *send(f"POST {COURSE}/members/{{member}}/role", role="owner"),
    *send(f"POST {COURSE}/members/{{member}}/remove"),
    *send(f"POST {COURSE}/invitations/{{invitation}}/withdraw"),
    *under(EXAM, "/copy?source={checked} /copy/to?target={checked} /uploads/new"),
    *under(EXAM, "/agreement /differences"),
    *send(f"POST {EXAM}/copy", source="{checked}", prompt="{prompt}", earlier="{checked_prompt}"),
    *send(f"POST {EXAM}/check", size=1, scope="{prompt}"),
    *send("POST /audits/{open_audit}/abandon"),
    *send(f"POST {EXAM}/retrain"),
    *send(f"POST {EXAM}/rename", name="Test"),
    *send(f"POST {EXAM}/delete"),
    *send(f"POST {EXAM}/set-up"),
    *send(f"POST {EXAM}/other-system", file=HISTORY),
    *send(f"POST {EXAM}/other-system/forget"),
    *send(f"POST {EXAM}/overall", **RULE),
    *send(f"POST {EXAM}/overall/table", file=TABLE),
    *send(f"POST {EXAM}/overall/table/remove"),
    *send(f"POST {EXAM}/overall/outside-points", file=POINTS),
    *send(f"POST {EXAM}/overall/outside-points/remove"),
    *send(f"POST {EXAM}/overall/gaps", count_as_zero="true"),
    *send(f"POST {EXAM}/plan", amount=1, unit="answers"),
    *send(f"POST {EXAM}/plan/lift"),
    *send(f"POST {EXAM}/standard", right=95, wrongly_failed=0),
    *send(f"PUT @{EXAM}/standard", right=0.95),
    *send(f"POST {EXAM}/releases", shown="{stamp}", accept="true"),
    *send(f"POST {EXAM}/second-marking", percent=10),
    *send(f"POST {EXAM}/uploads", file=ANSWERS),
    *under(PROMPT, "/copy /settings /key"),
    *send(f"POST {PROMPT}/key", do="save", words="it melts"),
    *send(f"POST {PROMPT}/key/preview", words="it melts"),
    *get(f"{PROMPT}/rubric"),
    *send(f"POST {PROMPT}/rubric", add="true"),
    *send(f"POST {PROMPT}/rubric/remove"),
    *send(f"POST {PROMPT}/rubric/draft", 409),
    *send(f"POST @{PROMPT}/rubric/preview", 409),
    *send(f"PUT @{PROMPT}/rubric", items=[{"text": "Says why", "points": 2}]),
    *send(f"DELETE @{PROMPT}/rubric"),
    *send(f"POST {PROMPT}/examples/remove"),
    *send(f"POST {PROMPT}/encoder/remove"),
    *send(f"POST {EXAM}/reader", 409, shown="none is set up"),
    *send(f"POST {EXAM}/reader/stop"),
    *send(f"POST {EXAM}/reader/forget"),
    *send(f"PUT @{EXAM}/reader", enabled=False),
    *send(f"DELETE @{EXAM}/reader"),
    *send(f"PUT @{PROMPT}/readings", reader="Ours", items=[{"student": "s1", "points": 1}]),
    *send(f"POST {PROMPT}/settings", strategy="default", text="Why?"),
    *send(f"POST {PROMPT}/scale", scale_version=0, points=[0, 1, 2], **LEVELS),
    *send(f"POST {PROMPT}/graders", graders=["{member}"]),
    *send("POST /responses/{disputed}/settle", points=1, over="{disputed_grade}", scale_version=0),
    *under("/students/{student}", "/data /data.json"),
    *send("POST /students/{student}/erase", end_freeze=True),
    *send(f"POST {EXAM}/hand-back", withdrawn=True),
    *send(f"PATCH @{EXAM}/hand-back", withdrawn=True),
    *send(f"POST {EXAM}/student-links", shape="slips"),
    *send(f"POST @{EXAM}/student-links"),
    *send("POST /students/{student}/link"),
    *send("POST @/responses/{free}/regrade-requests", reason="Why"),
    *send(f"POST {EXAM}/decisions/release", shown="{decisions_stamp}"),
    *send(f"POST @{EXAM}/decisions/release"),
    *send("POST /trash/{deleted}/restore"),
    *send("POST /trash/{deleted}/delete"),
    *under(f"@{COURSE}", "/invitations /record /record.csv"),
    *send(f"PATCH @{COURSE}", name="Physics"),
    *send(f"POST @{COURSE}/members", email="new@example.org", role="owner"),
    *send(f"PATCH @{COURSE}/members/{{member}}", role="owner"),
    *send(f"DELETE @{COURSE}/members/{{member}}"),
    *send(f"DELETE @{COURSE}/invitations/{{invitation}}"),
    *under(f"@{EXAM}", "/agreement /differences"),
    *send(f"PATCH @{EXAM}", name="Test"),
    *send(f"DELETE @{EXAM}"),
    *send(
        f"POST @{EXAM}/copy",
        source="{checked}",
        prompts=[{"prompt": "{prompt}", "source": "{checked_prompt}"}],
    ),
    *send(f"POST @{EXAM}/audits", size=1, prompt="{prompt}"),
    *send("POST @/audits/{open_audit}/abandon"),
    *send(f"DELETE @{EXAM}/freeze"),
    *send(f"PUT @{EXAM}/review/budget", count=1),
    *send(f"PUT @{EXAM}/history", file=HISTORY),
    *send(f"DELETE @{EXAM}/history"),
    *send(f"PUT @{EXAM}/overall", weights={"{prompt}": 2}),
    *send(f"PUT @{EXAM}/overall/table", file=TABLE),
    *send(f"DELETE @{EXAM}/overall/table"),
    *send(f"PUT @{EXAM}/overall/outside-points", file=POINTS),
    *send(f"DELETE @{EXAM}/overall/outside-points"),
    *send(f"PUT @{EXAM}/overall/gaps", count_as_zero=True),
    *send(f"POST @{EXAM}/releases", note="Final"),
    *send(f"PUT @{EXAM}/second-marking", percent=10),
    *send(f"POST @{EXAM}/uploads", file=ANSWERS),
    *send(f"POST @{EXAM}/uploads/preview", file=ANSWERS),
    *send(f"POST @{EXAM}/responses", items=LATE),
    *send(f"POST @{EXAM}/responses/preview", items=LATE),
    *send(f"PATCH @{PROMPT}", text="Why?"),
    *send(f"PUT @{PROMPT}/scale", levels=[{"points": points} for points in range(4)]),
    *send(f"PUT @{PROMPT}/graders", graders=["{member}"]),
    *send(f"DELETE @{PROMPT}/examples"),
    *send(f"PUT @{PROMPT}/key", kind="words", accepted=["it melts"]),
    *send(f"DELETE @{PROMPT}/key"),
    *send("POST @/responses/{disputed}/settle", points=1),
    *under("@/students/{student}", "/export /erasure"),
    *send("DELETE @/students/{student}?end_freeze=true"),
    *send("POST @/trash/{deleted}/restore"),
    *send("DELETE @/trash/{deleted}"),
]

OWNER_OR_ADMIN = [
    *send("POST /uploads", file=ANSWERS, course="{course}"),
    *send("POST /uploads/pasted", answers="Ann: ice", shape="named", course="{course}"),
    *send("POST @/exams", file=ANSWERS, name="Quiz", course="{course}"),
    *send(
        "POST @/exams/json", name="Quiz", course="{course}", prompts=[{"name": "Q1"}], items=LATE
    ),
]

ADMIN = [
    *get("/admin", "/admin/record", "/admin/record.csv", "/admin/users/{user}", "/metrics"),
    *send("POST /admin/invitations", email="new@example.org"),
    *get("/admin/platforms", "/admin/sign-in"),
    *send("POST /admin/sign-in/two-step", on=False),
    *send("POST /admin/sign-in/passwords", on=True),
    *send("POST /admin/platforms", **PLATFORM),
    *send("POST /admin/platforms/address"),
    *send("POST /admin/platforms/rotate"),
    *send("POST /admin/platforms/1", **PLATFORM),
    *send("POST /admin/platforms/1/remove"),
    *send("POST /admin/invitations/{admin_invitation}/withdraw"),
    *send("POST /admin/users/{user}/reset-link"),
    *send("POST /admin/users/{user}/make-admin"),
    *send("POST /admin/courses/{ownerless}/owner", email="forgetful@example.org"),
]

PEOPLE = ("anonymous", "outsider", "admin", "viewer", "grader", "owner", "read-only", "elsewhere")
"""The admin is not in the course. The last two are the owner's tokens: one read-only, and one
tied to another course."""

STUDENTS = ("student", "classmate")
"""Each holds their own link. They fare as anyone anonymous, but for the first in `STUDENT`."""
OK = None
# fmt: off
RULES = [
    # calls          anon outsider admin viewer grader owner read-only elsewhere
    (ANYONE,         (OK,  OK,     OK,   OK,    OK,    OK,   OK,       OK)),
    (STUDENT,        (403, 403,    403,  403,   403,   403,  403,      403)),
    (SIGNED_IN,      (401, OK,     OK,   OK,    OK,    OK,   OK,       OK)),
    (WHOLE_ACCOUNT,  (401, OK,     OK,   OK,    OK,    OK,   403,      403)),
    (INVITEE,        (401, 403,    403,  403,   403,   OK,   403,      403)),
    (HOLDER,         (401, 303,    303,  303,   303,   OK,   404,      404)),
    (MAKER,          (401, 404,    404,  404,   404,   OK,   404,      404)),
    (VIEWER,         (401, 404,    404,  OK,    OK,    OK,   OK,       404)),
    (GRADER,         (401, 404,    404,  403,   OK,    OK,   403,      404)),
    (OWNER,          (401, 404,    404,  403,   403,   OK,   403,      404)),
    (OWNER_OR_ADMIN, (401, 404,    OK,   403,   403,   OK,   403,      404)),
    (ADMIN,          (401, 403,    OK,   403,   403,   403,  403,      403)),
]
# fmt: on
