from sqlalchemy import event

from app.answers import matching
from app.exams.models import Prompt, Student
from tests.support.site import on_one_database
from tests.support.sized_exam import exam_pages, made_up_answers


@on_one_database
def test_no_page_asks_more_of_the_database_for_more_students(site, teacher):
    # Two people, since an earlier exam of one's own is more to look through.
    people = {90: teacher, 270: site.person("other@example.org")}
    sizes = {
        who: exam_pages(who, n, [made_up_answers()] * 2, graded=n // 3) for n, who in people.items()
    }
    statements = []
    event.listen(site.app.state.engine, "before_cursor_execute", lambda *_: statements.append(1))

    def queries(person, path):
        person.page(path)
        statements.clear()
        person.page(path)
        return len(statements)

    counts = {
        route: [queries(who, pages[route]) for who, pages in sizes.items()]
        for route in sizes[teacher]
    }

    assert len(counts) > 25
    assert {route: pair for route, pair in counts.items() if not 0 < pair[1] <= pair[0]} == {}


@on_one_database
def test_a_call_about_one_student_loads_no_others(teacher):
    exam = teacher.upload([(f"s{n}", "Q", f"answer {n}") for n in range(20)], levels="0,1")
    home, loaded = f"/exams/{exam['id']}", set()

    def note(student, _context):
        loaded.add(student.key)

    event.listen(Student, "load", note)
    try:
        items = [{"student": key, "prompt": "Q", "text": "new"} for key in ("s3", "late")]
        merged = teacher.post(f"{home}/responses", items=items)
        links = teacher.post(f"{home}/student-links", students=["s4"])["items"]
    finally:
        event.remove(Student, "load", note)

    assert (merged["added"], merged["changed"], len(links)) == (1, 1, 1)
    assert loaded == {"s3", "s4"}


@on_one_database
def test_looking_for_an_earlier_exam_reads_each_questions_answers_once(site, teacher):
    *_, exam = (teacher.upload([("s", "Q1", "it melts")], levels="0,1") for _ in range(4))
    statements = []
    event.listen(site.app.state.engine, "before_cursor_execute", lambda *x: statements.append(x[2]))

    for _ in range(2):
        teacher.page(f"/exams/{exam['id']}/set-up")

    assert sum(one.startswith("SELECT responses.text") for one in statements) == 4


def test_matching_questions_reads_each_wording_once(monkeypatch):
    def prompts(numbers):
        return [Prompt(id=n, name=f"Q{n}", text=f"Define term{n} and word{n}") for n in numbers]

    read = []
    monkeypatch.setattr(matching, "twin_key", lambda text: read.append(text) or text.lower())

    matched = matching.match(prompts(range(50)), prompts(range(74, 24, -1)))

    assert {new: old.id for new, old in matched.items()} == {n: n for n in range(25, 50)}
    assert len(read) == 2 * 100
