import pytest

from app.formats.errors import FileRefused
from app.simulation.graded_file import read_graded_file, table_with
from app.simulation.learners import Embedded, pool_for
from app.simulation.plan import Learner, Method, Plan
from app.simulation.replay import replay
from app.simulation.rubric_file import read_rubrics
from app.simulation.trial import draw_trial
from tests.support.api import long_csv
from tests.support.rubrics import SAYINGS, answers

PLAIN = "prompt,item,points,max_points\nQ,Why,2,3\nQ,How,1.5,\nQ,Unit,-1,\n"


def graded(rows, rubric=PLAIN):
    rubrics = read_rubrics(table_with(rubric.encode(), "points"))
    file = long_csv(rows, ("prompt", "answer", "items"))
    return read_graded_file(file, rubrics=rubrics).prompts[0]


@pytest.mark.parametrize(
    "rubric",
    [PLAIN, "Rubric\n\nQUESTION;Text;Points;Max points\nQ;Why;2;\n\nQ;How;1,5;3\n Q;Unit;−1;3,0\n"],
)
def test_scores_follow_from_the_items(rubric):
    cells = ["ab", "1, 3", "B;C", "none", ""]
    prompt = graded([("Q", f"text {at}", cell) for at, cell in enumerate(cells)], rubric)
    assert (prompt.points[prompt.levels] / 10_000).tolist() == [3, 1, 0.5, 0, 0]


@pytest.mark.parametrize(
    ("row", "rubric", "message"),
    [
        (("Q", "x", "d"), PLAIN, "not among"),
        (("Q", "x", "13"), PLAIN, "not among"),
        (("Q", "x", "a"), PLAIN + "Q,More,1,4\n", "two values"),
        (("Q", "x", "a"), "prompt,item,points\nQ,Unit,-1\n", "max_points"),
        (("R", "x", "a"), PLAIN, "no score"),
        (("Q", "x", "a"), "prompt,item,points\n", "no items"),
    ],
)
def test_what_cannot_be_scored_is_refused(row, rubric, message):
    with pytest.raises(FileRefused, match=message):
        graded([row], rubric)


def test_a_replay_learns_the_ticks():
    rows = [("Q", text, " ".join("abc"[at] for at in met)) for text, met in answers(50).items()]
    rubric = "prompt,item,points\n" + "".join(f"Q,{text},1\n" for text in SAYINGS)
    trial = draw_trial(graded(rows, rubric), Plan(), 0)
    last = replay(trial, pool_for(Learner.DEFAULT, trial, Embedded(), "en"), Method(), 15)[-1]
    assert (last.ticks_by_model, last.right_ticks >= 100) == (105, True)
