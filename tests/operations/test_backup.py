import gzip
import hashlib
import shutil
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import select

from app.caching import forget_everything
from app.errors import Conflict, Invalid
from app.exams.models import Student
from app.operations.backup import back_up, restore
from app.schema import metadata
from app.settings import Settings
from tests.support.api import body
from tests.support.site import DEMO_TRUTH, Person, Site, on_one_database
from tests.test_stored_formats import STORED


def restore_into(site, file, *sources):
    return "\n".join(restore(site.app.state.engine, site.settings, file, sources))


def everything(site):
    with site.db() as db:
        return {
            table.name: db.execute(select(table).order_by(*table.primary_key)).all()
            for table in metadata.sorted_tables
        }


@pytest.fixture
def other_database(settings, postgres, tmp_path):
    """An install that has never been started, on the database that `settings` is not."""
    with postgres.database("template0") as url:
        other = None if settings.database_url else url
        site = Site(Settings(database_url=other, data_dir=tmp_path / "other", encoder="none"))
        yield site
        site.close()


def test_a_backup_moves_every_row_to_the_other_database(site, teacher, other_database, tmp_path):
    exam = teacher.taught_exam(each=10)
    audit = teacher.audit(exam, DEMO_TRUTH, 3)
    scores, file = teacher.scores(exam), tmp_path / "school.backup"

    back_up(site.app.state.engine, file)
    digest = hashlib.sha256(file.read_bytes()).digest()
    restore_into(other_database, file)

    assert everything(other_database) == everything(site)
    assert hashlib.sha256(file.read_bytes()).digest() == digest
    assert file.stat().st_mode & 0o077 == 0
    forget_everything()
    token = teacher.client.headers["Authorization"].removeprefix("Bearer ")
    moved = Person(other_database.app, teacher.user, token)
    assert moved.scores(exam) == scores
    assert moved.get(f"/audits/{audit['id']}") == audit
    assert int(moved.upload([("a", "Q", "new")])["id"]) > int(exam["id"])


def test_nothing_is_overwritten(site, teacher, tmp_path):
    engine, file, notes = site.app.state.engine, tmp_path / "backup", tmp_path / "notes.txt"
    notes.write_text("mine")
    back_up(engine, file)
    teacher.upload([("a", "Q", "later")])
    before = everything(site)

    with pytest.raises(Invalid, match="not a backup"):
        back_up(engine, notes)
    with pytest.raises(Invalid, match="not a Markbound backup"):
        restore_into(site, notes)
    with pytest.raises(Conflict, match="empty"):
        restore_into(site, file)

    assert notes.read_text() == "mine"
    assert everything(site) == before


@pytest.fixture
def empty(tmp_path):
    site = Site(Settings(database_url=None, data_dir=tmp_path / "empty", encoder="none"))
    yield site
    site.close()


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0x80]) + data[at + 1 :]


def assert_refused(site, file, damages):
    for damaged in damages:
        file.write_bytes(damaged)
        with pytest.raises(Invalid, match="damaged"):
            restore_into(site, file)
    assert list(site.settings.data_dir.iterdir()) == []


