"""What platforms say, in LTI's vocabulary, and what it means here."""

from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.accounts.models import Role

SPEC = "https://purl.imsglobal.org/spec"
CLAIM, DEEP_LINK_CLAIM = f"{SPEC}/lti/claim/", f"{SPEC}/lti-dl/claim/"
ROSTER_SCOPE = f"{SPEC}/lti-nrps/scope/contextmembership.readonly"
COLUMN_SCOPE = f"{SPEC}/lti-ags/scope/lineitem"
READ_COLUMN_SCOPE = f"{COLUMN_SCOPE}.readonly"
RESULT_SCOPE = f"{SPEC}/lti-ags/scope/result.readonly"
SCORE_SCOPE = f"{SPEC}/lti-ags/scope/score"
SCOPES = [ROSTER_SCOPE, COLUMN_SCOPE, READ_COLUMN_SCOPE, RESULT_SCOPE, SCORE_SCOPE]
EXAM_PARAMETER = "markbound_exam"
_IN_COURSE = "http://purl.imsglobal.org/vocab/lis/v2/membership"
_CANVAS = "https://www.instructure.com/canvas_user"

Key = Annotated[str, Field(min_length=1, max_length=500)]
Score = Annotated[Decimal, Field(gt=-(10**9), lt=10**9)]


class Said(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _without_empties(cls, said: Any) -> Any:
        """Platforms write what they don't have as null, as "", or in PHP's way as []."""
        if not isinstance(said, dict):
            return said
        return {name: value for name, value in said.items() if value not in (None, "", [])}


class Person(Said):
    subject: Key = Field(alias="user_id")
    roles: list[str] = []
    name: str = ""
    email: str = ""
    sis_id: str = Field("", alias="lis_person_sourcedid")
    username: str = Field("", alias="ext_user_username")
    status: str = "Active"
    message: list[dict[str, Any]] = []

    @property
    def _course_roles(self) -> set[str]:
        """Roles in the institution stay whole addresses, and so count for nothing."""
        return {role.removeprefix(_IN_COURSE).lstrip("#/") for role in self.roles}

    @property
    def staff_role(self) -> Role | None:
        held = self._course_roles
        # An assistant is also called an instructor.
        if any(role.startswith(("Instructor#", "TeachingAssistant")) for role in held - _LEADING):
            return Role.GRADER
        return Role.OWNER if held & _LEADING else None

    @property
    def is_learner(self) -> bool:
        return self.staff_role is None and "Learner" in self._course_roles

    @property
    def identifiers(self) -> dict[str, str]:
        """Named as a student's are."""
        canvas = self.message[0] if self.message else {}
        known = {
            "email": self.email,
            "sis_id": self.sis_id,
            "username": self.username or canvas.get(f"{_CANVAS}_login_id"),
            "lms_id": canvas.get(f"{_CANVAS}_id"),
            # Moodle's are small numbers that no export has, and that anything could equal.
            "lti_id": "" if self.subject.isdecimal() else self.subject,
        }
        return {kind: text for kind, value in known.items() if (text := str(value or "").strip())}


_LEADING = {
    *("Instructor", "Administrator", "Instructor#PrimaryInstructor"),
    *("Instructor#SecondaryInstructor", "Instructor#Lecturer"),
}


class Titled(Said):
    id: Key
    title: str = ""


class Gradebook(Said):
    scope: list[str] = []
    lineitems: str | None = None
    lineitem: str | None = None


class Roster(Said):
    context_memberships_url: str | None = None


class DeepLinking(Said):
    deep_link_return_url: str
    accept_presentation_document_targets: list[str] = []
    data: Any = None


class Launch(Said):
    kind: Literal["LtiResourceLinkRequest", "LtiDeepLinkingRequest"] = Field(
        validation_alias=f"{CLAIM}message_type"
    )
    version: Literal["1.3.0"] = Field(validation_alias=f"{CLAIM}version")
    deployment: Key = Field(validation_alias=f"{CLAIM}deployment_id")
    sub: Key
    name: str = ""
    email: str = ""
    roles: list[str] = Field([], validation_alias=f"{CLAIM}roles")
    lis: dict[str, Any] = Field({}, validation_alias=f"{CLAIM}lis")
    custom: dict[str, Any] = Field({}, validation_alias=f"{CLAIM}custom")
    product: dict[str, Any] = Field({}, validation_alias=f"{CLAIM}tool_platform")
    context: Titled = Field(validation_alias=f"{CLAIM}context")
    link: Titled | None = Field(None, validation_alias=f"{CLAIM}resource_link")
    gradebook: Gradebook = Field(Gradebook(), validation_alias=f"{SPEC}/lti-ags/claim/endpoint")
    roster: Roster = Field(Roster(), validation_alias=f"{SPEC}/lti-nrps/claim/namesroleservice")
    deep_linking: DeepLinking | None = Field(
        None, validation_alias=f"{DEEP_LINK_CLAIM}deep_linking_settings"
    )

    @model_validator(mode="after")
    def _has_its_kinds_claim(self) -> Self:
        if self.kind == "LtiResourceLinkRequest":
            self.deep_linking = None
        else:
            self.link = None
        if not (self.link or self.deep_linking):
            raise ValueError("it says neither what to open nor where to return")
        return self

    @property
    def person(self) -> Person:
        about = {"user_id": self.sub, "lis_person_sourcedid": self.lis.get("person_sourcedid")}
        return Person.model_validate(about | self.model_dump(include={"roles", "name", "email"}))


class Members(Said):
    members: list[Person] = []


class Column(Said):
    id: str
    label: str = ""
    maximum: Score = Field(Decimal(0), alias="scoreMaximum")


class Result(Said):
    subject: str = Field(alias="userId")
    score: Score | None = Field(None, alias="resultScore")
    maximum: Score | None = Field(None, alias="resultMaximum")
