from app.accounts.models import Role
from tests.support.answers import marks, nodes, prompt_path, texts


def test_a_slip_is_fixed_for_everyone_who_wrote_it(site, teacher, quiz):
    exam = quiz(("the bill of rights", 1), ("bill of rights.", 0), ("Bill of rights.", 0), ("x", 0))
    path = f"/exams/{exam['id']}/slips"
    page = teacher.page(path)
    assert texts(page) == ["the bill of rights", "bill of rights."]
    assert texts(site.colleague(teacher, Role.GRADER).page(path)) == []

    page = teacher.submit(path, mark=nodes(page, "[name=mark]")[1].attributes["value"]).text

    assert "No uneven marks found" in page
    assert [points for points, _ in marks(teacher, exam)] == [1, 1, 1, 0]


def test_a_difference_that_is_meant_is_not_listed(teacher, quiz):
    exam = quiz(
        ("the sun is much closer", 0), ("the sun is not much closer", 1), "the sun is much closer"
    )
    path = f"/exams/{exam['id']}/slips"
    first, second, twin = teacher.scores(exam)
    teacher.grade(twin, 1, apart=True)
    assert texts(teacher.page(path), ".written mark") == ["not", ""]

    assert texts(teacher.submit(path, first=second["id"], second=first["id"]).text) == []
    assert [points for points, _ in marks(teacher, exam)] == [0, 1, 1]


def test_insights_show_shares_and_the_commonest_mistakes(teacher, quiz):
    wrong = ["the sun is closer", "The sun is closer", "the sun is closer then", "clouds", "clouds"]
    exam = quiz(*[("the axis tilts", 1)] * 3, *((text, 0) for text in [*wrong, "magic"]), "")

    page = teacher.page(f"/exams/{exam['id']}/insights")
    mistakes = teacher.page(f"{prompt_path(exam)}/mistakes")

    assert "3 of 10 marked answers earned full marks" in page
    assert texts(page, "rect title") == ["0: 70%", "1: 30%"]
    assert texts(mistakes) == ["the sun is closer", "clouds"]
    assert texts(mistakes, "li b") == ["3", "2"]
