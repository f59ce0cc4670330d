"""The job in which a language model reads an exam's answers, while grading goes on."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from app.db import is_passing, stop_reading, writing
from app.exams.models import Exam, ExamStatus, Prompt, Response
from app.exams.service import lock_exam, prompts_of
from app.jobs import Lane, job, step, stop_if_asked, workplace
from app.marks.models import Reader, ReaderKind, Reading
from app.readers import consent
from app.readers.briefs import Brief
from app.readers.models import Consent
from app.readers.readings import forget_problems, put_in_use, reader_of, remove
from app.readers.server import BUSY, Faulted, Paused, Server, Unread
from app.readers.workload import Workload, unsigned_text, workload_of
from app.record.models import Action
from app.record.service import note_of
from app.settings import Settings
from app.tables import now, random_stamp

READ = "read answers"
FAULTS_IN_A_ROW, OUTAGE_SECONDS = 12, 60.0
AFTER_A_BUG_SECONDS = 3600.0
LONGEST_WAIT_SECONDS = 5.0
"""A longer pause ends the job, which is due again afterwards."""
USE_EVERY_SECONDS, USE_LATER_BY = 2.0, 0.005
"""The model reloads a question's readings whenever some join it, so those of many join seldom."""


def enable(db: Session, settings: Settings, exam: Exam, shown: str | None = None) -> None:
    """Agree, and take up whatever is unread or outdated. Needs `writing`; then start READ."""
    is_new = consent.server_for(db, settings, exam) is None
    server = consent.agree(db, settings, exam, shown)
    db.flush()
    ours = update(Consent).filter_by(exam_id=exam.id).values(paused_until=None, problem="")
    db.execute(ours if is_new else ours.where(Consent.problem != BUSY))
    for prompt in prompts_of(db, exam):
        reader = workload_of(db, prompt, server.model).reader or _begin(db, prompt, server)
        forget_problems(db, reader)
        reader.caught_up = None


def forget(db: Session, exam: Exam) -> None:
    """Stop, and remove what the language model has read. Needs `writing`."""
    consent.withdraw(db, exam)
    for prompt in prompts_of(db, exam):
        if reader := reader_of(db, prompt, ReaderKind.LANGUAGE_MODEL):
            remove(db, reader)
    note_of(db, exam, Action.READINGS_CHANGED, "the language model’s were removed")


def _exams_behind(db: Session, settings: Settings) -> Sequence[int]:
    """After a pause, a restart or a late file."""
    caught_up = exists().where(
        Reader.prompt_id == Prompt.id,
        Reader.kind == ReaderKind.LANGUAGE_MODEL,
        Reader.caught_up == Prompt.pool_version,
    )
    due = (
        select(Consent.exam_id)
        .filter_by(url=settings.reader_url, model=settings.reader_model)
        .where(Consent.paused_until.is_(None) | (Consent.paused_until <= now()))
        .join(Exam)
        .where(Exam.deleted_at.is_(None), Exam.status == ExamStatus.READY)
        .where(exists().where(Prompt.exam_id == Exam.id, ~caught_up))
    )
    return db.scalars(due).all()


@job(READ, Lane.READING, due=_exams_behind)
@step
def _read_exam(db: Session, exam_id: int) -> None:
    if (exam := db.get(Exam, exam_id)) is None:
        return
    run = _Run(db, workplace().settings, exam)
    try:
        while run.wait_out_pause() and (loads := run.take_stock()):
            run.send(task for load in loads for task in run.tasks(load))
    except Exception as error:
        if not is_passing(error):
            # Or it would be due again at once, and pay for the same answers every few seconds.
            db.rollback()
            run.pause(Paused("Something went wrong on this server.", AFTER_A_BUG_SECONDS))
        raise


def _begin(db: Session, prompt: Prompt, server: Server) -> Reader:
    """In place of any earlier reading. The examples are fixed, so that all are read alike."""
    if earlier := reader_of(db, prompt, ReaderKind.LANGUAGE_MODEL):
        remove(db, earlier)
    load, brief = workload_of(db, prompt, server.model), Brief.of(prompt)
    reader = Reader(
        prompt_id=prompt.id,
        kind=ReaderKind.LANGUAGE_MODEL,
        name=server.model,
        brief=brief.digest,
        scale_version=prompt.scale_version,
        items=[item.key for item in brief.items],
    )
    db.add(reader)
    db.flush()
    shown = [load.responses[row] for row in load.examples]
    db.add_all(Reading(reader_id=reader.id, response_id=one, is_example=True) for one in shown)
    return reader


@dataclass(frozen=True)
class _Task:
    server: Server
    brief: Brief
    reader_id: int
    response_id: int
    text: str
    tries_left: int

    def read(self) -> dict[str, Any]:
        brief, material = self.brief, {"answer": self.text}
        found = self.server.ask(brief.instructions, material, brief.schema, brief.sample)
        return brief.reading_in(found, self.text)


