"""A made-up class whose answers say some of three things, and a teacher who ticks them."""

import random

SAYINGS = {
    "Names photosynthesis": ["photosynthesis makes the food", "it is called photosynthesis"],
    "Says that light gives the energy": ["sunlight gives energy", "the energy comes from light"],
    "Says that oxygen is given off": ["oxygen is given off", "the leaf lets out oxygen"],
}
FILLERS = ["plants are green", "I think so", "they need soil", "we saw this in class", "it grows"]
ITEMS = [
    {"text": text, "points": 1, "feedback": f"See page {at}."} for at, text in enumerate(SAYINGS)
]


def answers(count, seed=0):
    """Each with the positions of the items that it meets."""
    rng, found = random.Random(seed), {}
    while len(found) < count:
        met = [at for at in range(len(SAYINGS)) if rng.random() < 0.5]
        parts = [rng.choice(list(SAYINGS.values())[at]) for at in met] + rng.sample(FILLERS, 2)
        found[", ".join(rng.sample(parts, len(parts)))] = met
    return found


class RubricExam:
    def __init__(self, api, texts=40, items=ITEMS, **limits):
        self.api, self.truth = api, answers(texts) if isinstance(texts, int) else {}
        rows = [(f"s{at}", "Q", text) for at, text in enumerate(self.truth or texts)]
        self.exam = api.upload(rows, levels="0,1,2,3")
        self.home, self.prompt = (
            f"/exams/{self.exam['id']}",
            f"/prompts/{self.exam['prompts'][0]['id']}",
        )
        self.responses = [one["id"] for one in self.scores()]
        if items:
            self.put(items, **limits)

    def put(self, items, **fields):
        self.items = self.api.put(f"{self.prompt}/rubric", items=items, **fields)["items"]

    def ids(self, *positions):
        return [self.items[at]["id"] for at in positions]

    def tick(self, student, *positions, **fields):
        path = f"/responses/{self.responses[student]}/grades"
        return self.api.post(path, items=self.ids(*positions), **fields)

    def work(self, most, queue=None):
        """Returns the cards that were served."""
        cards = []
        while len(cards) < most and (card := self.api.get(f"{queue or self.prompt}/next")):
            met = [at for at in self.truth[card["text"]] if at < len(self.items)]
            self.api.post(f"/responses/{card['id']}/grades", items=self.ids(*met))
            cards.append(card)
        return cards

    def scores(self, **params):
        return self.api.scores(self.exam, **params)

    def points(self):
        return [one["points"] for one in self.scores()]
