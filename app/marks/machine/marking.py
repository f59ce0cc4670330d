"""Gives every response of a prompt its mark, and stores the result before anyone sees it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.caching import recall, remember
from app.db import step_out, stop_reading, writing
from app.exams.cohort import cohort_of
from app.exams.merges import wait_for_merge
from app.exams.models import Exam, LateAnswers, Prompt
from app.exams.overall import rule_of
from app.exams.rubrics import as_array
from app.exams.scales import listed
from app.exams.service import lock_exam, prompts_of
from app.marks.earlier_pools import before_late_answers, carry_pool
from app.marks.embeddings import embeddings_for, is_embedded
from app.marks.exam_marks import ExamMarks
from app.marks.external_marks import evidence_of, external_forecast
from app.marks.fitted import Fitted
from app.marks.hand_marks import HandMarks, hand_marks
from app.marks.holds import holds
from app.marks.learner import learner_of
from app.marks.models import Freeze, FrozenSheet, StoredSheet
from app.marks.readings import readings_of
from app.marks.roster import NO_PLACE, NO_ROW, first_twins
from app.marks.sheets import AMENDED, MadeBy, Sheet, load_sheet, store_sheet, stored_id
from app.points import to_units
from app.scoring.arrays import MACHINE, NO_LEVEL, Flags, Ints, Source
from app.scoring.learner.forecast import forecast
from app.scoring.learner.model import MIN_GRADES, Model, Prediction, fit
from app.scoring.learner.pool import EVERY_ROW, Rows
from app.scoring.learner.ticks import Ticked, Ticker
from app.tables import random_stamp
from app.turns import LONG, one_at_a_time, pass_turn


def sheet_of(db: Session, prompt: Prompt) -> Sheet:
    slot, exam_id = ("sheet", prompt.ref), prompt.exam_id
    if found := recall(slot, prompt.version):
        return cast(Sheet, found)
    if not prompt.is_touched:
        # All at once, since a change that needs one sheet mostly needs the exam's.
        step_out(db, ("sheets", exam_id), lambda: live_marks(db, db.get_one(Exam, exam_id)))
    pass_turn(db)
    hand = hand_marks(db, prompt)
    with one_at_a_time(db, slot):
        return remember(slot, hand.version, lambda: _stored_or_made(db, prompt, hand))


def _stored_or_made(db: Session, prompt: Prompt, hand: HandMarks) -> Sheet:
    if sheet_id := stored_id(db, prompt.id, hand.version):
        return load_sheet(db, sheet_id, hand.version)
    sheet = _mark(db, prompt, hand)
    with writing(db):
        lock_exam(db, prompt.exam_id)
        if sheet_id := stored_id(db, prompt.id, hand.version):
            # Another process was quicker, and everyone must see the same marks.
            sheet = load_sheet(db, sheet_id, hand.version)
        elif db.scalar(select(Prompt.version).where(Prompt.id == prompt.id)) == hand.version:
            store_sheet(db, sheet)
    return sheet


def _sheets_to_follow(db: Session, prompt: Prompt, hand: HandMarks) -> tuple[list[Sheet], bool]:
    """The sheets whose machine marks stand, the first before the rest; and if they are frozen."""
    sheets = select(StoredSheet.id, StoredSheet.version).where(StoredSheet.prompt_id == prompt.id)
    held = holds(prompt.exam_id, [prompt.id]).with_only_columns(Freeze.id)
    frozen = sheets.join(FrozenSheet).where(FrozenSheet.freeze_id.in_(held))
    found = list(db.execute(frozen.order_by(FrozenSheet.freeze_id)))
    is_frozen = bool(found)
    # While it is frozen, a late answer too keeps the mark that it was first given.
    key = StoredSheet.model_key
    latest = sheets.where(key != AMENDED if is_frozen else key == hand.model_key)
    found += db.execute(latest.order_by(StoredSheet.id.desc()).limit(1))
    return [load_sheet(db, *one) for one in dict.fromkeys(found)], is_frozen


def _same_texts(hand: HandMarks, earlier: Sheet, sources: Sequence[Source]) -> Ints:
    """For each response: its place in `earlier`, or else a twin's, with one of these sources."""
    roster, own = hand.roster, hand.apart & hand.half_judged
    _, here, there = np.intersect1d(
        roster.response, earlier.response, assume_unique=True, return_indices=True
    )
    stands = np.isin(earlier.source[there], sources)
    if earlier.rubric:
        # The machine's mark for someone who is set apart builds on ticks that are theirs alone.
        stands &= earlier.apart[there] == own[here]
    # The extra last place is where NO_PLACE points.
    places = np.full(len(roster.response) + 1, NO_PLACE)
    places[here[stands]] = there[stands]
    of_twins = places[first_twins(roster.row, (places[:-1] != NO_PLACE) & ~own)]
    return np.where(own, places[:-1], of_twins)


