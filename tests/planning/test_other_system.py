from tests.support.marked_exam import MarkedExam, put_file, put_history


def confidences(scores, prompt):
    return [s["confidence"] for s in scores if (s["prompt"], s["source"]) == (prompt, "external")]


def pairs(teacher, marked):
    records = teacher.items(f"{marked.home}/confusion")
    return [sum(one[kind] for one in records) for kind in ("past_pairs", "random_pairs")]


def test_history_sets_confidence_and_steers_review_but_changes_no_mark(teacher):
    marked = MarkedExam(students=30).upload(teacher)
    before = teacher.marks(marked.exam)
    first_page = teacher.get(f"{marked.home}/scores", limit=45)
    unknown = teacher.scores(marked.exam)

    assert put_history(teacher, marked) == {"left_out": []}

    scores = teacher.scores(marked.exam)
    assert teacher.marks(marked.exam) == before
    assert min(confidences(scores, "Q1")) > 0.9 > max(confidences(scores, "Q2"))
    assert teacher.get(first_page["next"])["items"] == unknown[45:]
    assert "Q1" not in {c["prompt"] for c in teacher.work(f"{marked.home}/review", marked.truth, 5)}
    assert pairs(teacher, marked) == [270, 0]
    assert "100% of 90 past answers" in teacher.page(f"{marked.home}/other-system")
    overview = teacher.page(marked.home)
    assert "Not ready: about" in overview and "Grade the answers that matter" in overview


def test_frozen_confidence_stays_until_the_freeze_ends(teacher):
    marked = MarkedExam(students=10).upload(teacher)
    teacher.audit(marked.exam, marked.truth, 2)
    frozen = teacher.scores(marked.exam)
    put_history(teacher, marked)
    assert teacher.scores(marked.exam) == frozen
    teacher.client.delete(f"{marked.home}/freeze")
    assert teacher.scores(marked.exam) != frozen


def test_imported_grades_count_only_if_they_were_drawn_at_random(teacher):
    def early(student):
        return student < "s005"

    chosen = MarkedExam(students=10).upload(teacher, early)
    drawn = MarkedExam(students=10).upload(teacher, early, scores_are_random="true")
    assert (pairs(teacher, chosen), pairs(teacher, drawn)) == ([0, 0], [0, 15])


def test_without_history_review_starts_with_a_random_batch_and_learns_from_that_alone(teacher):
    marked = MarkedExam(students=20).upload(teacher)
    cards = teacher.work(f"{marked.home}/review", marked.truth, 9)
    reasons = [teacher.get(f"/responses/{card['id']}/review-reason") for card in cards]
    assert [one["strategy"] for one in reasons] == ["random-batch"] * 6 + ["look-ahead"] * 3
    assert len({card["student"] for card in cards[:6]}) == 2
    assert pairs(teacher, marked) == [0, 6]


def test_history_with_retyped_names_and_a_totals_row_reads_as_the_clean_file(teacher):
    marked = MarkedExam(students=3, prompts=2).upload(teacher)
    header = "student,prompt,predicted,score\n"
    clean = "ann,Q1,2,0\nann,Q2,1,1\n7,Q1,0,0\n7,Q2,1,2\n"
    retyped = "ann,Q1,2,0\nANN,q2,1,1\n7,q1.,0,0\n7.0,Q2,1,2\nTotal,,4,3\n"

    def read(rows):
        reply = put_file(teacher, f"{marked.home}/history", (header + rows).encode()).json()
        return reply, teacher.items(f"{marked.home}/confusion"), teacher.scores(marked.exam)

    assert read(retyped) == read(clean)
    assert pairs(teacher, marked) == [4, 0]


def test_history_is_checked_and_follows_a_change_of_scale(teacher):
    marked = MarkedExam(students=3, prompts=2).upload(teacher)
    path = f"{marked.home}/history"
    for data, complaint in [
        (b"prompt,predicted,score\nQ1,1,7\n", "Line 2"),
        (b"prompt,predicted,score\nQ9,1,1\n", "No row"),
        (b"predicted,score\n1,1\n", "which question"),
        (b"prompt,machine,score\nQ1,1,1\n", "no column"),
    ]:
        assert complaint in put_file(teacher, path, data).json()["detail"]
    file = {"file": ("past.csv", b"prompt,predicted,score\nQ1,2,0\nQ9,1,1\n")}
    assert "Q9" in teacher.submit(f"{marked.home}/other-system", files=file).text

    teacher.put(
        f"/prompts/{marked.exam['prompts'][0]['id']}/scale",
        levels=[{"points": 0}, {"points": 5}],
        carry=[{"old": 1, "new": 0}, {"old": 2, "new": 5}],
    )
    assert teacher.items(f"{marked.home}/confusion")[0]["counts"] == [[0, 0], [1, 0]]
    teacher.client.delete(path)
    assert pairs(teacher, marked) == [0, 0]