class _Run:
    """Only the requests are on other threads. Each reply is stored as soon as it comes."""

    def __init__(self, db: Session, settings: Settings, exam: Exam) -> None:
        self.db, self.settings, self.exam = db, settings, exam
        self.is_paused, self.faults, self.texts = False, 0, 0
        self.used_at = time.monotonic()

    def wait_out_pause(self) -> bool:
        until = self.db.scalar(select(Consent.paused_until).filter_by(exam_id=self.exam.id))
        stop_reading(self.db)
        seconds = (until - now()).total_seconds() if until else 0
        if seconds > LONGEST_WAIT_SECONDS:
            return False
        time.sleep(max(seconds, 0))
        self.is_paused = False
        return True

    def take_stock(self) -> list[Workload]:
        """The prompts that have answers waiting."""
        db, loads = self.db, []
        for prompt_id in [prompt.id for prompt in prompts_of(db, self.exam)]:
            with writing(db):
                lock_exam(db, self.exam.id)
                if (server := consent.server_for(db, self.settings, self.exam)) is None:
                    return []
                prompt = db.get_one(Prompt, prompt_id, populate_existing=True)
                if reader := reader_of(db, prompt, ReaderKind.LANGUAGE_MODEL):
                    put_in_use(db, reader)
                load = workload_of(db, prompt, server.model)
                if reader is None or not (load.reader or load.is_outdated):
                    reader = _begin(db, prompt, server)
                    load = workload_of(db, prompt, server.model)
                if load.waiting and not load.is_outdated:
                    loads.append(load)
                    # Still behind. But a full disk now fails here, before anything is paid for.
                    reader.caught_up = random_stamp()
                else:
                    reader.caught_up = prompt.pool_version
        return loads

    def tasks(self, load: Workload) -> Iterator[_Task]:
        """Asks again before each whether it may be sent, and whether anyone has been erased."""
        db, brief, self.texts = self.db, Brief.of(load.prompt), len(load.responses)
        assert load.reader is not None
        unchanged = select(Reader.id).filter_by(id=load.reader.id).join(Prompt)
        unchanged = unchanged.where(Prompt.pool_version == load.hand.pool_version)
        for row, tries in load.waiting.items():
            server = consent.server_for(db, self.settings, self.exam)
            if self.is_paused or server is None or db.scalar(unchanged) is None:
                return
            if load.examples and not brief.examples:
                texts = [unsigned_text(db, load.responses[one]) for one in load.examples]
                brief = replace(brief, examples=[*zip(texts, load.examples.values(), strict=True)])
            text = unsigned_text(db, load.responses[row])
            yield _Task(server, brief, load.reader.id, load.responses[row], text, tries - 1)

    def send(self, tasks: Iterator[_Task]) -> None:
        at_once = self.settings.reader_concurrency
        flying: dict[Future[dict[str, Any]], _Task] = {}
        with ThreadPoolExecutor(at_once, "reader") as threads:
            try:
                for task in tasks:
                    stop_if_asked()
                    flying[threads.submit(task.read)] = task
                    self._collect(flying, at_once - 1)
            except Exception:
                # Or a lost connection would fail what follows in a way that looks like a bug.
                self.db.rollback()
                raise
            finally:
                self._collect(flying, 0)
                self._use()

    def pause(self, reason: Paused) -> None:
        self.is_paused, until = True, now() + timedelta(seconds=reason.seconds)
        ours = update(Consent).filter_by(exam_id=self.exam.id)
        sooner = Consent.paused_until.is_(None) | (Consent.paused_until < until)
        with writing(self.db):
            self.db.execute(ours.where(sooner).values(paused_until=until, problem=reason.message))

    def _collect(self, flying: dict[Future[dict[str, Any]], _Task], leave: int) -> None:
        stop_reading(self.db)
        while len(flying) > leave or any(one.done() for one in flying):
            for done in wait(flying, USE_EVERY_SECONDS, FIRST_COMPLETED).done:
                self._note(flying.pop(done), done)
            if time.monotonic() - self.used_at > USE_EVERY_SECONDS + USE_LATER_BY * self.texts:
                self._use()

    def _note(self, task: _Task, done: Future[dict[str, Any]]) -> None:
        try:
            columns, self.faults = done.result(), 0
        except Paused as reason:
            self.pause(reason)
            return
        except Faulted as fault:
            columns = {"problem": fault.message, "tries_left": task.tries_left}
            self.faults += 1
            if self.faults >= FAULTS_IN_A_ROW:
                self.pause(Paused(f"The reader keeps failing. {fault.message}", OUTAGE_SECONDS))
        except Unread as reason:
            columns, self.faults = {"problem": reason.message}, 0
        db, whose = self.db, {"reader_id": task.reader_id, "response_id": task.response_id}
        with writing(db):
            lock_exam(db, self.exam.id)
            # Either may have gone while the server was thinking.
            both = [exists().where(Reader.id == task.reader_id)]
            both += [exists().where(Response.id == task.response_id)]
            if all(db.execute(select(*both)).one()):
                db.execute(delete(Reading).filter_by(**whose))
                db.add(Reading(**whose, **columns))
            if not self.is_paused:
                ours = update(Consent).filter_by(exam_id=self.exam.id).where(Consent.problem != "")
                db.execute(ours.values(paused_until=None, problem=""))

    def _use(self) -> None:
        with writing(self.db):
            lock_exam(self.db, self.exam.id)
            for prompt in prompts_of(self.db, self.exam):
                if reader := reader_of(self.db, prompt, ReaderKind.LANGUAGE_MODEL):
                    put_in_use(self.db, reader)
        self.used_at = time.monotonic()
