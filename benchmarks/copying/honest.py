"""Honest answers for the simulated classes. All are model-written: see docs/similar.md."""

import ast
import random
from collections import defaultdict
from pathlib import Path

from pgmlab.assignment import Assignment
from pgmlab.judge.model_answers import slot_of

Answers = dict[tuple[str, str], str]
PROSE = (Path(__file__).parent / "interpretations.txt").read_text(encoding="utf-8").splitlines()

# Ways to take each step of exercise 3, the likeliest first.
SQUARES = (
    "(x[:, None] - means) ** 2",
    "(x[:, None] - means[None, :]) ** 2",
    "(x.reshape(-1, 1) - means) ** 2",
    "(x[:, np.newaxis] - means) ** 2",
    "np.square(x[:, None] - means)",
    "np.subtract.outer(x, means) ** 2",
    "(means - x[:, None]) ** 2",
    "np.power(x.reshape(len(x), 1) - means, 2)",
)
EXPONENTS = (
    "- {} / (2 * variances)",
    "- 0.5 * {} / variances",
    "- {} / variances / 2",
    "- {} / 2 / variances",
    "- ({} / variances) * 0.5",
)
CONSTANTS = (
    "- 0.5 * np.log(2 * np.pi * variances)",
    "- 0.5 * np.log(variances)",
    "- np.log(np.sqrt(2 * np.pi * variances))",
    "- np.log(variances) / 2",
    "- np.log(2 * np.pi * variances) / 2",
    "- np.log(variances ** 0.5)",
    "- 0.5 * np.log(2 * np.pi) - 0.5 * np.log(variances)",
)
LOG_JOINTS = (
    "a = np.log(weights) {constant} {exponent}",
    "d = 0 {constant} {exponent}\na = np.log(weights) + d",
    "s = {square}\na = np.log(weights) {constant} {exponent_of_s}",
    "a = np.log(weights) + norm.logpdf(x[:, None], means, np.sqrt(variances))",
    "a = np.log(weights) {exponent} {constant}",
    "a = np.zeros((len(x), len(means)))\nfor k in range(len(means)):\n"
    "    a[:, k] = np.log(weights[k]) {constant_k} {exponent_k}",
    "n, K = len(x), len(weights)\na = np.empty((n, K))\nfor k in range(K):\n"
    "    a[:, k] = np.log(weights[k]) {exponent_k} {constant_k}",
    "a = np.log(weights)[None, :] + norm.logpdf(x[:, None], loc=means, scale=variances ** 0.5)",
)
NORMALISERS = (
    "a -= a.max({axis}, keepdims=True)\np = np.exp(a)\nreturn p / p.sum({axis}, keepdims=True)",
    "return np.exp(a - logsumexp(a, {axis}, keepdims=True))",
    "p = np.exp(a - a.max({axis}, keepdims=True))\nreturn p / p.sum({axis}, keepdims=True)",
    "m = np.max(a, {axis}, keepdims=True)\np = np.exp(a - m)\n"
    "return p / np.sum(p, {axis}, keepdims=True)",
    "return softmax(a, {axis})",
    "a = a - a.max({axis})[:, None]\np = np.exp(a)\np /= p.sum({axis})[:, None]\nreturn p",
    "z = logsumexp(a, {axis})\nreturn np.exp(a - z[:, None])",
    "p = np.exp(a.T - a.max({axis}))\nreturn (p / p.sum(0)).T",
)
AXES = ("axis=1", "axis=-1", "1")
COUNTS = ("resp.sum(axis=0)", "np.sum(resp, axis=0)", "resp.sum(0)", "sum(resp)")
WEIGHTS = ("c / len(x)", "c / x.shape[0]", "resp.mean(axis=0)", "c / c.sum()", "c / resp.shape[0]")
MEANS = (
    "(resp * x[:, None]).sum(axis=0) / c",
    "resp.T @ x / c",
    "x @ resp / c",
    "np.sum(resp * x[:, None], axis=0) / c",
    "np.dot(x, resp) / c",
    "np.array([np.sum(resp[:, k] * x) / c[k] for k in range(len(c))])",
    "np.einsum('ik,i->k', resp, x) / c",
)
M_STEPS = ("c = {}\nw = {}\nm = {}\nreturn w, m", "c = {}\nreturn {}, {}")
IMPORTS = "from scipy.special import logsumexp, softmax\nfrom scipy.stats import norm\n\n"


def composed_functions(rng: random.Random) -> dict[str, str]:
    """Exercise 3's two functions, each step drawn apart. Many students come to agree."""

    def pick(ways: tuple[str, ...]) -> str:
        return rng.choices(ways, [1 / rank for rank in range(1, len(ways) + 1)])[0]

    square, exponent, constant = pick(SQUARES), pick(EXPONENTS), pick(CONSTANTS)
    log_joint = pick(LOG_JOINTS).format(
        square=square,
        constant=constant,
        exponent=exponent.format(square),
        exponent_of_s=exponent.format("s"),
        constant_k=constant.replace("variances", "variances[k]"),
        exponent_k=exponent.format("(x - means[k]) ** 2").replace("variances", "variances[k]"),
    )
    bodies = {
        "responsibilities(x, weights, means, variances)": (
            f"{log_joint}\n{pick(NORMALISERS).format(axis=pick(AXES))}"
        ),
        "m_step(x, resp)": pick(M_STEPS).format(pick(COUNTS), pick(WEIGHTS), pick(MEANS)),
    }
    return {
        heading.partition("(")[0]: IMPORTS + f"def {heading}:\n{body}".replace("\n", "\n    ")
        for heading, body in bodies.items()
    }


def dealt_answers(assignment: Assignment, file: Path, rng: random.Random) -> list[Answers]:
    """The audit's right answers, dealt out so that none goes to two students."""
    by_function = defaultdict(list)
    for node in ast.parse(file.read_text(encoding="utf-8")).body:
        match node:
            case ast.FunctionDef(decorator_list=[ast.Call(ast.Name("right_answer"), [name]), *_]):
                node.name, node.decorator_list = ast.literal_eval(name), []
                by_function[node.name].append(ast.unparse(node))
    counts = sorted(map(len, by_function.values()))
    students: list[Answers] = [{} for _ in range(counts[len(counts) // 2] if counts else 0)]
    for name, texts in by_function.items():
        rng.shuffle(texts)
        if slot := slot_of(assignment, name):
            for student, text in zip(students, texts, strict=False):
                student[slot] = f"{student.get(slot, '')}\n\n{text}".strip()
    return students
