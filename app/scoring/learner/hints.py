"""What the teacher wrote about a prompt."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hints:
    """All of it is optional."""

    question: str = ""
    references: tuple[str, ...] = ()
    level_descriptions: tuple[str, ...] = ()
    """One a level, lowest first; "" where a level has none."""
    items: tuple[str, ...] = ()
    """The wording of each rubric item."""

    @property
    def texts(self) -> list[str]:
        """The hints to embed: all of the above that are not blank, in that order."""
        texts = (self.question, *self.references, *self.level_descriptions, *self.items)
        return [text for text in texts if text.strip()]


NO_HINTS = Hints()
