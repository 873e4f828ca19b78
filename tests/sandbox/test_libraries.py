"""What works in a student's own Run All works in a run."""

import textwrap

import pytest

from pgmlab.limits import Limits
from pgmlab.sandbox.session import modules_to_warm
from pgmlab.statements import parse

ORDINARY = {
    "spreadsheets": """
        import mimetypes, openpyxl
        book = openpyxl.Workbook(); book.active["A1"] = 3; book.save("a.xlsx")
        assert openpyxl.load_workbook("a.xlsx").active["A1"].value == 3
        assert mimetypes.guess_type("a.png")[0] == "image/png"
    """,
    "the machine": """
        import getpass, locale, os, platform, shutil, ssl, tempfile, uuid, zoneinfo
        zoneinfo.ZoneInfo("Europe/Paris"), locale.setlocale(locale.LC_ALL, ""), uuid.uuid4()
        ssl.create_default_context(), platform.platform(), getpass.getuser(), os.cpu_count()
        shutil.get_terminal_size(), shutil.disk_usage("."), os.getloadavg()
        with tempfile.TemporaryDirectory() as folder:
            shutil.unpack_archive(shutil.make_archive("all", "gztar", folder), "out")
    """,
    "bundled data": """
        import networkx as nx
        from sklearn.datasets import load_iris
        assert len(nx.graph_atlas(5)) == 3 and load_iris().data.shape == (150, 4)
    """,
    "fonts": """
        import matplotlib.pyplot as plt
        plt.style.use("ggplot"); plt.title(r"$\\alpha$", family="serif"); plt.savefig("a.pdf")
        plt.savefig("a.png"); assert plt.imread("a.png").ndim == 3
    """,
    "magics": """
        %matplotlib inline
        %config InlineBackend.figure_format = "retina"
        calls = []
        %timeit calls.append(1)
        %time x = 3
        %env A=b
        files = !echo a
        assert (calls, x, files) == ([1], 3, ["a"])
    """,
    "process pools": """
        import multiprocessing as mp
        from concurrent.futures import ProcessPoolExecutor
        def spoil(row): return row.pop()
        rows = [[1], [2]]
        for make in (mp.Pool, mp.get_context("spawn").Pool, ProcessPoolExecutor):
            with make(64) as pool:
                assert list(pool.map(spoil, rows)) == [1, 2] and rows == [[1], [2]]
    """,
    "thread pools": """
        import threading
        from multiprocessing.pool import ThreadPool
        both = threading.Barrier(2)
        with ThreadPool(2) as pool:
            assert sorted(pool.map(lambda _: both.wait(), "ab")) == [0, 1]
    """,
    "processes": """
        import multiprocessing as mp
        queue, count = mp.Queue(), mp.Value("i", 0)
        def work():
            for _ in range(500):
                with count.get_lock(): count.value += 1
            queue.put("done")
        workers = [mp.Process(target=work) for _ in range(2)]
        for worker in workers: worker.start()
        assert [queue.get(), queue.get()] == ["done"] * 2 and count.value == 1000
        for worker in workers: worker.join()
    """,
    "managers": """
        import multiprocessing as mp
        def note(seen, queue, lock, n):
            with lock: seen[n] = n; queue.put(n)
        with mp.Manager() as manager, mp.Pool() as pool:
            shared = manager.dict(), manager.Queue(), manager.Lock()
            other = mp.Process(target=note, args=(*shared, 1)); other.start(); other.join()
            pool.apply(note, (*shared, 2))
            assert dict(shared[0]) == {1: 1, 2: 2} and sorted(shared[0].values()) == [1, 2]
            assert [shared[1].get(), shared[1].get_nowait(), shared[1].empty()] == [1, 2, True]
            total = manager.Value("i", 1); total.value += 1
            assert total.value == 2 and list(manager.list("ab")) == ["a", "b"]
    """,
    "torch's own": """
        import torch, torch.multiprocessing as mp
        with mp.Pool(2) as pool:
            assert pool.map(torch.sum, [torch.ones(2)]) == [2]
        torch.save(torch.ones(1), "a.pt"); assert torch.load("a.pt") == 1
    """,
    "joblib": """
        from joblib import Parallel, delayed
        for backend in (None, "loky", "threading", "multiprocessing"):
            assert Parallel(-1, backend)(delayed(abs)(-n) for n in range(3)) == [0, 1, 2]
    """,
    "data loaders": """
        from torch.utils.data import DataLoader
        loader = DataLoader(range(4), batch_size=2, num_workers=4, persistent_workers=True)
        assert [batch.tolist() for _ in "ab" for batch in loader] == [[0, 1], [2, 3]] * 2
        assert loader.num_workers == 4
    """,
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_code_works(warm, name):
    code = parse(textwrap.dedent(ORDINARY[name])).python
    with warm.child({}, Limits(), modules_to_warm(code)) as child:
        child.request("test", code)


DRAWING = {
    "graph": "g = nx.path_graph(n); nx.draw(g, with_labels=True); plt.show()",
    "layout": "g = nx.path_graph(n); at = nx.spring_layout(g); nx.draw(g, at); at[n - 1]",
    "panels": "fig, axes = plt.subplots(1, n); axes[n - 1].plot([1]); fig.savefig('a.png')",
    "image": "plt.figure(); plt.imshow([[n]]); bar = plt.colorbar(); bar.set_label('p')",
}


@pytest.mark.parametrize("name", DRAWING)
def test_a_function_may_draw_on_every_call(warm, name):
    code = f"import matplotlib.pyplot as plt, networkx as nx\ndef f(n): {DRAWING[name]}; return n"
    with warm.child({}, Limits(cell_seconds=4), modules_to_warm(code)) as child:
        child.request("execute", code, False)
        child.request("reseed")
        for n in [2, 3] * 300:
            assert child.request("call", "f", (n,), None) == n


def test_numbers_from_drawing_stay_real_and_the_next_test_draws_again(warm):
    code = """
        import matplotlib.pyplot as plt
        from pgmlab.sandbox import drawing
        def count(x): plt.plot(x); return plt.hist(x, bins=[0, 1, 2])[0].tolist()
        drawing.allow(0)
        assert [count([0, 0]), count([0, 1])] == [[2, 0], [1, 1]] and not plt.gca().lines
    """
    with warm.child({}, Limits(), ["matplotlib.pyplot"]) as child:
        child.request("test", textwrap.dedent(code))
        assert child.request("test", "count([0]); len(plt.gca().lines)") == 1
