from typing import Annotated

from anyio.from_thread import start_blocking_portal
from fastapi import Form, Request

from app.formats.limits import MAX_FILE_BYTES, MAX_QUESTIONS, MEGABYTE
from app.web import bodies, rates
from app.web.pages import page_router
from tests.support.server import PASSWORD
from tests.support.site import on_one_database

pytestmark = on_one_database

JSON, MULTIPART = "application/json", "multipart/form-data; boundary=b"


def test_a_form_needs_its_own_browsers_token_and_our_own_origin(site, teacher):
    def create(headers=None, **fields):
        sent = teacher.browser.post("/courses", data={"name": "Biology", **fields}, headers=headers)
        return sent.status_code

    assert create() == create(csrf="é") == create(csrf=site.visitor().csrf()) == 403
    assert create({"Sec-Fetch-Site": "same-site"}, csrf=teacher.csrf()) == 403
    assert len(teacher.items("/courses")) == 1
    assert create(csrf=teacher.csrf()) == create({"X-CSRF-Token": teacher.csrf()}) == 200
    stranger = site.visitor().browser
    sent = stranger.post("/sign-in", data={"email": teacher.user.email, "password": PASSWORD})
    assert sent.status_code == 403


def test_every_answer_has_the_safety_headers_even_a_crash(site):
    site.app.get("/crash")(lambda: 1 / 0)
    browser = site.visitor(raise_server_exceptions=False).browser
    for path, status in [("/sign-in", 200), ("/api/v1/courses", 401), ("/x", 404), ("/crash", 500)]:
        response = browser.get(path)
        policy = response.headers["Content-Security-Policy"]
        assert response.status_code == status
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        assert response.headers["Cache-Control"] == "no-store"
        assert "Strict-Transport-Security" not in response.headers


def test_tls_is_believed_from_trusted_proxies_and_the_public_url(site_with):
    site = site_with(trusted_proxies="192.0.2.0/28")

    def is_secure(peer):
        browser = site.visitor(client=(peer, 1)).browser
        headers = browser.get("/sign-in", headers={"X-Forwarded-Proto": "https"}).headers
        cookie = headers["Set-Cookie"]
        assert "HttpOnly" in cookie
        assert "SameSite=lax" in cookie
        return {"Secure" in cookie, "__Host-" in cookie, "Strict-Transport-Security" in headers}

    assert is_secure("192.0.2.1") == is_secure("127.0.0.1") == {True}
    assert is_secure("192.0.2.99") == {False}
    site.settings.public_url = "https://marks.example.org"
    assert is_secure("192.0.2.99") == {True}

    site.settings.public_url = None
    site.person("teacher@example.org")
    visitor = site.visitor(base_url="https://testserver")
    visitor.sign_in("teacher@example.org")
    assert visitor.is_signed_in()
    visitor.submit("/sign-out")
    assert not visitor.is_signed_in()


def test_only_our_own_host_names_are_answered(site_with):
    site = site_with(public_url="http://marks.example.org", trusted_hosts="*.staff.example.org")

    def get(reached_at, host, path="/docs"):
        browser = site.visitor(base_url=f"http://{reached_at}").browser
        return browser.get(path, headers={"Host": host})

    for host in (
        "localhost:80",
        "[::1]:80",
        "192.0.2.1",
        "Marks.example.org.",
        "a.staff.example.org",
    ):
        assert get("127.0.0.1", host).status_code == 200, host
    for host in (
        "rebound.example.org",
        "localhost.example.org",
        "localhost@example.org",
        "web",
        "",
    ):
        assert "MARKBOUND_TRUSTED_HOSTS" in get("127.0.0.1", host).text, host
    assert get("192.0.2.1", "web:8000").status_code == 200
    assert get("192.0.2.1", "rebound.example.org").status_code == 400
    assert get("192.0.2.1", "rebound.example.org", "/healthz").status_code == 200


