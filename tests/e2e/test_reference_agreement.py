"""The benchmark's queries give Oxigraph's answers, and the same bytes however the work is divided."""

import functools

import pytest

from support.answers import assert_same_answers, assert_same_bytes, count_results, reference_answers

QUERIES = ["tweets-artists", "tweets-enrich", "tweets-genres", "sensors-rooms"]
SEEDS = [1, 2, 3]
EVENTS = 2_500  # Two and a half windows of tweets-genres.rq.

expected_answers = functools.cache(reference_answers)


@pytest.fixture(params=[(query, seed) for query in QUERIES for seed in SEEDS], ids=lambda p: f"{p[0]}-seed{p[1]}")
def job_and_seed(request, workload):
    query, seed = request.param
    return workload(query.split("-")[0], EVENTS, seed).job(query), seed


def test_cpu_agrees_for_any_threads_and_batches(millrace, job_and_seed):
    job, _ = job_and_seed
    first = millrace.run(*job, "--threads", 1).out
    assert_same_answers(expected_answers(*job), first)
    assert_same_bytes(first, millrace.run(*job, "--threads", 3).out)
    assert_same_bytes(first, millrace.run(*job, "--batch-triples", 1).out)
    assert_same_bytes(first, millrace.run(*job, "--threads", 3, "--batch-triples", 2500).out)


def test_gpu_agrees_in_any_order_of_work(millrace, gpu, job_and_seed):
    job, seed = job_and_seed
    found = gpu.seeded(seed).run(*job)
    assert_same_answers(expected_answers(*job), found.out)
    assert_same_bytes(millrace.run(*job).out, found.out)
    assert found.stats["batches"]["cpu"] == 0


@pytest.mark.parametrize("query", QUERIES)
def test_gpu_with_several_engines_and_small_batches(millrace, gpu, workload, query):
    job = workload(query.split("-")[0], 1_100).job(query)
    assert_same_bytes(millrace.run(*job).out, gpu.seeded(4).run(*job, "--threads", 3, "--batch-triples", 3000).out)


@pytest.mark.parametrize(
    ("query", "results"), [("tweets-artists", 60_078), ("tweets-enrich", 220_391), ("tweets-genres", 8_070)]
)
def test_full_size_counts_are_those_of_jena_and_duckdb(millrace, workload, query, results):
    outcome = millrace.run(*workload("tweets", 60_000).job(query))
    assert count_results(outcome.out) == results
    assert outcome.stats["results"] == results
