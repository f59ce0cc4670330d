"""The record of audits, which is never deleted: an abandoned one has spent its share too."""

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.exams.models import Prompt
from app.marks.models import BlindSample, SampleStatus
from app.scoring.audit import bounds
from app.tables import Numbered, part_of


class Audit(Numbered):
    __tablename__ = "audits"
    __table_args__ = (UniqueConstraint("exam_id", "number"),)

    exam_id: Mapped[int] = part_of("exams", index=False)
    number: Mapped[int]
    """From 1 within the exam. It sets the risk that this audit may take."""
    sample_id: Mapped[int] = part_of("blind_samples")
    unit: Mapped[str]
    prompt_id: Mapped[int | None] = part_of("prompts")
    """Set where only one prompt is audited."""
    population: Mapped[int]
    size: Mapped[int]
    """How far along `order` it goes, counting the earlier audits that it continues."""
    order: Mapped[bytes] = mapped_column(deferred=True)
    """The whole population in random order: response ids, or positions in the frozen cohort."""

    withdrawn: Mapped[str] = mapped_column(default="")
    """Why it proves nothing, if so."""

    sample: Mapped[BlindSample] = relationship(lazy="joined")
    prompt: Mapped[Prompt | None] = relationship(lazy="joined")

    @property
    def why_ended(self) -> str:
        """Empty while what it proves, or will prove, still holds."""
        freeze = self.sample.freeze
        return self.withdrawn or (freeze.end_reason if freeze.ended_at else "")

    @property
    def is_finished(self) -> bool:
        return self.sample.status is SampleStatus.DONE and not self.withdrawn

    @property
    def alpha(self) -> float:
        return bounds.alpha(self.number)