@on_one_database
def test_any_damage_is_refused_before_the_install_is_touched(site, teacher, empty, tmp_path):
    back_up(site.app.state.engine, file := tmp_path / "backup")
    whole = file.read_bytes()
    cuts = [whole[:-cut] for cut in (1, 10, 32, 1000, 4096, 4128, len(whole) - 80)]
    flips = [flipped(whole, at) for at in (*range(100), len(whole) // 2, len(whole) - 1)]
    gaps = [whole[:8192] + whole[12288:], whole[:8192] + bytes(4096) + whole[12288:]]

    assert_refused(empty, file, [*cuts, *flips, *gaps])


def test_damage_to_a_backup_without_a_checksum_is_refused_where_it_shows(empty, tmp_path):
    whole, file = gzip.decompress((STORED / "0001.backup.gz").read_bytes()), tmp_path / "backup"
    file.write_bytes(whole)
    with closing(sqlite3.connect(file)) as old:
        text, arrays = (
            old.execute(longest).fetchone()[0]
            for longest in ("SELECT max(text) FROM responses", "SELECT arrays FROM sheets")
        )
        old.execute("DROP TABLE embeddings")
    in_values = [whole.index(text.encode()), whole.index(arrays[:250]) + 249]
    cuts = [whole[:-10], whole[:-1000], whole[:-4096], whole[:-4096] + bytes(4096)]

    assert_refused(
        empty, file, [file.read_bytes(), *cuts, *(flipped(whole, at) for at in in_values)]
    )

    file.write_bytes(whole)
    assert "can’t be noticed" in restore_into(empty, file)


def students_in(site):
    with site.db() as db:
        return db.scalars(select(Student.key).order_by(Student.id)).all()


@pytest.fixture
def before_erasure(site, teacher, tmp_path):
    """A backup of a released exam, from which one student has been erased since."""
    exam = teacher.upload(
        [(key, "Q", f"by {key}", 1) for key in ("a", "zz", "c")], score_column="score"
    )
    teacher.post(f"/exams/{exam['id']}/releases")
    (tmp_path / "backups").mkdir()
    back_up(site.app.state.engine, file := tmp_path / "backups" / "monday")
    (student,) = teacher.items(f"/exams/{exam['id']}/students/lookup", student="zz")
    body(teacher.client.delete(f"/students/{student['id']}"))
    return file


@pytest.mark.parametrize(
    ("settings", "known_from"),
    [("sqlite", "list"), ("sqlite", "newer backup"), ("postgres", "old database")],
    indirect=["settings"],
)
def test_a_restore_leaves_out_who_was_erased_since(site, before_erasure, empty, known_from):
    own_list, sources = site.settings.data_dir / "erasures.txt", []
    if known_from == "list":
        shutil.copy(own_list, empty.settings.data_dir)
    elif known_from == "newer backup":
        back_up(site.app.state.engine, before_erasure.with_name("tuesday"))
    else:
        sources = [site.settings.database]

    said = restore_into(empty, before_erasure, *sources)

    assert "Left out: 1 student" in said
    assert students_in(empty) == ["a", "c"]
    stored = b"".join(file.read_bytes() for file in empty.settings.data_dir.iterdir())
    assert b"by a" in stored and b"by zz" not in stored
    assert own_list.read_text().split()[-1].encode() in stored


@on_one_database
def test_nobody_else_is_taken_for_an_erased_student(site, teacher, empty, tmp_path):
    """A restored install gives ids out again, and its backups don't follow the old install's."""

    def add(person, key):
        person.post(f"{home}/responses", items=[{"student": key, "prompt": "Q", "text": key}])
        return person.items(f"{home}/students/lookup", student=key)[0]["id"]

    home = f"/exams/{teacher.upload([('a', 'Q', 'one'), ('b', 'Q', 'two')])['id']}"
    back_up(site.app.state.engine, first := tmp_path / "first")
    assert "any student erased since it was made is back" in restore_into(empty, first)
    body(teacher.client.delete(f"/students/{(erased := add(teacher, 'gone'))}"))
    back_up(site.app.state.engine, tmp_path / "of the old install")
    token = teacher.client.headers["Authorization"].removeprefix("Bearer ")
    assert add(Person(empty.app, teacher.user, token), "new") == erased
    back_up(empty.app.state.engine, second := tmp_path / "second")
    third = Site(Settings(database_url=None, data_dir=tmp_path / "third", encoder="none"))

    with pytest.raises(Invalid, match="nor a later state"):
        restore_into(third, second, first)
    restore_into(third, second, site.settings.data_dir / "erasures.txt")

    assert students_in(third) == ["a", "b", "new"]
    third.close()
