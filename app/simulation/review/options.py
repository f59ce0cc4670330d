"""The options of `markbound simulate` that belong to the review study."""

from pathlib import Path
from typing import Annotated

from typer import Option

PANEL = "Review and audit"

Review = Annotated[
    bool,
    Option(
        "--review",
        help="Study review budgets and audits, not teaching. The next three options imply it.",
        rich_help_panel=PANEL,
    ),
]
PredictedColumn = Annotated[
    str | None,
    Option(
        help="The column with another system's marks; the file then needs no answers. "
        "An empty cell is an unmarked answer.",
        rich_help_panel=PANEL,
    ),
]
Cuts = Annotated[
    str | None,
    Option(help="The totals at which overall grades start, such as 5,8.", rich_help_panel=PANEL),
]
Lookup = Annotated[
    Path | None,
    Option(
        exists=True,
        dir_okay=False,
        help="A table that gives all possible section totals one overall grade each.",
        rich_help_panel=PANEL,
    ),
]
HistoryShare = Annotated[
    float,
    Option(
        min=0,
        max=0.9,
        help="The share of students set aside to learn the other system's errors. "
        "They are left out of the results.",
        rich_help_panel=PANEL,
    ),
]
Teach = Annotated[
    int,
    Option(min=0, help="Grades a question before Markbound marks the rest.", rich_help_panel=PANEL),
]
AuditSize = Annotated[
    int, Option(min=1, help="Answers, or students, in an audit.", rich_help_panel=PANEL)
]
Audits = Annotated[
    int, Option(min=1, help="Repeats of each audit in a run.", rich_help_panel=PANEL)
]
