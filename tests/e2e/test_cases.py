"""Plays each folder of tests/cases by every route through the engine."""

import pytest

from support import cases
from support.program import ROOT

HOME = ROOT / "tests" / "cases"
ROUTES = {"plain": (), "batches of one": ("--batch-triples", 1, "--threads", 3), "as written": ("--no-optimize",)}


@pytest.fixture(params=sorted(str(query.parent.relative_to(HOME)) for query in HOME.rglob("query.rq")))
def case(request):
    return HOME / request.param


def play(program, case, *options):
    (expected,) = case.glob("expected.*")
    text = expected.read_text(encoding="utf-8")
    outcome = program.run(*cases.arguments(case), *options, cwd=case, status=1 if expected.suffix == ".err" else 0)
    if expected.suffix == ".err":
        assert outcome.err.splitlines()[: text.count("\n")] == text.splitlines()
    elif expected.suffix == ".nq":
        assert cases.comparable(cases.read_nquads(outcome.out)) == cases.comparable(cases.read_nquads(text))
    else:
        variables, evaluations = cases.read_tsv(text)
        assert cases.comparable(cases.read_jsonl(outcome.out, variables)) == cases.comparable(evaluations)
    return outcome.out


def test_on_the_cpu(millrace, case):
    outputs = {route: play(millrace, case, *options) for route, options in ROUTES.items()}
    assert outputs["batches of one"] == outputs["plain"]


def test_on_the_gpu(millrace, gpu, case):
    assert play(gpu.seeded(1), case) == play(millrace, case)
