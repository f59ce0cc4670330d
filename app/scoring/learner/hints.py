"""What the teacher wrote about a prompt."""

from dataclasses import dataclass

import numpy as np

from app.scoring.text.encoder import Embeddings
from app.scoring.text.features import Singles


@dataclass(frozen=True)
class Hints:
    """All of it is optional."""

    question: str = ""
    references: tuple[str, ...] = ()
    level_descriptions: tuple[str, ...] = ()
    """One a level, lowest first; "" where a level has none."""

    @property
    def texts(self) -> list[str]:
        """The hints to embed: the question, references and descriptions that are not blank."""
        texts = (self.question, *self.references, *self.level_descriptions)
        return [text for text in texts if text.strip()]


NO_HINTS = Hints()


def with_hints(
    embeddings: Embeddings, texts: int, hint_embeddings: Embeddings | None, hints: int
) -> Singles:
    """The embeddings of the texts, then of the hints."""
    if embeddings.ndim != 2 or len(embeddings) != texts:
        raise ValueError(f"need one embedding for each of {texts} texts: {embeddings.shape}")
    vectors = np.empty((texts + hints, embeddings.shape[1]), dtype=np.float32)
    vectors[:texts] = embeddings
    if hint_embeddings is None or not hints:
        # The average meaning, which leaves a hint to be judged by its n-grams.
        vectors[texts:] = vectors[:texts].mean(axis=0)
    elif hint_embeddings.shape == vectors[texts:].shape:
        vectors[texts:] = hint_embeddings
    else:
        raise ValueError(f"need one embedding for each of {hints} hints: {hint_embeddings.shape}")
    return vectors
