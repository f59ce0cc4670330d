"""Which question of an earlier exam each of a new exam's is."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import chain

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.access import Caller, courses_owned_by
from app.caching import remember
from app.exams.models import Exam, ExamStatus, Prompt, Response
from app.exams.service import prompts_of
from app.scoring.text.twins import twin_key

SAME_WORDING = 0.8
"""The share of words that two wordings of one question have in common, in order."""
SAME_ANSWERS = 0.4
"""The cosine between the words of two classes' answers to one question."""
ANSWERS_COMPARED = 100
_LABEL = re.compile(r"[^\W\d]*\W*\d[\d.]*\w?\W*|\w\w?|question|answer|response", re.IGNORECASE)
EXAMS_TRIED = 30


def other_exams(db: Session, caller: Caller, exam: Exam) -> list[Exam]:
    """The caller's own, the newest first."""
    courses = [course.id for course in courses_owned_by(db, caller)]
    others = select(Exam).where(
        Exam.course_id.in_(courses), Exam.id != exam.id, Exam.status == ExamStatus.READY
    )
    return list(db.scalars(others.filter_by(deleted_at=None).order_by(Exam.id.desc())))


def match(prompts: Sequence[Prompt], earlier: Sequence[Prompt]) -> dict[int, Prompt]:
    """By prompt id. Wording decides; a name only where one of the two has no wording."""
    matched: dict[int, Prompt] = {}
    taken = set()
    for _, new, old in sorted(_alike(prompts, earlier), key=lambda candidate: -candidate[0]):
        if new.id not in matched and old not in taken:
            matched[new.id] = old
            taken.add(old)
    return matched


def _alike(
    prompts: Sequence[Prompt], earlier: Sequence[Prompt]
) -> Iterator[tuple[float, Prompt, Prompt]]:
    """Only pairs that share a name, or most of their words, get the slow comparison."""
    wordings = [twin_key(old.wording).split() for old in earlier]
    with_name, with_word = defaultdict(set), defaultdict(list)
    for at, old in enumerate(earlier):
        with_name[twin_key(old.name)].add(at)
        for word in set(wordings[at]):
            with_word[word].append(at)
    for new in prompts:
        words, named = twin_key(new.wording).split(), with_name[twin_key(new.name)]
        different = set(words)
        shared = Counter(chain.from_iterable(with_word[word] for word in different))
        worded = {at for at, count in shared.items() if 2 * count > len(different)}
        for at in sorted(worded | named):
            ratio = SequenceMatcher(None, words, wordings[at]).ratio() if at in worded else 0
            if ratio >= SAME_WORDING:
                yield ratio + (at in named) / 100, new, earlier[at]
            elif at in named and not (has_wording(new) and has_wording(earlier[at])):
                yield 0.5, new, earlier[at]


def likely_matches(
    db: Session, prompts: Sequence[Prompt], earlier: Sequence[Prompt]
) -> dict[int, Prompt]:
    """Those fit to offer unasked. Every exam has a "Q1", so there the answers must agree too."""
    ours = {prompt.id: prompt for prompt in prompts}
    return {
        prompt_id: old
        for prompt_id, old in match(prompts, earlier).items()
        if not any(_LABEL.fullmatch(one.wording) for one in (ours[prompt_id], old))
        or _answered_alike(db, ours[prompt_id], old)
    }


def _answered_alike(db: Session, new: Prompt, old: Prompt) -> bool:
    ours, theirs = (_word_counts(db, prompt) for prompt in (new, old))
    shared = sum(count * theirs[word] for word, count in ours.items())
    return shared > SAME_ANSWERS * math.hypot(*ours.values()) * math.hypot(*theirs.values())


class _WordCounts(Counter[str]):
    @property
    def nbytes(self) -> int:
        return 100 * len(self)


def _word_counts(db: Session, prompt: Prompt) -> Counter[str]:
    """How many answers hold each word, but for the commonest English ones."""

    def count() -> _WordCounts:
        texts = select(Response.text).filter_by(prompt_id=prompt.id).order_by(Response.id)
        return _WordCounts(
            word
            for text in db.scalars(texts.limit(ANSWERS_COMPARED))
            for word in set(re.findall(r"\w+", twin_key(text or ""))) - ENGLISH_STOP_WORDS
        )

    return remember(("word counts", prompt.ref), prompt.pool_version, count)


def has_wording(prompt: Prompt) -> bool:
    return prompt.wording != prompt.name


def likeliest_source(db: Session, caller: Caller, exam: Exam) -> Exam | None:
    """The caller's earlier exam that has most of this one's questions, if any has one."""
    exams = [one for one in other_exams(db, caller, exam) if one.id < exam.id][:EXAMS_TRIED]
    theirs = defaultdict(list)
    for prompt in db.scalars(select(Prompt).where(Prompt.exam_id.in_([one.id for one in exams]))):
        theirs[prompt.exam_id].append(prompt)
    prompts = prompts_of(db, exam)
    counts = {one: len(likely_matches(db, prompts, theirs[one.id])) for one in exams}
    return max((one for one in exams if counts[one]), key=counts.__getitem__, default=None)
