"""A partition that does not fit on the device runs on the CPU, and the log says so."""

from dataclasses import replace

import pytest

from support.readings import EX, stamp, windows

ROOMS = 200_000
READINGS = 66_000  # In each window: enough for `auto` to choose the GPU.


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """Each reading is from another room, and every room has a long name."""
    folder = tmp_path_factory.mktemp("rooms")
    (folder / "kb.nt").write_text("".join(f'<{EX}room/{n}> <{EX}name> "{n:0200}" .\n' for n in range(ROOMS)))
    with (folder / "s.nq").open("w") as stream:
        for second in 1, 11:
            stream.write(stamp(second, second))
            stream.writelines(f"<{EX}s> <{EX}in> <{EX}room/{n}> <{EX}event/{second}> .\n" for n in range(READINGS))
    (folder / "q.rq").write_text(
        f"PREFIX : <{EX}> SELECT (COUNT(*) AS ?v) FROM NAMED WINDOW :w ON :s [RANGE PT10S STEP PT10S]"
        "{ WINDOW :w { ?s :in ?room } ?room :name ?name FILTER(STRLEN(?name) = 200) }"
    )
    return folder / "q.rq", "--kb", folder / "kb.nt", "--stream", folder / "s.nq"


# The rows take 4 MB, the window 5 MB more, the index 7 MB more, and the terms over 50 MB.
@pytest.fixture(params=[2_000_000, 13_000_000, 40_000_000], ids=["rows", "index", "terms"])
def small_gpu(request, gpu):
    return gpu.launched_with("memory", request.param)


def test_auto_moves_to_the_cpu_and_says_so_once(small_gpu, job):
    outcome = replace(small_gpu, backend="auto").run(*job)
    assert windows(outcome.out) == {10: [READINGS], 20: [READINGS]}
    assert outcome.stats["batches"]["gpu"] == 0
    (line,) = (line for line in outcome.err.splitlines() if "GPU" in line)
    assert "the query's part of the KB needs" in line
    assert line.endswith("does not fit on the GPU; it runs on the CPU")


def test_asking_for_the_gpu_is_then_an_error(small_gpu, job):
    failure = small_gpu.run(*job, status=1)
    assert "the query's part of the KB needs" in failure.err
    assert "--backend cpu" in failure.err
    assert failure.out == b""


def test_closing_the_kb_moves_to_the_cpu_too(gpu, write, job):
    rules = write("rules.n3", f"PREFIX : <{EX}> {{ ?room :name ?name }} => {{ ?room a :Named }} .")
    query = write("q.rq", job[0].read_text().replace(":name ?name FILTER(STRLEN(?name) = 200)", "a :Named"))
    outcome = replace(gpu.launched_with("memory", 1 << 20), backend="auto").run(query, *job[1:], "--rules", rules)
    assert windows(outcome.out) == {10: [READINGS], 20: [READINGS]}
    assert "reasoning over the KB does not fit on the GPU; it runs on the CPU" in outcome.err


def test_a_partition_that_leaves_no_room_for_a_window(gpu, job):
    outcome = replace(gpu.launched_with("memory", 7_000_000), backend="auto").run(*job)
    assert windows(outcome.out) == {10: [READINGS], 20: [READINGS]}
    assert "a window does not fit on the GPU; such windows run on the CPU" in outcome.err
