"""Says what an undo changed."""

from collections import Counter

from app.grading.grades import Undone
from app.web.pages import points
from app.wording import counted


def undone_in_words(undone: Undone) -> str:
    if not undone.moved:
        return "Undone. No mark changed."
    counts = Counter(one.points for one in undone.moved)
    names = {one.prompt.name for one in undone.moved}
    where = f" to “{names.pop()[:60]}”" if len(names) == 1 else ""
    ungraded = counts.pop(None, 0)
    said = [f"{counted(ungraded, 'answer')}{where} {_is(ungraded)} ungraded again"] * bool(ungraded)
    said += [
        f"{counted(count, 'answer')}{'' if said else where} {_is(count)} back at {points(mark)}"
        for mark, count in counts.most_common(3)
    ]
    if others := sum(count for _, count in counts.most_common()[3:]):
        said.append(f"{others:,} more {_is(others)} back at other marks")
    return f"Undone: {'; '.join(said)}."


def _is(count: int) -> str:
    return "is" if count == 1 else "are"
