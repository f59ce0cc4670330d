"""Grades state their kind and scope, and sheets what was confirmed. No live mark moves.

It has its own copy of both formats' rules, since the application's will change.
"""

import hashlib
import secrets
import unicodedata
from collections import Counter, defaultdict
from datetime import UTC, datetime
from functools import partial
from io import BytesIO

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
WORD = sa.String(20)
HUMAN, TWIN = 1, 2
SETTLED = "Settled after second marking."
KEPT = "Kept from the same answer, which has since been replaced or erased."
WITHDRAWN = (
    "Some of its answers were not graded blind, so it proves nothing and has been withdrawn. "
    "Another check will offer those answers again."
)
SAME_SIGNS = str.maketrans(
    {
        "\u00b5": "\u03bc",
        **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-"),
        **dict.fromkeys("‘’", "'"),
        **dict.fromkeys("“”„", '"'),
        **dict.fromkeys("\u00ad\u200b\u200e\u200f\u2060\ufeff"),
        **{
            chr(code): unicodedata.normalize("NFKC", chr(code))
            for code in [*range(0xFB00, 0xFB05), *range(0xFF01, 0xFF5F)]
        },
    }
)


def upgrade() -> None:
    _change_tables()
    db, tables = op.get_bind(), sa.MetaData()
    tables.reflect(db)
    t = tables.tables
    _state_kinds(db, t["grades"])
    _extend_pins(db, t)
    _withdraw_audits(db, t)
    for prompt in db.execute(sa.select(t["prompts"])).all():
        _Prompt(db, t, prompt).migrate()
    op.drop_column("grades", "apart")


def _part_of(table: str, column: str, parent: str, **options: bool) -> sa.Column:
    key = sa.ForeignKey(f"{parent}.id", name=f"fk_{table}_{column}", ondelete="CASCADE")
    return sa.Column(column, INT, key, nullable=False, **options)


