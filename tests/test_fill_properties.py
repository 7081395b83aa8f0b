"""The kernels for fill against their oracles. Every input ends at a guard page."""

import struct

import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

import textmill as tm
from tests import oracles
from tests.layouts import column
from tests.samples import pieces, random_texts


@settings(max_examples=200)
@given(st.lists(pieces(*"%%%%{}ab _1名é\u0301", "%a", "%{", "a b"), min_size=1, max_size=8))
def test_templates(templates):
    row = {"a": "%b", "ab": "", "a b": "<a b>", "1": "<1>", "名": "<名>"}
    table = pa.table(
        {"t": column(templates), **{name: [value] * len(templates) for name, value in row.items()}}
    )
    assert tm.fill(table, column="t", using=list(row))["t"].to_pylist() == [
        oracles.fill(template, row) for template in templates
    ]


def test_names_that_come_again_with_other_neighbours():
    names = ["a", "a b", "a\0", "aé", "b", *("a" * size + end for size in (7, 8, 14, 15) for end in "ab")]
    row = {name: f"<{index}>" for index, name in enumerate(names)}
    parts = [*names, *"%%%% .é\0", "a" * 7]
    templates = random_texts(parts, 20_000, 6)
    table = pa.table({"t": column(templates), **{name: [row[name]] * len(templates) for name in row}})
    assert tm.fill(table, column="t", using=names)["t"].to_pylist() == [
        oracles.fill(template, row) for template in templates
    ]
    inside = random_texts(parts, 20_000, 2)
    table = table.set_column(0, "t", column([f"{{{each}}}" for each in inside]))
    assert tm.fill(table, column="t", using=names, syntax="{name}")["t"].to_pylist() == [
        row.get(each) or row.get(each.strip(" ")) or f"{{{each}}}" for each in inside
    ]


def test_integers_print_exactly():
    edges = [sign * (10**power + step) for sign in (1, -1) for power in range(19) for step in (-1, 0, 1)]
    chance = np.random.default_rng(0)
    numbers = [
        -(2**63),
        2**63 - 1,
        *edges,
        *(chance.integers(-(2**63), 2**63 - 1, 50_000) >> chance.integers(64, size=50_000)).tolist(),
    ]
    assert tm.fill(pa.table({"x": numbers}), "%x", into="x")["x"].to_pylist() == list(map(str, numbers))


def test_floats_print_as_python_prints_them():
    chance = np.random.default_rng(0)
    tidy = [
        0.0,
        -0.0,
        float("inf"),
        -float("inf"),
        float("nan"),
        *(digits * 10.0**power for digits in (1, -1.5, 123456) for power in range(-25, 25)),
    ]
    doubles = tidy + list(struct.unpack("20000d", chance.bytes(160_000)))
    assert tm.fill(pa.table({"x": doubles}), "%x", into="x")["x"].to_pylist() == list(map(repr, doubles))
    singles = np.frombuffer(chance.bytes(40_000), np.float32)
    assert tm.fill(pa.table({"x": singles}), "%x", into="x")["x"].to_pylist() == [
        repr(float(str(each))) for each in singles
    ]
