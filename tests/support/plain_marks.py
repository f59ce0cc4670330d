"""What the marks should be, kept as plainly as can be. It shares no code with the service."""

from dataclasses import dataclass, replace

OWNER, GRADER = "owner", "grader"
BLIND = ("teach", "audit")


def key_of(text):
    return " ".join(text.lower().replace("−", "-").split())


def within(points):
    """Every rubric here goes from 0 to 2."""
    return min(max(points, 0), 2)


@dataclass(frozen=True)
class Ticked:
    judged: dict
    """By item id, whether it is ticked. An item that is not yet judged is left out."""
    adjustment: float | None = None

    @property
    def ids(self):
        return [one for one, is_ticked in self.judged.items() if is_ticked]

    def points(self, rubric):
        if rubric.keys() - self.judged.keys():
            return None
        return within(within(sum(rubric[one] for one in self.ids)) + (self.adjustment or 0))


@dataclass
class Entry:
    action: object
    who: str
    kind: str
    prompt: str
    text: str
    student: str | None
    """None for everyone who wrote the text."""
    points: int | None
    """None once it is to be marked again."""
    in_view: bool = False
    ticked: Ticked | None = None

    @property
    def confirmed(self):
        return self.in_view and self.kind in ("teach", "confirm")


class PlainMarks:
    def __init__(self, answers):
        self.answers = dict(answers)
        """Text by (student, prompt)."""
        self.written = {(*cell, key_of(text)) for cell, text in answers.items()}
        self.entries, self.examples, self.held = [], {}, []
        self.rubrics = {}
        """By prompt, each item's points by its id."""

    def _last(self, cell, student):
        wanted = (cell[1], key_of(self.answers[cell]), student)
        found = [one for one in self.entries if (one.prompt, one.text, one.student) == wanted]
        return found[-1] if found and found[-1].kind != "rejoin" else None

    def own(self, cell):
        return self._last(cell, cell[0])

    def shared(self, cell):
        return self._last(cell, None)

    def deciding(self, cell):
        entry = self.own(cell) or self.shared(cell)
        return entry if entry and entry.points is not None else None

    def ticked(self, cell):
        entry = self.own(cell) or self.shared(cell)
        return entry and entry.ticked

    def has_proposed_ticks(self, cell):
        entry = self.own(cell) or self.shared(cell)
        return bool(entry and entry.ticked and entry.points is None and entry.confirmed)

    def is_blank(self, cell):
        return not key_of(self.answers[cell])

    def is_apart(self, cell):
        return bool(self.own(cell)) and not self.is_blank(cell)

    def points(self, cell):
        """The hand-given mark, or None."""
        if entry := self.own(cell) or self.shared(cell):
            return entry.points
        return (
            0 if self.is_blank(cell) else self.examples.get((cell[1], key_of(self.answers[cell])))
        )

    def all_points(self):
        """With the ticks behind them."""
        ticks = {cell: (one := self.ticked(cell)) and one.judged for cell in self.answers}
        for cell in filter(self.is_blank, self.answers):
            if cell[1] in self.rubrics and not self.own(cell):
                ticks[cell] = dict.fromkeys(self.rubrics[cell[1]], False)
        return {cell: (self.points(cell), ticks[cell] or None) for cell in self.answers}

    def twins(self, cell):
        key = key_of(self.answers[cell])
        same = (
            one for one, text in self.answers.items() if one[1] == cell[1] and key_of(text) == key
        )
        return list(same) if key else [cell]

    def covered(self, cell):
        if self.is_apart(cell):
            return [cell]
        return [one for one in self.twins(cell) if not self.is_apart(one)]

    def may(self, who, cell, given=None):
        standing = self.own(cell) or self.shared(cell)
        if standing and standing.who != OWNER:
            standing = self._completed_by(standing)
        if who == OWNER or standing is None:
            return True
        kept = standing.ticked.judged if standing.ticked else {}
        return standing.points is None and kept.items() <= getattr(given, "judged", {}).items()

    def _completed_by(self, entry):
        """The owner's entry whose ticks a grader's keeps, if there is one."""
        owners = [
            (one.student is not None, at)
            for at, one in enumerate(self.entries)
            if (one.who, one.prompt, one.text) == (OWNER, entry.prompt, entry.text)
            and one.student in (None, entry.student)
        ]
        if not owners or entry.kind == "audit":
            return None
        at = max(owners)[1]
        earlier, is_later = self.entries[at], any(one is entry for one in self.entries[at:])
        now = entry.ticked.judged if entry.ticked else {}
        is_kept = earlier.ticked and earlier.ticked.judged.items() <= now.items()
        return earlier if is_later and is_kept else None

    def give(self, action, who, kind, cell, points, *, apart=None, in_view=False):
        alone = self.is_blank(cell) or (self.is_apart(cell) if apart is None else apart)
        student, text = cell[0] if alone else None, key_of(self.answers[cell])
        ticked = points if isinstance(points, Ticked) else None
        if ticked:
            if alone and ticked.adjustment is None and (earlier := self.ticked(cell)):
                ticked = replace(ticked, adjustment=earlier.adjustment)
            points = ticked.points(self.rubrics[cell[1]])
        entry = Entry(action, who, kind, cell[1], text, student, points, in_view, ticked)
        self.entries.append(entry)

    def give_in_check(self, action, who, cell, points):
        """It overrules the machine and proposals, but no mark that was given on purpose."""

        def on_purpose(entry):
            is_given = entry and entry.points is not None
            return is_given and entry.kind not in BLIND and not entry.confirmed

        if not on_purpose(self.deciding(cell)):
            self.give(action, who, "audit", cell, points)
        elif self.is_apart(cell) and not on_purpose(self.shared(cell)):
            self.give(action, who, "audit", cell, points, apart=False)

    def undo(self, action):
        self.entries = [one for one in self.entries if one.action != action]

    def hold(self, action, cell, points):
        self.held = [
            one for one in self.held if (one[1], one[2].text) != (cell, key_of(self.answers[cell]))
        ]
        entry = Entry(action, OWNER, "import", cell[1], key_of(self.answers[cell]), None, points)
        self.held.append((list(self.entries), cell, entry))

    def apply_held(self):
        held, self.held = self.held, []
        standing = {cell: self.deciding(cell) for cell in self.answers}
        for known, cell, entry in held:
            if cell not in self.answers or key_of(self.answers[cell]) != entry.text:
                continue
            is_newer = standing[cell] and not any(standing[cell] is one for one in known)
            now = self.deciding(cell)
            says_less = now and now.ticked and now.points == entry.points
            if entry.points is not None and not is_newer and not says_less:
                shared = self.shared(cell)
                differs = shared and shared.points not in (None, entry.points)
                self.give(entry.action, OWNER, "import", cell, entry.points, apart=differs or None)

    def carry(self, prompt, becomes):
        for entry in [*self.entries, *(one[2] for one in self.held)]:
            if entry.prompt == prompt:
                entry.points = becomes.get(entry.points)
        for key in [key for key in self.examples if key[0] == prompt]:
            self.examples[key] = becomes.get(self.examples[key])

    def change_rubric(self, prompt, rubric, merged=None):
        """`merged` is the ids of an item and of one that joins it. No rubric is back to levels."""
        self.rubrics = {**self.rubrics, prompt: rubric}
        if not rubric:
            del self.rubrics[prompt]
        for entry in (one for one in self.entries if one.prompt == prompt and one.ticked):
            judged = dict(entry.ticked.judged)
            if merged:
                ticks = [judged.pop(one, None) for one in merged]
                if any(ticks) or None not in ticks:
                    judged[merged[0]] = any(ticks)
            kept = {one: tick for one, tick in judged.items() if one in rubric}
            entry.ticked = replace(entry.ticked, judged=kept) if rubric else None
            entry.points = entry.ticked.points(rubric) if rubric else entry.points

    def erase(self, student):
        """A grade goes with the last answer, present or replaced, that has its text."""
        self.answers = {cell: text for cell, text in self.answers.items() if cell[0] != student}
        self.written = {one for one in self.written if one[0] != student}
        texts = {one[1:] for one in self.written}
        kept = (one for one in self.entries if (one.prompt, one.text) in texts)
        self.entries = [one for one in kept if one.student != student]

    def write(self, cell, text):
        self.answers[cell] = text
        self.written.add((*cell, key_of(text)))
