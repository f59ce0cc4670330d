from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import select, update

from app.accounts.models import Credential, Guesses
from app.db import writing
from app.tables import now
from tests.accounts.phone import recovery_codes
from tests.support.server import PASSWORD
from tests.support.site import on_one_database

NEW_PASSWORD = "a different password"


def halfway_in(site, person):
    visitor = site.visitor()
    assert visitor.sign_in(person.user.email).url.path == "/sign-in/code"
    assert not visitor.is_signed_in()
    return visitor


def gets_in(visitor, code):
    visitor.submit("/sign-in/code", code=code)
    return visitor.is_signed_in()


@on_one_database
def test_setting_up_takes_a_code_and_the_password_and_ends_other_sign_ins(site, teacher, phone):
    phone.scan(page := teacher.page("/account/two-step"))
    assert "<svg" in page and phone.key in teacher.page("/account/two-step")
    for code, current in [(phone.code(600), PASSWORD), (phone.code(), "wrong"), ("é", PASSWORD)]:
        assert teacher.submit("/account/two-step", code=code, current=current).status_code == 422
    other = site.visitor()
    assert other.sign_in(teacher.user.email).url.path == "/"

    assert len(set(phone.set_up(teacher))) == 10
    assert (teacher.is_signed_in(), other.is_signed_in()) == (True, False)
    assert phone.key not in teacher.page("/account/two-step")
    assert not gets_in(halfway_in(site, teacher), phone.code()), "setting up used that one"


def test_a_code_works_once_and_only_about_its_time(site, teacher, phone):
    phone.set_up(teacher)
    phone.next_code()
    first, *others = (halfway_in(site, teacher) for _ in "123")
    assert not gets_in(first, phone.code(-60)) and not gets_in(first, phone.code(60))
    late = phone.code(-30)
    assert gets_in(first, f" {late[:3]} {late[3:]}")
    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(gets_in, others, [phone.code()] * 2)) == [False, True]

    slow = halfway_in(site, teacher)
    site.change(Credential, expires_at=now())
    assert not gets_in(slow, phone.next_code())


@on_one_database
def test_guesses_are_limited_and_a_recovery_code_still_works_once(site, teacher, admin, phone):
    foreign = phone.set_up(admin)[0]
    codes = phone.set_up(teacher)
    with site.db() as db:
        assert codes[0].replace("-", "") not in str(db.execute(select(Credential.__table__)).all())

    visitor = halfway_in(site, teacher)
    tried = [visitor.submit("/sign-in/code", code="000000").status_code for _ in range(6)]
    assert tried == [422] * 5 + [429]
    with site.db() as db, writing(db):
        db.execute(update(Guesses).where(Guesses.key.endswith("15:00")).values(count=0))
        day = update(Guesses).where(Guesses.key.contains("1 day"))
        db.execute(day.values(count=Guesses.count + 14))

    visitor = halfway_in(site, teacher)
    assert visitor.submit("/sign-in/code", code="000000").status_code == 422, "the day's 20th"
    assert "24 hours" in visitor.submit("/sign-in/code", code=phone.next_code()).text

    assert not gets_in(visitor, foreign)
    assert "codes left: 9" in visitor.submit("/sign-in/code", code=codes[0].lower()).text
    assert not gets_in(halfway_in(site, teacher), codes[0])


@on_one_database
def test_no_other_way_in_goes_round_the_code(site, teacher, admin, phone, sign_on):
    codes, visitor = phone.set_up(teacher), site.visitor()
    assert sign_on(visitor, teacher.user.email).url.path == "/sign-in/code"
    phone_less = visitor.submit("/sign-in/two-step", code=phone.next_code())
    assert (phone_less.status_code, visitor.is_signed_in()) == (409, False)

    link = admin.secret_from(f"/admin/users/{teacher.user.id}/reset-link")
    for browser in (admin, teacher):
        assert browser.submit(link, password=NEW_PASSWORD).status_code == 422
    assert teacher.is_signed_in()
    assert visitor.submit(link, password="password", code=phone.code()).status_code == 422
    visitor.submit(link, password=NEW_PASSWORD, code=phone.code())
    assert visitor.is_signed_in()
    assert visitor.sign_in(teacher.user.email, NEW_PASSWORD).url.path == "/sign-in/code"
    assert gets_in(visitor, codes[0]), "a new password keeps the recovery codes"


@on_one_database
def test_changing_the_phone_or_turning_it_off_takes_a_code(site, teacher, phone):
    codes, old_key = phone.set_up(teacher), phone.key
    phone.scan(teacher.page("/account/two-step"))
    refused = teacher.submit("/account/two-step", code=phone.code(), current=PASSWORD)
    assert refused.status_code == 422
    new_codes = phone.set_up(teacher, current=codes[0])
    assert phone.key != old_key

    assert teacher.submit("/account/two-step/off", code=codes[1]).status_code == 422
    teacher.submit("/account/two-step/off", code=new_codes[0])
    assert teacher.is_signed_in()
    assert site.visitor().sign_in(teacher.user.email).url.path == "/"


@on_one_database
def test_new_recovery_codes_take_a_code_and_leave_the_phone_as_it_is(site, teacher, phone):
    old = phone.set_up(teacher)
    assert teacher.submit("/account/two-step/codes", code="wrong").status_code == 422
    new = recovery_codes(teacher.submit("/account/two-step/codes", code=phone.next_code()).text)

    assert len(new) == 10
    tried = [gets_in(halfway_in(site, teacher), one) for one in (old[0], new[0], phone.next_code())]
    assert tried == [False, True, True]


def test_an_admin_requires_it_of_everyone(site, admin, teacher, phone):
    assert admin.submit("/admin/sign-in/two-step", on=True).status_code == 409
    phone.set_up(admin)
    admin.submit("/admin/sign-in/two-step", on=True)
    assert (admin.is_signed_in(), teacher.is_signed_in()) == (True, False)
    assert admin.submit("/account/two-step/off", code=phone.next_code()).status_code == 409

    invited, link = site.visitor(), admin.secret_from("/admin/invitations", email="n@example.org")
    reset = admin.secret_from(f"/admin/users/{teacher.user.id}/reset-link")
    for visitor, path in [(invited, link), (teacher, reset)]:
        phone.scan(visitor.submit(path, password=NEW_PASSWORD).text)
        assert not gets_in(visitor, phone.code())
        assert "recovery codes" in visitor.submit("/sign-in/two-step", code=phone.code()).text
        assert visitor.is_signed_in()


@on_one_database
def test_a_lost_phone_is_mended_by_an_admin_or_the_command_line(site, admin, teacher, phone, run):
    for person in (admin, teacher):
        phone.set_up(person)
    account = f"/admin/users/{teacher.user.id}"
    assert admin.submit(f"/admin/users/{admin.user.id}/lost-phone").status_code == 409
    admin.submit(f"{account}/lost-phone")
    assert not teacher.is_signed_in()
    link = admin.secret_from(f"{account}/reset-link")
    assert admin.submit(link, password=NEW_PASSWORD).status_code == 403
    assert teacher.sign_in(teacher.user.email).url.path == "/"

    assert "lost-phone" in run("user", "recover", admin.user.email, "--password-stdin").stdout
    halfway_in(site, admin)
    assert run("user", "lost-phone", admin.user.email).exit_code == 0
    assert admin.sign_in(admin.user.email).url.path == "/"
