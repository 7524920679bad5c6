"""Random queries give the reference's answers. MILLRACE_RANDOM_SEED=N MILLRACE_RANDOM_QUERIES=1 replays a failure."""

import contextlib
import json
import os

import pytest

from support.answers import assert_same_evaluations, count_results, evaluations, reference_answers
from support.random_jobs import random_job
from support.readings import GENERATED_AT

FIRST = int(os.environ.get("MILLRACE_RANDOM_SEED", "1"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("MILLRACE_RANDOM_QUERIES", "400")))
EPOCH = "1970-01-01T00:00:00Z"


def prepare(folder, seed):
    """Writes the job's files, and prints a script that does the same, which pytest shows on a failure."""
    job = random_job(seed)
    print(f"# seed {seed}\n{job.script()}")
    for name, text in job.files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return job


def expected_answers(folder, job):
    with contextlib.chdir(folder):
        return reference_answers("reference.rq", *job.options)


def answers(program, job, *options):
    """The result of a plain query becomes one evaluation at the start of 1970, as the reference has it."""
    if job.continuous:
        return program.run("query.rq", *job.options, *options).out
    if "CONSTRUCT" not in job.files["query.rq"]:
        table = json.loads(program.query("query.rq", *job.options, *options, "--format", "json").out)
        return json.dumps({"time": EPOCH, **table}).encode()
    triples = program.query("query.rq", *job.options, *options, "--format", "ntriples").out
    return f'<urn:result> <{GENERATED_AT}> "{EPOCH}" .\n'.encode() + triples.replace(b" .\n", b" <urn:result> .\n")


@pytest.mark.parametrize("seed", SEEDS)
def test_on_the_cpu(millrace, seed):
    job = prepare(millrace.folder, seed)
    expected, found = evaluations(expected_answers(millrace.folder, job)), answers(millrace, job)
    assert_same_evaluations(expected, evaluations(found), job.ordered)
    assert answers(millrace, job, "--no-optimize") == found
    if job.continuous:
        assert answers(millrace, job, "--threads", 1 + seed % 3, "--batch-triples", 1 + seed % 10) == found
        assert answers(millrace, job, "--incremental", "always", "--batch-triples", 1 + seed % 50) == found


@pytest.mark.parametrize("seed", SEEDS[::5])
def test_on_the_gpu(millrace, gpu, seed):
    job = prepare(millrace.folder, seed)
    expected = answers(millrace, job)
    assert answers(gpu.seeded(seed), job) == expected
    if job.continuous:
        assert answers(gpu.seeded(seed), job, "--incremental", "always") == expected


def test_most_random_queries_have_answers(tmp_path):
    assert sum(count_results(expected_answers(tmp_path, prepare(tmp_path, seed))) > 0 for seed in range(1, 101)) > 60
