"""Whether answers say what a reference says, by a model of natural language inference."""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_softmax

from app.scoring.arrays import Floats
from app.scoring.text.encoder import loading
from app.scoring.text.transformer import CONFIG_FILE, Transformer

DEFAULT_ENTAILMENT = "cross-encoder/nli-deberta-v3-small"
"""English only."""

# Pairs of like length share a run, which is several times quicker than one at a time.
_CHARACTERS_A_RUN = 6_000


class Entailment:
    """May raise EncoderUnavailable. Safe to share between threads."""

    def __init__(self, name: str = DEFAULT_ENTAILMENT, *, threads: int = 1) -> None:
        self.name = name
        with loading(f"the entailment model {name}"):
            self._model = Transformer(name, classifies=True, threads=threads)
            labels = self._model.settings(CONFIG_FILE)["id2label"]
            column_of = {label.lower(): int(column) for column, label in labels.items()}
            self._columns = [column_of["entailment"], column_of["contradiction"]]

    def merit(self, answers: Sequence[str], references: Sequence[str]) -> Floats:
        """The log odds of entailing against contradicting, for the reference that suits best."""
        return np.asarray(
            np.max([self.judge(answers, one) @ [1, -1] for one in references], axis=0)
        )

    def judge(self, answers: Sequence[str], reference: str) -> Floats:
        """Answers by: the log chances that it entails the reference, and that it contradicts it."""
        judged = np.empty((len(answers), 2))
        waiting = sorted(range(len(answers)), key=lambda row: -len(answers[row]))
        while waiting:
            size = max(_CHARACTERS_A_RUN // (len(answers[waiting[0]]) + len(reference) + 20), 1)
            rows, waiting = waiting[:size], waiting[size:]
            logits = self._model.run([(answers[row], reference) for row in rows])
            judged[rows] = log_softmax(logits, axis=1)[:, self._columns]
        return judged
