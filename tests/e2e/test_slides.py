"""In batches of one evaluation, as on a live feed, a step costs what arrived and what left."""

import random

import pytest

from support.answers import assert_same_bytes
from support.readings import EX, XSD, event, query, stamp, windows

LIVE = ("--batch-triples", 1)
EVENTS = 4000


def chains(events):
    """Ten events a second. Each has a number and a key, and most answer the one before."""
    rng = random.Random(1)
    lines = []
    for n in range(events):
        triples = [f'<{EX}value> "{rng.randrange(1000)}"^^<{XSD}integer>', f"<{EX}key> <{EX}k{rng.randrange(5)}>"]
        triples += [f"<{EX}answers> <{EX}reading/{n - 1}>"] * (n % 4 > 0)
        lines += [stamp(n, n / 10), *(f"<{EX}reading/{n}> {rest} <{EX}event/{n}> .\n" for rest in triples)]
    return "".join(lines)


SHAPES = {
    "a join": ("SELECT ISTREAM ?a ?v", "?a :answers ?b . ?b :value ?v", ""),
    "a filter in a union": ("SELECT DSTREAM ?a", "{ ?a :value ?v FILTER(?v > 500) } UNION { ?a :key :k1 }", ""),
    "DISTINCT": ("SELECT DISTINCT ?k", "?a :key ?k", ""),
    "sums": ("SELECT ?k (COUNT(*) AS ?n) (AVG(?v * 0.5) AS ?mean)", "?a :key ?k ; :value ?v", "GROUP BY ?k"),
    "extremes": ("SELECT (MIN(?v) AS ?least) (MAX(?v) AS ?most) (COUNT(DISTINCT ?v) AS ?n)", "?a :value ?v", ""),
    "recursive rules": ("SELECT (COUNT(*) AS ?n)", "?a :follows ?b", ""),
}
RULES = f"""PREFIX : <{EX}>
{{ ?a :answers ?b }} => {{ ?a :follows ?b }} .
{{ ?a :follows ?b . ?b :follows ?c }} => {{ ?a :follows ?c }} .
"""


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("short", "long"), [("RANGE 5s STEP 1s", "RANGE 100s STEP 1s"), ("ITEM 50", "ITEM 1000")])
def test_twenty_times_the_overlap_is_not_twice_the_work(millrace, write, shape, short, long):
    form, where, modifiers = SHAPES[shape]
    options = ("--stream", write("s.nq", chains(EVENTS)), *["--rules", write("r.n3", RULES)] * ("rules" in shape))
    work = []
    for window in (short, long):
        job = (write("q.rq", query(form, where, window) + modifiers), *options)
        live = millrace.run(*job, *LIVE)
        assert live.stats["results"] > 0
        assert live.stats["batches"]["cpu"] == live.stats["evaluations"]
        assert_same_bytes(millrace.run(*job, "--incremental", "never").out, live.out)
        work.append(live.stats["rows_processed"])
    assert work[1] < 2 * work[0]


def test_what_is_kept_is_given_up_again_and_again(either, write):
    """The values fall, so the greatest is always the next to leave."""
    stream = write("s.nq", "".join(event(second, f'"{999 - second}"^^<{XSD}integer>') for second in range(1, 200)))
    job = (write("q.rq", query("SELECT (MAX(?x) AS ?v)", "?s :value ?x", "RANGE 5s STEP 1s")), "--stream", stream)
    outcome = either.run(*job, "--incremental", "always")
    assert windows(outcome.out) == {now: [999 - max(1, now - 4)] for now in range(1, 204)}
    assert outcome.stats["slides"] == 203
    assert outcome.stats["restarts"] > 2


def test_tumbling_windows_keep_nothing(millrace, write):
    job = (write("q.rq", query()), "--stream", write("s.nq", chains(500)))
    assert millrace.run(*job, *LIVE).stats["slides"] == 0


def test_windows_that_cannot_be_kept_in_memory_are_evaluated_afresh(millrace, write):
    text = query("SELECT ISTREAM (COUNT(*) AS ?v)", "?a :key ?k . ?b :key ?k", "RANGE 60s STEP 10s")
    job = (write("q.rq", text), "--stream", write("s.nq", chains(1500)), "--threads", 1)
    outcome = millrace.run(*job, "--incremental", "always", "--memory", "4M")
    assert "evaluated afresh" in outcome.err
    assert_same_bytes(millrace.run(*job).out, outcome.out)


def test_long_computed_terms_call_for_a_restart(millrace, write):
    """Each slide makes one term that is as large as the window."""
    stream = write("s.nq", "".join(event(second, f'"{second}{"x" * 500}"') for second in range(1, 601)))
    text = query("SELECT (STRLEN(GROUP_CONCAT(?x)) AS ?v)", "?s :value ?x", "RANGE 300s STEP 1s")
    job = (write("q.rq", text), "--stream", stream, *LIVE, "--threads", 1)
    afresh, slides = (millrace.run(*job, "--incremental", choice) for choice in ("never", "always"))
    assert_same_bytes(afresh.out, slides.out)
    assert slides.stats["peak_memory_bytes"] < 2 * afresh.stats["peak_memory_bytes"]
