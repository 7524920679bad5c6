"""Random schemas with cycles, rules and streams, against closing the KB and each window from scratch."""

import os
import re
from collections import Counter

import pytest

from support.answers import json_lines, time_of
from support.random_reasoning import Job
from support.readings import EX, START

FIRST = int(os.environ.get("MILLRACE_RANDOM_SEED", "1"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("MILLRACE_RANDOM_QUERIES", "400")) // 2)


def read_answers(output):
    def spelled(term):
        text = term["value"].replace(EX, ":").replace("http://www.w3.org/2002/07/owl#", "owl:")
        return text if term["type"] == "uri" else f'"{text}"'

    return {
        (time_of(table) - START).total_seconds(): Counter(
            frozenset((f"?{name}", spelled(term)) for name, term in row.items()) for row in table["results"]["bindings"]
        )
        for table in json_lines(output)
    }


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


@pytest.mark.parametrize("seed", SEEDS[:24])
def test_on_the_gpu(gpu, write, seed):
    job = Job(seed)
    assert read_answers(gpu.seeded(seed).run(*job.arguments(write)).out) == job.answers(*job.closures())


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
