"""CSRBench's seven queries, with its windows closed on the left."""

import pyoxigraph as ox
import pytest

from support.answers import assert_same_answers, count_results, reference_answers
from support.readings import EX, GENERATED_AT, XSD

ROWS = {1: 15, 2: 15, 3: 12, 4: 9, 5: 75, 6: 6, 7: 41}


@pytest.fixture(scope="module")
def stream(public_data, tmp_path_factory):
    """data_NN.ttl arrives at second NN."""
    path = tmp_path_factory.mktemp("csrbench") / "stream.nq"
    with path.open("w", encoding="utf-8") as out:
        for snapshot in sorted(public_data("csrbench/data").glob("data_*.ttl")):
            second = snapshot.stem.removeprefix("data_")
            name = f"<{EX}snapshot/{second}>"
            out.write(f'{name} <{GENERATED_AT}> "1970-01-01T00:00:{second}Z"^^<{XSD}dateTime> .\n')
            out.writelines(f"{quad.triple} {name} .\n" for quad in ox.parse(path=snapshot))
    return path


@pytest.fixture(params=ROWS, ids="query{}".format)
def check(request, public_data, stream):
    query = public_data(f"rsp-spin/queries/csrbench/rspql/query{request.param}.rspql")
    job = (query, "--stream", stream, "--window-closed", "left")

    def check_program(program):
        found = program.run(*job).out
        assert count_results(found) == ROWS[request.param]
        assert_same_answers(reference_answers(*job), found)

    return check_program


def test_on_the_cpu(millrace, check):
    check(millrace)


def test_on_the_gpu(gpu, check):
    check(gpu.seeded(1))


def test_a_published_trig_file_with_its_own_timestamp_convention(millrace, public_data, stream):
    """YABench ships the same stream with milliseconds in a metadata graph."""
    benchmark = "http://www.streamreasoning.org/schema/benchmark#"
    query = (public_data("rsp-spin/queries/csrbench/rspql/query5.rspql"), "--window-closed", "left")
    convention = ("--metadata-graph", benchmark + "graphsList", "--time-property", benchmark + "hasTimestamp")
    found = millrace.run(*query, "--stream", public_data("yabench/csrbench-dataset.trig"), *convention, "--sort")
    assert_same_answers(reference_answers(*query, "--stream", stream), found.out)
