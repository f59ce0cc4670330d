"""`test_every_route.py` sends each call an unknown parameter. These are the harder places."""

from tests.support.site import on_one_database


@on_one_database
def test_an_unknown_parameter_is_named_wherever_it_is(teacher):
    exam = teacher.upload([("a", "Q", "ice"), ("b", "Q", "fog")])
    home, prompt = f"/exams/{exam['id']}", f"/prompts/{exam['prompts'][0]['id']}"
    grade = {"response": teacher.scores(exam)[0]["id"], "points": 1}

    def refused(method, path, **sent):
        problem = teacher.client.request(method, path, **sent).json()
        assert (problem["status"], "no such parameter" in problem["detail"]) == (422, True)
        return problem["parameter"]

    assert refused("GET", f"{home}/scores?relase=1") == "relase"
    nested = {"grades": [grade | {"appart": True}]}
    assert refused("POST", f"{home}/grades", json=nested) == "grades.0.appart"
    key = {"kind": "words", "accepted": ["ice"], "need": 1}
    assert refused("PUT", f"{prompt}/key", json=key) == "words.need"
    assert refused("DELETE", home, json={"for_good": True}) == "for_good"
    assert refused("DELETE", home, data={"for_good": "1"}) == "for_good"
    form = {"data": {"name": "Quiz", "level": "0,1"}, "files": {"file": ("a.csv", b"a,b")}}
    assert refused("POST", "/exams", **form) == "level"
    assert {one["source"] for one in teacher.scores(exam)} == {"none"}
