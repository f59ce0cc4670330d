"""What a real server writes to its log, also when a request or a job crashes."""

import base64
import re
import sys
import time

from tests.support.api import Api
from tests.support.server import Server

PICKLE = rb"gA[SW]V([\w+/]{4})+"
"""As DBOS stores one, in base 64."""
# Its faults quote the answer, as a library's error might.
FAULTY_SERVER = """
from sqlalchemy import select

from app.cli import cli
from app.exams.models import Response
from app.questions import predicting
from app.uploads import storing


def fail_in_request(db, caller, exam, prompt, text):
    raise KeyError(text)


def fail_after(work):
    def failing(db, *rest):
        work(db, *rest)
        raise IndexError(db.scalar(select(Response.text)))

    return failing


predicting.predict = fail_in_request
storing.finish_exam = fail_after(storing.finish_exam)
cli()
"""


def test_no_answer_or_student_reaches_the_log(tmp_path):
    command = tmp_path / "faulty"
    command.write_text(f"#!{sys.executable}{FAULTY_SERVER}")
    command.chmod(0o700)
    with Server(tmp_path / "data", command=command) as server:
        api = Api(server.account().client)
        exam = api.upload([("zz-student", "Q", "zz-answer")])
        home, prompt = f"/exams/{exam['id']}", f"/prompts/{exam['prompts'][0]['id']}"
        replies = [
            api.client.get(f"{home}/students/lookup?student=zz-student"),
            api.client.post(f"{home}/responses", json={"items": [{"text": "zz-refused"}]}),
            api.client.post("/exams", files={"file": b'student,answer\n"zz-broken'}),
            api.client.post(f"{prompt}/predictions", json={"text": "zz-new"}),
        ]
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline:
            log = server.log.read_text()
            if crashes_are_logged := "KeyError" in log and "IndexError" in log:
                break
            time.sleep(0.1)

    assert [reply.status_code for reply in replies] == [200, 422, 422, 500]
    assert crashes_are_logged
    assert "zz-" not in log + replies[-1].text
    stored = (server.folder / "jobs.sqlite3").read_bytes()
    pickles = [base64.b64decode(one[0] + b"==") for one in re.finditer(PICKLE, stored)]
    assert any(b"Failed" in one for one in pickles)
    assert not any(b"zz-" in one for one in [stored, *pickles])
