import pytest

from tests.support.answers import texts
from tests.support.forms import text_of
from tests.support.site import on_one_database

CLASS = """student,name,prompt,answer,score
s10,Zoë Núñez,Q1,a,2
s10,Zoë Núñez,Q2,a,0
s2,Ann O’Neil,Q1,b,1
s2,Ann O’Neil,Q2,b,2
s1,Bo Ann,Q1,,
s1,Bo Ann,Q2,c,1
s3,Cy,Q1,d,
s3,Cy,Q2,d,2
"""
ZOE, ANN, BO, CY = "Zoë Núñez", "Ann O’Neil", "Bo Ann", "Cy"


@pytest.fixture
def exam(teacher):
    return teacher.upload(CLASS.encode(), levels="0,1,2", score_column="score")


def test_a_student_is_found_by_any_part_of_a_name_or_id(site, teacher, exam):
    path = f"/exams/{exam['id']}/students"
    for typed, name in [("nunez, ZOE", ZOE), ("o'neil", ANN), ("S10", ZOE)]:
        assert name in texts(teacher.page(path, q=typed), "h1")[0]

    assert texts(teacher.page(path, q="s1"), ".entries a") == [BO, ZOE]
    assert texts(teacher.page("/students", q="ann"), ".entries a") == [ANN, BO]
    assert "No student matches" in text_of(teacher.page(path, q="%"))
    assert not texts(site.person("other@example.org").page("/students", q="ann"), ".entries a")


@on_one_database
def test_results_are_searched_sorted_and_filtered(teacher, exam):
    home = f"/exams/{exam['id']}"
    teacher.put(f"{home}/overall", bands=[{"name": "Pass", "min_points": 2}])

    def listed(**choices):
        return texts(teacher.page(f"{home}/results", **choices), "tbody th a")

    assert listed(sort="name") == [ANN, BO, CY, ZOE]
    assert listed(sort="total") == [BO, ZOE, ANN, CY]
    assert listed(sort="-total") == listed(sort="-grade") == [ANN, ZOE, BO, CY]
    assert listed(sort=f"-{exam['prompts'][0]['id']}") == [ZOE, ANN, BO, CY]
    assert listed(show="grade-1", sort="name") == [ANN, ZOE]
    assert listed(show="grade-0") == [BO]
    assert listed(show="no-total") == [CY]
    assert listed(show="machine") == []
    assert listed(q="ann", sort="total") == [BO, ANN]
