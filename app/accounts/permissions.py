"""The one table of what each role may do in a course."""

from enum import Enum, auto

from app.accounts.models import Role


class Can(Enum):
    READ = auto()
    GRADE = auto()
    OVERRULE = auto()
    """Grade any question, and replace anyone's grade."""
    UPLOAD = auto()
    SET_UP = auto()
    """Change names, questions, scales and the rule for overall grades, or reuse earlier ones."""
    PLAN = auto()
    RUN_CHECKS = auto()
    LEAD_TEAM = auto()
    """Share the questions out, ask for second marks and settle differences."""
    RELEASE = auto()
    HANDLE_DATA = auto()
    """Export or erase a student, and delete or restore an exam."""
    MANAGE_COURSE = auto()


ALLOWED: dict[Role, frozenset[Can]] = {
    Role.OWNER: frozenset(Can),
    Role.GRADER: frozenset({Can.READ, Can.GRADE}),
    Role.VIEWER: frozenset({Can.READ}),
}


def roles_that(can: Can) -> list[Role]:
    return [role for role, allowed in ALLOWED.items() if can in allowed]
