"""Random changes to a KB's facts and schema, against closing it and each window from scratch at every evaluation."""

import os
from datetime import timedelta

import pytest

from support.datalog import atoms
from support.random_reasoning import Job, read_answers
from support.readings import EX, START

FIRST = int(os.environ.get("MILLRACE_RANDOM_SEED", "1"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("MILLRACE_RANDOM_QUERIES", "400")) // 4)
PREFIXES = f"""PA : <{EX}> . PA owl: <http://www.w3.org/2002/07/owl#> .
PA rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""


class ChangingJob(Job):
    def __init__(self, seed):
        super().__init__(seed)
        self.versions = {0: self.kb}
        for second in sorted(self.sample(range(1, 12), 4)):
            before = list(self.versions.values())[-1]
            removed = self.sample(sorted(before), min(len(before), self.randint(0, 3)))
            added = self.facts(self.randint(0, 3)) | set(atoms(self.plain_axiom()))
            self.versions[second] = before.difference(removed) | added

    def patch(self):
        text, before = PREFIXES, self.kb
        for second, triples in self.versions.items():
            text += f'H time "{(START + timedelta(seconds=second)).isoformat()}" .\n'
            for code, changed in (("D", before - triples), ("A", triples - before)):
                text += "".join(f"{code} {' '.join(triple)} .\n" for triple in sorted(changed))
            before = triples
        return text

    def answers_with_updates(self):
        """Where the query reads the KB too, each window comes with that of its time."""
        first, merged = self.kb, {}
        for second, self.kb in self.versions.items():  # noqa: B020
            kb, windows = self.closures()
            merged |= {
                now: facts | kb if facts and self.merged else facts for now, facts in windows.items() if now >= second
            }
        self.kb = first
        return self.answers(set(), merged)


def run(program, write, job, *options):
    return program.run(*job.arguments(write), "--kb-updates", write("u.rdfp", job.patch()), *options).out


@pytest.mark.parametrize("seed", SEEDS)
def test_on_the_cpu(millrace, write, seed):
    job = ChangingJob(seed)
    output = run(millrace, write, job)
    assert read_answers(output) == job.answers_with_updates()
    assert run(millrace, write, job, "--incremental", "always", "--batch-triples", 1, "--threads", 3) == output


@pytest.mark.parametrize("seed", SEEDS[:8])
def test_on_the_gpu(gpu, write, seed):
    job = ChangingJob(seed)
    output = run(gpu.seeded(seed), write, job, "--incremental", ["always", "never"][seed % 2])
    assert read_answers(output) == job.answers_with_updates()


def test_the_updates_change_many_answers():
    assert sum(job.answers_with_updates() != job.answers(*job.closures()) for job in map(ChangingJob, range(40))) >= 10
