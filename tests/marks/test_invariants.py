"""The six invariants of docs/architecture.md, through random mixes of everything that marks.

MARKBOUND_TEST_EXAMPLES sets how many mixes are tried.
"""

import os
import re
from functools import partial
from itertools import count, cycle

import numpy as np
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    rule,
    run_state_machine_as_test,
)
from sqlalchemy import select

from app.exams.models import Prompt
from app.marks.models import BlindSample, Grade
from app.scoring.audit import bounds
from tests.support.answers import nodes
from tests.support.api import body
from tests.support.following import Follower, as_in_feed
from tests.support.plain_marks import GRADER, OWNER, PlainMarks, Ticked

TEXTS = ["red", "Red", "dark red", "blue", "blue sky", "-5", "−5", "green", ""]
ANSWERS = {
    (f"s{number}", prompt): TEXTS[(number * step) % len(TEXTS)]
    for prompt, step in (("Q", 1), ("R", 3))
    for number in range(12)
} | {("s1", "R"): "green", ("s2", "R"): "blue sky", ("s4", "R"): "-5"}
LAST_YEAR = {("Q", "red"): 2, ("Q", "green"): 0, ("R", "blue"): 1}

people, prompts = st.sampled_from([OWNER, GRADER]), st.sampled_from("QR")
levels, choices = st.integers(0, 2), st.integers(0, 10**4)


marks = st.integers(0, 47)
"""A level or a set of ticks, whichever the question takes."""


def one_of(things, choice):
    things = list(things)
    return things[choice % len(things)]


def form_of(html):
    names = ("response_id", "over", "scale_version")
    found = {name: re.search(rf'name="{name}" value="(\d+)"', html) for name in names}
    found["machine_visible"] = re.search(r'name="machine_visible" value="(true)"', html)
    return {name: match[1] for name, match in found.items() if match}


