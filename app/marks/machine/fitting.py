"""Fits a prompt's model, once for each version that needs one."""

import numpy as np
from sqlalchemy.orm import Session

from app.db import step_out, stop_reading
from app.exams.models import Prompt
from app.exams.rubrics import as_array
from app.marks.earlier_pools import before_late_answers
from app.marks.embeddings import is_embedded
from app.marks.fitted import Fitted
from app.marks.hand_marks import HandMarks
from app.marks.learner import learner_of
from app.marks.readings import readings_of
from app.marks.roster import NO_ROW
from app.points import to_units
from app.scoring.arrays import Flags
from app.scoring.learner.model import Model, fit
from app.scoring.learner.ticks import Ticker
from app.turns import LONG, one_at_a_time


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


def fitted_on(db: Session, prompt: Prompt, hand: HandMarks) -> Fitted:
    return Fitted(hand, model_of(db, prompt, hand), ticker_of(db, prompt, hand))


def marking_model(db: Session, prompt: Prompt, hand: HandMarks) -> Fitted:
    """The one that would mark an answer that came now."""
    return fitted_on(db, prompt, before_late_answers(db, prompt, hand))


def fitted_for(db: Session, prompt: Prompt, hand: HandMarks, waiting: Flags) -> Fitted:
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
    return fitted_on(db, prompt, earlier)
