"""Which course and exam here a platform's course and activity stand for."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.accounts import courses
from app.accounts.access import Caller, require
from app.accounts.models import Role
from app.accounts.permissions import Can
from app.db import is_writing, upsert
from app.errors import Conflict, Forbidden, NotFound
from app.exams.models import Exam
from app.exams.service import exam_for
from app.lti.launches import Visit
from app.lti.messages import EXAM_PARAMETER
from app.lti.models import Activity, Learner, LmsCourse
from app.lti.staff import require_staff
from app.record.models import Action
from app.record.service import note
from app.tables import now


def _place_of(visit: Visit) -> dict[str, object]:
    launch = visit.launch
    return {
        "platform_id": visit.platform.id,
        "deployment": launch.deployment,
        "context": launch.context.id,
    }


def title_of(visit: Visit) -> str:
    return (visit.launch.context.title or visit.launch.context.id)[:200]


def lms_course_of(db: Session, visit: Visit) -> LmsCourse | None:
    return db.scalar(select(LmsCourse).filter_by(**_place_of(visit)))


def require_teacher(visit: Visit) -> None:
    if require_staff(visit) is not Role.OWNER:
        raise Forbidden("One of the course’s teachers must set this up first.")


def link_course(db: Session, caller: Caller, visit: Visit, course_id: int | None) -> None:
    """To one that the caller owns, or with None to a new one."""
    require_teacher(visit)
    title = title_of(visit)
    if course_id is None:
        course = courses.create_course(db, caller, title)
    else:
        course = courses.course_to_manage(db, caller, course_id)
    link = upsert(db, LmsCourse).values(**_place_of(visit), title=title, course_id=course.id)
    if not db.scalar(link.on_conflict_do_nothing().returning(LmsCourse.id)):
        raise Conflict("This course has just been linked. Reload the page.")
    note(db, caller, Action.LMS_LINKED, f"{title} at {visit.platform.name}", course_id=course.id)


def unlink_course(db: Session, caller: Caller, lms_course: LmsCourse) -> None:
    """Those who came in through it stay members until an owner removes them."""
    note(db, caller, Action.LMS_UNLINKED, lms_course.title, course_id=lms_course.course_id)
    db.delete(lms_course)


def exams_in(db: Session, lms_course: LmsCourse) -> list[Exam]:
    exams = select(Exam).filter_by(course_id=lms_course.course_id, deleted_at=None)
    return list(db.scalars(exams.order_by(Exam.id.desc())))


def exam_of(db: Session, activity: Activity) -> Exam | None:
    exam = db.get(Exam, activity.exam_id) if activity.exam_id else None
    return None if exam is None or exam.deleted_at else exam


def lock_activity(db: Session, activity_id: int) -> Activity | None:
    """As it is now. Lock its exam first, if at all."""
    db.flush()
    lock = {"key_share": True} if is_writing(db) else None
    return db.get(Activity, activity_id, populate_existing=True, with_for_update=lock)


def activity_of(db: Session, lms_course: LmsCourse, visit: Visit) -> Activity:
    """The launch's, brought up to date with what the launch says."""
    launch = visit.launch
    assert launch.link is not None
    place = {"lms_course_id": lms_course.id, "resource": launch.link.id}
    db.execute(upsert(db, Activity).values(**place).on_conflict_do_nothing())
    found = select(Activity).filter_by(**place).with_for_update(key_share=True)
    activity = db.scalars(found.execution_options(populate_existing=True)).one()
    activity.title = launch.link.title[:200]
    activity.is_canvas = launch.product.get("product_family_code") == "canvas"
    # Some platforms tell students less than teachers.
    activity.roster_url = launch.roster.context_memberships_url or activity.roster_url
    activity.columns_url = launch.gradebook.lineitems or activity.columns_url
    activity.scopes = launch.gradebook.scope or activity.scopes
    if launch.gradebook.lineitem not in (None, activity.column_url):
        activity.column_url, activity.column_maximum = launch.gradebook.lineitem, None
        activity.read_at = None
    placed = str(launch.custom.get(EXAM_PARAMETER, ""))
    if placed and placed != activity.placed:
        activity.placed = placed
        # A copy of last year's course still names last year's exam.
        named = [exam for exam in exams_in(db, lms_course) if str(exam.id) == placed]
        _point_at(db, activity, named[0] if named else None)
    return activity


def activity_for(db: Session, caller: Caller, activity_id: int) -> Activity:
    if (activity := db.get(Activity, activity_id)) is None:
        raise NotFound("activity")
    require(db, caller, activity.lms_course.course_id, Can.RELEASE, "activity")
    return activity


def linked_for(db: Session, caller: Caller, activity_id: int) -> tuple[Exam, Activity]:
    """Inside `writing`, both are locked."""
    exam_id = activity_for(db, caller, activity_id).exam_id
    exam = exam_for(db, caller, exam_id, Can.RELEASE, thing="activity")
    activity = lock_activity(db, activity_id)
    if activity is None or activity.exam_id != exam.id:
        raise NotFound("activity")
    return exam, activity


def activities_of(db: Session, exam: Exam) -> list[Activity]:
    return list(db.scalars(select(Activity).filter_by(exam_id=exam.id).order_by(Activity.id)))


def choose_exam(db: Session, caller: Caller, activity_id: int, exam_id: int | None) -> Activity:
    course_id = activity_for(db, caller, activity_id).lms_course.course_id
    exam = exam_for(db, caller, exam_id, Can.RELEASE, ready=False) if exam_id else None
    activity = lock_activity(db, activity_id)
    if activity is None or (exam and exam.course_id != course_id):
        raise NotFound("exam")
    action = Action.LMS_LINKED if exam else Action.LMS_UNLINKED
    detail = f"the activity “{activity.title or activity.resource}”"
    note(db, caller, action, detail, course_id=course_id, exam_id=exam_id or activity.exam_id)
    _point_at(db, activity, exam)
    return activity


def _point_at(db: Session, activity: Activity, exam: Exam | None) -> None:
    if activity.exam_id != (exam_id := exam.id if exam else None):
        db.execute(delete(Learner).filter_by(activity_id=activity.id))
        activity.exam_id, activity.read_at, activity.choices = exam_id, None, {}
        ask_for_work(activity)


def ask_for_work(activity: Activity) -> None:
    """Have the platform read, and whatever is waiting sent."""
    activity.asked_at = activity.due_at = now()
    activity.problem = ""
