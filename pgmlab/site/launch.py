"""Start the site: its workers, its queue and its server."""

import contextlib
import logging
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from filelock import FileLock, Timeout
from loky import cpu_count

from pgmlab.errors import UserError
from pgmlab.judge.pool import Pool
from pgmlab.judge.soundness import Grades
from pgmlab.record.attempt_files import clear_staging
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.publications import note_address
from pgmlab.site.app import create_app
from pgmlab.site.hub import hub_of
from pgmlab.site.live_course import LiveCourse
from pgmlab.site.queue import GradingQueue, Lane
from pgmlab.site.serving import listen
from pgmlab.site.state import Site
from pgmlab.workflow.grade import Settings
from pgmlab.workflow.site_marks import SITE_LOCK


def serve(root: Path, grading: Settings, port: int | None, tell: Callable[[str], None]) -> None:
    """Until Ctrl-C or SIGTERM."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns of every busy moment
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with contextlib.suppress(KeyboardInterrupt), running_site(root, grading) as state:
        settings = state.settings
        server = listen(create_app(state), settings, settings.port if port is None else port)
        listening = getattr(server, "effective_listen", None) or [("", server.effective_port)]
        address = settings.local_address(int(listening[0][1]))
        note_address(state.gradebook, address)
        tell(f"The site listens at {address}/")
        if settings.url:
            tell(f"Students reach it at {settings.url}/")
        by_link = "`pgmlab links --out links.csv` writes everyone's link to sign in."
        tell(f"{'People sign in through JupyterHub.' if state.hub else by_link} Ctrl-C stops it.")
        server.run()
        raise KeyboardInterrupt  # by which the pools end their workers, and do not wait for them


@contextlib.contextmanager
def running_site(root: Path, grading: Settings) -> Iterator[Site]:
    live = LiveCourse(root)
    hub = hub_of(live.settings())
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(FileLock(root / SITE_LOCK, timeout=0))
        except Timeout as error:
            raise UserError("The site of this course is running already.") from error
        clear_staging(live.course())
        gradebook = stack.enter_context(open_gradebook(live.course()))
        width = grading.workers or cpu_count()
        lanes = [
            Lane(stack.enter_context(_pool(root, grading, workers)), workers, is_slow)
            for workers, is_slow in [(width, False), (max(1, width // 2), True)]
        ]
        renderer = stack.enter_context(Pool(root, grading.landlock, 1))
        queue = GradingQueue(live, gradebook)
        stack.callback(queue.stop)
        queue.start(lanes)
        yield Site(live, gradebook, queue, renderer, grading, hub)


def _pool(root: Path, grading: Settings, workers: int) -> contextlib.AbstractContextManager[Grades]:
    if grading.scheduler is None:
        return Pool(root, grading.landlock, workers)
    from pgmlab.site.shared_cluster import SharedCluster

    return SharedCluster(root, grading.scheduler)
