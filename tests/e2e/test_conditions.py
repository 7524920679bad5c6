"""Conditions whose work the planner moves: ahead of a BIND, and out of a cross product. Python gives the answers."""

import csv
import itertools
import json
import math
import random
import re
from collections import Counter

import pytest

PREFIXES = """PREFIX : <http://example.org/> PREFIX prov: <http://www.w3.org/ns/prov#>
PREFIX geof: <http://www.opengis.net/def/geosparql/function/> PREFIX math: <http://www.w3.org/2005/xpath-functions/math#>
"""
WORDS = ["Jam", "fire", "ICE", "jam"]
TEXTS = ["a JAM here", "pyjamas", "Fire and ice", "nice", "quiet", "", "ice jam"] * 3
KB = PREFIXES + ":word9 :word :noText . " + " ".join(f':word{n} :word "{word}" .' for n, word in enumerate(WORDS))
STREAM = PREFIXES + "".join(
    f':e{second} prov:generatedAtTime "{second}000" . :e{second} {{ :post{second} :text "{text}" }}\n'
    for second, text in enumerate(TEXTS, 1)
)
MENTIONS = """?post :text ?text . ?entry :word ?word
FILTER CONTAINS(CONCAT(" ", LCASE(?text), " "), CONCAT(" ", LCASE(?word), " "))"""


def rows(outcome):
    return Counter(tuple(row) for row in list(csv.reader(outcome.out.decode().splitlines()))[1:])


def mentions(second):
    words = TEXTS[second - 1].lower().split()
    return [(f"http://example.org/post{second}", word) for word in WORDS if word.lower() in words]


def in_windows(length):
    return Counter(
        (f"1970-01-01T00:00:{end:02}Z", *row)
        for second in range(1, len(TEXTS) + 1)
        for end in range(second, second + length)
        for row in mentions(second)
    )


@pytest.mark.parametrize("options", [(), ("--batch-triples", 1), ("--incremental", "always")], ids=str)
@pytest.mark.parametrize("length", [1, 4])
@pytest.mark.parametrize("by_rule", [False, True])
def test_words_of_the_kb_are_found_in_a_window(either, write, length, by_rule, options):
    if by_rule:
        options += ("--rules", write("rule.n3", f"{PREFIXES} {{ {MENTIONS} }} => {{ ?post :has ?word }} ."))
    where = "?post :has ?word" if by_rule else MENTIONS
    query = f"{PREFIXES} SELECT ?post ?word FROM STREAM :s [RANGE {length}s STEP 1s] {{ {where} }}"
    files = write("q.rq", query), "--kb", write("kb.ttl", KB), "--stream", write("s.trig", STREAM)
    assert rows(either.run(*files, "--format", "csv", *options)) == in_windows(length)


