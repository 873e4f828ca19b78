"""`course.toml`: the course's own rules. Each feature reads its section into a model of its own."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from pgmlab.errors import CourseError

FILE = "course.toml"
SECTIONS = ("final", "grading", "late", "sandbox", "site")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


S = TypeVar("S", bound=Section)


def read_section(root: Path, name: str, model: type[S]) -> S | None:
    """None if the course has no such section. An error names the key, and what is allowed."""
    content = _read(root / FILE)
    if name not in content:
        return None
    try:
        return model.model_validate(content[name])
    except ValidationError as error:
        problems = [_in_words(name, model, problem) for problem in error.errors()]
        raise CourseError(f"{FILE}: {' '.join(problems)}") from error


def _read(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise CourseError(f"{FILE} cannot be read: {error}.") from error
    for name in content:
        if name not in SECTIONS:
            raise CourseError(f"{FILE}: `{name}` is unknown. Allowed: {', '.join(SECTIONS)}.")
    return content


def _in_words(name: str, model: type[BaseModel], problem: Any) -> str:
    key = ".".join([name, *map(str, problem["loc"])])
    if problem["type"] == "extra_forbidden":
        allowed = _model_at(model, problem["loc"][:-1]).model_fields
        return f"`{key}` is unknown. Allowed: {', '.join(allowed)}."
    if problem["type"] == "missing":
        return f"`{key}` is missing."
    if problem["type"] in ("model_type", "dict_type"):
        return f"`{key}` should be a table, headed [{key}]."
    return f"`{key}`: {problem['msg'].removeprefix('Value error, ').rstrip('.')}."


def _model_at(model: Any, path: tuple[Any, ...]) -> Any:
    """A step is a field of a model, or else a key of a table of them."""
    for step in path:
        is_model = isinstance(model, type) and issubclass(model, BaseModel)
        model = model.model_fields[step].annotation if is_model else get_args(model)[-1]
        if type(None) in get_args(model):  # a table that may be left out
            model = get_args(model)[0]
    return model
