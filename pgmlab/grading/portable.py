"""A function as source that runs by itself, with whatever it uses written out above it.

This is how a helper goes into the sandbox, and how a known mistake becomes a notebook's answer.
"""

import ast
import functools
import inspect
import operator
import re
import sys
import textwrap
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from pgmlab.errors import CourseError
from pgmlab.grading.work import Bound
from pgmlab.statements import global_names

COURSE_PACKAGES = ("reference", "graders", "tests")
INSIDE = re.compile(r"pgmlab\.\w+\.inside\b")  # the engine's own code for the sandbox
_source_of = functools.cache(inspect.getsource)


@functools.cache
def helper_source(helper: Callable[..., Any]) -> str:
    writer = _Writer()
    if isinstance(helper, Bound):
        writer.blocks[f"helper = {writer.expression(helper)}"] = None
    else:
        writer.define(helper, "helper")
    if any(item.__module__.startswith("reference") for item in writer.names):
        raise CourseError(f"{helper.__name__} would carry `reference` into the sandbox.")
    return writer.source()


def answer_source(function: Callable[..., Any], name: str) -> str:
    writer = _Writer()
    writer.define(function, name)
    return writer.source()


class _Writer:
    def __init__(self) -> None:
        self.imports: dict[str, None] = {}
        self.blocks: dict[str, None] = {}
        self.names: dict[Any, str] = {}

    def source(self) -> str:
        return "\n\n\n".join(filter(None, ["\n".join(self.imports), *self.blocks]))

    def define(self, item: Any, name: str = "") -> str:
        if item not in self.names:
            module = sys.modules[item.__module__]
            self.names[item] = name or self.name_for(item)
            definition = _definition(item)
            definition.name = self.names[item]
            _undress(definition, keep_decorators=not name)
            free = global_names(ast.unparse(definition))[1] & vars(module).keys()
            _Renamer(self, {used: vars(module)[used] for used in free}).visit(definition)
            self.blocks[ast.unparse(definition)] = None
        return self.names[item]

    def name_for(self, item: Any) -> str:
        """With the whole module path, so that it is the name of nothing in a notebook."""
        return f"{item.__module__.replace('.', '_')}_{item.__name__}"

    def is_ours(self, value: Any) -> bool:
        module = _module_of(value)
        return module.partition(".")[0] in COURSE_PACKAGES or bool(INSIDE.match(module))

    def expression(self, setting: Any) -> str:
        if isinstance(setting, Bound):
            self.imports["import functools"] = None
            parts = map(self.expression, (setting.outer, *setting.settings))
            return f"functools.partial({', '.join(parts)})"
        return self.define(setting) if callable(setting) else repr(setting)

    def bring(self, name: str, value: Any) -> str:
        """Make `value` available, and return the name that it then has."""
        if isinstance(value, ModuleType):
            alias = "" if name == value.__name__ else f" as {name}"
            self.imports[f"import {value.__name__}{alias}"] = None
        elif self.is_ours(value):
            return self.define(value)
        elif isinstance(value, np.ndarray):
            self.imports["import numpy as np"] = None
            self.blocks[f"{name} = np.array({value.tolist()!r})"] = None
        elif isinstance(value, int | float | str | tuple | list | dict | range):
            plain = value.item() if isinstance(value, np.generic) else value
            self.blocks[f"{name} = {plain!r}"] = None
        else:
            self.imports[f"from {_home_of(name, value)} import {name}"] = None
        return name


class ReleaseWriter(_Writer):
    """For a module of its own, which students can read: short names, and none of the reference."""

    def __init__(self) -> None:
        super().__init__()
        self.constants: dict[str, Any] = {}

    def define(self, item: Any, name: str = "") -> str:
        if item.__module__.startswith("reference"):
            raise CourseError(f"{item.__name__} would carry `reference` into a release.")
        return super().define(item, name)

    def name_for(self, item: Any) -> str:
        name = "canonical" if item.__name__ == "<lambda>" else item.__name__
        while name in self.names.values():
            name += "_"
        return str(name)

    def is_ours(self, value: Any) -> bool:
        return super().is_ours(value) or _module_of(value).startswith("pgmlab.")

    def expression(self, setting: Any) -> str:
        if isinstance(setting, operator.itemgetter):
            self.imports["import operator"] = None
            return repr(setting)
        if callable(setting) and not self.is_ours(setting):
            return self.bring(setting.__name__, setting)
        return super().expression(setting)

    def bring(self, name: str, value: Any) -> str:
        if not (callable(value) or isinstance(value, ModuleType)):
            while self.constants.setdefault(name, value) is not value:  # another module's
                name += "_"
        return super().bring(name, value)


class _Renamer(ast.NodeTransformer):
    def __init__(self, writer: _Writer, scope: dict[str, Any]) -> None:
        self.writer, self.scope = writer, scope

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        owner = self.scope.get(node.value.id) if isinstance(node.value, ast.Name) else None
        if isinstance(owner, ModuleType) and self.writer.is_ours(owner):
            return ast.Name(self.writer.bring(node.attr, getattr(owner, node.attr)))
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self.scope:
            node.id = self.writer.bring(node.id, self.scope[node.id])
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        node.annotation = ast.Name("object")
        return self.generic_visit(node)


def _definition(item: Any) -> Any:
    if item.__name__ != "<lambda>":
        return ast.parse(textwrap.dedent(_source_of(item))).body[0]
    nodes = ast.walk(ast.parse(inspect.getsource(sys.modules[item.__module__])))
    line = item.__code__.co_firstlineno
    found = [node for node in nodes if isinstance(node, ast.Lambda) and node.lineno == line]
    if len(found) != 1:
        raise CourseError(f"Line {line} of {item.__module__} has two lambdas: give one a name.")
    arguments, body = ast.unparse(found[0].args), ast.unparse(found[0].body)
    return ast.parse(f"def _({arguments}): return {body}").body[0]


def _undress(definition: ast.FunctionDef | ast.ClassDef, keep_decorators: bool) -> None:
    """Drop what only the course can read: registration, annotations and docstrings."""
    definition.decorator_list = [
        decorator
        for decorator in definition.decorator_list
        if keep_decorators and getattr(decorator, "attr", "") != "mistake"
    ]
    for node in ast.walk(definition):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
            node.body = node.body[1:] or [ast.Pass()]
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None


def _module_of(value: Any) -> str:
    is_module = isinstance(value, ModuleType)
    return str(value.__name__ if is_module else getattr(value, "__module__", ""))


def _home_of(name: str, value: Any) -> str:
    """The shortest public module that offers `value` under this name."""
    homes = [
        module_name
        for module_name, module in list(sys.modules.items())
        if getattr(module, "__dict__", {}).get(name) is value
        and not module_name.startswith((*COURSE_PACKAGES, "pgmlab", "_"))
    ]
    if not homes:
        raise CourseError(
            f"`{name}` cannot be sent into the sandbox: import it under its own name."
        )
    package = str(getattr(value, "__module__", "scipy")).partition(".")[0]
    return min(homes, key=lambda home: (not home.startswith(package), "._" in home, len(home)))
