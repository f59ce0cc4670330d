"""Placing an exam in a platform's course."""

import secrets
from typing import Any

from sqlalchemy.orm import Session

from app.errors import NotFound
from app.exams.models import Exam
from app.lti import keys, launches, linking, staff
from app.lti.launches import Visit
from app.lti.messages import CLAIM, DEEP_LINK_CLAIM, EXAM_PARAMETER
from app.lti.passback import maximum_for_column
from app.lti.registration import NAME, Tool


def exams_to_place(db: Session, visit: Visit) -> list[Exam]:
    """None until the teacher's account and course are linked, which takes a window of its own."""
    linking.require_teacher(visit)
    lms_course = linking.lms_course_of(db, visit)
    return linking.exams_in(db, lms_course) if lms_course and staff.account_of(db, visit) else []


def response(db: Session, tool: Tool, visit: Visit, exam_id: int | None) -> str:
    """The signed answer for the platform. With no exam, the activity asks for one when opened."""
    asked = visit.launch.deep_linking
    assert asked is not None
    exam = next((one for one in exams_to_place(db, visit) if one.id == exam_id), None)
    if exam_id and not exam:
        raise NotFound("exam")
    launches.spend(db, visit)
    title = exam.name if exam else NAME
    item: dict[str, Any] = {
        "type": "ltiResourceLink",
        "title": title,
        "url": tool.launch,
        "lineItem": {"label": title, "scoreMaximum": maximum_for_column(db, exam)},
    }
    if exam:
        item["custom"] = {EXAM_PARAMETER: str(exam.id)}
    if "window" in asked.accept_presentation_document_targets:
        item["window"] = {"targetName": "_blank"}
    claims = {
        "iss": visit.platform.client_id,
        "aud": visit.platform.issuer,
        "nonce": secrets.token_urlsafe(24),
        f"{CLAIM}message_type": "LtiDeepLinkingResponse",
        f"{CLAIM}version": "1.3.0",
        f"{CLAIM}deployment_id": visit.launch.deployment,
        f"{DEEP_LINK_CLAIM}content_items": [item],
    }
    if asked.data is not None:
        claims[f"{DEEP_LINK_CLAIM}data"] = asked.data
    return keys.signed(keys.signing_key(db), claims)
