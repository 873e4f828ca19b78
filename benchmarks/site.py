"""The course site under load: `pgmlab serve` on loopback, used through its API and its pages."""

import contextlib
import itertools
import json
import random
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import median, quantiles

import psutil
import requests

from benchmarks.classes import Class, simulated_course
from benchmarks.meter import BIN, Invalid, pss
from benchmarks.tables import TARGET_COLUMNS, header, row, say, spread, verdict
from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.judge.model_answers import model_answers, submission_with
from pgmlab.record.attempts import to_be_marked, to_be_placed
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.recorder import enrol
from pgmlab.record.scorecard import scorecards
from pgmlab.workflow.init import init
from pgmlab.workflow.links import new_links
from pgmlab.workflow.publishing import publish_on_site

EX03, PROJECT = "ex03_em_step", "project3_regime_switching"
ARRIVALS_PER_SECOND = 5  # 300 students within a minute
SINGLES = 10
MEMORY_SAMPLES = 5
LEVEL = 1.1


@dataclass
class Served:
    course: Course
    process: psutil.Process
    url: str
    tokens: dict[str, str]
    work: Class

    def ask(
        self, student: str, path: str, files: dict[str, bytes] | None = None
    ) -> requests.Response:
        reply = requests.request(
            "POST" if files else "GET",
            self.url + path,
            headers={"Authorization": f"Bearer {self.tokens[student]}"},
            files=[("file", pair) for pair in (files or {}).items()],
        )
        if not reply.ok:
            raise Invalid(f"{path} gave {reply.status_code}: {reply.text}")
        return reply

    def send(self, student: str, name: str, files: dict[str, bytes]) -> str:
        """As a new attempt. Returns its address."""
        changed = {file: _with_new_comment(content) for file, content in files.items()}
        path = f"/api/attempts/{name}"
        return f"{path}/{self.ask(student, path, changed).json()['id']}"

    def seconds_to_verdict(self, student: str) -> float:
        """From the start of the upload. It asks as often as the site's own page does."""
        files = {path.name: path.read_bytes() for path in self.work.notebooks(student)}
        began, pause = time.perf_counter(), 0.2
        address = self.send(student, EX03, files)
        while True:
            time.sleep(pause)
            pause = min(pause * 1.3, 3)
            if (attempt := self.ask(student, address).json())["status"] == "done":
                break
        if not attempt["result"]["criteria"]:
            raise Invalid(f"The work of {student} got no verdict: {attempt['text']}")
        return time.perf_counter() - began

    def one_at_a_time(self) -> list[float]:
        found = []
        for student in itertools.islice(itertools.cycle(self.tokens), SINGLES):
            found.append(self.seconds_to_verdict(student))
            time.sleep(1)
        return found

    def settle(self) -> None:
        with open_gradebook(self.course) as gradebook:
            while to_be_placed(gradebook) or to_be_marked(gradebook):
                time.sleep(0.2)

    def memory_mb(self) -> float:
        tree = [self.process, *self.process.children(recursive=True)]
        return sum(pss(process.pid) for process in tree) / 2**20

    def cpu(self) -> tuple[float, float]:
        """Of the server's own process, and of the whole tree."""
        spent = []
        for process in [self.process, *self.process.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                spent.append(sum(process.cpu_times()[:4]))
        return spent[0], sum(spent)


def measure_site(students: int, attempts: int) -> None:
    say(f"## The course site: {students} simulated students, and {attempts} attempts")
    with simulated_course([EX03], students) as (work,), _serving(work) as site:
        site.seconds_to_verdict(work.students[0])  # the workers start
        site.settle()
        idle = site.one_at_a_time()
        before = site.cpu()
        verdicts, pages = _rush(site)
        own, whole = (1000 * (b - a) / students for a, b in zip(before, site.cpu(), strict=True))
        memory = _memory(site, attempts)
        beside_projects = _beside_projects(site)

    slow_verdict, slow_page = _percentile_95(verdicts), _percentile_95(pages)
    rush = f"{students} students in {students / ARRIVALS_PER_SECOND:g} s"
    header(TARGET_COLUMNS)
    row(["a verdict within 1 s, when idle", spread(idle), verdict(median(idle) <= 1)])
    told = f"{slow_verdict:.2f}; all: {spread(verdicts)}"
    row([f"{rush}: 95% of verdicts within 3 s", told, verdict(slow_verdict <= 3)])
    told = f"{slow_page:.0f}; all: {spread(pages, 0)}"
    row(["meanwhile, 95% of pages within 300 ms", told, verdict(slow_page <= 300)])
    is_met = median(beside_projects) <= 1
    row(["a verdict within 1 s, with projects queued", spread(beside_projects), verdict(is_met)])
    told = ", ".join(f"{sample:.0f}" for sample in memory)
    target = f"memory after each fifth of {attempts} attempts (MB): at most {LEVEL} times the first"
    row([target, told, verdict(max(memory) <= LEVEL * memory[0])])
    say(
        f"In the rush, an attempt cost {whole:.0f} ms of CPU, of which {own:.0f} ms in the "
        "server's own process. That includes its two runs, its record and two pages. "
        "The simulated students share the machine with the site."
    )


def _rush(site: Served) -> tuple[list[float], list[float]]:
    """Arrivals are at random moments. Each student loads two pages before handing in."""
    students, pages, began = site.work.students, [], time.perf_counter()
    rng = random.Random(0)
    moments = sorted(rng.uniform(0, len(students) / ARRIVALS_PER_SECOND) for _ in students)

    def visit(student: str) -> float:
        for path in ("/", f"/assignments/{EX03}"):
            asked = time.perf_counter()
            site.ask(student, path)
            pages.append(1000 * (time.perf_counter() - asked))
        return site.seconds_to_verdict(student)

    with ThreadPoolExecutor(len(students)) as browsers:
        visits = []
        for student, moment in zip(students, moments, strict=True):
            time.sleep(max(0, began + moment - time.perf_counter()))
            visits.append(browsers.submit(visit, student))
    site.settle()
    with open_gradebook(site.course) as gradebook:
        if any(card.score is None for card in scorecards(site.course, gradebook, EX03)):
            raise Invalid("Some of the work has no mark in the gradebook.")
    return [visit.result() for visit in visits], pages


def _memory(site: Served, attempts: int) -> list[float]:
    senders, samples = itertools.cycle(site.tokens), []
    for _ in range(MEMORY_SAMPLES):
        with ThreadPoolExecutor(4) as browsers:
            batch = itertools.islice(senders, attempts // MEMORY_SAMPLES)
            list(browsers.map(site.seconds_to_verdict, batch))
        site.settle()
        samples.append(site.memory_mb())
    return samples


def _beside_projects(site: Served) -> list[float]:
    project = read_source(site.course, PROJECT).assignment
    files = submission_with(project, model_answers(project)).files
    publish_on_site(site.course, [PROJECT])
    student = site.work.students[0]
    queued = [site.send(student, PROJECT, files) for _ in range(50)]
    found = site.one_at_a_time()
    if site.ask(student, queued[-1]).json()["status"] == "done":
        raise Invalid("The queue of projects ran out before the exercises were timed.")
    return found


@contextlib.contextmanager
def _serving(work: Class) -> Iterator[Served]:
    course = init(work.course.root.with_name("served"), [EX03, PROJECT])
    rations = "[site]\nattempts_per_hour = 10000\nproject_attempts_per_day = 10000\n"
    (course.root / "course.toml").write_text(rations)
    publish_on_site(course, [EX03])
    with open_gradebook(course) as gradebook:
        enrol(gradebook, work.students)
        tokens = {link.id: link.token for link in new_links(gradebook, "", work.students)}
    command = [BIN / "pgmlab", "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=course.root, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            if not (words := process.stdout.readline().split()):
                raise Invalid("The site did not start.")
            yield Served(course, psutil.Process(process.pid), words[-1].rstrip("/"), tokens, work)
        finally:
            process.terminate()


def _with_new_comment(content: bytes) -> bytes:
    """In each code answer, so that no cache of text can serve two attempts."""
    notebook = json.loads(content)
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code" and cell["metadata"].get("nbgrader", {}).get("solution"):
            cell["source"] = f"{''.join(cell['source'])}\n# {time.time_ns()}"
    return json.dumps(notebook, indent=1).encode()


def _percentile_95(values: list[float]) -> float:
    return quantiles(values, n=20, method="inclusive")[-1]
