"""An address for every page, found from the application's routes so that none is missed."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx2

from app.domains import domain_modules
from app.main import public
from tests.support.sample_course import SampleCourse, as_usual
from tests.support.site import Visitor

NOT_FOR_READING = {
    *("/livez", "/readyz", "/healthz", "/workz", "/metrics"),
    *("/sso/start", "/sso/callback"),
}
NEED_A_PLATFORM = ("/lti/", "/activities/")
"""`tests/lti` looks at these."""
PARAMETER = re.compile(r"(\w*)\W*\{\w+\}")


class Address(NamedTuple):
    route: str
    path: str
    signed_in: bool = True


def page_routes(method="GET", with_lti=False):
    routers = [public, *(getattr(module, "router", None) for module in domain_modules("pages"))]
    routes = [route for router in routers if router for route in router.routes]
    routes = [one for one in routes if with_lti or not one.path.startswith(NEED_A_PLATFORM)]
    return [one for one in routes if method in one.methods and one.path not in NOT_FOR_READING]


def with_ids(route, ids):
    """A KeyError here means that a new kind of address needs a value in `ids`."""
    path = route.replace(".{format}", ".csv")
    return PARAMETER.sub(lambda found: f"{found[0].split('{')[0]}{ids[found[1]]}", path)


class ServerVisitor(Visitor):
    """Signed in to a real server."""

    def __init__(self, server, email):
        self.browser = httpx2.Client(
            base_url=server.url, follow_redirects=True, timeout=300, trust_env=False
        )
        self.sign_in(email)


def furnish_pages(api, admin, fill=as_usual):
    """Furnish a course for `admin`, who also holds `api`'s token, and list the addresses.

    The page that makes the first admin is left out, since it is gone once there is one.
    """
    course = SampleCourse(api, fill)
    home, ids = course.home, course.ids

    def kept(path, data):
        response = admin.submit(path, files={"file": (fill("file name", "Quiz") + ".csv", data)})
        assert response.status_code == 200, response.text
        return response.url.path

    admin.secret_from("/account/tokens", label=fill("token", "Gradebook sync"), days=30)
    user = api.items(f"/courses/{ids['courses']}/members")[0]["id"]
    upload, gradebook = kept("/uploads", course.file), kept(f"{home}/gradebook", course.gradebook)
    ids = {
        **ids,
        "users": user,
        "uploads": upload.split("/")[-1],
        "gradebooks": gradebook.split("/")[-1],
    }
    marked, reset = course.marked.home, admin.secret_from(f"/admin/users/{user}/reset-link")
    changed = [(*row[:4], row[4] + " Changed.", "") for row in course.rows[:2]]
    course.rows = changed + course.rows[2:]
    signed_out = {
        "/sign-in": ["/sign-in"],
        "/sign-in/code": [],  # `tests/browser/test_accounts.py` gets halfway in.
        "/invitations/{secret}": [urlsplit(course.invitation).path],
        "/setup/{secret}": [],
        "/my/link/{secret}": [urlsplit(course.link).path],
        "/my/{student_id}": [],  # The link leads there.
    }
    special = {
        "/reset/{secret}": [urlsplit(reset).path],  # It opens only in the holder's browser.
        "/audits/{id}/grade": [f"/audits/{course.open_audit['id']}/grade"],
        "/exams/{exam_id}/check": [f"{one}/check" for one in (home, course.under_audit.home)],
        "/exams/{exam_id}/copy/to": [f"{home}/copy/to?target={course.marked.exam['id']}"],
        "/exams/{exam_id}/copy": [f"{marked}/copy?source={course.exam['id']}"],
        "/exams/{exam_id}/plan/forecast": [f"{home}/plan/forecast?amount=5&unit=answers"],
        "/exams/{exam_id}/other-system": [f"{marked}/other-system"],
        "/gradebooks/{file_id}": [f"{gradebook}?item=0"],
        "/gradebooks/{file_id}/filled": [f"{gradebook}/filled?item=0"],
        "/uploads/{upload_id}": [upload, kept(f"{home}/uploads", course.file)],
    }
    addresses = []
    for route in (one.path_format for one in page_routes()):
        paths = {**special, **signed_out}.get(route)
        for path in [with_ids(route, ids)] if paths is None else paths:
            addresses.append(Address(route, path, route not in signed_out))
    return course, addresses


def visit(page, path):
    """Open a page in Playwright, and wait for its parts that load late."""
    response = page.goto(path)
    if path == "/docs":
        page.wait_for_selector(".opblock")
    for _ in range(100):
        if (late := page.query_selector(".loading:visible")) is None:
            break
        late.evaluate("part => part.scrollIntoView()")
        late.wait_for_element_state("hidden")
    page.evaluate("scrollTo(0, 0)")
    return response


def is_whole_page(reply):
    """Neither a download nor a part that htmx fetches."""
    return reply.text.lstrip().lower().startswith("<!doctype html")
