from sqlalchemy import event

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
