"""A run behaves as a Jupyter kernel does."""

import pytest

from pgmlab.limits import Limits
from pgmlab.sandbox.session import Raised, modules_to_warm
from pgmlab.statements import parse


def run_cell(child, source):
    child.request("begin_cell", source)
    for statement in parse(source).statements:
        child.request("execute", statement.text, False)
    child.request("end_cell")


CELLS = {
    "last value": ["6 * 7", "x = 1", "5;", "7", "assert (_, __, Out[1], _4) == (7, 42, 42, 7)"],
    "own underscore": ["for _ in range(3): pass", "9", "assert _ == 2"],
    "inputs": ["x = 1", "assert In[1] == 'x = 1' and len(In) == 3"],
    "capture": [
        "%%capture said\nprint('a')\nprint('b')\ndisplay(3)",
        "print('c')\nassert said.stdout == 'a\\nb\\n' and len(said.outputs) == 1",
    ],
    "await": [
        "import asyncio\nasync def f(): return 3\ntask = asyncio.create_task(f())",
        "y = await task\nawait f()",
        "assert y == _ == asyncio.run(f()) == 3",
    ],
    "figures": [
        "import matplotlib.pyplot as plt\nplt.plot([1])\nfirst = plt.gca()",
        "plt.plot([2])\nsecond = plt.gca()\nplt.show()\nassert not plt.get_fignums()",
        "assert len(first.lines) == len(second.lines) == 1",
    ],
}


@pytest.mark.parametrize("name", CELLS)
def test_cells_see_what_they_would_in_a_kernel(warm, name):
    with warm.child({}, Limits(), modules_to_warm("\n".join(CELLS[name]))) as child:
        for source in CELLS[name]:
            run_cell(child, source)


def test_lent_files_and_their_modules_are_gone_afterwards(warm):
    files = {"solution.py": b"def f(): return 1", "hidden/a.txt": b"a", "hidden/m.py": b"x = 2"}
    with warm.child({}, Limits(), []) as child:
        run_cell(child, "import os\ndef f(): return 0")
        with pytest.raises(Raised, match="ZeroDivision"), child.lent(files):
            child.request("test", "import solution, hidden.m\nfrom solution import f\n1 / 0")
        assert child.request("test", "os.listdir() == [] and f() == 0")
        for attempt in ("solution", "import solution", "hidden", "from hidden import m"):
            with pytest.raises(Raised, match=r"NameError|ModuleNotFound"):
                child.request("test", attempt)
        with child.lent(files):
            assert child.request("test", "solution.f() + hidden.m.x") == 3


def test_lending_follows_no_link_and_keeps_what_the_run_made(warm, tmp_path):
    with warm.child({"mine.py": b"x = 'own'"}, Limits(), []) as child:
        run_cell(child, f"import os, mine\nos.symlink({str(tmp_path)!r}, 'hidden')")
        with child.lent({"hidden/a.txt": b"a", "mine.py": b"x = 'lent'"}):
            assert child.request("test", "import mine\nopen('hidden/a.txt').read() == 'a'")
            assert child.request("test", "mine.x == 'lent'")
            assert list(tmp_path.iterdir()) == []
        assert child.request("test", "os.path.islink('hidden') and mine.x == 'own'")
        assert child.request("test", "sorted(os.listdir()) == ['hidden', 'mine.py']")


def test_lent_files_do_not_count_as_written(warm):
    files = {f"{n}.txt": b"" for n in range(9)}
    with warm.child({}, Limits(written_files=2), []) as child, child.lent(files):
        assert child.request("test", "import os, time; time.sleep(0.2); len(os.listdir())") == 9
