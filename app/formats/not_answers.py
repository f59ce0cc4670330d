"""Files of marks that are easily uploaded in place of the answers."""

from app.formats.errors import FileRefused
from app.formats.gradebooks import SYSTEMS
from app.formats.layouts import moodle_grades, wide
from app.formats.tables import Table


def refuse_if_only_marks(table: Table) -> None:
    if moodle_grades.recognises(table):
        raise FileRefused(
            "This is a Moodle quiz’s Grades report, which has no answers. Upload the Responses "
            "report, and this one beside it."
        )
    if wide.is_gradescope(table) and not any(key.endswith("response") for key in table.keys):
        raise FileRefused("This is Gradescope’s export of scores, which has no answers.")
    for system in SYSTEMS.values():
        items = {item.key for item in system.items(table)} if system.recognises(table) else ()
        columns = [at for at, name in enumerate(table.header) if name in items]
        cells = [row.cells[column] for row in table.rows[:200] for column in columns]
        # A teacher's own "Why? (2)" is headed like an item, but has words below it.
        if columns and 2 * sum(any(map(str.isalpha, cell)) for cell in cells) < len(cells):
            raise FileRefused(
                f"This is a {system.label} gradebook, which has no answers. Upload the quiz’s own "
                "export here, and the gradebook later, under “Fill in a gradebook”."
            )
