"""Bringing an earlier exam's set-up and graded answers to a new one. Changes need `writing`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from typing import NamedTuple

import numpy as np
from sqlalchemy import delete, func, insert, select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.permissions import Can
from app.answers.matching import has_wording
from app.db import upsert
from app.errors import Conflict, Invalid, NotFound
from app.exams.keys import key_of
from app.exams.models import Embedding, Exam, Example, Prompt, Response
from app.exams.overall import OverallRule, rule_of
from app.exams.rubrics import Rubric, Ticks
from app.exams.scales import Scale, level_of, listed
from app.exams.service import exam_for, prompts_of
from app.grading import rubrics, scales
from app.grading.comments import reuse_comments
from app.grading.freezing import set_rule, thaw
from app.grading.keys import set_key
from app.marks.embeddings import digest_of
from app.marks.hand_marks import hand_marks
from app.record.models import Action
from app.record.service import note_of
from app.scoring.arrays import NO_LEVEL, Source
from app.scoring.text.keys.key import needs_capitals
from app.scoring.text.twins import twin_key


@dataclass(frozen=True)
class Reused:
    prompts: int
    examples: int
    marked: int
    """Responses that are now marked as twins of examples."""


class OtherScales(Conflict):
    """Some questions have marks already, on other points than the earlier exam's."""

    def __init__(self, questions: list[tuple[Prompt, Scale, list[Decimal]]]) -> None:
        super().__init__(
            f"“{questions[0][0].name}” already has marks, on another scale than the earlier "
            "exam’s. Say in `carry` what each of them becomes, or leave the question out."
        )
        self.questions = questions
        """Each with the earlier scale, and its own points that are in use."""


def both_exams(db: Session, caller: Caller, exam_id: int, source_id: int) -> tuple[Exam, Exam]:
    """The exam and its source, which the caller must both own."""
    if exam_id == source_id:
        raise Invalid("Choose another exam to copy from.")
    # Always locked in the same order, so that two copies can't wait for each other.
    exams = {one: exam_for(db, caller, one, Can.SET_UP) for one in sorted([exam_id, source_id])}
    return exams[exam_id], exams[source_id]


def reuse(
    db: Session,
    exam: Exam,
    source: Exam,
    pairs: Mapping[int, int],
    carries: Mapping[int, scales.Carry],
    *,
    with_rule: bool,
) -> Reused:
    """`pairs` gives the id of the source's prompt for each of the exam's that is to reuse one.

    `carries` says by prompt id what its marks become, as for any change of scale.
    """
    ours, theirs = ({one.id: one for one in prompts_of(db, each)} for each in (exam, source))
    if pairs.keys() - ours.keys() or set(pairs.values()) - theirs.keys():
        raise NotFound("question")
    if not pairs:
        raise Invalid("No question is matched with an earlier one, so there is nothing to reuse.")
    thaw(db, exam, "Questions were reused from an earlier exam.", list(pairs))
    unasked = []
    for new, old in pairs.items():
        forget(db, exam, ours[new])
        if ours[new].rubric and not theirs[old].rubric:
            continue  # It keeps its rubric.
        in_use, scale = scales.points_in_use(db, ours[new]), theirs[old].scale
        if listed(scale) != listed(ours[new].scale) and set(in_use) - set(carries.get(new, {})):
            unasked.append((ours[new], scale, in_use))
    if unasked:
        raise OtherScales(unasked)
    examples = sum(
        _reuse_prompt(db, exam, ours[new], theirs[old], carries.get(new, {}))
        for new, old in pairs.items()
    )
    if with_rule:
        set_rule(db, exam, _reused_rule(rule_of(exam), rule_of(source), pairs))
    marked = sum(int(np.count_nonzero(hand_marks(db, ours[new]).inherited)) for new in pairs)
    note_of(db, exam, Action.REUSED, f"from “{source.name}” (graded answers: {examples:,})")
    return Reused(len(pairs), examples, marked)


