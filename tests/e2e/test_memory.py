"""Memory does not grow with the length of a stream."""

from dataclasses import replace

import pytest


def peak_bytes(millrace, job):
    # A child's peak starts at its parent's size, so the small time(1) stands between Python and the program.
    timed = replace(millrace, prefix=("time", "-f", "%M", "-o", "peak.txt"))
    timed.run(*job, "--threads", 2, "--out", "/dev/null")
    return int((millrace.folder / "peak.txt").read_text()) * 1024


@pytest.mark.parametrize(
    ("name", "query", "events"), [("tweets", "tweets-enrich", 12_000), ("sensors", "sensors-rooms", 130_000)]
)
def test_five_times_the_stream_needs_no_more_memory(millrace, workload, name, query, events):
    """The longer streams are about 300 MB, and nearly every event has new terms. bench/run judges more finely."""
    short = peak_bytes(millrace, workload(name, events).job(query))
    long = peak_bytes(millrace, workload(name, 5 * events).job(query))
    assert long < 1.25 * short