@pytest.mark.parametrize("where", [MENTIONS, f"{{ SELECT * {{ {MENTIONS} }} }}"])
def test_text_is_made_of_each_side_before_a_product(millrace, write, where):
    posts = " ".join(f':post{second} :text "{text}" .' for second, text in enumerate(TEXTS, 1))
    query = write("q.rq", f"{PREFIXES} SELECT ?post ?word {{ {where} }}")
    outcome = millrace.query(query, "--kb", write("kb.ttl", KB + posts), "--format", "csv", "--profile")
    assert rows(outcome) == Counter(row for second in range(1, len(TEXTS) + 1) for row in mentions(second))
    made = re.findall(r"(?m)^ *#\d+ +\S+ +\S+ +(\d+) .*Extend .*CONCAT", outcome.err)
    assert sorted(map(int, made)) == [len(WORDS) + 1, len(TEXTS)]


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("BIND (6 / ?n AS ?x) FILTER (?x > 1)", ["1", "2", "3"]),
        ("BIND (6 / ?n AS ?x) FILTER (?x >= ?n)", ["1", "2"]),
        ("BIND (?n * 2 AS ?x) FILTER (?n != 1 && ?x < 6 && ?x <= ?x)", ["0", "2"]),
        ("BIND (math:pow(?n, 2) AS ?x) FILTER (9 <= ?x)", ["3", "6"]),
        ("BIND (6 / ?n AS ?x) FILTER (!BOUND(?x))", ["0", "six"]),
        ("BIND (?n + 1 AS ?x) FILTER (?x * 2 < 5)", ["0", "1"]),
        ("BIND (?n + 1 AS ?x) { ?s :n ?m FILTER (?m < 1) } UNION { ?s :n ?m FILTER (?m > 3) }", ["0", "6"]),
        ("BIND (6 / ?n AS ?x) ?t :n 6 FILTER (?x > 2)", ["1", "2"]),
        ("BIND (6 / ?n AS ?x) :e :n ?x FILTER (?x > 2)", ["0", "six"]),  # The unbound ones join; 6.0 is not 6.
        ("BIND (6 / ?n AS ?x) VALUES ?x { 7 } FILTER (?x > 2)", ["0", "six"]),
        ("BIND (?n + 1 AS ?x) { FILTER (1 < 2) } UNION { FILTER (2 < 1) } FILTER (?x > 3)", ["3", "6"]),
    ],
)
def test_a_filter_after_a_bind(either, write, where, kept):
    kb = write("kb.ttl", PREFIXES + ':a :n 0 . :b :n 1 . :c :n 2 . :d :n 3 . :e :n 6 . :f :n "six" .')
    query = write("q.rq", f"{PREFIXES} SELECT ?n {{ ?s :n ?n {where} }}")
    assert rows(either.query(query, "--kb", kb, "--format", "csv")) == Counter((n,) for n in kept)


def test_only_the_distances_that_pass_become_terms(millrace, write):
    """There are more points than the function remembers. On the equator, a distance in degrees is a difference."""
    kb = write("kb.ttl", PREFIXES + "".join(f':p{n} :at "POINT({n / 20} 0)" .' for n in range(3000)))
    where = '?p :at ?a BIND (geof:distance(?a, "POINT(100 0)", :degree) AS ?d) FILTER (?d < 0.12)'
    outcome = millrace.query(
        write("q.rq", f"{PREFIXES} SELECT ?p ?d {{ {where} }}"), "--kb", kb, "--format=csv", "--profile"
    )
    found = {int(point.rpartition("/p")[2]): float(distance) for point, distance in rows(outcome)}
    assert sorted(found) == [1998, 1999, 2000, 2001, 2002]
    assert all(math.isclose(distance, abs(n - 2000) / 20) for n, distance in found.items())
    assert re.findall(r"(?m)^ *#\d+ +\S+ +\S+ +(\d+) .*Extend", outcome.err) == ["5"]


def test_searches_agree_with_python_around_escapes(either, write):
    draw = random.Random(1)
    texts = sorted({"".join(draw.choices('aaannn\n\\"é\x01', k=draw.randrange(12))) for _ in range(60)})
    texts += ["".join(draw.choices('an\n"', [20, 20, 1, 1], k=draw.randrange(8, 50))) for _ in range(60)]
    texts += [text[-length:] for length, text in zip(itertools.cycle([3, 6, 9]), texts[-30:])]
    texts += ["a", "n", "an", "nan", "u0001"]
    kb = PREFIXES + "".join(f":t :is [ :n {n} ; :text {json.dumps(text)} ] ." for n, text in enumerate(texts))
    query = """SELECT ?i ?j (STRLEN(STRBEFORE(?a, ?b)) AS ?place)
        { [] :n ?i ; :text ?a . [] :n ?j ; :text ?b FILTER CONTAINS(?a, ?b) }"""
    outcome = either.query(write("q.rq", PREFIXES + query), "--kb", write("kb.ttl", kb), "--format", "csv")
    pairs = itertools.product(enumerate(texts), repeat=2)
    assert rows(outcome) == Counter((str(i), str(j), str(a.find(b))) for (i, a), (j, b) in pairs if b in a)
