"""The options of `markbound simulate`, with their help."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.simulation.plan import Batches, Learner, Seeds

FILE_PANEL, STUDY_PANEL, RUNNING_PANEL = "The file", "What to replay", "Running"

File = Annotated[
    Path,
    Argument(
        exists=True,
        dir_okay=False,
        help="CSV or Excel, a row an answer, with the columns prompt, answer and score.",
    ),
]
AsJson = Annotated[bool, Option("--json", help="Print the results as JSON and nothing else.")]
Out = Annotated[
    Path | None,
    Option(
        file_okay=False, help="Folder for the report and saved work; ./NAME-simulation if unset."
    ),
]
SecondsPerAnswer = Annotated[
    float, Option(min=1, max=3600, help="How long grading an answer takes, for the time saved.")
]

ScoreColumn = Annotated[str, Option(help="The column with the marks.", rich_help_panel=FILE_PANEL)]
Levels = Annotated[
    str | None,
    Option(
        help="Every question's scale, such as 0-3, 0-2 by 0.5 or 0,0.5,1. "
        "Otherwise the scores it was given.",
        rich_help_panel=FILE_PANEL,
    ),
]
Prompts = Annotated[
    Path | None,
    Option(
        exists=True,
        dir_okay=False,
        help="A table with the columns prompt, question and reference.",
        rich_help_panel=FILE_PANEL,
    ),
]
RubricFile = Annotated[
    Path | None,
    Option(
        exists=True,
        dir_okay=False,
        help="A table with the columns prompt, item and points. The file then has a column items.",
        rich_help_panel=FILE_PANEL,
    ),
]
ReadingsFile = Annotated[
    Path | None,
    Option(
        exists=True,
        dir_okay=False,
        help="A reader's marks, as evidence: a table with the columns prompt, student and points.",
        rich_help_panel=FILE_PANEL,
    ),
]
ReaderColumns = Annotated[
    list[str] | None,
    Option(
        help="The column with a reader's points, in --readings or else in the file; "
        "points if unset. Repeatable.",
        rich_help_panel=FILE_PANEL,
    ),
]
CaseSensitive = Annotated[
    bool, Option("--case-sensitive", help="CO is not Co.", rich_help_panel=FILE_PANEL)
]
Language = Annotated[
    str, Option(help="The answers' language, for the SVM's lemmas.", rich_help_panel=FILE_PANEL)
]

Learners = Annotated[
    list[Learner] | None,
    Option(
        help="Markbound's, or the published SVM, which learns only a rubric's totals. Repeatable.",
        rich_help_panel=STUDY_PANEL,
    ),
]
Strategies = Annotated[
    list[str] | None,
    Option(
        help="How the next answer is chosen: default, random, entropy, margin, boosted-entropy, "
        "diversity, representativeness or centroids. Repeatable. The SVM has no queue of its own, "
        "and takes margin if none is named.",
        rich_help_panel=STUDY_PANEL,
    ),
]
Baseline = Annotated[
    Learner,
    Option(help="Compare with this learner on random answers.", rich_help_panel=STUDY_PANEL),
]
SeedKind = Annotated[
    Seeds,
    Option(
        help="The answers graded before the strategy starts. "
        "random takes as many as one-per-level.",
        rich_help_panel=STUDY_PANEL,
    ),
]
Runs = Annotated[
    int, Option(min=1, help="Repeats, each with other seeds.", rich_help_panel=STUDY_PANEL)
]
BatchSchedule = Annotated[
    Batches,
    Option(
        help="Grades between retrainings. growing is 1 until 100, 5 until 300, then 20; "
        "afresh chooses each size anew, for centroids.",
        rich_help_panel=STUDY_PANEL,
    ),
]
Grades = Annotated[
    int, Option(min=1, help="The most answers graded a question.", rich_help_panel=STUDY_PANEL)
]
PoolSize = Annotated[
    int | None,
    Option(min=1, help="Sample this many answers a question.", rich_help_panel=STUDY_PANEL),
]
HeldOut = Annotated[
    bool,
    Option(
        "--held-out",
        help="Measure on a tenth of the answers, and on any whose split is not train, "
        "without ever grading them.",
        rich_help_panel=STUDY_PANEL,
    ),
]
RandomSeed = Annotated[
    int, Option(min=0, help="Another number gives other draws.", rich_help_panel=STUDY_PANEL)
]

Jobs = Annotated[
    int | None,
    Option(
        min=1,
        help="Cores to use; all by default. The results are the same on any number.",
        rich_help_panel=RUNNING_PANEL,
    ),
]
EncoderName = Annotated[
    str,
    Option(
        envvar="MARKBOUND_ENCODER",
        help="The sentence encoder's name or folder, or none for n-grams alone. "
        "The default follows the answers' language, and is downloaded on first use.",
        rich_help_panel=RUNNING_PANEL,
    ),
]
EmbeddingsCache = Annotated[
    Path | None,
    Option(
        file_okay=False,
        help="A folder of embeddings to share between simulations; work/ in --out if unset.",
        rich_help_panel=RUNNING_PANEL,
    ),
]
