"""Edits of a call: another function, no function, other axes, options or order of arguments."""

import ast
import itertools
from collections.abc import Iterator

from pgmlab.diagnosis.editor import Edit, Editor, Rank, swapped

# The names on one line are mistaken for each other.
CONFUSED = """
    sum mean max prod
    mean median
    max min argmax
    min argmin
    argmax argmin
    amax amin
    maximum minimum
    var std mean
    log log2 log10 log1p exp sqrt
    exp expm1
    sqrt square abs
    sin cos
    zeros ones eye
    zeros_like ones_like
    empty zeros
    floor ceil round
    any all
    sort argsort
    cumsum cumprod sum
    dot outer multiply
    inv pinv cholesky
    det trace
    diag trace
    triu tril
    cov corrcoef
    pdf logpdf cdf
    pmf logpmf
    cdf sf ppf
    softmax log_softmax
    sigmoid logsigmoid softplus tanh
    expit log_expit logit
    logaddexp maximum
    gammaln digamma
    vstack hstack column_stack
    repeat tile
    append extend
    union intersection difference
    predecessors successors
    ancestors descendants
    rand randn
    rand_like randn_like
    detach clone
    keys values
"""
SIBLINGS: dict[str, dict[str, None]] = {}
for _names in map(str.split, CONFUSED.strip().split("\n")):
    for _name in _names:
        SIBLINGS.setdefault(_name, {}).update({n: None for n in _names if n != _name})
REDUCTIONS = frozenset(
    """
    sum mean max min amax amin prod var std median average argmax argmin any all cumsum cumprod
    norm logsumexp softmax log_softmax
    """.split()  # noqa: SIM905
)
AXES = ("axis", "dim")
OPTIONS = {
    "var": ("ddof=1", "correction=0"),
    "std": ("ddof=1", "correction=0"),
    "cov": ("bias=True", "rowvar=False"),
    "array": ("dtype=float",),
    "asarray": ("dtype=float",),
    "zeros_like": ("dtype=float",),
    "empty_like": ("dtype=float",),
    "grad": ("create_graph=True",),
    "solve_triangular": ("lower=True",),
    "cholesky": ("lower=True",),
    "eigsh": ("which='LA'",),
    "triu": ("k=1",),
    "triu_indices": ("k=1",),
    "sorted": ("reverse=True",),
}


def name_of(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def arguments_of(e: Editor, call: ast.Call) -> list[str]:
    return [*map(e, call.args), *map(e.bare, call.keywords)]


def is_method(e: Editor, call: ast.Call) -> bool:
    return isinstance(call.func, ast.Attribute) and not e.is_module(call.func)


def has_no_axis(e: Editor, call: ast.Call) -> bool:
    """Whether it is a reduction that is told no axis."""
    is_told = len(call.args) > (0 if is_method(e, call) else 1)
    is_told |= any(keyword.arg in AXES for keyword in call.keywords)
    return name_of(call) in REDUCTIONS and not is_told


def with_each_axis(e: Editor, call: ast.Call) -> Iterator[list[str]]:
    """A reduction's arguments. Another axis often needs `keepdims` to change with it."""
    operand = [] if is_method(e, call) else list(map(e, call.args[:1]))
    others = [e.bare(k) for k in call.keywords if k.arg not in (*AXES, "keepdim", "keepdims")]
    for axis, kept in itertools.product((0, -1, 1), ([], ["keepdims=True"])):
        yield [*operand, *others, f"axis={axis}", *kept]


def edits_of_call(e: Editor, call: ast.Call) -> Iterator[Edit]:
    name, function, given = name_of(call), e.bare(call.func), arguments_of(e, call)

    def called(arguments: list[str], other: str = name) -> Edit:
        owner = function.removesuffix(name)
        return e.edit(call, f"{owner}{other}({', '.join(arguments)})")

    yield from (called(given, other) for other in SIBLINGS.get(name, ()))
    for pair in itertools.combinations(range(min(len(call.args), 5)), 2):
        yield called(swapped(given, *pair))
    if len(given) > 1 or is_method(e, call):
        yield from (called(given[:at] + given[at + 1 :]) for at in range(len(given)))
    if name in REDUCTIONS and not has_no_axis(e, call):
        yield from map(called, with_each_axis(e, call))
    for option in OPTIONS.get(name, ()):
        if all(keyword.arg != option.partition("=")[0] for keyword in call.keywords):
            yield called([*given, option])
    if name in ("range", "arange"):
        for at, step in itertools.product(range(min(len(call.args), 2)), ("+ 1", "- 1")):
            yield called([*given[:at], f"{given[at]} {step}", *given[at + 1 :]])
        yield from [called(["1", *given])] if len(given) == 1 else ()
    if name == "len" and given:
        yield from (e.edit(call, f"{given[0]}.{other}") for other in ("shape[1]", "size"))
    if name == "einsum" and call.args and isinstance(first := call.args[0], ast.Constant):
        yield from (called([repr(other), *given[1:]]) for other in _other_indices(str(first.value)))

    # The call should not be there.
    if isinstance(call.func, ast.Attribute) and is_method(e, call):
        yield e.edit(call, e(call.func.value))
    else:
        yield from (e.edit(call, e(argument)) for argument in call.args[:2])
    if name == "solve" and len(given) == 2:
        yield e.edit(call, f"{given[0]} @ {given[1]}")
    for keyword in call.keywords:
        if isinstance(keyword.value, ast.Constant) and keyword.arg == "reduction":
            yield from (e.edit(keyword.value, repr(other)) for other in ("sum", "mean", "none"))


def edits_of_order(e: Editor, outer: ast.Call | ast.BinOp) -> Iterator[Edit]:
    """Two steps are taken in the wrong order, as a sum before its square or its logarithm."""
    inner = _operand(e, outer)
    innermost = _operand(e, inner) if inner else None
    if inner and innermost and ast.Call in (type(outer), type(inner)):
        yield e.edit(outer, _on(e, inner, innermost, _on(e, outer, inner, e(innermost))))


def _operand(e: Editor, step: ast.expr) -> ast.expr | None:
    match step:
        case ast.Call(ast.Attribute(owner)) if is_method(e, step):
            return owner
        case ast.Call(_, [first, *_]) if not isinstance(first, ast.Starred | ast.GeneratorExp):
            return first
        case ast.BinOp(left):
            return left
    return None


def _on(e: Editor, step: ast.expr, operand: ast.expr, text: str) -> str:
    """The step, taken on `text` in its operand's place."""
    (start, end), (low, high) = e.span(step), e.span(operand)
    return f"({e.source.text[start:low]}({text}){e.source.text[high:end]})"


def edits_of_attribute(e: Editor, node: ast.Attribute) -> Iterator[Edit]:
    if node.attr in ("T", "mT", "data"):
        yield e.edit(node, e(node.value))
    elif node.attr == "size":
        yield from (e.edit(node, f"{e(node.value)}.shape[{axis}]") for axis in (0, -1))
    elif node.attr == "pi":
        yield e.edit(node, f"2 * {e(node)}", Rank.WRAPPED)


def _other_indices(signature: str) -> Iterator[str]:
    """Two neighbouring indices of an `einsum` change places."""
    for at, pair in enumerate(itertools.pairwise(signature[:40])):
        if "".join(pair).isalpha():
            yield "".join(swapped(list(signature), at, at + 1))
