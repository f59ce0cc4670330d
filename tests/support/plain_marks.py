"""What the marks should be, kept as plainly as can be. It shares no code with the service."""

from dataclasses import dataclass

OWNER, GRADER = "owner", "grader"
BLIND = ("teach", "audit")


def key_of(text):
    return " ".join(text.lower().replace("−", "-").split())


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

    @property
    def confirmed(self):
        return self.in_view and self.kind in ("teach", "confirm")


class PlainMarks:
    def __init__(self, answers):
        self.answers = dict(answers)
        """Text by (student, prompt)."""
        self.written = {(*cell, key_of(text)) for cell, text in answers.items()}
        self.entries, self.examples, self.held = [], {}, []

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
        return {cell: self.points(cell) for cell in self.answers}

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

    def may(self, who, cell):
        standing = self.deciding(cell)
        return who == OWNER or standing is None or standing.who != OWNER

    def give(self, action, who, kind, cell, points, *, apart=None, in_view=False):
        alone = self.is_blank(cell) or (self.is_apart(cell) if apart is None else apart)
        student, text = cell[0] if alone else None, key_of(self.answers[cell])
        self.entries.append(Entry(action, who, kind, cell[1], text, student, points, in_view))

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
            if entry.points is not None and not is_newer:
                shared = self.shared(cell)
                differs = shared and shared.points not in (None, entry.points)
                self.give(entry.action, OWNER, "import", cell, entry.points, apart=differs or None)

    def carry(self, prompt, becomes):
        for entry in [*self.entries, *(one[2] for one in self.held)]:
            if entry.prompt == prompt:
                entry.points = becomes.get(entry.points)
        for key in [key for key in self.examples if key[0] == prompt]:
            self.examples[key] = becomes.get(self.examples[key])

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