def _reused_rule(own: OverallRule, earlier: OverallRule, pairs: Mapping[int, int]) -> OverallRule:
    """The earlier rule, speaking of this exam's prompts."""
    weights = own.weights | {new: earlier.weight_of(old) for new, old in pairs.items()}
    uneven = {prompt_id: weight for prompt_id, weight in weights.items() if weight != 1}
    if table := earlier.table:
        counted = {new: old for new, old in pairs.items() if old in table.section_of}
        if sorted(counted.values()) != sorted(table.section_of):
            raise Invalid(
                "The earlier exam’s look-up table needs each of its questions matched just once. "
                "Match them all, or don’t copy its grade bands and weights."
            )
        sections = {new: table.section_of[old] for new, old in counted.items()}
        table = table.model_copy(update={"section_of": sections})
    return OverallRule(bands=earlier.bands, weights=uneven, table=table, quiz=own.quiz)


def _reuse_prompt(
    db: Session, exam: Exam, prompt: Prompt, earlier: Prompt, carry: scales.Carry
) -> int:
    graded = _graded_answers(db, earlier)
    if prompt.key:
        # It keeps its key, so any ticked answers come as points alone.
        graded = [one._replace(ticks=None) for one in graded if one.level != NO_LEVEL]
    elif rubric := earlier.rubric:
        _reuse_rubric(db, exam, prompt, rubric, carry)
    if rubric := prompt.rubric:
        graded = _on_rubric(db, prompt, rubric, earlier.scale, graded)
    else:
        scale = _with_own_words(earlier.scale, prompt.scale, carry)
        scales.set_scale(db, exam, prompt, scale, carry)
        set_key(db, exam, prompt, key_of(prompt) or key_of(earlier))
    # Where the new file has wording of its own, that is what its students were asked.
    text = prompt.text if has_wording(prompt) or not has_wording(earlier) else earlier.text
    reference = earlier.reference or prompt.reference
    capitals = earlier.case_sensitive or needs_capitals(key_of(prompt))
    scales.set_wording(db, exam, prompt, text, reference, capitals)
    reuse_comments(db, prompt, earlier)
    if graded:
        here = {"prompt_id": prompt.id, "scale_version": prompt.scale_version}
        db.execute(insert(Example), [{**here, **answer._asdict()} for answer in graded])
        _copy_embeddings(db, prompt, earlier, [answer.text for answer in graded])
    prompt.touch(pool=True)
    return len(graded)


def _with_own_words(earlier: Scale, own: Scale, carry: scales.Carry) -> Scale:
    """What has been written for this year's levels stays with their marks."""
    written = {
        carry.get(level.points, level.points): {
            name: words for name, words in vars(level).items() if name != "points" and words
        }
        for level in own
    }
    return tuple(replace(level, **written.get(level.points, {})) for level in earlier)


class _Graded(NamedTuple):
    text: str
    level: int
    ticks: Ticks | None
    confirmed: bool
    source_response_id: int | None
    author: str | None


def _graded_answers(db: Session, prompt: Prompt) -> list[_Graded]:
    """All that the prompt's model learns from, its own examples included, once for each text."""
    hand = hand_marks(db, prompt)
    roster = hand.roster
    own = set(roster.response[~hand.apart & (hand.source == Source.HUMAN)].tolist())
    responses = select(Response.id, Response.text).where(Response.prompt_id == prompt.id)
    examples = db.scalars(select(Example).where(Example.prompt_id == prompt.id)).all()
    authors = {one.text: one.author for one in examples}
    written = db.execute(responses.where(Response.replaced_at.is_(None))).all()
    # The last of each text stands, so a link leads to the response that was graded.
    copied = [(one.source_response_id, one.text) for one in examples]
    candidates = [*written, *copied, *(one for one in written if one.id in own)]
    key = partial(twin_key, case_sensitive=prompt.case_sensitive)
    origins = {key(text): (text, response_id) for response_id, text in candidates if text}
    graded = []
    levels = dict(zip(hand.taught_rows.tolist(), hand.taught_levels.tolist(), strict=True))
    for row in {**levels, **hand.taught_ticks}:
        text, response_id = origins[key(roster.texts[row])]
        grade = hand.of_text.get(row)
        confirmed = grade.is_confirmed if grade else bool(roster.example_confirmed[row])
        level, ticks = levels.get(row, NO_LEVEL), hand.taught_ticks.get(row)
        author = None if response_id else authors[text]
        graded.append(_Graded(text, level, ticks, confirmed, response_id, author))
    return graded


