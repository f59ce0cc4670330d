import base64
import time

from joserfc.jwk import RSAKey

from app.lti import launches
from app.lti.models import Arrival
from app.tables import now
from tests.accounts.phone import Phone, recovery_codes
from tests.support.every_page import page_routes
from tests.support.forms import fields_of, send, text_of
from tests.support.platform import ASSISTANT, CLAIM, ROLE, SPEC, STUDENT, TEACHER, key_named
from tests.support.site import on_one_database

DEEP_LINK = f"{SPEC}/lti-dl/claim/"


def roles_in(teacher, linked):
    members = teacher.items(f"/courses/{linked.exam['course']}/members")
    return {member["email"]: member["role"] for member in members}


def newcomer(site, platform, subject, roles):
    platform.enrol(subject, roles, email=f"{subject}@example.org")
    visitor = site.visitor()
    return visitor, send(visitor.browser, platform.launch(visitor.browser, subject), "/new-account")


def test_a_launch_is_refused_unless_fresh_signed_and_ours(site, platform, linked):
    at = int(time.time())
    wrong = {
        "expired": {"iat": at - 200, "exp": at - 100},
        "old, and never expiring": {"iat": at - 3600, "exp": at + 10**6},
        "from the future": {"iat": at + 3600, "exp": at + 3660},
        "without an expiry": {"exp": None},
        "another client": {"aud": "other"},
        "for two, and ours is not the party": {"aud": ["client", "other"], "azp": "other"},
        "naming ours only as the party": {"aud": "other", "azp": "client"},
        "another issuer": {"iss": "https://elsewhere.example"},
        "another deployment": {f"{CLAIM}deployment_id": "d2"},
        "another nonce": {"nonce": "0" * 64},
        "another version": {f"{CLAIM}version": "1.1"},
        "nobody": {"sub": ""},
        "no course": {f"{CLAIM}context": None},
    }
    visitor = site.visitor()
    browser = visitor.browser
    statuses = {why: platform.launch(browser, "t", one).status_code for why, one in wrong.items()}
    forged = RSAKey.import_key({**key_named("second").as_dict(private=True), "kid": "first"})
    statuses["forged"] = platform.launch(browser, "t", key=forged).status_code
    statuses["unknown key"] = platform.launch(browser, "t", key=key_named("second")).status_code
    form = platform.signed_launch(browser, "t")
    unsigned = base64.urlsafe_b64encode(b'{"alg":"none"}').decode().rstrip("=")
    for token in ("", "a.b.c", f"{unsigned}.{form['id_token'].split('.')[1]}."):
        statuses[token] = browser.post("/lti/launch", data={**form, "id_token": token}).status_code

    assert statuses == dict.fromkeys(statuses, 403)
    assert not visitor.is_signed_in()
    assert browser.post("/lti/launch", data=form).url.path == linked.home
    assert "used already" in browser.post("/lti/launch", data=form).text


@on_one_database
def test_a_launch_ends_only_in_the_browser_that_began_it_and_received_it(site, platform, linked):
    own, other = site.visitor(), site.visitor()
    form = platform.signed_launch(own.browser, "t")
    refused = other.browser.post("/lti/launch", data=form)

    assert "another browser" in refused.text
    assert own.browser.post("/lti/launch", data=form).status_code == 403
    assert not own.is_signed_in() and not other.is_signed_in()
    site.change(Arrival, expires_at=now())
    assert own.browser.get(refused.url).status_code == 403


@on_one_database
def test_a_platforms_new_key_is_fetched(site, platform, linked, monkeypatch):
    platform.key = key_named("second")
    monkeypatch.setattr(launches, "KEYS_REFETCHED_SECONDS", 0)

    assert platform.launch(site.visitor().browser, "t").url.path == linked.home


@on_one_database
def test_an_address_alone_opens_no_account(site, platform, admin):
    platform.enrol("thief", TEACHER, email=admin.user.email.upper())
    visitor = site.visitor()
    page = platform.launch(visitor.browser, "thief")
    here = page.url.path

    assert "Sign in to show that it is yours" in page.text
    assert visitor.submit(f"{here}/new-account").status_code == 409
    assert visitor.submit(f"{here}/connect").url.path == "/sign-in"
    visitor.submit(f"{here}/course")
    assert not visitor.is_signed_in()
    assert admin.submit(f"{here}/connect").status_code == 403, "a link passed on connects nothing"


