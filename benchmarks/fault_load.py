"""The rest of the load that `faults` strikes: reading, passback and students' requests."""

import time
from contextlib import suppress
from functools import cache

import httpx2
from sqlalchemy.exc import OperationalError

from tests.support.api import Api, long_csv
from tests.support.cluster import wait_for
from tests.support.every_page import ServerVisitor
from tests.support.forms import fields_of
from tests.support.linked_class import LinkedClass
from tests.support.load import Load, query
from tests.support.stand_in import by_keyword

TEXTS, SCORES, ASKERS = 100, 50, 2_000


class WholeLoad(Load):
    def __init__(self, cluster, reader, platform):
        super().__init__(cluster)
        self.jobs = {"reading": Reading(self, reader), "passback": Passback(self, platform)}
        self.requests = Requests(self)
        self.phases |= {**self.jobs, "requests": self.requests}

    def browser(self, phase, **options):
        """It repeats a request through an outage, as someone who reloads the page would."""
        balancer, url = self.people[phase].balancer, self.cluster.webs[0].url
        options |= {"follow_redirects": True, "timeout": 600, "trust_env": False}
        return httpx2.Client(transport=balancer, base_url=url, **options)

    def check(self):
        super().check()
        self.jobs["reading"].check()
        self.requests.check()


class Reading:
    """Each round has a new exam read. A text may be sent again only if its reply wasn't stored."""

    def __init__(self, load, reader):
        self.load, reader.reply = load, self._reply
        self.texts, self.sent, self.sent_though_stored = [], set(), []
        self.calls = 0

    def is_midway(self):
        return 0 < len(self.sent.intersection(self.texts[-TEXTS:])) < TEXTS

    def _stored(self, only=""):
        joined = "readings JOIN responses ON responses.id = response_id"
        return query(
            self.load.settings.database, f"SELECT text, readings.level FROM {joined} {only}"
        )

    def _reply(self, answer, request):
        self.calls += 1
        if answer in self.sent:
            with suppress(OperationalError):
                self.sent_though_stored += self._stored(f"WHERE text = '{answer}'")
        self.sent.add(answer)
        time.sleep(0.1)
        return by_keyword(answer, request)

    def __call__(self, api):
        texts = [f"the {'sun' if n % 2 else 'moon'} {len(self.texts) + n}" for n in range(TEXTS)]
        exam = api.upload([(n, "Q", text) for n, text in enumerate(texts)], levels="0,1")
        self.texts += texts
        counts = [api.put(path := f"/exams/{exam['id']}/reader", enabled=True)["read"]]

        def is_done():
            counts.append((status := api.get(path))["read"])
            return not status["reading"]

        assert self.load.wait_for(is_done, every=0.5), "The reading did not finish."
        assert counts == sorted(counts) and counts[-1] == TEXTS, ("Readings are lost.", counts)

    def check(self):
        expected = sorted((text, int("moon" in text)) for text in self.texts)
        assert sorted(self._stored()) == expected, "Readings are lost, wrong or doubled."
        assert not self.sent_though_stored, ("Paid for twice.", self.sent_though_stored)


class Passback:
    """Each round empties the platform's gradebook, and sends the release to it."""

    def __init__(self, load, platform):
        self.load, self.platform, self.calls, self.arrived = load, platform, 0, 0
        teacher = ServerVisitor(load.cluster.webs[0], load.account.email)
        platform.tool_keys = cache(lambda browser=teacher.browser: browser.get("/lti/jwks").json())
        teacher.submit("/admin/platforms", **platform.details())
        self.linked = LinkedClass(platform, teacher, Api(load.client), SCORES).release()
        assert wait_for(self.linked.is_idle)
        teacher.browser = load.browser("passback", cookies=teacher.browser.cookies)
        platform.fault = self._take_a_moment

    def is_midway(self):
        return 0 < len(self.platform.posted) < SCORES

    def _take_a_moment(self, what, _subject):
        self.calls += what == "scores"
        time.sleep(0.03)

    def __call__(self, _api):
        linked, platform = self.linked, self.platform
        platform.grades.clear()
        platform.posted.clear()
        linked.read_again()
        assert self.load.wait_for(linked.is_idle, every=0.3), "The gradebook was not read."
        sent = linked.send(**{"overwrite_all": "true"} if self.arrived else {})
        # A form that is sent again after it has acted is refused.
        assert sent.status_code in (200, 409), sent.text
        assert self.load.wait_for(linked.is_idle, every=0.5), "The sending did not finish."
        assert platform.grades == linked.right_scores(), "Scores are lost or wrong."
        assert len(platform.posted) == SCORES, "Scores were sent twice."
        assert f"{SCORES} scores are in the gradebook" in linked.words()
        self.arrived += SCORES


class Requests:
    """Each round a student asks on their page, the teacher decides, and that is released."""

    def __init__(self, load):
        self.load, api = load, load.api
        rows = [(n, "Q", f"answer {n}", 0) for n in range(ASKERS)]
        file = long_csv(rows, ("student", "prompt", "answer", "predicted"))
        self.exam = api.upload(file, levels="0,1,2", predicted_column="predicted")
        self.home = f"/exams/{self.exam['id']}"
        self.releases = [api.post(f"{self.home}/releases")["number"]]
        links = {x["student"]: x["url"] for x in api.post(f"{self.home}/student-links")["items"]}
        self.askers = [(score, links[score["student"]]) for score in api.scores(self.exam)]
        self.browser, self.decided = load.browser("requests"), []

    def __call__(self, api):
        (score, link), points = self.askers[len(self.decided)], 1 + len(self.decided) % 2
        page, reason = self.browser.get(link), f"Look at {score['id']} again."
        form = {"csrf": fields_of(page.text, "/sign-out")[1]["csrf"], "reason": reason}
        asked = self.browser.post(f"{page.url.path}/requests", data=form | {"answer": score["id"]})
        assert asked.status_code in (200, 409), asked.text
        found = api.items(f"{self.home}/regrade-requests", state="open")
        assert [one["reason"] for one in found] == [reason], ("Lost or doubled.", found)
        path = f"/regrade-requests/{found[0]['id']}/decision"
        self.decided.append(api.post(path, points=points, reply="Agreed.") | {"state": "answered"})
        self.releases.append(api.post(f"{self.home}/decisions/release")["number"])

    def check(self):
        api, decided = self.load.api, self.decided
        assert api.items(f"{self.home}/regrade-requests")[::-1] == decided
        regrades = "SELECT id FROM grades WHERE kind = 'regrade' ORDER BY id"
        assert query(self.load.settings.database, regrades) == [(int(x["grade"]),) for x in decided]
        assert sorted(one["number"] for one in api.items(f"{self.home}/releases")) == self.releases
        released = {
            x["id"]: x["points"] for x in api.scores(self.exam, release="latest") if x["points"]
        }
        assert released == {one["response"]: one["points"] for one in decided}