class Marking(RuleBasedStateMachine):
    """Rules have no preconditions, so that what is drawn never depends on the service."""

    def __init__(self, site, team, onlooker, last_year, by_rubric):
        super().__init__()
        self.site, self.team, self.onlooker, self.last_year = site, team, onlooker, last_year
        self.owner, self.plain = team[OWNER], PlainMarks(ANSWERS)
        exam = self.owner.upload([(*cell, text) for cell, text in ANSWERS.items()], levels="0,1,2")
        self.exam, self.home = exam, f"/exams/{exam['id']}"
        self.prompts = {one["name"]: one["id"] for one in exam["prompts"]}
        self.owner.put(f"{self.home}/second-marking", percent=100)
        self.scales = {name: [0, 1, 2] for name in self.prompts}
        self.actions, self.releases, self.check, self.card = [], [], None, None
        self.late, self.follower = (f"late{number}" for number in count()), Follower(exam)
        self.look()
        if by_rubric:
            self.change_rubric("R", "add", 0, 1)
        for prompt in self.prompts:
            for points in (0, 2, 1) if prompt in self.plain.rubrics else (0, 2):
                self.teach(GRADER, prompt, points, apart=False)
                self.look()

    # What the service says

    def look(self):
        self.scores = {(s["student"], s["prompt"]): s for s in self.onlooker.scores(self.exam)}
        given = self.onlooker.items(f"{self.home}/record/marks")
        self.given = {(one["student"], one["prompt"]): one for one in given}
        self.cells = {score["id"]: cell for cell, score in self.scores.items()}

    def stored(self):
        ours = select(Grade.id).join(Prompt).where(Prompt.exam_id == int(self.exam["id"]))
        with self.site.db() as db:
            return set(db.scalars(ours))

    def is_drawn(self, cell):
        twins = {int(self.scores[one]["id"]) for one in self.plain.twins(cell)}
        return bool(self.check and twins & self.check["drawn"])

    def act(self, who, is_allowed, request):
        """The action's name for an undo, or None if it was refused, which must store nothing."""
        before = self.stored()
        reply = request()
        assert reply.status_code < 500
        assert (self.stored() != before) == bool(is_allowed), (reply.status_code, reply.text[:300])
        if not is_allowed:
            return None
        assert reply.is_success
        # Later ones may be a file's, which waited for the check that this action finished.
        self.actions.append((who, min(self.stored() - before)))
        return self.actions[-1][1]

    def follow_check(self):
        """Uploaded grades wait for the check to end, however it does."""
        if self.check and self.onlooker.get(self.check["path"])["status"] != "open":
            self.check = None
        if not self.check:
            self.plain.apply_held()

    def give_blind(self, action, who, cell, points, apart=None, in_view=False):
        if self.is_drawn(cell) and not apart:
            self.plain.give_in_check(action, who, cell, points)
        else:
            self.plain.give(action, who, "teach", cell, points, apart=apart, in_view=in_view)
        self.follow_check()

    def mark(self, prompt, drawn):
        """As the plain marks take it, and as a request's fields."""
        if (rubric := self.plain.rubrics.get(prompt)) is None:
            return drawn % 3, {"points": drawn % 3}
        ticked = Ticked({one: bool(drawn >> at & 1) for at, one in enumerate(rubric)})
        return ticked, {"items": ticked.ids}

    def note_levels(self, prompt):
        """An adjustment can add one, and open cards are then out of date."""
        levels = self.onlooker.get(f"/prompts/{self.prompts[prompt]}")["levels"]
        if (scale := [one["points"] for one in levels]) != self.scales[prompt]:
            self.scales[prompt] = scale

    # Ways to grade

    @rule(who=people, prompt=prompts, points=marks, apart=st.booleans())
    def teach(self, who, prompt, points, apart):
        path = f"/prompts/{self.prompts[prompt]}/teach"
        html = self.team[who].page(path)
        if form := form_of(html):
            cell = self.cells[form["response_id"]]
            said = re.search(r"(\d+) students wrote this", html)
            assert int(said[1] if said else 1) == len(self.plain.covered(cell))
            assert self.plain.points(cell) is None
            earlier = None if self.is_drawn(cell) else self.plain.ticked(cell)
            shown = {box.attributes["value"] for box in nodes(html, "[name=items][checked]")}
            assert shown == set(earlier.ids if earlier else ())
            in_view = bool(earlier) and self.plain.has_proposed_ticks(cell)
            points, fields = self.mark(prompt, points)
            form |= fields | ({"apart": "on"} if apart and said else {})
            is_allowed = self.is_drawn(cell) or self.plain.may(who, cell, points)
            if action := self.act(who, is_allowed, lambda: self.team[who].submit(path, **form)):
                self.give_blind(
                    action, who, cell, points, True if "apart" in form else None, in_view
                )

    @rule(who=people, prompt=prompts)
    def leave_a_card_open(self, who, prompt):
        path = f"/prompts/{self.prompts[prompt]}/teach"
        form = form_of(self.team[who].page(path))
        self.card = (who, path, form, self.scales[prompt]) if form else None

    @rule(points=marks)
    def grade_the_open_card(self, points):
        if not self.card:
            return
        (who, path, form, scale), self.card = self.card, None
        cell = self.cells.get(form["response_id"])
        is_fresh = cell and scale is self.scales[cell[1]] and not self.plain.deciding(cell)
        points, fields = self.mark(cell[1] if cell else None, points)
        in_view = "machine_visible" in form
        is_fresh = is_fresh and (
            not in_view if self.is_drawn(cell) else self.plain.may(who, cell, points)
        )
        request = partial(self.team[who].submit, path, **fields, **form)
        if action := self.act(who, is_fresh, request):
            self.give_blind(action, who, cell, points, in_view=in_view)

    @rule(
        who=people,
        picks=st.lists(choices, min_size=1, max_size=3),
        points=marks,
        in_view=st.booleans(),
    )
    def grade_in_bulk(self, who, picks, points, in_view):
        cells = list(dict.fromkeys(one_of(self.scores, pick) for pick in picks))
        drawn = any(map(self.is_drawn, cells))
        if drawn and not in_view:
            return
        grades = [
            {"response": self.scores[c]["id"], "replaces": self.given[c]["grade"]}
            | self.mark(c[1], points)[1]
            for c in cells
        ]
        sent = {"grades": grades, "machine_visible": in_view}
        is_allowed = not drawn and all(
            self.plain.may(who, c, self.mark(c[1], points)[0]) for c in cells
        )
        request = partial(self.team[who].client.post, f"{self.home}/grades", json=sent)
        if action := self.act(who, is_allowed, request):
            kind = "confirm" if in_view else "teach"
            for cell in cells:
                self.plain.give(
                    action, who, kind, cell, self.mark(cell[1], points)[0], in_view=in_view
                )

    @rule(who=people, prompt=prompts, points=marks, lines=st.integers(1, 3))
    def mark_all(self, who, prompt, points, lines):
        path = f"/prompts/{self.prompts[prompt]}/groups"
        shown = nodes(self.team[who].browser.get(path).text, ".line")[:lines]
        fields, cells = {}, [self.cells[line.attributes["data-response"]] for line in shown]
        points, given = self.mark(prompt, points)
        for line, cell in zip(shown, cells, strict=True):
            said = re.search(r"×(\d+)", line.text())
            assert int(said[1] if said else 1) == len(self.plain.covered(cell))
            choice = line.css_first(
                f"[data-points='{given.get('points')}'], [type=hidden]"
            ).attributes
            if "items" in given:
                fields[choice["name"].replace("row", "items")] = given["items"]
                if not given["items"]:
                    fields[choice["name"].replace("row", "none")] = "on"
            fields[choice["name"]] = choice["value"]
        if shown:
            cells = [cell for cell in cells if self.plain.may(who, cell, points)]
            action = self.act(who, cells, lambda: self.team[who].submit(path, **fields))
            for cell in cells:
                self.plain.give(action, who, "confirm", cell, points, in_view=True)

    @rule(who=people, pick=choices, points=marks, apart=st.booleans(), with_twins=st.booleans())
    def mark_in_search(self, who, pick, points, apart, with_twins):
        plain, cell, path = self.plain, one_of(self.scores, pick), f"{self.home}/answers"
        html = self.team[who].browser.get(path).text
        boxes = {
            self.cells[v.split(":")[0]]: v
            for box in nodes(html, "[name=ticked]")
            if (v := box.attributes["value"])
        }
        cells = (
            plain.twins(cell)
            if with_twins and who == OWNER and cell[1] not in plain.rubrics
            else [cell]
        )
        if not boxes.keys() >= set(cells):
            return
        points, given = self.mark(cell[1], points)
        fields = {"ticked": [boxes[one] for one in cells], "apart": apart, **given}
        if "items" in given:
            ticked = f"{boxes[cell].partition('=')[0]}=[{','.join(given['items'])}]"
            fields = {"mark": ticked, "apart": apart}
        is_allowed = plain.may(who, cell, points) and not self.is_drawn(cell)
        if action := self.act(who, is_allowed, lambda: self.team[who].submit(path, **fields)):
            joined = not apart and not all(map(plain.is_apart, cells)) and not plain.is_blank(cell)
            # Followers that are ticked together are one grade, and the first speaks for them.
            speaking = [one for one in cells if not joined or plain.is_apart(one)]
            speaking += [one for one in cells if one not in speaking][:1]
            for one in sorted(speaking, key=cells.index):
                score = self.scores[one]
                in_view = (
                    score["source"] == "model"
                    or score["confirmed"]
                    or plain.has_proposed_ticks(one)
                )
                kind = "confirm" if in_view else "regrade" if plain.deciding(one) else "teach"
                was_apart = plain.is_apart(one)
                plain.give(action, who, kind, one, points, apart=not joined, in_view=in_view)
                if joined and was_apart:
                    plain.give(action, who, "rejoin", one, None, apart=True)

    @rule(who=people, pick=choices, points=levels)
    def regrade(self, who, pick, points):
        cell = one_of(self.scores, pick)
        path, sent = (
            f"/responses/{self.scores[cell]['id']}/regrades",
            {"points": points, "reason": "Asked"},
        )
        is_allowed = self.plain.may(who, cell) and not self.is_drawn(cell)
        if action := self.act(who, is_allowed, lambda: self.team[who].client.post(path, json=sent)):
            if (standing := self.plain.deciding(cell)) and standing.ticked:
                ticked = Ticked(standing.ticked.judged)
                points = Ticked(ticked.judged, points - ticked.points(self.plain.rubrics[cell[1]]))
            self.plain.give(action, who, "regrade", cell, points, apart=True)

    @rule(who=people, pick=choices, points=marks, by=st.sampled_from([0.5, -0.25, 1]))
    def adjust(self, who, pick, points, by):
        if not self.plain.rubrics:
            return
        cell = one_of((one for one in self.scores if one[1] in self.plain.rubrics), pick)
        ticked, sent = self.mark(cell[1], points)
        sent |= {"adjustment": by, "reason": "Neat", "replaces": self.given[cell]["grade"]}
        if self.is_drawn(cell):
            return
        request = partial(
            self.team[who].client.post,
            f"{self.home}/grades",
            json={"grades": [sent | {"response": self.scores[cell]["id"]}]},
        )
        if action := self.act(who, self.plain.may(who, cell, ticked), request):
            self.plain.give(action, who, "teach", cell, Ticked(ticked.judged, by), apart=True)
            self.note_levels(cell[1])

    @rule(who=people, pick=choices)
    def rejoin(self, who, pick):
        if not any(map(self.plain.is_apart, self.plain.answers)):
            return
        cell = one_of(filter(self.plain.is_apart, self.scores), pick)
        path = f"/responses/{self.scores[cell]['id']}/rejoin"
        is_allowed = self.plain.may(who, cell) and not self.is_drawn(cell)
        if action := self.act(who, is_allowed, lambda: self.team[who].client.post(path)):
            self.plain.give(action, who, "rejoin", cell, None, apart=True)

    @rule(who=people, points=marks)
    def second_mark(self, who, points):
        if card := self.team[who].get(f"{self.home}/second/next"):
            sent = self.mark(card["prompt"], points)[1]
            assert not card["items"]
            assert (
                self.team[who].post(f"/responses/{card['id']}/grades", **sent)["purpose"]
                == "second"
            )

    @rule(pick=choices, points=marks)
    def settle(self, pick, points):
        if differences := self.owner.items(f"{self.home}/differences"):
            difference = one_of(differences, pick)
            cell, path = self.cells[difference["id"]], f"/responses/{difference['id']}/settle"
            assert difference["covers"] == len(self.plain.covered(cell))
            points, sent = self.mark(cell[1], points)
            request = partial(self.owner.client.post, path, json=sent)
            if action := self.act(OWNER, not self.is_drawn(cell), request):
                self.plain.give(action, OWNER, "settle", cell, points)

    @rule(pick=choices, is_last=st.booleans())
    def undo(self, pick, is_last):
        if not self.actions:
            return
        who, action = self.actions.pop(-1 if is_last else pick % len(self.actions))
        other = self.team[GRADER if who == OWNER else OWNER]
        if other.client.post(f"/grades/{action}/undo").status_code == 404:
            return  # It went with an erased student.
        before = self.plain.all_points()
        changed = self.team[who].post(f"/grades/{action}/undo")["changed"]
        self.plain.undo(action)
        moved = {cell for cell, points in self.plain.all_points().items() if points != before[cell]}
        assert {self.cells[one] for one in changed} == moved

    # Everything else that can move a mark

    @rule(
        pick=st.none() | choices,
        prompt=prompts,
        text=st.sampled_from(TEXTS),
        points=st.none() | levels,
    )
    def upload(self, pick, prompt, text, points):
        cell = (next(self.late), prompt) if pick is None else one_of(self.scores, pick)
        plain = self.plain
        is_same = plain.answers.get(cell) == text
        keeps_its_mark = is_same and self.scores[cell]["source"] in ("human", "twin")
        item = {"student": cell[0], "prompt": cell[1], "text": text, "score": points}
        self.owner.post(f"{self.home}/responses", items=[item], similar_students="different")
        plain.write(cell, text)
        if points is not None and not keeps_its_mark:
            plain.hold(object(), cell, points)
        machine = {c: s["points"] for c, s in self.scores.items() if s["source"] == "model"}
        brings_no_grade = not plain.held
        self.follow_check()
        if brings_no_grade:
            self.look()
            machine.pop(cell, None)
            assert {one: self.scores[one]["points"] for one in machine} == machine

    @rule(prompt=prompts, old=levels, new=st.none() | levels, penalty=st.booleans())
    def change_scale(self, prompt, old, new, penalty):
        if prompt in self.plain.rubrics:
            return
        scale, carry = [-1] * penalty + [0, 1, 2], [{"old": old, "new": new}]
        steps = [{"points": points} for points in scale]
        self.owner.put(f"/prompts/{self.prompts[prompt]}/scale", levels=steps, carry=carry)
        if scale != self.scales[prompt] or old != new:
            self.scales[prompt] = scale
            self.follow_check()
            self.plain.carry(prompt, {0: 0, 1: 1, 2: 2, old: new})

    @rule(
        prompt=st.sampled_from("QRRR"),
        change=st.sampled_from(["add", "add", "reprice", "reword", "remove", "merge"]),
        pick=choices,
        worth=st.sampled_from([1, 2, -1]),
    )
    def change_rubric(self, prompt, change, pick, worth):
        """The first item stays at 1 point, so that uploads always find the levels 0 to 2."""
        path, old, merged = (
            f"/prompts/{self.prompts[prompt]}/rubric",
            self.plain.rubrics.get(prompt),
            None,
        )
        items = self.owner.get(path)["items"] or [{"text": "red", "points": 1}]
        if change == "add" or len(items) == 1:
            items += [{"text": f"sky {next(self.late)}", "points": worth}] * (len(items) < 4)
        elif change in ("reprice", "reword"):
            new = {"points": worth} if change == "reprice" else {"text": next(self.late)}
            one_of(items[1:], pick).update(new)
        else:
            gone = items.pop(1 + pick % (len(items) - 1))
            if change == "merge":
                items[0]["merges"], merged = [gone["id"]], (items[0]["id"], gone["id"])
        saved = self.owner.put(path, items=items, max_points=2)["items"]
        if (rubric := {one["id"]: one["points"] for one in saved}) != old:
            self.scales[prompt] = list(self.scales[prompt])
        self.follow_check()
        self.plain.change_rubric(prompt, rubric, merged)
        self.note_levels(prompt)

    @rule(pick=choices)
    def go_back_to_levels(self, pick):
        if not self.plain.rubrics:
            return
        prompt = one_of(self.plain.rubrics, pick)
        home, cells = f"/prompts/{self.prompts[prompt]}", [c for c in self.scores if c[1] == prompt]
        would_lose = any(self.plain.ticked(c) and self.plain.points(c) is None for c in cells)
        assert self.owner.client.delete(f"{home}/rubric").status_code == (
            409 if would_lose else 204
        )
        if not would_lose:
            self.follow_check()
            self.plain.change_rubric(prompt, {})
            odd = [{"old": points, "new": None} for points in self.scales[prompt] if points % 1]
            self.owner.put(f"{home}/scale", levels=[{"points": n} for n in range(3)], carry=odd)
            self.scales[prompt] = [0, 1, 2]
            self.follow_check()
            self.plain.carry(prompt, {0: 0, 1: 1, 2: 2})

    @rule(prompt=prompts)
    def reuse(self, prompt):
        if prompt in self.plain.rubrics:
            return
        earlier = next(one["id"] for one in self.last_year["prompts"] if one["name"] == prompt)
        carry = [{"old": points, "new": points} for points in range(3)]
        pair = {"prompt": self.prompts[prompt], "source": earlier, "carry": carry}
        self.owner.post(f"{self.home}/copy", source=self.last_year["id"], prompts=[pair])
        self.follow_check()
        self.scales[prompt] = self.scales[prompt] if len(self.scales[prompt]) == 3 else [0, 1, 2]
        self.plain.examples |= {
            key: points for key, points in LAST_YEAR.items() if key[0] == prompt
        }

    @rule(pick=choices)
    def erase(self, pick):
        if not len(self.plain.answers) > 16:
            return
        key = one_of(self.scores, pick)[0]
        (student,) = self.owner.items(f"{self.home}/students/lookup", student=key)
        body(self.owner.client.delete(f"/students/{student['id']}", params={"end_freeze": True}))
        self.follow_check()
        self.plain.erase(key)

    @rule(prompt=st.none() | prompts, size=st.integers(1, 3), by_student=st.booleans())
    def start_check(self, prompt, size, by_student):
        if self.check:
            return
        unit = "student" if by_student and not prompt else "response"
        sent = {"size": size, "unit": unit, "prompt": self.prompts.get(prompt)}
        reply = self.owner.client.post(f"{self.home}/audits", json=sent)
        assert reply.status_code in (201, 409)
        if reply.is_success:
            with self.site.db() as db:
                drawn = db.scalar(select(BlindSample.response_ids).order_by(BlindSample.id.desc()))
            self.check = {"path": f"/audits/{reply.json()['id']}", "drawn": set(drawn)}
            self.follow_check()

    @rule(who=people, points=marks, most=st.integers(1, 6))
    def grade_in_check(self, who, points, most):
        if not self.check:
            return
        for _ in range(most):
            if self.check and (card := self.team[who].get(f"{self.check['path']}/next")):
                cell, path = self.cells[card["id"]], f"/responses/{card['id']}/grades"
                mark, sent = self.mark(cell[1], points)
                assert not card["items"]
                request = partial(self.team[who].client.post, path, json=sent)
                self.give_blind(self.act(who, True, request), who, cell, mark)

    @rule(retrain=st.booleans())
    def end_check(self, retrain):
        if retrain:
            body(self.owner.client.delete(f"{self.home}/freeze"))
        elif self.check:
            self.owner.post(f"{self.check['path']}/abandon")
        self.follow_check()

    @rule()
    def release(self):
        reply = self.owner.client.post(f"{self.home}/releases")
        assert reply.status_code in (201, 409)
        if reply.is_success:
            self.releases.append((reply.json()["number"], self.scores))

    # What must hold after each of them

    @invariant()
    def marks_are_as_they_should_be(self):
        self.look()
        self.follower.catch_up(self.onlooker)
        assert self.follower.marks == as_in_feed(self.scores.values())
        plain = self.plain
        assert self.scores.keys() == plain.answers.keys()
        for cell, score in self.scores.items():
            is_given = score["source"] in ("human", "twin", "rule")
            assert (score["points"] if is_given else None) == plain.points(cell), cell
            assert score["apart"] == plain.is_apart(cell), cell
            assert len({self.scores[one]["points"] for one in plain.covered(cell)}) == 1, cell

            assert len({str(self.scores[one]["items"]) for one in plain.covered(cell)}) == 1, cell
            if ticked := plain.ticked(cell):
                # Whoever gives the mark, a person's ticks stand.
                items = score["items"] or ticked.ids * (score["points"] is None)
                assert set(items) & set(ticked.judged) == set(ticked.ids), cell
            if score["items"] is not None:
                rubric = plain.rubrics[cell[1]]
                shown = Ticked({one: one in score["items"] for one in rubric}, score["adjustment"])
                assert shown.points(rubric) == score["points"], cell

            entry = plain.deciding(cell)
            assert score["confirmed"] == bool(entry and entry.confirmed), cell
            assert (score["checked"] == "by hand") == (is_given and not score["confirmed"]), cell
            if entry:
                assert self.given[cell]["given_by"] == self.team[entry.who].user.email, cell

    @invariant()
    def only_a_finished_check_of_marks_covers_one(self):
        if audited := {c[1] for c, score in self.scores.items() if score["checked"] == "by audit"}:
            audits = self.onlooker.items(f"{self.home}/audits")
            live = [one for one in audits if one["standing"] and one["unit"] == "response"]
            for prompt in audited:
                assert any(one["prompt"] in (None, self.prompts[prompt]) for one in live)

    @invariant()
    def released_marks_never_change(self):
        students = {student for student, _ in self.plain.answers}
        for number, then in self.releases[-2:]:
            expected = [score for score in then.values() if score["student"] in students]
            assert self.onlooker.scores(self.exam, release=number) == expected


def test_the_invariants_hold_through_any_mix_of_actions(site, teacher, monkeypatch):
    # A check draws afresh in every run, and a failure must come again.
    draw = bounds.audit_order
    monkeypatch.setattr(
        bounds,
        "audit_order",
        lambda table, unit, _, *more: draw(table, unit, np.random.default_rng(0), *more),
    )
    team = {OWNER: teacher, GRADER: site.colleague(teacher, "grader")}
    onlooker = site.colleague(teacher, "viewer")
    rows = [(f"old{at}", *key, points) for at, (key, points) in enumerate(LAST_YEAR.items())]
    last_year = teacher.upload(rows, "Last year", levels="0,1,2", score_column="score")

    by_rubric = cycle([True, False])
    run_state_machine_as_test(
        seed(14)(lambda: Marking(site, team, onlooker, last_year, next(by_rubric))),
        settings=settings(
            max_examples=int(os.environ.get("MARKBOUND_TEST_EXAMPLES", 6)),
            stateful_step_count=40,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