def keep_machine_marks(db: Session, prompt: Prompt, model_key: str) -> None:
    """New answers shift the model a little. Its marks stand all the same, until the next grade."""
    carry_pool(db, prompt, model_key)
    stored = db.execute(
        select(StoredSheet.id, StoredSheet.version)
        .where(StoredSheet.prompt_id == prompt.id, StoredSheet.model_key == model_key)
        .order_by(StoredSheet.id.desc())
    ).first()
    if stored:
        sheet, key = load_sheet(db, *stored), hand_marks(db, prompt).model_key
        store_sheet(db, replace(sheet, version=random_stamp(), model_key=key))


def _kept_for_lost_encoder(db: Session, prompt: Prompt, hand: HandMarks) -> Sheet | None:
    """The last sheet, if it was made with embeddings that today's model must do without."""
    if not learner_of(db, prompt, hand).lacks_encoder:
        return None
    sheets = select(StoredSheet.id, StoredSheet.version).filter_by(prompt_id=prompt.id)
    if (last := db.execute(sheets.order_by(StoredSheet.id.desc())).first()) is None:
        return None
    sheet = load_sheet(db, *last)
    made_by = sheet.made_by or MadeBy("markbound-1", ["embeddings"], prompt.scale_version)
    is_same_scale = made_by.scale_version == prompt.scale_version and (
        listed(sheet.scale) == listed(prompt.scale)
    )
    if is_same_scale and "embeddings" in made_by.evidence and Source.MODEL in sheet.source:
        return replace(sheet, made_by=replace(made_by, encoder_lost=True))
    return None