@on_one_database
def test_an_account_made_by_a_launch_is_not_reached_by_its_address(site, platform, linked, admin):
    visitor, page = newcomer(site, platform, "new", TEACHER)
    members = f"/courses/{admin.user.own_course_id}/members"

    assert page.url.path == linked.home
    assert "/invitations/" in admin.secret_from(members, email="new@example.org", role="viewer")
    admin.submit(f"/admin/users/{linked.teacher.user.id + 1}/deactivate")
    assert platform.launch(visitor.browser, "new").status_code == 403


def test_roles_follow_the_platform(site, platform, linked, teacher):
    visitor, _ = newcomer(site, platform, "new", TEACHER)
    held = [roles_in(teacher, linked)["new@example.org"]]
    institution = "http://purl.imsglobal.org/vocab/lis/v2/institution/person#Instructor"
    for roles in (ASSISTANT, [*STUDENT, institution], TEACHER, [f"{ROLE}#Mentor"], TEACHER):
        platform.enrol("new", roles)
        platform.launch(visitor.browser, "new")
        held.append(roles_in(teacher, linked).get("new@example.org"))
    assert held == ["owner", "grader", None, "owner", None, "owner"]

    linked.read_again()
    for subject in ("new", "t"):
        del platform.people[subject]
        linked.read_again()
        assert roles_in(teacher, linked) == {teacher.user.email: "owner"}, "the last owner stays"


@on_one_database
def test_only_a_teacher_links_a_course_and_only_to_their_own(site, platform, teacher):
    assert newcomer(site, platform, "helper", ASSISTANT)[1].status_code == 403
    visitor, page = newcomer(site, platform, "new", TEACHER)
    taken = send(visitor.browser, page, "/course", course=teacher.user.own_course_id)

    assert taken.status_code == 403
    assert "linked to Physics 7" in text_of(send(visitor.browser, page, "/course").text)


@on_one_database
def test_a_students_launch_reaches_nothing_of_a_teachers(site, platform, linked, teacher):
    linked.release()
    other_page = platform.launch(site.visitor().browser, "u2")
    student = site.visitor()
    student.sign_in(teacher.user.email)
    posted = student.browser.post(
        "/lti/launch", data=platform.signed_launch(student.browser, "u1"), follow_redirects=False
    )
    here = posted.headers["Location"]
    for step in ("connect", "new-account"):
        assert student.submit(f"{here}/{step}", email="x@example.org").status_code == 403
    page = student.browser.get(here)

    assert "answer of pupil 1." in page.text and "pupil 2" not in page.text
    assert not student.is_signed_in(), "the teacher's sign-in in that browser has ended"
    assert "pupil 2" not in student.browser.get(other_page.url).text
    about_ours = ("/exams/", "/prompts/", "/students/", "/responses/", "/activities/", "/admin")
    routes = [one for one in page_routes(with_lti=True) if one.path.startswith(about_ours)]
    for route in routes:
        path = route.path_format.format(**dict.fromkeys(route.param_convertors, 1))
        assert student.browser.get(path).url.path == "/sign-in", path
    assert len(routes) > 30
    assert student.browser.get(f"/api/v1{linked.home}").status_code == 401


@on_one_database
def test_a_teachers_launch_opens_only_the_courses_launched(site, platform, linked, teacher, admin):
    admin.submit(f"/admin/users/{teacher.user.id}/make-admin")
    private = teacher.post("/courses", name="Private")["id"]
    exam = teacher.upload([("a", "Q", "yes")], "Unlinked", course=private)
    visitor, second = site.visitor(), {f"{CLAIM}context": {"id": "c2", "title": "Chemistry"}}
    assert platform.launch(visitor.browser, "t").url.path == linked.home

    assert visitor.browser.get(f"/exams/{exam['id']}").status_code == 404
    assert "Unlinked" not in visitor.page("/") and "Private" not in visitor.page("/courses")
    assert "/account/tokens" not in visitor.page("/account")
    closed = [
        (method, route.path_format.format(**dict.fromkeys(route.param_convertors, 1)))
        for method in ("GET", "POST")
        for route in page_routes(method)
        if route.path.startswith(("/account/", "/admin"))
    ]
    assert len(closed) > 20
    for method, path in [*closed, ("POST", "/courses")]:
        sent = visitor.browser.request(method, path, data={"csrf": visitor.csrf(), "name": "New"})
        assert sent.status_code == 403, path
    reset = admin.secret_from(f"/admin/users/{teacher.user.id}/reset-link")
    assert visitor.browser.get(reset).status_code == 403

    page = platform.launch(visitor.browser, "t", second)
    assert "Private" not in page.text
    assert send(visitor.browser, page, "/course", course=private).status_code == 403
    send(visitor.browser, page, "/course")
    assert "Chemistry" in visitor.page("/courses") and visitor.browser.get(linked.home).is_success
    platform.launch(teacher.browser, "t")
    assert "Private" in teacher.page("/courses"), "a whole sign-in stays whole"


