"""Random queries give the reference's answers. MILLRACE_RANDOM_SEED=N MILLRACE_RANDOM_QUERIES=1 replays a failure.

Oxigraph's optimiser errs on about one seed in several thousand (4909, a badly designed OPTIONAL, is the only one
up to 6000), so check a lone failure among many more seeds by hand.
"""

import os

import pytest

from support.answers import assert_same_answers, reference_answers
from support.random_jobs import random_job

FIRST = int(os.environ.get("MILLRACE_RANDOM_SEED", "1"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("MILLRACE_RANDOM_QUERIES", "600")))


def prepare(folder, seed):
    """Prints the job, which pytest shows on a failure, and returns its arguments."""
    job = random_job(seed)
    for name, text in {"query.rq": job.query, "kb.nt": job.kb, "stream.nq": job.stream}.items():
        (folder / name).write_text(text)
        print(f"--- seed {seed}, {' '.join(job.options)}: {folder / name}\n{text}")
    return (folder / "query.rq", "--kb", folder / "kb.nt", "--stream", folder / "stream.nq", *job.options)


def check(expected, found):
    if expected:
        assert_same_answers(expected, found)
    else:
        assert found == b""


@pytest.mark.parametrize("seed", SEEDS)
def test_on_the_cpu(millrace, seed):
    job = prepare(millrace.folder, seed)
    expected, found = reference_answers(*job), millrace.run(*job).out
    check(expected, found)
    assert millrace.run(*job, "--threads", 1 + seed % 3, "--batch-triples", 1 + seed % 10).out == found
    check(expected, millrace.run(*job, "--no-optimize").out)


@pytest.mark.parametrize("seed", SEEDS[::5])
def test_on_the_gpu(millrace, gpu, seed):
    job = prepare(millrace.folder, seed)
    assert gpu.seeded(seed).run(*job).out == millrace.run(*job).out


def test_most_random_queries_have_answers(tmp_path):
    assert sum(bool(reference_answers(*prepare(tmp_path, seed))) for seed in range(100)) > 50