def _mark(db: Session, prompt: Prompt, hand: HandMarks) -> Sheet:
    roster, scale = hand.roster, prompt.scale
    followed, is_frozen = _sheets_to_follow(db, prompt, hand)
    level, source, waiting = hand.level.copy(), hand.source.copy(), hand.unsettled
    confidence = np.full(len(level), np.nan, np.float32)
    probabilities = np.full((len(level), len(scale)), 1 / len(scale), np.float32)

    keyed = hand.keyed
    level[keyed], source[keyed], confidence[keyed] = roster.key_level[keyed], Source.KEY, 1
    waiting &= ~keyed
    probabilities[~waiting] = np.eye(len(scale))[level[~waiting]]

    rubric, half_judged = prompt.rubric, hand.half_judged
    ticks = hand.ticks.astype(np.int8)

    external, pairs = waiting & ~half_judged & (roster.predicted != NO_LEVEL), 0
    if external.any():
        evidence, given = evidence_of(db, prompt, hand), roster.predicted[external]
        chances, pairs = evidence.rows(len(scale)), evidence.pairs
        level[external], source[external] = given, Source.EXTERNAL
        confidence[external], probabilities[external] = chances[given, given], chances[given]
        waiting &= ~external
    # No model marks with fewer, and making one for each of 2,000 new questions takes long.
    waiting &= max(len(hand.taught_rows), len(hand.taught_ticks)) >= MIN_GRADES

    expected, model_key, made_by = None, hand.model_key, None
    flags = np.zeros(len(level), np.uint8)
    if not followed and waiting.any() and (kept := _kept_for_lost_encoder(db, prompt, hand)):
        followed = [kept]
    open_to_follow = hand.unsettled if is_frozen else waiting & ~half_judged
    for position, earlier in enumerate(followed):
        sources = [*MACHINE] if is_frozen else [Source.MODEL]
        if is_frozen and position == 0:
            sources.append(Source.NONE)
        there = _same_texts(hand, earlier, sources)
        here = np.flatnonzero(open_to_follow & (there != NO_PLACE))
        there = there[here]
        level[here], source[here] = earlier.level[there], earlier.source[there]
        confidence[here] = earlier.confidence[there]
        probabilities[here], flags[here] = earlier.probabilities[there], earlier.flags[there]
        if rubric:
            ticks[here] = earlier.ticks[there]
        waiting[here] = open_to_follow[here] = False
        expected, made_by = expected or earlier.forecast, made_by or earlier.made_by
        if earlier.model_key != hand.model_key:
            # Frozen marks are not this model's, so they must not be followed after the freeze.
            model_key = ""

    waiting &= roster.row != NO_ROW
    fitted = _fitted_for(db, prompt, hand, waiting) if waiting.any() else None
    waiting &= ~half_judged | bool(fitted and fitted.ticker)
    if fitted and waiting.any() and fitted.marker.ready:
        for places, found, rows in _predictions(db, prompt, fitted, hand, waiting):
            level[places], source[places] = found.levels[rows], Source.MODEL
            confidence[places], flags[places] = found.confidence[rows], found.flags[rows]
            probabilities[places] = found.probabilities[rows]
            if isinstance(found, Ticked):
                ticks[places] = found.ticks[rows]
        expected = expected or forecast(_fitted(db, prompt, hand).marker, without=roster.row[keyed])
        made_by = made_by or fitted.made_by(prompt.scale_version)
        if prompt.encoder and "embeddings" not in fitted.model.evidence:
            made_by = replace(made_by, encoder_lost="embeddings" in made_by.evidence)

    doubted = confidence[source == Source.EXTERNAL].astype(np.float64)
    return Sheet(
        prompt_id=prompt.id,
        version=hand.version,
        model_key=model_key,
        scale=scale,
        forecast=expected,
        external_forecast=external_forecast(doubted, pairs) if len(doubted) else None,
        response=roster.response,
        student=roster.student,
        group=roster.group,
        level=level,
        source=source,
        confidence=confidence,
        probabilities=probabilities,
        confirmed=hand.confirmed,
        apart=hand.apart,
        verdict=hand.verdict,
        flags=flags,
        made_by=made_by,
        rubric=rubric,
        ticks=ticks,
        adjustment=hand.adjustment,
    )


def _fitted_for(db: Session, prompt: Prompt, hand: HandMarks, waiting: Flags) -> Fitted:
    """Today's pool has to do where the earlier one can't mark all that wait."""
    earlier, roster = before_late_answers(db, prompt, hand), hand.roster
    if earlier is not hand:
        late = [
            row
            for row in np.unique(roster.row[waiting]).tolist()
            if earlier.roster.row_of(roster.texts[row]) == NO_ROW
        ]
        is_begun = np.isin(roster.row[waiting & hand.half_judged], late).any()
        if is_begun or not is_embedded(db, prompt, [roster.texts[row] for row in late]):
            earlier = hand
    return _fitted(db, prompt, earlier)


def _fitted(db: Session, prompt: Prompt, hand: HandMarks) -> Fitted:
    return Fitted(hand, model_of(db, prompt, hand), ticker_of(db, prompt, hand))


