from tests.support.api import body
from tests.support.forms import fields_of, send, text_of
from tests.support.rubrics import ITEMS, RubricExam
from tests.support.site import on_one_database


@on_one_database
def test_items_are_shown_as_released_and_the_inbox_starts_from_them(site, teacher):
    exam = RubricExam(teacher, texts=24)
    exam.work(14)
    teacher.post(f"{exam.home}/releases")
    before = exam.scores()
    asker = next(one for one in before if one["source"] == "model" and 0 < one["points"] < 3)
    (link,) = teacher.post(f"{exam.home}/student-links", students=[asker["student"]])["items"]

    def seen():
        return text_of(site.visitor().page(link["url"]))

    assert "Met" in seen()
    assert all(item["text"] in seen() for item in ITEMS)
    body(teacher.client.patch(f"{exam.home}/hand-back", json={"show_missed_items": False}))
    for told in (seen(), teacher.page(f"{exam.home}/sheets")):
        assert "Met" in told
        assert "Missed" not in told
        assert "See page" not in told

    teacher.post(f"/responses/{asker['id']}/regrade-requests", reason="I said all three.")
    page = teacher.browser.get(f"{exam.home}/inbox")
    assert fields_of(page.text, "/inbox")[1]["items"] == asker["items"]
    send(teacher.browser, page, "/inbox", items=exam.ids(0, 1, 2), adjustment="-0.5")
    assert teacher.client.get(f"{exam.home}/follow-up/next").is_success
    teacher.post(f"{exam.home}/decisions/release")

    assert "went up from" in seen()
    assert "2.5 out of 3" in seen()
    assert "changed after" not in seen()
    after = [one for one in exam.scores(release=2) if one not in before]
    assert [(one["id"], one["items"]) for one in after] == [(asker["id"], exam.ids(0, 1, 2))]


@on_one_database
def test_ticks_reach_identical_answers_and_a_rewording_stays_unpublished(teacher):
    exam = RubricExam(teacher, texts=["light", "light"])
    exam.tick(0, 0)
    teacher.post(f"{exam.home}/releases")
    exam.put([{**item, "feedback": "zz-draft"} for item in exam.items])
    for student, mark, expected in (
        (0, {"items": exam.ids(0, 1)}, [2, 2]),
        (1, {"points": 3}, [2, 3]),
    ):
        asked = teacher.post(
            f"/responses/{exam.responses[student]}/regrade-requests", reason="Why?"
        )
        teacher.post(f"/regrade-requests/{asked['id']}/decision", **mark)
        teacher.post(f"{exam.home}/decisions/release")
        assert [one["points"] for one in exam.scores(release="latest")] == expected
    assert "zz-draft" not in teacher.page(f"{exam.home}/sheets")


@on_one_database
def test_the_inbox_still_starts_from_the_ticks_after_the_items_points_change(teacher):
    exam = RubricExam(teacher, texts=24)
    exam.work(14)
    teacher.post(f"{exam.home}/releases")
    exam.put([{**item, "points": 2} for item in exam.items])
    asker = next(one for one in exam.scores() if one["source"] == "model" and one["items"])
    teacher.post(f"/responses/{asker['id']}/regrade-requests", reason="Why?")

    page = teacher.page(f"{exam.home}/inbox")
    assert "rubric has changed since" in page
    assert fields_of(page, "/inbox")[1]["items"] == asker["items"]
