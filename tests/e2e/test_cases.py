"""Plays each folder of tests/cases by every route through the engine."""

import json

import pytest

import compare
from support import cases
from support.program import ROOT

HOME = ROOT / "tests" / "cases"


@pytest.fixture(params=sorted(str(query.parent.relative_to(HOME)) for query in HOME.rglob("query.rq")))
def case(request):
    return cases.Case(HOME / request.param)


def check_evaluations(case, text, output):
    if case.expected.suffix == ".nq":
        assert cases.comparable(cases.read_nquads(output)) == cases.comparable(cases.read_nquads(text))
    else:
        columns, expected = cases.read_tsv(text)
        found = cases.read_jsonl(output, columns)
        assert cases.comparable(found, case.ordered) == cases.comparable(expected, case.ordered)


def check_plain_result(case, text, output):
    if case.expected.suffix == ".ttl":
        expected, found = cases.read_triples(text), cases.read_triples(output.decode())
    else:
        columns, expected = cases.read_table(text)
        found = cases.rows_of(json.loads(output), columns)
        if case.ordered:
            expected, found = compare.in_order(expected), compare.in_order(found)
    assert compare.without_labels(found) == compare.without_labels(expected)


def play(program, case, *options):
    text, kind = case.expected.read_text(encoding="utf-8"), case.expected.suffix
    how = {"cwd": case.folder, "status": 1 if kind == ".err" else 0}
    if case.continuous:
        outcome = program.run(*case.arguments, *options, **how)
    else:
        outcome = program.query(*case.arguments, *options, "--format", "ntriples" if kind == ".ttl" else "json", **how)
    if kind == ".err":
        assert outcome.err.splitlines()[: text.count("\n")] == text.splitlines()
    else:
        (check_evaluations if case.continuous else check_plain_result)(case, text, outcome.out)
    return outcome.out


def test_on_the_cpu(millrace, case):
    output = play(millrace, case)
    play(millrace, case, "--no-optimize")
    if case.continuous:
        assert play(millrace, case, "--batch-triples", 1, "--threads", 3) == output
        assert play(millrace, case, "--incremental", "always") == output


def test_on_the_gpu(millrace, gpu, case):
    output = play(millrace, case)
    assert play(gpu.seeded(1), case) == output
    if case.continuous:
        assert play(gpu.seeded(2), case, "--incremental", "always") == output
