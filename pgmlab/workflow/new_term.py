"""Make next year's course from this one: the same tasks, new numbers, and nobody in it."""

import secrets
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from pgmlab.course.folder import Course
from pgmlab.course.location import CONFIG
from pgmlab.course.read_only import STEPS, read_only_folders
from pgmlab.course.rules import FILE
from pgmlab.course.seed import course_seed, derived
from pgmlab.course.shipped import keep_originals, originals
from pgmlab.course.source import read_source
from pgmlab.errors import CourseError, UserError
from pgmlab.files import UNFINISHED
from pgmlab.judge.graders import load_grader
from pgmlab.judge.pool import Pool
from pgmlab.judge.soundness import require_sound
from pgmlab.progress import Progress, no_progress
from pgmlab.record.carrying_over import carry_over
from pgmlab.record.gradebook import open_gradebook
from pgmlab.workflow.problems import ROWS, write_table
from pgmlab.workflow.release import release
from pgmlab.workflow.rule_editing import set_seed

# Only what is known to be the course's own goes along, so that no list of students can.
KEPT = ("graders", "reference", "tests", "*.py", "nbgrader_config.json", FILE, ".gitignore")
LITTER = shutil.ignore_patterns("__pycache__", ".ipynb_checkpoints")
SEED_BITS = 63  # TOML's integers have 64


@dataclass
class NextTerm:
    root: Path
    assignments: int = 0
    redrawn: list[str] = field(default_factory=list)
    faults: dict[str, str] = field(default_factory=dict)  # by assignment
    new_course_id: str = ""


def new_term(
    course: Course, target: Path, landlock: int | None, progress: Progress = no_progress
) -> NextTerm:
    """It is built beside `target` and then renamed, so a run that was cut off can be repeated."""
    target = target.resolve()
    if target.is_relative_to(course.root):
        raise UserError(f"{target} is inside this course. Name a folder beside it.")
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise UserError(f"{target} exists already. Nothing was overwritten: name a new folder.")
    draft, made = target.with_name(f"{UNFINISHED}{target.name}"), NextTerm(target)
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700, parents=True)  # it holds the solutions
    try:
        course_seed(course.root)  # a fault in course.toml is told now
        _copy(course, draft)
        set_seed(draft, secrets.randbits(SEED_BITS) | 1)
        made.new_course_id = _detach(course, draft, target.name)
        following = Course(draft)
        if given := originals(course):
            keep_originals(following, given)
        with open_gradebook(course, create=False) as old, open_gradebook(following) as new:
            carry_over(old, new, following.assignments())
        _draw_and_check(following, landlock, progress, made)
        if target.exists():
            target.rmdir()
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return made


def _copy(course: Course, draft: Path) -> None:
    folders = {step: getattr(course.directory, f"{step}_directory") for step in STEPS}
    for step, folder in folders.items():
        if Path(folder).is_absolute() or ".." in Path(folder).parts:
            raise CourseError(
                f"{CONFIG} puts the {step} folder at {folder}, which the two years would share. "
                "Name it from inside the course folder first."
            )
    shared = [course.root / name for name in read_only_folders(course.root)]
    kept = [path for pattern in KEPT for path in course.root.glob(pattern)]
    for path in [course.root / folders["source"], *kept, *shared]:
        if path.is_relative_to(course.root) and ".." not in path.parts:
            copy = draft / path.relative_to(course.root)
            if path.is_dir():
                shutil.copytree(path, copy, ignore=LITTER, dirs_exist_ok=True)
            else:
                shutil.copy(path, copy)
    (draft / folders["submitted"]).mkdir(parents=True, exist_ok=True)


def _detach(course: Course, draft: Path, name: str) -> str:
    """From this year's gradebook and exchange. Returns the new course's id, if it needs one."""
    settings, course_id = course.config.CourseDirectory, ""
    lines = [
        f'c.CourseDirectory.pop("{key}", None)' for key in ("db_url", "root") if key in settings
    ]
    if course.directory.course_id:
        course_id = name if name != course.directory.course_id else f"{name}-next"
        lines.append(f"c.CourseDirectory.course_id = {course_id!r}")
    if lines:
        with (draft / CONFIG).open("a", encoding="utf-8") as config:
            config.write("\n".join(["\n# This term shares nothing with the last.", *lines, ""]))
    return course_id


def _draw_and_check(
    course: Course, landlock: int | None, progress: Progress, made: NextTerm
) -> None:
    names, seed = course.assignments(), derived(course_seed(course.root), "problems")
    made.assignments = len(names)
    with Pool(course.root, landlock, workers=1) as pool:
        for name in progress(names, len(names), "Drawing and checking"):
            try:
                cells = read_source(course, name).assignment.cells
                modules = sorted({cell.link.module for cell in cells if cell.link})
                if pool.call(_redraw, modules, course.source_notebooks(name), seed):
                    made.redrawn.append(name)
                release(course, [name])
                require_sound(pool, read_source(course, name).assignment)
            except CourseError as fault:
                made.faults[name] = str(fault).replace(str(course.root), str(made.root))


def _redraw(modules: list[str], notebooks: list[Path], seed: int) -> bool:
    """Runs in a worker. Returns whether the assignment has personal problems."""
    personal = [module for module in modules if load_grader(module).draw_problem]
    for module in personal:
        write_table(module.removeprefix("graders."), notebooks, ROWS, seed)
    return bool(personal)
