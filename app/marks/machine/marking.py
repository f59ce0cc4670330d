"""Gives every response of a prompt its mark: a person's, a key's, an earlier one or the model's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.exams.models import Prompt
from app.exams.scales import listed
from app.marks.embeddings import embeddings_for
from app.marks.external_marks import evidence_of, external_forecast
from app.marks.fitted import Fitted
from app.marks.hand_marks import HandMarks
from app.marks.holds import holds
from app.marks.learner import learner_of
from app.marks.machine.fitting import fitted_for, fitted_on
from app.marks.models import Freeze, FrozenSheet, StoredSheet
from app.marks.roster import NO_PLACE, NO_ROW, first_twins
from app.marks.sheets import AMENDED, MadeBy, Sheet, load_sheet
from app.scoring.arrays import MACHINE, NO_LEVEL, Flags, Ints, Source
from app.scoring.learner.forecast import Forecast, forecast
from app.scoring.learner.model import MIN_GRADES, Prediction
from app.scoring.learner.pool import EVERY_ROW, Rows
from app.scoring.learner.ticks import Ticked


@dataclass
class _Draft:
    """A sheet's marks, as each source in turn fills in what the ones before it have left."""

    waiting: Flags
    level: Ints
    source: Ints
    confidence: NDArray[np.float32]
    probabilities: NDArray[np.float32]
    flags: NDArray[np.uint8]
    ticks: NDArray[np.int8]
    model_key: str
    forecast: Forecast | None = None
    made_by: MadeBy | None = None


def new_sheet(db: Session, prompt: Prompt, hand: HandMarks) -> Sheet:
    roster, draft = hand.roster, _by_hand_and_key(prompt, hand)
    pairs = _add_other_system(db, prompt, hand, draft)
    # No model marks with fewer, and making one for each of 2,000 new questions takes long.
    draft.waiting &= max(len(hand.taught_rows), len(hand.taught_ticks)) >= MIN_GRADES
    _add_earlier_marks(db, prompt, hand, draft)
    _add_model_marks(db, prompt, hand, draft)
    doubted = draft.confidence[draft.source == Source.EXTERNAL].astype(np.float64)
    return Sheet(
        **{name: value for name, value in vars(draft).items() if name != "waiting"},
        prompt_id=prompt.id,
        version=hand.version,
        scale=prompt.scale,
        external_forecast=external_forecast(doubted, pairs) if len(doubted) else None,
        response=roster.response,
        student=roster.student,
        group=roster.group,
        confirmed=hand.confirmed,
        apart=hand.apart,
        verdict=hand.verdict,
        rubric=prompt.rubric,
        adjustment=hand.adjustment,
    )


def _by_hand_and_key(prompt: Prompt, hand: HandMarks) -> _Draft:
    level, source, keyed = hand.level.copy(), hand.source.copy(), hand.keyed
    waiting, width = hand.unsettled & ~keyed, len(prompt.levels)
    confidence = np.full(len(level), np.nan, np.float32)
    level[keyed], source[keyed], confidence[keyed] = hand.roster.key_level[keyed], Source.KEY, 1
    probabilities = np.full((len(level), width), 1 / width, np.float32)
    probabilities[~waiting] = np.eye(width)[level[~waiting]]
    flags, ticks = np.zeros(len(level), np.uint8), hand.ticks.astype(np.int8)
    return _Draft(waiting, level, source, confidence, probabilities, flags, ticks, hand.model_key)


def _add_other_system(db: Session, prompt: Prompt, hand: HandMarks, draft: _Draft) -> int:
    """Returns how many pairs of marks the trust in it rests on."""
    here = draft.waiting & ~hand.half_judged & (hand.roster.predicted != NO_LEVEL)
    if not here.any():
        return 0
    evidence, given = evidence_of(db, prompt, hand), hand.roster.predicted[here]
    chances = evidence.rows(len(prompt.levels))
    draft.level[here], draft.source[here] = given, Source.EXTERNAL
    draft.confidence[here], draft.probabilities[here] = chances[given, given], chances[given]
    draft.waiting &= ~here
    return evidence.pairs


def _add_earlier_marks(db: Session, prompt: Prompt, hand: HandMarks, draft: _Draft) -> None:
    followed, is_frozen = _sheets_to_follow(db, prompt, hand)
    if not followed and draft.waiting.any() and (kept := _kept_for_lost_encoder(db, prompt, hand)):
        followed = [kept]
    copied = ["level", "source", "confidence", "probabilities", "flags"]
    copied += ["ticks"] if prompt.stored_rubric else []
    is_open = hand.unsettled if is_frozen else draft.waiting & ~hand.half_judged
    for position, earlier in enumerate(followed):
        sources = [*MACHINE] if is_frozen else [Source.MODEL]
        if is_frozen and position == 0:
            sources.append(Source.NONE)
        there = _same_texts(hand, earlier, sources)
        here = np.flatnonzero(is_open & (there != NO_PLACE))
        for name in copied:
            getattr(draft, name)[here] = getattr(earlier, name)[there[here]]
        draft.waiting[here] = is_open[here] = False
        draft.forecast = draft.forecast or earlier.forecast
        draft.made_by = draft.made_by or earlier.made_by
        if earlier.model_key != hand.model_key:
            # Frozen marks are not this model's, so they must not be followed after the freeze.
            draft.model_key = ""


def _add_model_marks(db: Session, prompt: Prompt, hand: HandMarks, draft: _Draft) -> None:
    waiting = draft.waiting & (hand.roster.row != NO_ROW)
    if not waiting.any():
        return
    fitted = fitted_for(db, prompt, hand, waiting)
    waiting &= ~hand.half_judged | bool(fitted.ticker)
    if not (waiting.any() and fitted.marker.ready):
        return
    for places, found, rows in _predictions(db, prompt, fitted, hand, waiting):
        draft.level[places], draft.source[places] = found.levels[rows], Source.MODEL
        draft.confidence[places], draft.flags[places] = found.confidence[rows], found.flags[rows]
        draft.probabilities[places] = found.probabilities[rows]
        if isinstance(found, Ticked):
            draft.ticks[places] = found.ticks[rows]
    draft.forecast = draft.forecast or forecast(
        fitted_on(db, prompt, hand).marker, without=hand.roster.row[hand.keyed]
    )
    draft.made_by = draft.made_by or fitted.made_by(prompt.scale_version)
    if prompt.encoder and "embeddings" not in fitted.model.evidence:
        draft.made_by = replace(draft.made_by, encoder_lost="embeddings" in draft.made_by.evidence)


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


def frozen_sheets(db: Session, prompt: Prompt, hand: HandMarks) -> list[Sheet]:
    """Those whose machine marks a late twin would get, the first before the rest."""
    followed, is_frozen = _sheets_to_follow(db, prompt, hand)
    return followed if is_frozen else []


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
