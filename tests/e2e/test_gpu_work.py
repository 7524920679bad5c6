"""How much the CUDA back end asks of the device, by the launcher's counts."""

import json
from dataclasses import replace

import pytest

from support.answers import assert_same_bytes
from support.readings import XSD, event, query, windows


def counted(gpu, *args):
    report = gpu.folder / "report.json"
    outcome = gpu.launched_with("report", report).run(*args)
    assert outcome.stats["batches"]["cpu"] == 0
    return outcome, json.loads(report.read_text())["totals"]


@pytest.fixture
def pooled(gpu):
    """The program with its memory pool working as it does for users."""
    return replace(gpu, exact_allocations=False)


def test_forty_windows_take_at_most_three_times_the_launches_of_one(pooled, workload):
    one, few = counted(pooled, *workload("tweets", 20).job("tweets-enrich"))
    forty, many = counted(pooled, *workload("tweets", 1000).job("tweets-enrich"))
    assert one.stats["evaluations"] == 1
    assert forty.stats["evaluations"] >= 36
    assert 0 < many["launches"] <= 3 * few["launches"]


def test_a_warm_batch_waits_at_most_eight_times(pooled, workload):
    """The difference between two runs leaves out loading and the first batches."""
    options = ("--threads", 1, "--batch-triples", 4000)
    short, before = counted(pooled, *workload("tweets", 500).job("tweets-enrich"), *options)
    long, after = counted(pooled, *workload("tweets", 2500).job("tweets-enrich"), *options)
    batches = long.stats["batches"]["gpu"] - short.stats["batches"]["gpu"]
    assert batches >= 10
    assert after["host_syncs"] - before["host_syncs"] <= 8 * batches


def readings(windows, each):
    seconds = [10 * window + 1 for window in range(windows) for _ in range(each)]
    return "".join(event(second, f'"{n % each}"^^<{XSD}integer>', name=n) for n, second in enumerate(seconds))


PAIRS = query("SELECT (COUNT(*) AS ?v)", "?a :value ?x . ?b :value ?y FILTER(?x < ?y)")


def test_joins_filters_and_groups_stay_on_the_device(pooled, write):
    """90,000 pairs are joined, filtered and counted. Taking even one column of them to the host would show."""
    outcome, counts = counted(pooled, write("pairs.rq", PAIRS), "--stream", write("s.nq", readings(1, 300)))
    assert windows(outcome.out) == {10: [300 * 299 // 2]}
    assert counts["warp_instructions"] > 90_000
    assert counts["bytes_device_to_host"] < 4 * 300 * 299 // 2


def test_running_out_of_device_memory_halves_the_batch(gpu, write):
    job = (write("pairs.rq", PAIRS), "--stream", write("s.nq", readings(16, 60)), "--threads", 1)
    whole, whole_counts = counted(gpu, *job)
    _, single_counts = counted(gpu, *job, "--batch-triples", 1)
    most, least = whole_counts["peak_device_bytes"], single_counts["peak_device_bytes"]
    assert windows(whole.out) == {10 * n: [60 * 59 // 2] for n in range(1, 17)}
    assert most > 2 * least

    squeezed = gpu.launched_with("memory", least + (most - least) // 4).run(*job)
    assert_same_bytes(whole.out, squeezed.out)
    assert squeezed.stats["batches"]["gpu"] > whole.stats["batches"]["gpu"]
    assert squeezed.stats["batches"]["cpu"] == 0


def test_one_window_that_cannot_fit_the_device_is_an_error(gpu, write):
    pairs = write("pairs.rq", query("SELECT *", "?a :value ?x . ?b :value ?y"))
    stream = write("s.nq", readings(1, 5000))
    failure = gpu.launched_with("memory", 32 << 20).run(pairs, "--stream", stream, status=1)
    assert "memory" in failure.err
    assert failure.out == b""