def _reuse_rubric(
    db: Session, exam: Exam, prompt: Prompt, rubric: Rubric, carry: scales.Carry
) -> None:
    """Items with the same text keep this year's ticks."""
    drafts = [rubrics.Draft(None, one.text, one.points, one.feedback) for one in rubric.items]
    limits = {name: getattr(rubric, name) for name in ("start_points", "min_points", "max_points")}
    change, own = rubrics.plan_change(prompt, drafts, **limits), prompt.rubric
    if own and hand_marks(db, prompt).taught_ticks and set(own.ids) - set(change.rubric.ids):
        raise Conflict(
            f"“{prompt.name}” has been graded on rubric items that the earlier exam lacks. "
            "Remove or reword those first, or leave the question out."
        )
    rubrics.set_rubric(db, exam, prompt, change, carry)


def _on_rubric(
    db: Session, prompt: Prompt, rubric: Rubric, earlier: Scale, graded: list[_Graded]
) -> list[_Graded]:
    """Those of them that are points alone keep their points."""
    theirs = [level.points for level in earlier]
    if theirs[-1] != rubric.cap or theirs[0] < rubric.floor:
        raise Conflict(
            f"The rubric of “{prompt.name}” goes from {rubric.floor} to {rubric.cap} points, but "
            f"the earlier exam’s marks from {theirs[0]} to {theirs[-1]}. Leave the question out."
        )
    rubrics.add_levels(db, prompt, {theirs[one.level] for one in graded if one.ticks is None})
    ours = prompt.scale
    return [
        one._replace(level=NO_LEVEL if one.ticks else level_of(ours, theirs[one.level]))
        for one in graded
    ]


def _copy_embeddings(db: Session, prompt: Prompt, earlier: Prompt, texts: list[str]) -> None:
    """Embedding them again would keep the first page waiting."""
    if prompt.encoder is None or prompt.encoder != earlier.encoder:
        return
    wanted = set(map(digest_of, texts))
    stored = select(Embedding.digest, Embedding.vector).where(Embedding.prompt_id == earlier.id)
    copies = [
        {"prompt_id": prompt.id, "digest": digest, "vector": vector}
        for digest, vector in db.execute(stored)
        if digest in wanted
    ]
    if copies:
        db.execute(upsert(db, Embedding).on_conflict_do_nothing(), copies)


def forget(db: Session, exam: Exam, prompt: Prompt) -> None:
    """Remove the prompt's examples. Its scale and wording stay."""
    removed = delete(Example).where(Example.prompt_id == prompt.id).returning(Example.id)
    if db.scalars(removed).all():
        thaw(
            db, exam, f"The earlier exam’s answers were removed from “{prompt.name}”.", [prompt.id]
        )
        prompt.touch(pool=True)


def example_counts(db: Session, exam: Exam) -> dict[int, int]:
    """By prompt id."""
    counts = select(Example.prompt_id, func.count()).join(Prompt).where(Prompt.exam_id == exam.id)
    return dict(db.execute(counts.group_by(Example.prompt_id)).all())


@dataclass(frozen=True)
class Prospect:
    """What reusing `earlier` would bring. Few twins can be the sign of a wrong match."""

    earlier: Prompt
    examples: int
    twins: int


def prospect(db: Session, prompt: Prompt, earlier: Prompt) -> Prospect:
    old, roster = hand_marks(db, earlier), hand_marks(db, prompt).roster
    key = partial(twin_key, case_sensitive=earlier.case_sensitive)
    known = {key(old.roster.texts[row]) for row in old.taught_rows}
    is_twin = np.array([key(text) in known for text in roster.texts], bool)
    return Prospect(earlier, len(known), int(roster.counts[is_twin].sum()))
