"""A prompt's fitted model, as it marks any text: an answer's, a late one's or a prediction's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from app.marks.hand_marks import HandMarks
from app.marks.roster import NO_ROW
from app.marks.sheets import MadeBy
from app.scoring.learner.model import Model, Prediction
from app.scoring.learner.ticks import Ticker
from app.scoring.text.encoder import Embeddings

TEXTS_AT_ONCE = 2_000


@dataclass(frozen=True)
class Fitted:
    hand: HandMarks
    """What it was fitted on."""
    model: Model
    ticker: Ticker | None

    @property
    def marker(self) -> Model | Ticker:
        return self.ticker or self.model

    def made_by(self, scale_version: int) -> MadeBy:
        model, key = self.model, self.hand.model_key
        return MadeBy(model.recipe.label, [*model.evidence], scale_version, model=key[:12])

    def marks(
        self, texts: Sequence[str], embed: Callable[[list[str]], Embeddings | None]
    ) -> Prediction:
        """Of texts that are no twins of each other. Those outside the pool count as unread."""
        rows = np.array([self.hand.roster.row_of(text) for text in texts], np.int64)
        is_new = rows == NO_ROW
        new = [texts[at] for at in np.flatnonzero(is_new).tolist()]
        vectors = embed(new) if new else None
        parts = [{name: one[rows[~is_new]] for name, one in vars(self.marker.predict()).items()}]
        for start in range(0, len(new), TEXTS_AT_ONCE):
            some = slice(start, start + TEXTS_AT_ONCE)
            found = self.marker.mark(new[some], None if vectors is None else vectors[some])
            parts.append(vars(found))
        order = np.argsort(np.argsort(is_new, kind="stable"))
        joined = {name: np.concatenate([one[name] for one in parts])[order] for name in parts[0]}
        return type(self.marker.predict())(**joined)
