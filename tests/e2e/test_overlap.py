"""Windows that overlap in many evaluations: their answers, and that the work does not grow with the overlap."""

import math
import random
from collections import Counter

import pytest

from support.answers import assert_same_answers, assert_same_bytes, json_lines, reference_answers
from support.readings import EX, XSD, quad, stamp


def stream_of(readings):
    """Each is a second, a key and a value."""
    return "".join(
        stamp(name, second) + quad(name, term) + f"<{EX}reading/{name}> <{EX}key> <{EX}{key}> <{EX}event/{name}> .\n"
        for name, (second, key, term) in enumerate(readings)
    )


def literal(text, datatype="integer"):
    return f'"{text}"^^<{XSD}{datatype}>'


def select(columns, window, rest="", modifiers="GROUP BY ?k"):
    where = f"WINDOW :w {{ ?s :key ?k ; :value ?x {rest} }}"
    return f"PREFIX : <{EX}> SELECT {columns} FROM NAMED WINDOW :w ON :s [{window}] {{ {where} }} {modifiers}"


def rows_of(table):
    return [{name: term["value"] for name, term in row.items()} for row in table["results"]["bindings"]]


FOLDS = "(COUNT(*) AS ?n) (SUM(?x) AS ?sum) (AVG(?x) AS ?mean) (MIN(?x) AS ?least) (MAX(?x) AS ?most)"
DISTINCT_FOLDS = "(COUNT(DISTINCT ?x) AS ?kinds) (SUM(DISTINCT ?x) AS ?once)"
GREATER = "?t :key ?k ; :value ?y FILTER(?y > ?x)"
QUERIES = {
    "groups": (f"?k {FOLDS} {DISTINCT_FOLDS}", "", "GROUP BY ?k"),
    "one group": (f"{FOLDS} {DISTINCT_FOLDS}", "", ""),
    "the first groups": ("?k (SUM(?x) AS ?sum)", "", "GROUP BY ?k ORDER BY DESC(?sum) ?k LIMIT 2"),
    "groups of optional values": ("?k (COUNT(?y) AS ?n)", f"OPTIONAL {{ {GREATER} }}", "GROUP BY ?k"),
    "a join with groups": (
        "?s ?most",
        "{ SELECT ?k (MAX(?y) AS ?most) { ?t :key ?k ; :value ?y } GROUP BY ?k } FILTER(?x < ?most)",
        "",
    ),
    "DISTINCT": ("DISTINCT ?k ?x", "", ""),
    "NOT EXISTS": ("?s", f"FILTER NOT EXISTS {{ {GREATER} }}", ""),
    "EXISTS as a value": ("?s ?beaten", f"BIND(EXISTS {{ {GREATER} }} AS ?beaten)", ""),
}


@pytest.mark.parametrize("seconds", [32, 70])  # A timeline's word has 32 evaluations.
@pytest.mark.parametrize("kind", QUERIES)
def test_long_windows_agree_with_the_reference(either, write, tmp_path, kind, seconds):
    rng = random.Random(seconds)
    readings = [
        (second, rng.choice("aabc"), literal(rng.randrange(5))) for second in sorted(rng.sample(range(300), 40))
    ]
    columns, rest, modifiers = QUERIES[kind]
    text = select(columns, f"RANGE PT{seconds}S STEP PT1S", rest, modifiers)
    job = (tmp_path / write("q.rq", text), "--stream", tmp_path / write("s.nq", stream_of(readings)))
    found = either.run(*job).out
    assert_same_answers(reference_answers(*job), found, ordered="ORDER BY" in modifiers)
    assert_same_bytes(found, either.run(*job, "--incremental", "always").out)


@pytest.mark.parametrize("incremental", ["never", "always"])
def test_a_huge_value_or_an_error_leaves_no_trace(either, write, incremental):
    """math.fsum is correctly rounded, and the small values are lost beside 1e300 either way."""
    rng = random.Random(1)
    values = [rng.uniform(-1, 1) * 2.0 ** rng.randint(-20, 20) for _ in range(120)]
    values[10], values[40], values[70] = 1e300, math.nan, None
    texts = [{"None": '"text"', "nan": literal("NaN", "double")}.get(str(x), literal(x, "double")) for x in values]
    stream = write("s.nq", stream_of((second, "a", text) for second, text in enumerate(texts)))
    query = write("q.rq", select("(SUM(?x) AS ?sum)", "RANGE PT12S STEP PT1S"))
    tables = json_lines(either.run(query, "--stream", stream, "--incremental", incremental).out)
    windows = [values[max(0, end - 11) : end + 1] for end in range(len(values) + 11)]
    found = [repr(float(row["sum"])) if row else None for table in tables for row in rows_of(table)]
    assert found == [None if None in window else repr(math.fsum(window)) for window in windows]


def number_of_any_kind(rng):
    digits = rng.randint(-999, 999)
    if rng.random() < 0.8:
        return rng.choice([literal(digits), literal(f"{digits}.{rng.randrange(1000)}", "decimal")])
    return rng.choice(
        [
            literal(f"{digits}{'0' * 35}"),
            literal(f"0.{rng.randrange(10**37):037}", "decimal"),
            literal(f"{digits}e{rng.randint(-30, 30)}", "float"),
            literal(f"{digits}e{rng.randint(-300, 300)}", "double"),
            literal(rng.choice(["NaN", "INF", "-INF", "ill-formed"]), "double"),
        ]
    )


@pytest.mark.parametrize("modifiers", ["GROUP BY ?k", ""])
def test_each_evaluation_folds_as_it_would_alone(millrace, either, write, modifiers):
    """The type and the unit of a sum change as these numbers come and go."""
    rng = random.Random(2)
    readings = [(n // 2, rng.choice("abc"), number_of_any_kind(rng)) for n in range(400)]
    columns = f"{FOLDS} {DISTINCT_FOLDS} (SAMPLE(?x) AS ?one) (GROUP_CONCAT(?x) AS ?all)"
    query = write("q.rq", select(columns, "RANGE PT7S STEP PT1S", "", modifiers))
    job = (query, "--stream", write("s.nq", stream_of(readings)))
    alone = millrace.run(*job, "--batch-triples", 1, "--incremental", "never").out
    assert_same_bytes(alone, either.run(*job, "--incremental", "always").out)
    assert_same_bytes(alone, either.run(*job).out)
    assert_same_bytes(alone, either.run(*job, "--batch-triples", 200).out)


def test_a_group_gives_a_row_only_where_its_rows_change(millrace, write):
    """Each event is an evaluation. A row for each group in each of them would be 400 rows for each event."""
    events, held, keys = 3000, 1000, 400
    stream = write("s.nq", stream_of((n, n % keys, literal(n)) for n in range(events)))
    query = write("q.rq", select("ISTREAM ?k (COUNT(*) AS ?n)", f"ITEM {held}"))
    outcome = millrace.run(query, "--stream", stream)
    assert outcome.stats["rows_processed"] < 50 * events

    expected, counts = [], Counter()
    for n in range(events):
        changed = [n % keys]
        counts[n % keys] += 1
        if n >= held:
            changed.append((n - held) % keys)
            counts[(n - held) % keys] -= 1
        expected.append({f"{EX}{key}": str(counts[key]) for key in changed})
    assert [{row["k"]: row["n"] for row in rows_of(table)} for table in json_lines(outcome.out)] == expected
