"""Memory does not grow with the length of a stream."""

from dataclasses import replace

import pytest

from support.readings import event, query, windows


def peak_bytes(millrace, job):
    # A child's peak starts at its parent's size, so the small time(1) stands between Python and the program.
    timed = replace(millrace, prefix=("time", "-f", "%M", "-o", "peak.txt"))
    timed.run(*job, "--threads", 1, "--out", "/dev/null")
    return int((millrace.folder / "peak.txt").read_text()) * 1024


@pytest.mark.parametrize(
    ("name", "query", "events"), [("tweets", "tweets-enrich", 12_000), ("sensors", "sensors-rooms", 240_000)]
)
def test_five_times_the_stream_needs_no_more_memory(millrace, workload, name, query, events):
    """Nearly every event has new terms. With one thread, the peak does not depend on which batches overlap."""
    short = peak_bytes(millrace, workload(name, events).job(query))
    long = peak_bytes(millrace, workload(name, 5 * events).job(query))
    assert long < 1.25 * short


@pytest.mark.parametrize("threads", [1, 8])
def test_reading_ahead_does_not_use_up_the_budget(millrace, write, threads):
    """Each window is small, and the stream is many times the budget."""
    stream = write("s.nq", "".join(event(1 + n // 50, f'"{n}{"x" * 200}"', name=n) for n in range(60_000)))
    counting = write("q.rq", query("SELECT (COUNT(*) AS ?v)", "?s :value ?x"))
    outcome = millrace.run(counting, "--stream", stream, "--memory", "2M", "--threads", threads)
    assert windows(outcome.out) == {10 * n: [500] for n in range(1, 121)}


def test_results_count_against_the_budget(millrace, write):
    """The 90,000 pairs fit as ids, and not as text."""
    stream = write("s.nq", "".join(event(1, f'"{n}{"x" * 500}"', name=n) for n in range(300)))
    pairs = write("q.rq", query("SELECT ?x ?y", "?a :value ?x . ?b :value ?y"))
    failure = millrace.run(pairs, "--stream", stream, "--memory", "16M", status=1)
    assert "the results at 2024-01-01T00:00:10Z need" in failure.err
    assert "--memory" in failure.err
