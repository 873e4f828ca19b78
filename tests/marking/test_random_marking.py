"""Seeded keys, clicks, reloads and edits in a second tab, against a model of what they meant."""

import random
from dataclasses import dataclass, field, replace

import pytest

from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.scorecard import scorecards
from tests.marking.classroom import BLANK, WEEK
from tests.marking.hosting import Tab, answer_id, settle

pytestmark = pytest.mark.long
STEPS = 120  # about 450 keys and clicks
MAXIMUM = 4


@dataclass(frozen=True)
class Meant:
    items: frozenset = frozenset()
    typed: float | None = None  # what a typed score adds to the items
    words: str = ""


@dataclass
class Model:
    marks: dict
    points: list
    undo: list = field(default_factory=list)

    def score(self, student):
        mark = self.marks[student]
        if not mark.items and mark.typed is None:
            return None
        return min(max(self.worth(mark) + (mark.typed or 0), 0), MAXIMUM)

    def worth(self, mark):
        return sum(self.points[item] for item in mark.items)

    def has_earned(self, mark):
        return any(self.points[item] > 0 for item in mark.items)

    def toggled(self, student, item):
        mark = self.marks[student]
        gives_way = self.points[item] > 0 and not self.has_earned(mark)
        return replace(mark, items=mark.items ^ {item}, typed=None if gives_way else mark.typed)

    def scored(self, student, score):
        mark = self.marks[student]
        rest = score - self.worth(mark)
        return replace(mark, typed=None if self.has_earned(mark) and not rest else rest)

    def change(self, student, mark):
        if mark != self.marks[student]:
            self.undo.append((student, self.marks[student], mark))
            self.marks[student] = mark


class Markers:
    """Each step acts on the page and on the model. Few of them wait for the server."""

    def __init__(self, page, other, order, ids):
        self.page, self.other, self.order, self.ids = page, other, order, ids
        self.model = Model(dict.fromkeys(order, Meant()), [1, 2, 1, -0.75])
        self.at, self.other_at = order[:2]
        self.random = random.Random(11)

    @property
    def mark(self):
        return self.model.marks[self.at]

    def press(self, *pressed):
        for key in pressed:
            self.page.keyboard.press(key)

    def key_an_item(self):
        item = self.random.randrange(4)
        self.press(str(item + 1))
        self.model.change(self.at, self.model.toggled(self.at, item))

    def click_an_item(self):
        item = self.random.randrange(4)
        self.page.click(f"[data-key='{item + 1}']")
        self.model.change(self.at, self.model.toggled(self.at, item))

    def give_nothing(self):
        self.press("0")
        self.model.change(self.at, Meant(typed=0, words=self.mark.words))

    def type_a_score(self):
        score = self.random.randrange(17) / 4
        self.press("s", *f"{score:g}".replace(".", self.random.choice(".,")))
        self.model.change(self.at, self.model.scored(self.at, score))
        self.leave_the_field("Enter")

    def empty_the_score(self):
        self.press("s", "Backspace", "Enter")
        self.model.change(self.at, Meant(words=self.mark.words))

    def comment(self):
        word = "".join(self.random.choices("ub0123ks", k=4)) + str(self.random.random())[2:5]
        self.press("c", "Control+End", *word)
        self.model.change(self.at, replace(self.mark, words=self.mark.words + word))
        self.leave_the_field("Escape")

    def leave_the_field(self, key):
        self.random.choice([lambda: self.press(key), self.click_an_item, self.click_an_answer])()

    def change_points(self):
        item, points = self.random.randrange(3), self.random.randrange(1, 5) / 2
        self.page.locator("[data-points]").nth(item).click()
        self.press("Control+a", *f"{points:g}", "Enter")
        if points != self.model.points[item]:
            self.model.undo.append((item, self.model.points[item], points))
            self.model.points[item] = points

    def move(self):
        key, at = (
            self.random.choice(["Enter", "ArrowRight", "ArrowLeft"]),
            self.order.index(self.at),
        )
        others = [s for s in self.order[at + 1 :] + self.order[:at] if s != self.other_at]
        others = [s for s in others if key != "Enter" or self.model.score(s) is None]
        self.press(key)
        if others:
            self.at = others[-1 if key == "ArrowLeft" else 0]
        else:
            settle(self.page)

    def click_an_answer(self):
        self.at = self.random.choice(self.order)
        self.page.click(f"#answer-{self.ids[self.at]}")

    def undo(self):
        if not self.model.undo:
            return
        what, before, after = self.model.undo.pop()
        self.press("u")
        if what not in self.order:
            self.model.points[what] = before
        elif self.model.marks[what] == after:
            self.model.marks[what], self.at = before, what
        else:
            self.expect_a_refusal("Delete")

    def reload(self):
        settle(self.page).reload()
        if self.random.random() < 0.5:
            self.key_an_item()  # before the page knows its answer
        settle(self.page)

    def edit_in_the_other_tab(self):
        settle(self.page)
        self.other_at = self.random.choice([self.at, self.random.choice(self.order)])
        item = self.random.randrange(4)
        self.other.click(f"#answer-{self.ids[self.other_at]}")
        self.other.keyboard.press(str(item + 1))
        settle(self.other)
        self.model.marks[self.other_at] = self.model.toggled(self.other_at, item)
        if self.other_at == self.at:
            self.press("c", "Control+End", *"late", "Escape", "ArrowRight", "1")
            key = self.random.choice(["Control+Enter", "Delete"])
            self.expect_a_refusal(key)
            if key != "Delete":
                self.model.change(self.at, replace(self.mark, words=self.mark.words + "late"))

    def expect_a_refusal(self, key):
        assert "Someone else" in settle(self.page).inner_text("#refusal")
        self.press(key)


@pytest.mark.parametrize("open_page", [0.05], indirect=True)
def test_the_gradebook_holds_what_the_markers_meant(week, open_page):
    setup = Tab(week, "setup")
    setup.send("add", text="Untidy", points="-0.75")
    setup.send("leave")
    writers = sorted(set(week.submitters(WEEK)) - set(BLANK))
    ids = {student: answer_id(week, student) for student in writers}
    page = open_page()
    strip = page.locator("#roll button").evaluate_all("all => all.map(b => b.dataset.open)")
    order = sorted(writers, key=lambda student: strip.index(ids[student]))
    markers = Markers(page, open_page(marker="bob"), order, ids)
    weights = {"key_an_item": 5, "move": 5, "comment": 3, "type_a_score": 3, "undo": 3}
    weights |= {"click_an_item": 2, "edit_in_the_other_tab": 2, "click_an_answer": 1}
    weights |= {"give_nothing": 1, "empty_the_score": 1, "change_points": 1, "reload": 1}
    steps = markers.random.choices(list(weights), weights.values(), k=STEPS)
    assert set(steps) == set(weights)
    for number, step in enumerate(steps, 1):
        getattr(markers, step)()
        if number % 20:
            continue
        assert settle(page).locator("#refusal").is_hidden(), page.inner_text("#refusal")
        with open_gradebook(week) as gradebook:
            cards = scorecards(week, gradebook, WEEK, only=writers)
        key, model = f"{WEEK}/proof", markers.model
        assert {
            card.student: (card.cells[key].score, "".join(card.comments.get(key, "").split()))
            for card in cards
        } == {s: (model.score(s), model.marks[s].words) for s in writers}, steps[:number][-20:]