def marking_model(db: Session, prompt: Prompt, hand: HandMarks) -> Fitted:
    """The one that would mark an answer that came now."""
    return _fitted(db, prompt, before_late_answers(db, prompt, hand))


def frozen_sheets(db: Session, prompt: Prompt, hand: HandMarks) -> list[Sheet]:
    """Those whose machine marks a late twin would get, the first before the rest."""
    followed, is_frozen = _sheets_to_follow(db, prompt, hand)
    return followed if is_frozen else []


def _predictions(
    db: Session, prompt: Prompt, fitted: Fitted, hand: HandMarks, waiting: Flags
) -> Iterator[tuple[Flags, Prediction, Rows]]:
    """Some of the waiting responses, the marks that hold theirs, and where among those."""
    fresh, begun, roster = waiting & ~hand.half_judged, waiting & hand.half_judged, hand.roster
    if fitted.hand is hand:
        yield fresh, fitted.marker.predict(), roster.row[fresh]
    else:
        rows, among = np.unique(roster.row[fresh], return_inverse=True)
        texts = [roster.texts[row] for row in rows]
        yield fresh, fitted.marks(texts, partial(embeddings_for, db, prompt)), among
    if fitted.ticker and begun.any():
        rows = np.array([fitted.hand.roster.row_of(roster.texts[row]) for row in roster.row[begun]])
        known = hand.ticks[begun], hand.adjustment[begun]
        yield begun, fitted.ticker.complete(rows, *known), EVERY_ROW


def live_marks(db: Session, exam: Exam) -> ExamMarks:
    """The marks as they stand: frozen machine marks while there is a freeze, and every grade."""
    sheets = [sheet_of(db, prompt) for prompt in prompts_of(db, exam)]
    # After the sheets, so that it has every student who is in them.
    db.flush()
    db.refresh(exam)
    if exam.late_answers is LateAnswers.STORING:
        wait_for_merge(db, exam.id)
        return live_marks(db, exam)
    return ExamMarks(sheets, cohort_of(db, exam), rule_of(exam))


def model_of(db: Session, prompt: Prompt, hand: HandMarks) -> Model:
    learner = learner_of(db, prompt, hand)
    if (latest := learner.latest) and latest[0] == hand.model_key:
        return latest[1]
    step_out(db, ("model", prompt.id), lambda: _predict_ahead(db, prompt, hand))
    with one_at_a_time(db, ("model", prompt.id)):
        if (latest := learner.latest) is None or latest[0] != hand.model_key:
            readings = readings_of(db, prompt, hand)
            points = [float(level.points) for level in prompt.scale]
            stop_reading(db)
            # A refit finds most of its work done, and a teacher is waiting for it.
            with LONG.turn(db, needed=latest is None and hand.roster.is_large):
                model = fit(learner.pool, hand.taught_rows, hand.taught_levels, points, readings)
            learner.latest = latest = (hand.model_key, model)
    return latest[1]


def _predict_ahead(db: Session, prompt: Prompt, hand: HandMarks) -> None:
    marker = ticker_of(db, prompt, hand) or model_of(db, prompt, hand)
    if marker.ready:
        marker.predict()


def ticker_of(
    db: Session, prompt: Prompt, hand: HandMarks, *, even_unready: bool = False
) -> Ticker | None:
    """None without a rubric, or until each of its items has been judged a few times."""
    if (rubric := prompt.rubric) is None:
        return None
    model, learner = model_of(db, prompt, hand), learner_of(db, prompt, hand)
    with one_at_a_time(db, ("model", prompt.id)):
        ticker = learner.ticker
        if ticker is None or ticker.of_totals is not model:
            rows = np.array(list(hand.taught_ticks), np.int64)
            ticks = as_array(list(hand.taught_ticks.values()), len(rubric.items))
            scale = [to_units(level.points) for level in prompt.scale]
            learner.ticker = ticker = Ticker(model, rows, ticks, rubric.tally, scale)
    return ticker if ticker.ready or even_unready else None
