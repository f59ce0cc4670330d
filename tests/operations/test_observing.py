import json
import logging
import re
import sys
from types import SimpleNamespace

import pytest
from sqlalchemy import URL

from app.db import connect
from app.exams.models import Exam
from app.operations import waiting
from app.operations.logs import Formatter
from app.presence import Presence


def test_a_request_is_logged_by_its_route_and_never_its_address(teacher, caplog):
    exam = teacher.upload([("a", "Q", "private words")])

    with caplog.at_level(logging.INFO, "app.requests"):
        path, given = f"/exams/{exam['id']}/answers?q=private", {"X-Request-ID": "from-the-proxy"}
        response = teacher.browser.get(path, headers=given)

    (record,) = (one for one in caplog.records if one.name == "app.requests")
    assert response.headers["X-Request-ID"] == "from-the-proxy"
    assert (record.route, record.status) == ("/exams/{exam_id}/answers", 200)
    assert "private" not in Formatter().format(record)


def test_an_error_is_logged_without_the_text_that_it_quotes(caplog):
    answer = " ".join(["private", "words"])
    try:
        int(answer)
    except ValueError:
        logging.getLogger("app").exception("It broke.")

    line = json.loads(Formatter().format(caplog.records[0]))

    assert "ValueError" in line["exc_info"]
    assert "int(answer)" in line["exc_info"]
    assert answer not in str(line)


def test_metrics_need_an_admins_token(site, teacher, admin):
    address = "http://testserver/metrics"

    assert site.visitor().browser.get(address).status_code == 401
    assert teacher.client.get(address).status_code == 403
    teacher.upload([("a", "Q", "one")])
    metrics = admin.client.get(address).text
    assert 'markbound_exams{status="ready"} 1.0' in metrics
    assert 'method="POST",route="/api/v1/exams",status="201"' in metrics


def test_a_broken_database_is_not_ready_but_alive(site, tmp_path):
    browser = site.visitor().browser
    assert browser.get("/readyz").status_code == 200

    site.db.configure(bind=connect(URL.create("sqlite", database=str(tmp_path / "gone" / "file"))))

    assert [browser.get(path).status_code for path in ("/healthz", "/livez")] == [503, 200]


@pytest.mark.parametrize("settings", ["postgres"], indirect=True)
def test_everyone_is_told_when_work_waits_and_no_worker_lives(site, admin, monkeypatch, caplog):
    def signs():
        pages = [admin.page(path) for path in (home, f"{home}/status", f"{home}/standing")]
        assert not any("The work carries on" in page and "on hold" in page for page in pages)
        metrics = admin.client.get("http://testserver/metrics").text
        return (
            {"Please tell your admin" in page for page in pages},
            "warning" in admin.browser.get("/readyz").raise_for_status().json(),
            admin.browser.get("/workz").status_code,
            re.findall(r'^markbound_(?:workers|jobs_due{job="prepare exam"}) (\d)', metrics, re.M),
        )

    home = f"/exams/{admin.upload([('a', 'Q', 'one')])['id']}"
    assert signs() == ({False}, False, 200, ["0", "0"])

    site.change(Exam, status="preparing")
    assert signs() == ({True}, True, 503, ["0", "1"])
    monkeypatch.setattr(waiting, "time", SimpleNamespace(sleep=sys.exit))
    with pytest.raises(SystemExit):
        waiting.keep_warning(site.db, site.settings)
    assert waiting.UNATTENDED in caplog.messages

    worker = Presence(site.app.state.engine)
    worker.announce()
    assert signs() == ({False}, False, 200, ["1", "1"])
    worker.leave()