def test_requests_are_limited_by_account_and_by_address(site_with):
    site = site_with(account_requests_per_minute=3, address_requests_per_minute=20)
    teacher, other = site.person("teacher@example.org"), site.person("other@example.org")
    calls = [teacher.client.get("/courses") for _ in range(3)]
    assert [call.status_code for call in calls] == [200, 200, 429]
    assert 0 < int(calls[-1].headers["Retry-After"]) <= 60
    assert other.client.get("/courses").status_code == 200

    def get(peer, path="/docs", **headers):
        return site.visitor(client=(peer, 1)).browser.get(path, headers=headers).status_code

    assert [get(f"2001:db8::{n}") for n in range(21)] == [200] * 20 + [429]
    assert get("2001:db8::1", **{"X-Forwarded-For": "192.0.2.1"}) == 429
    assert get("2001:db8::1", "/healthz") == get("192.0.2.1") == 200


def test_a_limit_lifts_a_minute_after_the_first_request(site_with, monkeypatch):
    seconds = 0
    monkeypatch.setattr(rates, "monotonic", lambda: seconds)
    visitor = site_with(address_requests_per_minute=1).visitor()
    visitor.page("/docs")
    seconds = 45
    assert visitor.browser.get("/docs").headers["Retry-After"] == "15"
    seconds = 60
    visitor.page("/docs")


def send_endless_body(app, path, headers):
    """The status, and how many megabytes the application took before it answered."""
    taken, messages = 0, []

    async def receive():
        nonlocal taken
        taken += 1
        start = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
        return {"type": "http.request", "body": start.ljust(MEGABYTE), "more_body": True}

    async def send(message):
        messages.append(message)

    pairs = [
        (k.lower().encode(), str(v).encode()) for k, v in {"Host": "localhost", **headers}.items()
    ]
    scope = {"type": "http", "method": "POST", "scheme": "http", "query_string": b""}
    # On its own thread, because the browser tests leave an event loop running on this one.
    with start_blocking_portal() as portal:
        portal.call(app, {**scope, "path": path, "headers": pairs}, receive, send)
    return messages[0]["status"], taken


def test_big_bodies_are_refused_without_being_read(site, teacher, monkeypatch):
    token = {"Authorization": teacher.client.headers["Authorization"]}

    def send(path, media_type, length=None, **headers):
        declared = {} if length is None else {"Content-Length": length}
        return send_endless_body(
            site.app, path, {"Content-Type": media_type, **declared, **headers}
        )

    assert send("/api/v1/courses", JSON, 6 * MEGABYTE) == (413, 0)
    assert send("/api/v1/courses", JSON, **token) == (413, 6)
    assert send("/sign-in", "application/x-www-form-urlencoded") == (413, 6)
    assert send("/api/v1/exams", MULTIPART, 2 * MAX_FILE_BYTES) == (413, 0)
    assert send("/api/v1/exams", MULTIPART, 6 * MEGABYTE) == (401, 0)
    assert send("/api/v1/exams", MULTIPART) == (401, 0)
    assert send("/sign-in", MULTIPART) == (303, 0)
    monkeypatch.setattr(bodies, "MAX_FILE_BYTES", 8 * MEGABYTE)
    assert send("/api/v1/exams", MULTIPART, **token) == (413, 10)

    big = {"unused": ("big.csv", bytes(6 * MEGABYTE))}
    assert teacher.submit("/courses", files=big, name="Biology").status_code == 200


def test_unsound_json_is_refused_cleanly(teacher):
    def create(content):
        return teacher.client.post("/courses", content=content, headers={"Content-Type": JSON})

    for value in (
        b"[" * 100_000,
        b"NaN",
        b"-Infinity",
        b'"\\ud800"',
        b'"\xff"',
        b"1" * 10_000,
        b"",
    ):
        refused = create(b'{"name": "Biology", "other": %s}' % value)
        assert refused.status_code == 422
        assert refused.headers["Content-Type"] == "application/problem+json"
    assert create(b'\xef\xbb\xbf{"name": "\\ud83c\\udf31"}').json()["name"] == "\N{SEEDLING}"


def test_a_form_can_have_many_fields_for_each_question(site):
    router = page_router()

    @router.post("/declared")
    def declared(scale: Annotated[list[str], Form()]):
        return len(scale)

    @router.post("/read-by-hand")
    async def read_by_hand(request: Request):
        return len((await request.form()).getlist("scale"))

    site.app.include_router(router)
    scales = ["0, 1, 2"] * (3 * MAX_QUESTIONS)
    for path in ("/declared", "/read-by-hand"):
        assert site.visitor().submit(path, scale=scales).json() == len(scales)
