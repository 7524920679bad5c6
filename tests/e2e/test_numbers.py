"""Both back ends read, compute and write numbers as Python does, whose floats are IEEE doubles too."""

import math
import random
import struct
from decimal import Decimal, localcontext

import pytest

from support.answers import json_lines
from support.readings import XSD, event, query


@pytest.fixture(params=["millrace", pytest.param("gpu", marks=pytest.mark.gpu)])
def program(request):
    return request.getfixturevalue(request.param)


def computed(program, write, texts, datatype, form, where="?s :value ?v"):
    stream = "".join(event(1, f'"{text}"^^<{XSD}{datatype}>', name=n) for n, text in enumerate(texts))
    (table,) = json_lines(program.run(write("q.rq", query(form, where)), "--stream", write("s.nq", stream)).out)
    return [{name: term["value"] for name, term in row.items()} for row in table["results"]["bindings"]]


def test_doubles_of_any_size_and_length(program, write):
    rng = random.Random(1)
    numbers = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(60)]
    texts = [f"{number:.{rng.choice((3, 16, 25, 60))}e}" for number in numbers if math.isfinite(number)]
    texts += ["9007199254740993", "4.9e-324", "0.1", "-1.4229281187313128"]
    rows = computed(program, write, texts, "double", "SELECT ?v (+?v AS ?same) (?v * 0.1e0 + 0.3e0 AS ?mixed)")
    assert len(rows) == len(texts)
    for row in rows:
        assert Decimal(row["same"]) == Decimal(repr(float(row["v"])))  # The same shortest digits.
        assert float(row["mixed"]) == float(row["v"]) * 0.1 + 0.3  # A fused multiply-add would differ.


def test_a_sum_of_doubles_is_correctly_rounded(program, write):
    rng = random.Random(2)
    numbers = [rng.uniform(-1, 1) * 10 ** rng.randint(-4, 9) for _ in range(500)]
    (row,) = computed(program, write, map(repr, numbers), "double", "SELECT (SUM(?v) AS ?sum) (MIN(?v) AS ?least)")
    assert float(row["sum"]) == math.fsum(numbers)
    assert row["least"] == repr(min(numbers))


def test_long_decimals_are_exact(program, write):
    rng = random.Random(3)
    texts = [f"{rng.choice('+-')}{rng.randrange(10**12)}.{rng.randrange(10**18):018}" for _ in range(200)]
    (row,) = computed(program, write, texts, "decimal", "SELECT (SUM(?v * 3 - 0.5) AS ?sum) (AVG(?v) AS ?mean)")
    with localcontext(prec=60):
        assert Decimal(row["sum"]) == sum(Decimal(text) * 3 - Decimal("0.5") for text in texts)
        assert Decimal(row["mean"]) == (sum(map(Decimal, texts)) / 200).quantize(Decimal("1e-18"))


def test_deep_and_long_expressions_fit_the_registers(program, write):
    deep = "1 + ?v - (" * 40 + "?v" + ")" * 40  # Each two levels cancel.
    listed = "?v IN (" + ", ".join(f"{n} * (1 + 1)" for n in range(300)) + ")"
    form = f"SELECT ?v ({deep} AS ?deep) (IF({listed}, ?v * (?v + 1) * 2, COALESCE(?none, 1 / 0, -?v)) AS ?chosen)"
    rows = computed(program, write, ["4", "7"], "integer", form)
    assert rows == [{"v": "4", "deep": "4", "chosen": "40"}, {"v": "7", "deep": "7", "chosen": "-7"}]


def test_products_of_quotients_are_rounded_not_lost(program, write):
    form = "SELECT (AVG(?v * ?v) - AVG(?v) * AVG(?v) AS ?variance) (SUM((?v / 3) * (?v / 7)) AS ?sum)"
    (row,) = computed(program, write, ["200", "201", "203"], "integer", form)
    assert abs(Decimal(row["variance"]) - Decimal(14) / 9) < Decimal("1e-15")
    assert abs(Decimal(row["sum"]) - Decimal(200**2 + 201**2 + 203**2) / 21) < Decimal("1e-15")


def test_one_unbound_value_leaves_min_and_max_unbound(program, write):
    """As in Oxigraph. COUNT passes over it."""
    form = "SELECT (MIN(?w) AS ?least) (MAX(?w) AS ?most) (COUNT(?w) AS ?count)"
    assert computed(program, write, ["0", "1", "2"], "integer", form, "?s :value ?v BIND(2 / ?v AS ?w)") == [
        {"count": "2"}
    ]