def _change_tables() -> None:
    op.drop_index("ix_grades_prompt_id_purpose", "grades")
    for table in ("grades", "offers"):
        op.alter_column(table, "purpose", new_column_name="kind")
    op.create_index("ix_grades_prompt_id_kind", "grades", ["prompt_id", "kind"])
    for table, name, kind, default in [
        ("grades", "scope", WORD, "text"),
        ("prompts", "blank_level", INT, "0"),
        ("examples", "confirmed", sa.Boolean(), sa.false()),
        ("audits", "withdrawn", sa.Text(), ""),
    ]:
        op.add_column(table, sa.Column(name, kind, nullable=False, server_default=default))
    op.add_column("freezes", sa.Column("only_prompt_id", INT))
    op.create_table(
        "held_grades",
        _part_of("held_grades", "response_id", "responses", primary_key=True, autoincrement=False),
        _part_of("held_grades", "prompt_id", "prompts", index=True),
        sa.Column(
            "user_id", INT, sa.ForeignKey("users.id", name="fk_held_grades_user_id"), nullable=False
        ),
        *(
            sa.Column(name, INT, nullable=False)
            for name in ("action", "level", "scale_version", "newest_grade_id")
        ),
        sa.Column("drawn_at_random", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "fresh_second_marks",
        _part_of("fresh_second_marks", "grade_id", "grades", primary_key=True, autoincrement=False),
        _part_of("fresh_second_marks", "exam_id", "exams", index=True),
        _part_of("fresh_second_marks", "user_id", "users", index=True),
    )
    op.create_table(
        "screenfuls",
        _part_of("screenfuls", "grade_id", "grades", primary_key=True, autoincrement=False),
        sa.Column("put_off", sa.JSON(), nullable=False),
    )


def _state_kinds(db: sa.Connection, grades: sa.Table) -> None:
    c, taught = grades.c, grades.update().where(grades.c.kind == "teach")
    db.execute(taught.where(c.reason == SETTLED).values(kind="settle", reason=""))
    db.execute(taught.where(c.reason != "").values(kind="regrade"))
    db.execute(taught.where(c.machine_visible, c.seconds.is_(None)).values(kind="confirm"))
    db.execute(grades.update().where(c.apart).values(scope="student"))
    db.execute(grades.update().where(c.kind == "second").values(scope="nobody"))


def _unpack(data: bytes) -> dict:
    with np.load(BytesIO(data), allow_pickle=False) as archive:
        return dict(archive)


def _pack(arrays: dict) -> bytes:
    buffer = BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def _rewritten(db: sa.Connection, column: sa.Column):
    """Yields each row's id and arrays, one at a time, and stores what is done to them."""
    table = column.table
    for row_id in db.scalars(sa.select(table.c.id)).all():
        arrays = _unpack(db.scalar(sa.select(column).where(table.c.id == row_id)))
        yield row_id, arrays
        db.execute(table.update().where(table.c.id == row_id).values({column: _pack(arrays)}))


def _extend_pins(db: sa.Connection, t) -> None:
    """What is pinned goes on saying what it said: all its hand-given marks count as people's."""
    for _, sheet in _rewritten(db, t["sheets"].c.arrays):
        sheet["confirmed"] = sheet["apart"] = np.zeros(len(sheet["level"]), bool)
        sheet["verdict"] = np.where(np.isin(sheet["source"], (HUMAN, TWIN)), sheet["level"], -1)
    releases, lacking = t["releases"], {}
    freeze_of = dict(db.execute(sa.select(releases.c.id, releases.c.freeze_id)).all())
    for release_id, arrays in _rewritten(db, releases.c.arrays):
        lacking[freeze_of[release_id]] = arrays.pop("lacking_points")
        arrays["audited_students"] = np.zeros(0, np.int64)
    students, freezes = t["students"], t["freezes"]
    known = db.execute(sa.select(students.c.id, students.c.auto_marks))
    lacking_now = [student_id for student_id, marks in known if None in marks.values()]
    for freeze_id, cohort in _rewritten(db, freezes.c.cohort):
        cohort["lacking"] = np.isin(cohort["ids"], lacking.get(freeze_id, lacking_now))


def _withdraw_audits(db: sa.Connection, t) -> None:
    audits, samples, freezes, grades = t["audits"], t["blind_samples"], t["freezes"], t["grades"]
    live = db.execute(
        sa.select(audits.c.id, audits.c.number, audits.c.exam_id, t["exams"].c.course_id)
        .add_columns(samples.c.response_ids, samples.c.graded_freeze_id, samples.c.closed_at)
        .join(samples, samples.c.id == audits.c.sample_id)
        .join(freezes, freezes.c.id == samples.c.freeze_id)
        .join(t["exams"], t["exams"].c.id == audits.c.exam_id)
        .where(samples.c.status == "done", freezes.c.ended_at.is_(None))
    ).all()
    for audit in live:
        pinned = sa.select(t["sheets"].c.prompt_id, t["sheets"].c.arrays).join(t["frozen_sheets"])
        pinned = pinned.where(t["frozen_sheets"].c.freeze_id == audit.graded_freeze_id)
        then = sa.select(grades).where(grades.c.created_at <= audit.closed_at).order_by(grades.c.id)
        if any(
            _was_seen(_unpack(arrays), audit.response_ids, _kept(db.execute(given).all()))
            for prompt_id, arrays in db.execute(pinned).all()
            for given in [then.where(grades.c.prompt_id == prompt_id)]
        ):
            db.execute(audits.update().where(audits.c.id == audit.id).values(withdrawn=WITHDRAWN))
            db.execute(
                t["events"].insert(),
                {
                    "at": datetime.now(UTC).replace(tzinfo=None),
                    "who": "the upgrade",
                    "action": "check withdrawn",
                    "detail": f"check {audit.number}. {WITHDRAWN}",
                    "course_id": audit.course_id,
                    "exam_id": audit.exam_id,
                },
            )


def _was_seen(sheet: dict, drawn: list[int], grades: list) -> bool:
    """Whether a drawn answer had its mark from a grade that was not blind."""
    group_of = dict(zip(sheet["response"].tolist(), sheet["group"].tolist(), strict=True))
    here = [grade for grade in grades if grade.response_id in group_of]
    own = {grade.response_id: grade for grade in here}
    led = {group_of[grade.response_id]: grade for grade in here if not grade.apart}
    deciding = (own.get(one) or led.get(group_of[one]) for one in drawn if one in group_of)
    return any(grade and (grade.machine_visible or grade.kind == "import") for grade in deciding)


def _kept(grades: list) -> list:
    undone = {grade.undoes_id for grade in grades}
    giving = (one for one in grades if one.level is not None and one.kind != "second")
    return [one for one in giving if one.id not in undone]


def _is_confirmed(grade) -> bool:
    return grade.machine_visible and grade.kind in ("teach", "review", "confirm")


def _is_blind(grade) -> bool:
    return grade.kind in ("teach", "review", "audit") and not _is_confirmed(grade)


def _old_key(text: str | None, case_sensitive: bool = False) -> str:
    spaced = " ".join(unicodedata.normalize("NFC", text or "").split())
    return spaced if case_sensitive else spaced.lower()


def _new_key(text: str | None, case_sensitive: bool = False) -> str:
    return _old_key((text or "").translate(SAME_SIGNS), case_sensitive)


class _Prompt:
    """Finds whose grade was each mark, and gives scopes under which the latest grade still is."""

    def __init__(self, db: sa.Connection, t, prompt) -> None:
        self.db, self.t, self.prompt = db, t, prompt
        responses = self.rows("responses")
        self.texts = [one.text for one in responses if one.text]
        present = [one for one in responses if one.replaced_at is None]
        self.old = {one.id: _old_key(one.text, prompt.case_sensitive) for one in present}
        self.new = {one.id: _new_key(one.text, prompt.case_sensitive) for one in present}
        self.grades = _kept(self.rows("grades"))
        live = sa.select(t["sheets"]).filter_by(prompt_id=prompt.id, version=prompt.version)
        self.live = db.execute(live).first()

    def rows(self, name: str) -> list:
        table = self.t[name]
        found = sa.select(table).where(table.c.prompt_id == self.prompt.id)
        return list(self.db.execute(found.order_by(*table.primary_key)))

    def level(self, given) -> int | None:
        level = given.level
        for earlier in self.prompt.earlier_scales[given.scale_version :]:
            level = None if level is None else earlier["carry"][level]
        return level

    def latest(self, grades: list) -> dict:
        """By response id. A grader's grade never replaced an owner's."""
        held = {}
        for grade in (one for one in grades if one.response_id in self.old):
            earlier = held.get(grade.response_id)
            if earlier is None or self.level(earlier) is None or grade.by_owner >= earlier.by_owner:
                held[grade.response_id] = grade
        return held

    def leading(self) -> dict:
        """By old key: the latest grade at the commonest level, an owner's before a grader's."""
        by_key = defaultdict(list)
        for grade in self.latest([one for one in self.grades if not one.apart]).values():
            if self.old[grade.response_id] and self.level(grade) is not None:
                by_key[self.old[grade.response_id]].append(grade)
        leads = {}
        for key, twins in by_key.items():
            deciding = [grade for grade in twins if grade.by_owner] or twins
            level = Counter(map(self.level, reversed(deciding))).most_common(1)[0][0]
            leads[key] = max((g for g in twins if self.level(g) == level), key=lambda g: g.id)
        return leads

    def levels_by_new_key(self, own: dict, leads: dict) -> dict:
        """Texts that have become twins share a grade only if they had the same mark.

        That may be the machine's. None stands for texts without a grade that had another.
        """
        levels, ungraded, shown = defaultdict(set), defaultdict(list), {}
        if self.live:
            sheet = _unpack(self.live.arrays)
            shown = dict(zip(sheet["response"].tolist(), sheet["level"].tolist(), strict=True))
        for response_id, key in self.old.items():
            if key in leads:
                levels[self.new[response_id]].add(self.level(leads[key]))
            else:
                ungraded[self.new[response_id]].append(response_id)
        for key, ids in ungraded.items():
            theirs = {
                shown[one] for one in ids if one in shown and not (one in own and own[one].apart)
            }
            if not (levels[key] and theirs <= levels[key]):
                levels[key].add(None)
        return levels

    def migrate(self) -> None:
        own, leads = self.latest(self.grades), self.leading()
        examples = [one for one in self.rows("examples") if self.level(one) is not None]
        inherited = {_old_key(one.text, self.prompt.case_sensitive) for one in examples}
        levels, last = self.levels_by_new_key(own, leads), {}
        for lead in sorted(leads.values(), key=lambda grade: grade.id):
            if (key := self.new[lead.response_id]) and len(levels[key]) == 1:
                last[key] = lead

        def scope_of(grade) -> str:
            if grade.response_id not in self.old:
                return "nobody"
            key, mine = self.new[grade.response_id], own[grade.response_id]
            lead = last.get(key)
            differs = self.level(mine) not in (None, self.level(lead) if lead else None)
            leads_to_mine = grade.id < mine.id and (grade.apart or not key)
            if (mine.apart or not key or differs) and (grade.id == mine.id or leads_to_mine):
                return "student"
            if grade.apart or not key:
                return "nobody"
            if lead:
                return "text" if grade.id <= lead.id else "nobody"
            is_to_redo = self.level(grade) is None and len(levels[key]) == 1
            return (
                "text" if is_to_redo and self.old[grade.response_id] not in inherited else "nobody"
            )

        scopes = {grade.id: scope_of(grade) for grade in self.grades}
        apart = {one: grade for one, grade in own.items() if scopes[grade.id] == "student"}
        stranded = {
            response_id: leads[key]
            for response_id, key in self.old.items()
            if key in leads and response_id not in apart and self.new[response_id] not in last
        }
        self.store(scopes, stranded)
        of_text = {one: last[key] for one, key in self.new.items() if key in last}
        blind = {
            self.new[grade.response_id]: self.level(grade) if _is_blind(grade) else None
            for grade in self.grades
            if scopes[grade.id] == "text" and (_is_blind(grade) or _is_confirmed(grade))
        }
        self.renew_sheet(of_text, apart | stranded, blind)
        self.forget_embeddings([*self.texts, *(one.text for one in examples)])

    def store(self, scopes: dict[int, str], stranded: dict) -> None:
        grades = self.t["grades"]
        changed = [
            {"which": one.id, "new": scopes[one.id]}
            for one in self.grades
            if scopes[one.id] != one.scope
        ]
        if changed:
            each = grades.update().where(grades.c.id == sa.bindparam("which"))
            self.db.execute(each.values(scope=sa.bindparam("new")), changed)
        for response_id, lead in stranded.items():
            copy = {name: value for name, value in lead._mapping.items() if name != "id"}
            self.db.execute(
                grades.insert(), copy | {"response_id": response_id, "scope": "student"}
            )
        # Only owners upload. This comes last, since the old rules didn't count it.
        imported = (grades.c.kind == "import") & (grades.c.reason != KEPT)
        here = grades.update().where(grades.c.prompt_id == self.prompt.id, imported)
        self.db.execute(here.values(by_owner=True))

    def renew_sheet(self, of_text: dict, of_student: dict, blind: dict) -> None:
        """The live marks get a sheet of their own, since a release may share the present one."""
        sheets, prompts, version = self.t["sheets"], self.t["prompts"], secrets.randbits(62)
        if (stored := self.live) is None:
            return
        sheet = _unpack(stored.arrays)
        for place, response_id in enumerate(sheet["response"].tolist()):
            own, verdict = of_student.get(response_id), blind.get(self.new.get(response_id))
            deciding = own or of_text.get(response_id)
            is_given = deciding is not None and self.level(deciding) is not None
            if own and (not is_given or _is_blind(own) or _is_confirmed(own)):
                verdict = self.level(own) if _is_blind(own) else None
            # A new twin's machine mark stays the machine's until the prompt is next marked.
            is_by_hand = is_given and sheet["source"][place] in (HUMAN, TWIN)
            sheet["confirmed"][place] = is_by_hand and _is_confirmed(deciding)
            sheet["apart"][place] = bool(own and self.new[response_id])
            sheet["verdict"][place] = -1 if verdict is None else verdict
        copy = {name: value for name, value in stored._mapping.items() if name != "id"}
        self.db.execute(sheets.insert(), copy | {"version": version, "arrays": _pack(sheet)})
        self.db.execute(
            prompts.update().where(prompts.c.id == self.prompt.id).values(version=version)
        )

    def forget_embeddings(self, texts: list[str]) -> None:
        """They go by a text's key, so erasure would no longer find those whose key has changed."""
        embeddings, digest = self.t["embeddings"], partial(hashlib.blake2b, digest_size=16)
        ours = embeddings.delete().where(embeddings.c.prompt_id == self.prompt.id)
        for key in {_old_key(text) for text in texts if _old_key(text) != _new_key(text)}:
            self.db.execute(ours.where(embeddings.c.digest == digest(key.encode()).digest()))
