"""Random schemas with cycles, rules and streams, against closing the KB and each window from scratch."""

import os
import re

import pytest

from support.random_reasoning import Job, read_answers

FIRST = int(os.environ.get("MILLRACE_RANDOM_SEED", "1"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("MILLRACE_RANDOM_QUERIES", "400")) // 2)


def read_contradictions(err):
    """The rules that are reported for the KB, and for windows. Nothing if some may have been left out."""
    found = (re.findall(rf"a contradiction {where} \((?:\S*/)?([\w.-]+)", err) for where in ("in the KB", r"at \S+"))
    return None if "further ones" in err else tuple(map(set, found))


@pytest.mark.parametrize("seed", SEEDS)
def test_on_the_cpu(millrace, write, seed):
    job = Job(seed)
    arguments, closures = job.arguments(write), job.closures()
    outcome = millrace.run(*arguments)
    output = outcome.out
    assert read_answers(output) == job.answers(*closures)
    assert read_contradictions(outcome.err) in (job.contradictions(*closures), None)
    assert millrace.run(*arguments, "--batch-triples", 1, "--no-optimize").out == output
    assert millrace.run(*arguments, "--incremental", "always").out == output


@pytest.mark.parametrize("seed", SEEDS[:24])
def test_on_the_gpu(gpu, write, seed):
    job = Job(seed)
    for incremental in ("never", "always"):
        output = gpu.seeded(seed).run(*job.arguments(write), "--incremental", incremental).out
        assert read_answers(output) == job.answers(*job.closures())


def test_most_jobs_need_their_rules():
    def needs_rules(job):
        answers = job.answers(*job.closures())
        job.regime, job.list_rules, job.positive, job.negating = "none", [], [], []
        return answers != job.answers(*job.closures())

    assert sum(needs_rules(Job(seed)) for seed in range(60)) >= 20


def test_many_jobs_need_equality():
    def needs_equality(job):
        answers = job.answers(*job.closures())
        job.kb = {triple for triple in job.kb if triple[1] != "owl:sameAs"}
        return answers != job.answers(*job.closures())

    assert sum(needs_equality(job) for job in map(Job, range(40)) if job.equates) >= 4
