from tests.support.forms import send
from tests.support.linked_class import LinkedClass
from tests.support.platform import CLAIM, TEACHER, Platform
from tests.support.site import on_one_database


@on_one_database
def test_a_pasted_address_registers_one_platform(site, unregistered, admin, teacher):
    platform, browser = unregistered, site.visitor().browser
    link = admin.secret_from("/admin/platforms/address")
    asked = {"openid_configuration": f"{platform.url}/offer", "registration_token": "once"}
    form = {"offer": asked["openid_configuration"], "token": "once"}

    assert "Register 127.0.0.1?" in browser.get(link, params=asked).text
    assert platform.registered is None
    platform.issuer = "https://someone-else.example"
    assert browser.post(link, data=form).status_code == 403
    platform.issuer, platform.fault = (
        platform.url,
        lambda what, _: (what == "register" and 400) or None,
    )
    assert "status 400" in browser.post(link, data=form).text
    platform.fault = lambda *_: None
    assert "is registered" in browser.post(link, data=form).text
    assert platform.registered["redirect_uris"] == ["http://testserver/lti/launch"]
    assert browser.post(link, data=form).status_code == 403
    assert "Matched (4)" in LinkedClass(platform, teacher, teacher).words("/roster")


@on_one_database
def test_details_are_checked(platform, admin):
    def status(**changes):
        return admin.submit("/admin/platforms", **platform.details(**changes)).status_code

    assert status() == 409
    for address in ("http://lms.example/keys", "lms.example", "https://", "https://[", "file:///x"):
        assert status(client_id="new", keys_url=address) == 422
    assert status(issuer="https://lms.example") == 422, "only a local platform has local addresses"
    assert status(client_id="new") == 200


@on_one_database
def test_two_sites_with_one_issuer_share_no_account(site, platform, linked, admin):
    with Platform.running(platform.tool_keys) as other:
        other.issuer = platform.issuer
        other.enrol("t", TEACHER)
        admin.submit("/admin/platforms", **other.details(client_id="second"))
        page = other.launch(site.visitor().browser, "t", {"aud": "second"})

    assert "Make an account" in page.text


@on_one_database
def test_another_deployment_is_added_and_has_its_own_courses(site, platform, linked, admin):
    browser, second = site.visitor().browser, {f"{CLAIM}deployment_id": "d2"}
    assert "“d2”" in platform.launch(browser, "t", second).text
    send(admin.browser, admin.browser.get("/admin/platforms"), "/1", deployments="d1, d2")

    assert "Link the course" in platform.launch(browser, "t", second).text


@on_one_database
def test_removing_a_platform_keeps_the_exam(platform, linked, admin):
    assert admin.submit("/admin/platforms/1/remove").is_success
    assert "No activity in an LMS opens this exam" in linked.words()


@on_one_database
def test_keys_last_and_the_next_is_published_before_its_turn(site_with, platform, linked, admin):
    used, following = platform.tool_keys()["keys"]
    assert site_with().visitor().browser.get("/lti/jwks").json()["keys"] == [used, following]
    assert used.keys() == {"kty", "n", "e", "kid", "alg", "use"}

    admin.submit("/admin/platforms/rotate")
    after = platform.tool_keys()["keys"]
    assert after[0] == following and after[1] not in (used, following)
    platform.tool_keys = lambda: {"keys": [following]}
    linked.release().read_again()
    linked.send()
    assert platform.grades == linked.right_scores()
