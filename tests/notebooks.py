"""A submitted notebook, to be damaged. The constants are those of ex03."""

import copy
import json
import textwrap

from pgmlab.report.wording import note_in_words
from tests.support import EX03, cell_named, files_of

FILE = f"{EX03}.ipynb"
FULL = 10
RIGHT_M_STEP = "def m_step(x, resp):\n    return resp.mean(axis=0), x @ resp / resp.sum(axis=0)"
WRONG_M_STEP = "def m_step(x, resp):\n    return resp.mean(axis=0), x @ resp / len(x)"


def code(source):
    text = textwrap.dedent(source).strip("\n")
    return {"cell_type": "code", "metadata": {}, "source": text, "outputs": []}


def markdown(source):
    return {"cell_type": "markdown", "metadata": {}, "source": source}


class Draft:
    def __init__(self, assignment, blank=False, **answers):
        ((self.name, content),) = files_of(assignment, blank=blank, **answers).items()
        self.notebook = json.loads(content)
        self.cells = self.notebook["cells"]

    def __getitem__(self, name):
        return cell_named(self.cells, name)

    def index(self, name):
        return next(i for i, cell in enumerate(self.cells) if cell is self[name])

    def above(self, name, *cells):
        self.cells[self.index(name) : self.index(name)] = cells
        return self

    def below(self, name, *cells):
        self.cells[self.index(name) + 1 : self.index(name) + 1] = cells
        return self

    def last(self, *cells):
        self.cells.extend(cells)
        return self

    def take(self, name):
        return self.cells.pop(self.index(name))

    def copy_of(self, name, **changes):
        return copy.deepcopy(self[name]) | {"id": f"copy-{len(self.cells)}"} | changes

    def starting(self, name, *lines):
        """Make the function in this cell run `lines` first."""
        head, _, body = self[name]["source"].partition("\n")
        self[name]["source"] = "\n".join([head, *(f"    {line}" for line in lines), body])
        return self

    def without_labels(self):
        for cell in self.cells:
            cell["metadata"] = {}
            cell.pop("id", None)
        return self

    @property
    def content(self):
        return json.dumps(self.notebook, indent=1).encode()

    @property
    def files(self):
        return {self.name: self.content}


def mark_of(result, name):
    return next(mark for mark in result.marks if mark.name == name)


def lost(result):
    assert not result.cause
    return {mark.name for mark in result.marks if mark.is_test and mark.score < mark.points}


def notes_of(result):
    return [note_in_words(note) for note in result.notes]


def told(result):
    """All that could reach the student."""
    return json.dumps([result.to_json(), result.notebooks], ensure_ascii=False)