@on_one_database
def test_a_launch_takes_the_second_step_too(site, platform, linked, teacher, admin, monkeypatch):
    visitor, phone = site.visitor(), Phone(monkeypatch)
    phone.set_up(admin)
    admin.submit("/admin/sign-in/two-step", on=True)
    assert platform.launch(visitor.browser, "t").url.path == "/sign-in", "an LMS adds no phone"
    assert "Set up two-step" in newcomer(site, platform, "new", TEACHER)[1].text

    phone.scan(teacher.sign_in(teacher.user.email).text)
    shown = teacher.submit("/sign-in/two-step", code=phone.code())
    page = platform.launch(visitor.browser, "t")
    assert not visitor.is_signed_in()
    code = recovery_codes(shown.text)[0]
    assert send(visitor.browser, page, "/sign-in/code", code=code).url.path == linked.home
    assert "came in from your LMS" in visitor.page("/account")


@on_one_database
def test_an_account_with_no_other_way_in_changes_its_phone(site, platform, linked, monkeypatch):
    (visitor, _), phone = newcomer(site, platform, "new", TEACHER), Phone(monkeypatch)
    assert "/account/two-step" in visitor.page("/account")
    assert len(phone.set_up(visitor, current=phone.set_up(visitor)[0])) == 10
    assert visitor.submit("/account/tokens", label="Script").status_code == 403

    platform.launch(visitor.browser, "t")
    assert visitor.browser.get("/account/two-step").status_code == 403


def asks_to_place(platform):
    asked = {"deep_link_return_url": f"{platform.url}/back?a=1&b=2", "data": "kept"}
    return {
        f"{CLAIM}message_type": "LtiDeepLinkingRequest",
        f"{DEEP_LINK}deep_linking_settings": asked,
    }


@on_one_database
def test_a_deep_link_places_an_exam_of_the_linked_course_alone(site, platform, linked, admin):
    foreign, browser = admin.upload([("a", "Q", "yes")], "Not ours"), site.visitor().browser
    assert platform.launch(browser, "u1", asks_to_place(platform)).status_code == 403
    page = platform.launch(browser, "t", asks_to_place(platform))
    browser.cookies.clear()

    assert "Not ours" not in page.text
    assert send(browser, page, "/choose", exam=foreign["id"]).status_code == 404
    back = send(browser, page, "/choose")
    claims = platform.from_tool(fields_of(back.text, "b=2")[1]["JWT"][0])
    [item] = claims[f"{DEEP_LINK}content_items"]
    assert (claims[f"{DEEP_LINK}data"], item["lineItem"]["scoreMaximum"]) == ("kept", 6)
    assert back.headers["Content-Security-Policy"].endswith(f"form-action 'self' {platform.url}")
    assert send(browser, page, "/choose").status_code == 403

    def opens(link, custom):
        changes = {f"{CLAIM}resource_link": {"id": link}, f"{CLAIM}custom": custom}
        return platform.launch(browser, "t", changes).url.path

    assert opens("r2", item["custom"]) == linked.home
    assert opens("r3", dict.fromkeys(item["custom"], foreign["id"])).startswith("/activities/")


@on_one_database
def test_only_the_platforms_routes_may_be_framed_and_they_set_no_sign_in_cookie(site, platform):
    browser, framed = site.visitor().browser, set()
    for method in ("GET", "POST"):
        for route in page_routes(method, with_lti=True):
            browser.cookies.clear()
            path = route.path_format.format(**dict.fromkeys(route.param_convertors, 1))
            headers = browser.request(method, path, follow_redirects=False).headers
            policy = headers["Content-Security-Policy"]
            if "frame-ancestors 'none'" not in policy or "X-Frame-Options" not in headers:
                framed.add(route.path)
                assert "Set-Cookie" not in headers

    assert framed == {"/lti/login", "/lti/launch", "/lti/choose", "/lti/register/{secret}"}
    in_frame = browser.post("/lti/login", data={"iss": platform.issuer, "login_hint": '"><b>'})
    assert "Open in a new window" in in_frame.text and "<b>" not in in_frame.text
