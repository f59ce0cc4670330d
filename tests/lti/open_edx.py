"""Serves Open edX's LTI code on loopback, with a made-up course in place of the rest of its LMS.

    open_edx.py PORT TOOL_URL DATABASE_FILE

It runs in an environment of its own, since `lti-consumer-xblock` is under the AGPL.
"""

import sys
from socketserver import ThreadingMixIn
from types import SimpleNamespace
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

import django
from django.conf import settings
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse, JsonResponse
from django.urls import include, path
from django.utils.html import format_html

PORT, TOOL, DATABASE = sys.argv[1:]
# Not the tool's 127.0.0.1, so that a browser takes them for two sites.
ORIGIN = f"http://localhost:{PORT}"
COURSE = "course-v1:School+PHY7+2027"
BLOCK = "block-v1:School+PHY7+2027+type@lti_consumer+block@test"
PEOPLE = ["teacher", *(f"s{n}" for n in range(120))]
APPS = ["django.contrib.auth", "django.contrib.contenttypes", "config_models", "lti_consumer"]

gradebook, roster_pages, urlpatterns = {}, [], []


def configure():
    settings.configure(
        ALLOWED_HOSTS=["localhost"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATABASE}},
        FEATURES={},
        INSTALLED_APPS=[*APPS, "rest_framework", "django_filters"],
        LMS_ROOT_URL=ORIGIN,
        MIDDLEWARE=[f"{__name__}.with_a_user"],
        MIGRATION_MODULES=dict.fromkeys(app.rpartition(".")[2] for app in APPS),
        PLATFORM_NAME="Open edX",
        ROOT_URLCONF=__name__,
        SECRET_KEY="only for a test",
        TEMPLATES=[
            {"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}
        ],
        USAGE_ID_PATTERN="(?P<usage_id>[^/]+)",
        LOGGING={
            "version": 1,
            "handlers": {"errors": {"class": "logging.StreamHandler", "level": "ERROR"}},
            "root": {"handlers": ["errors"]},
        },
    )
    django.setup()
    call_command("migrate", run_syncdb=True, verbosity=0)


def with_a_user(respond):
    def middleware(request):
        request.user = None
        if request.path.endswith("/memberships"):
            roster_pages.append(request.GET.get("page", "1"))
        return respond(request)

    return middleware


def stand_in_for_the_lms():
    from lti_consumer.plugin import compat

    block = SimpleNamespace(
        display_name="Written test",
        config_type="database",
        lti_version="lti_1p3",
        has_score=True,
        scope_ids=SimpleNamespace(usage_id=BLOCK),
        is_past_due=lambda: False,
        max_score=lambda: 1,
        set_user_module_score=lambda user, share, *_rest: gradebook.update({user: share}),
    )
    hooks = {
        "load_enough_xblock": lambda _location: block,
        "load_block_as_user": lambda _location: block,
        "save_xblock": lambda _block: None,
        "user_has_studio_write_access": lambda *_: True,
        "get_user_from_external_user_id": lambda external: external.removeprefix("id-"),
        "get_user_course_forum_role": lambda *_, **__: None,
        "merge_course_forum_roles": lambda *_: None,
        "nrps_pii_disallowed": lambda: False,
        "get_course_members": lambda _course: {
            n: {
                "id": n,
                "name": who.title(),
                "email": f"{who}@example.org",
                "roles": [role_of(who)],
            }
            for n, who in enumerate(PEOPLE)
        },
        "batch_get_or_create_externalids": lambda _users: {
            n: SimpleNamespace(external_user_id=f"id-{who}") for n, who in enumerate(PEOPLE)
        },
    }
    vars(compat).update(hooks)


def role_of(who):
    return "instructor" if who == "teacher" else "student"


def add_the_course():
    from lti_consumer import api, models
    from lti_consumer.data import Lti1p3LaunchData
    from opaque_keys.edx.keys import CourseKey, UsageKey

    course = CourseKey.from_string(COURSE)
    models.CourseAllowPIISharingInLTIFlag.objects.create(course_id=course, enabled=True)
    component = models.LtiConfiguration.objects.create(
        location=UsageKey.from_string(BLOCK),
        version=models.LtiConfiguration.LTI_1P3,
        config_store=models.LtiConfiguration.CONFIG_ON_DB,
        lti_1p3_passport=models.Lti1p3Passport.objects.create(
            lti_1p3_tool_keyset_url=f"{TOOL}/lti/jwks"
        ),
        lti_1p3_oidc_url=f"{TOOL}/lti/login",
        lti_1p3_launch_url=f"{TOOL}/lti/launch",
        lti_advantage_deep_linking_enabled=True,
        lti_advantage_deep_linking_launch_url=f"{TOOL}/lti/choose",
        lti_advantage_enable_nrps=True,
        lti_advantage_ags_mode="programmatic",
    )

    def launch_of(who):
        return Lti1p3LaunchData(
            user_id=f"id-{who}",
            user_role=role_of(who),
            email=f"{who}@example.org",
            config_id=component.config_id,
            resource_link_id=BLOCK,
            context_id=COURSE,
            context_title="Physics 7",
        )

    def framing(address):
        return HttpResponse(format_html('<iframe src="{}" width=700 height=500></iframe>', address))

    def studio(_request):
        return framing(api.get_lti_1p3_launch_start_url(launch_of("teacher"), True))

    def state(_request):
        details = api.get_lti_1p3_launch_info(launch_of("teacher"))
        return JsonResponse({**details, "gradebook": gradebook, "roster_pages": roster_pages})

    urlpatterns.extend(
        [
            path("api/", include("lti_consumer.plugin.urls")),
            path("as/<who>", lambda _, who: framing(api.get_lti_1p3_content_url(launch_of(who)))),
            path("studio", studio),
            path("state", state),
        ]
    )
    state(None)


class Threaded(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class Quiet(WSGIRequestHandler):
    def log_message(self, *_said):
        pass


if __name__ == "__main__":
    configure()
    stand_in_for_the_lms()
    add_the_course()
    make_server("127.0.0.1", int(PORT), get_wsgi_application(), Threaded, Quiet).serve_forever()
