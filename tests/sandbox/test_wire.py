"""Only plain data leaves the sandbox, and nothing that it sends can upset the judge."""

import contextlib
import json
from collections import deque
from decimal import Decimal
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from pgmlab.grading import Close, Wrong, as_array
from pgmlab.limits import MB, Limits
from pgmlab.sandbox import wire
from pgmlab.sandbox.session import Raised, Stopped, read_reply

WORDS = ["array", "sparse", "dict", "opaque", "ellipsis", "float64", "bool", "O", "AAAAAAAAAAA="]
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(WORDS)
ARRAYS = st.builds(lambda a: json.loads(wire.encode(a, MB)), arrays.arrays(int, st.integers(0, 2)))
JSON = st.recursive(
    LEAVES | ARRAYS,
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=1)
    ),
    max_leaves=12,
)
REPLIES = st.tuples(st.sampled_from(["ok", "raised", "no memory"]), JSON) | JSON
EXPECTED = [1.5, np.ones((2, 3)), (1, np.ones(2)), {"a": 1}, {"a", "b"}, {frozenset("ab")}, "text"]


def through(value):
    return wire.decode(wire.encode(value, MB))


@pytest.mark.parametrize(
    "value",
    [
        [[0.5, 2]],
        np.array([[0.5, 2]], np.float32),
        np.array([[0.5, 2]], np.longdouble),
        np.array([[0.5, 2]], complex),
        np.array([[Fraction(1, 2), 2]], object),
        np.array([[0.5], [2]]).T,
        np.ma.array([[0.5, 2]]),
        scipy.sparse.csr_array([[0.5, 2]]),
        deque([(Decimal("0.5"), np.int8(2))]),
        map(list, [(0.5, 2)]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_any_container_of_numbers_arrives_as_the_same_array(value):
    assert as_array(through(value), (1, 2)).tolist() == [[0.5, 2]]


def test_an_object_arrives_as_its_name_alone():
    assert through([object(), print]) == [wire.Opaque("object"), wire.Opaque(type(print).__name__)]


@pytest.mark.parametrize(
    "value", [np.broadcast_to(1.0, (10**5, 10**5)), range(10**12), "x" * 2 * MB]
)
def test_a_value_past_the_limit_is_refused(value):
    with pytest.raises(wire.TooLarge):
        wire.encode(value, MB)


@pytest.mark.parametrize(
    "data",
    [
        b"[" * 10**5,
        b"[" * 40 + b"]" * 40,
        b'{"array": ["O", [1], "AAAAAAAAAAA="]}',
        b'{"array": ["float64", [1000000000000], ""]}',
        b'{"dict": [[{"dict": []}, 1]]}',
        b"9" * 10**5,
        b"\x80\x04N.",
    ],
    ids=range(7),
)
def test_forged_data_is_malformed(data):
    with pytest.raises(wire.Malformed):
        wire.decode(data)


@given(st.binary() | REPLIES.map(lambda reply: json.dumps(reply).encode()))
def test_any_reply_is_a_value_or_one_of_three_errors_and_any_value_can_be_judged(data):
    with contextlib.suppress(wire.Malformed, Raised, Stopped):
        value = read_reply(data, Limits())
        for expected in EXPECTED:
            with contextlib.suppress(Wrong):
                assert Close().distance(value, expected) >= 0


def test_the_edges_of_a_graph_arrive_as_pairs():
    edges = nx.Graph([("a", "b"), ("b", "c")]).edges
    assert wire.decode(wire.encode(edges, 1000)) == [["a", "b"], ["b", "c"]]
