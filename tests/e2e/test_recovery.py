"""--state: a job that is killed or stopped goes on, and gives what it would have given."""

import gzip
import os
import random
import signal
import subprocess
import zlib
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta

import pytest

from support.answers import assert_same_bytes
from support.link import LinkWriter, messages_of
from support.program import ROOT, unavailable
from support.random_jobs import random_job
from support.readings import EX, START, event, events, query, windows
from support.slow_motion import attempts, interrupted_runs, run_slowly
from support.sockets import send
from test_random_updates import ChangingJob

FIRST = int(os.environ.get("MILLRACE_RANDOM_SEED", "1"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("MILLRACE_RANDOM_QUERIES", "400")) // 8)
STATE = ("--state", "state")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != "stats.json"}


def interrupted(program, network, arguments, messages, cuts):
    """The output of a job that is killed once it has acknowledged each of these numbers of messages."""
    source = network.link()
    writer = LinkWriter(network, source, messages)
    job = (*arguments, "--stream", source, "--producers", 1, "--max-ahead", "off", "--out", "out", *STATE)
    for cut in cuts:
        with program.start_node(*job) as node:
            writer.send_until(cut, node)
    with program.start_node(*job) as node:
        writer.finish(node)
        node.finish()
    return (program.folder / "out").read_bytes()


def check_resuming(program, network, arguments, seed, *options):
    """`arguments` has one --stream."""
    host, words = replace(program, prefix=(), backend="cpu"), list(arguments)
    stream = str(words.pop((at := words.index("--stream")) + 1)).split("=")[-1]
    del words[at]
    messages = messages_of(host, network, stream)
    cuts = sorted(random.Random(seed).choices(range(1, len(messages)), k=3)) if messages[1:] else []
    assert interrupted(program, network, [*words, *options], messages, cuts) == host.run(*arguments).out


def single_stream_jobs():
    jobs = ((seed, random_job(seed)) for seed in range(SEEDS[0], SEEDS[0] + 3 * len(SEEDS)))
    return [seed for seed, job in jobs if job.continuous and job.options.count("--stream") == 1][: len(SEEDS)]


@pytest.mark.parametrize("seed", single_stream_jobs())
def test_a_random_query_resumes(millrace, write, network, seed):
    job = random_job(seed)
    for name, text in job.files.items():
        write(name, text)
    check_resuming(millrace, network, ["query.rq", *job.options], seed, "--incremental", ["always", "auto"][seed % 2])


@pytest.mark.parametrize("seed", SEEDS)
def test_random_rules_resume_under_updates(millrace, write, network, seed):
    job = ChangingJob(seed)
    check_resuming(millrace, network, [*job.arguments(write), "--kb-updates", write("u.rdfp", job.patch())], seed)


def test_events_that_are_on_the_device_are_kept(gpu, network, workload):
    check_resuming(gpu, network, workload("tweets", 300).job("tweets-genres"), 1)


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize(
    ("name", "out"), [("in.nq", "out.csv"), ("in.nq.gz", "out.jsonl.gz"), ("in.trig", "out.csv.zst")]
)
def test_a_file_is_read_on_and_a_file_is_cut_back(millrace, write, name, out, signal_number):
    text = "".join(
        event(second) + event(second - 30, name=f"late{second}") * (second % 500 == 0) for second in range(1, 60_000)
    )
    if name == "in.trig":
        text = "".join(
            line if "generatedAt" in line else "{3} {{ {0} {1} {2} }}\n".format(*line.split())
            for line in text.splitlines(True)
        )
    else:
        for second in (3_000, 55_000):  # Before the interruptions, and after them.
            text = text.replace(event(second), "broken\n" + event(second))
    write(name, gzip.compress(text.encode(), 1) if name.endswith(".gz") else text)
    job = (write("q.rq", query(window="RANGE PT30S STEP PT10S")), "--stream", name, "--on-error", "skip")
    expected = millrace.run(*job, "--format", out.split(".")[1], "--rejects", "expected.nq")
    job += ("--rejects", "rejects.nq")
    for _ in interrupted_runs(millrace, *job, out=out, events=expected.stats["events"], signal_number=signal_number):
        assert_same_bytes(expected.out, subprocess.check_output(["zstd", "-dcf", out], cwd=millrace.folder))
        assert_same_bytes(*((millrace.folder / each).read_bytes() for each in ("expected.nq", "rejects.nq")))


def test_chained_queries_and_a_shared_sink_resume(millrace, workload):
    tweets = workload("tweets", 6000)
    queries = [*sorted((ROOT / "bench/queries/parts").glob("*.rq")), tweets.job("tweets-genres")[0]]
    job = (*queries, "--kb", tweets.kb, "--stream", tweets.stream)
    expected = millrace.run(*job)
    for _ in interrupted_runs(millrace, *job, out="out", events=expected.stats["events"]):
        assert_same_bytes(expected.out, (millrace.folder / "out").read_bytes())


def feed_and_stop(millrace, job, text):
    with millrace.start_node(*job, stdin=subprocess.PIPE) as node:
        node.process.stdin.write(text.encode())
        node.process.stdin.flush()
        node.wait_until(
            lambda: (millrace.folder / "out").exists() and (millrace.folder / "out").stat().st_size, "a result"
        )
        node.process.terminate()
        assert "the job goes on from state" in node.finish().err


@pytest.mark.parametrize("rest", [(1, 2, 11, 12, 13, 21), (13, 21), (21,)], ids=["again", "overlapping", "onwards"])
def test_a_pipe_may_start_again_or_go_on(millrace, values_query, rest):
    job = (values_query, "--stream", "-", "--out", "out", *STATE)
    feed_and_stop(millrace, job, events(1, 2, 11, 12, 13))
    millrace.run(*job, stdin=events(*rest).encode())
    assert windows((millrace.folder / "out").read_bytes()) == {10: [1, 2], 20: [11, 12, 13], 30: [21]}


def test_a_stop_keeps_what_a_plain_producer_has_sent(millrace, network, values_query):
    job = (values_query, "--stream", source := network.endpoint("tcp"), "--producers", 1, *STATE)
    with millrace.start_node(*job) as node:
        send(network.producer(source), events(1, 11))
        node.wait_until(lambda: node.out, "the first window")
        node.process.terminate()
        assert "a crash loses what has come" in node.finish().err
    with millrace.start_node(*job) as node:
        send(network.producer(source), event(12), "#end")
        assert windows(node.finish().out) == {20: [11, 12]}


@pytest.fixture
def halfway(millrace, write, network, values_query):
    """A job that has been killed with results in its file and many events in its window, and what finishes it."""
    messages = [event(1), *(event(11, f'"{n:0200}"', name=n + 100) for n in range(6000)), "#end"]
    writer = LinkWriter(network, source := network.link(), messages)
    job = [values_query, "--stream", source, "--producers", 1, "--out", "out", *STATE]
    with millrace.start_node(*job) as node:
        writer.send_until(len(messages) - 1, node)
        node.wait_until(lambda: (millrace.folder / "out").stat().st_size, "a result")
        assert "another process is using this state" in millrace.run(*job, status=1).err
        node.process.terminate()
        node.finish()

    def finish(*changed):
        with millrace.start_node(*(changed or job)) as node:
            writer.finish(node)
            node.finish()
        assert windows((millrace.folder / "out").read_bytes()) == {10: [1], 20: list(range(6000))}

    return job, finish


def test_a_finished_job_changes_nothing(millrace, write, values_query):
    job = (
        values_query,
        "--stream",
        write("in.nq", events(1, 12)),
        "--out",
        "out.csv",
        "--rejects",
        "rejects.nq",
        *STATE,
    )
    millrace.run(*job)
    before = contents(millrace.folder)
    assert "has finished already" in millrace.run(*job).err
    assert contents(millrace.folder) == before
    write("in.nq", events(1, 12, 23))
    assert "what has been added to it is not read" in millrace.run(*job).err
    write("in.nq", events(2, 13))
    assert "is not the stream that the state in state was made from" in millrace.run(*job, status=1).err


def test_state_of_another_job_is_refused(millrace, write, halfway):
    job, finish = halfway
    write("other.rq", query(where="?s :other ?v"))
    write("wider.rq", query(window="RANGE PT20S STEP PT10S"))
    write("same.rq", "# A remark changes nothing.\n" + query().replace("\n", "\n  "))
    before = contents(millrace.folder)
    for changed, difference in (
        (["other.rq", *job[1:]], "another query than other.rq"),
        (["wider.rq", *job[1:]], "window 1 of query 1"),
        ([*job, "--entail", "rdfs"], "--entail of query 1 was not set, and is now rdfs"),
        ([*job, "--format", "csv"], "the format of sink 1 was jsonl, and is now csv"),
    ):
        assert difference in millrace.run(*changed, status=1).err
    assert "is of another job" in millrace.call("consume", job[2], *STATE, status=1).err
    assert contents(millrace.folder) == before
    finish("same.rq", *job[1:], "--threads", 3)


def test_damage_is_reported_and_nothing_is_destroyed(millrace, halfway):
    job, finish = halfway
    parts = next((millrace.folder / "state").glob("parts-*"))
    for path, message in (
        (parts, "is damaged"),
        (parts.with_name("checkpoint"), "is damaged"),
        (millrace.folder / "out", "changed or gone"),
    ):
        whole = path.read_bytes()
        flipped = [
            whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in (0, 12, len(whole) // 2, len(whole) - 1)
        ]
        for damaged in (*flipped, whole[:-1], b"", None):
            path.unlink() if damaged is None else path.write_bytes(damaged)
            before = contents(millrace.folder)
            said = millrace.run(*job, status=1).err
            assert said.startswith(f"{path.relative_to(millrace.folder)}: error:")
            assert message in said
            assert contents(millrace.folder) == before
        path.write_bytes(whole)
    finish()


def test_a_later_format_is_named(millrace, write, values_query):
    (millrace.folder / "state").mkdir()
    write("state/checkpoint", b"MRSTATE\n" + zlib.crc32(b"\2").to_bytes(4, "little") + b"\2")
    assert "format version 2" in millrace.run(values_query, "--stream", "-", *STATE, status=1).err


@pytest.fixture
def small_disk(tmp_path):
    """The folder `disk` on a file system of one MiB, and what makes that larger.

    The folder `roomy` is in memory too: a checkpoint that waited for a real disk might come after the job's end.
    """
    with ExitStack() as mounted:
        for name, size in (("disk", "1m"), ("roomy", "200m")):
            (folder := tmp_path / name).mkdir()
            mount = ["mount", "-t", "tmpfs", "-o", f"size={size}", name, folder]
            if subprocess.run(mount, capture_output=True).returncode != 0:
                unavailable("a file system cannot be mounted", "MILLRACE_REQUIRE_ROOT")
            mounted.callback(subprocess.run, ["umount", folder], check=True)
        yield lambda: subprocess.run(["mount", "-o", "remount,size=200m", tmp_path / "disk"], check=True)


@pytest.mark.parametrize(("state", "out"), [("disk/state", "roomy/out"), ("roomy/state", "disk/out")])
def test_a_full_disk_is_an_error_and_the_job_goes_on_later(millrace, write, small_disk, state, out):
    stream = write("in.nq", events(*range(1, 200_000)))
    job = (write("q.rq", query(window="RANGE PT50000S STEP PT25000S")), "--stream", stream)
    kept = (*job, "--out", out, "--state", state)
    for _ in range(2):
        said = run_slowly(millrace, *kept, status=1).err
        assert ("disk/" in said, "No space left on device" in said) == (True, True)
    small_disk()
    assert "resuming" in millrace.run(*kept).err
    assert_same_bytes(millrace.run(*job).out, (millrace.folder / out).read_bytes())


def test_a_bad_line_can_be_mended(millrace, write, values_query):
    text = events(*range(1, 50_000))
    job = (values_query, "--stream", write("in.nq", text), "--out", "out", *STATE)
    expected = millrace.run(*job[:3]).out
    for _ in attempts(millrace):
        write("in.nq", text.replace(event(49_000), "broken\n" + event(49_000)))
        assert "in.nq:97999:1: error" in run_slowly(millrace, *job, status=1).err
        assert "in.nq:97999:1: error" in millrace.run(*job, status=1).err
        write("in.nq", text)
        read = millrace.run(*job).stats["events"]
        assert_same_bytes(expected, (millrace.folder / "out").read_bytes())
        if read < 49_999:
            return


def test_the_kb_may_change_but_not_be_forgotten(millrace, write):
    write("q.rq", query().replace("} }", "} ?k :known ?v }"))
    job = ("q.rq", "--stream", write("in.nq", events(1, 2)), "--out", "out", *STATE)
    millrace.run(*job, "--kb", write("kb.ttl", f"<urn:k> <{EX}known> 1 ."))
    assert "it read 1 file of a KB, and now reads 0" in millrace.run(*job, status=1).err
    (millrace.folder / "out").unlink()
    said = millrace.run(*job, "--kb", write("kb.ttl", f"<urn:k> <{EX}known> 2 .")).err
    assert ("the KB has changed" in said, "out: warning: this file is not there" in said) == (True, True)


def test_a_job_that_sent_ahead_changes_only_after_a_clean_stop(millrace, write, network):
    write("q.rq", query(window="ITEM 1").replace("} }", "} ?k :known ?v }"))
    before, after = (f"#{' ' * 5000}\n<urn:k> <{EX}known> 1, {value} .\n#{' ' * 5000}" for value in (2, 3))
    source, sink = network.link(), network.link()
    job = ("q.rq", "--kb", write("kb.ttl", before), "--stream", source, "--producers", 1, "--out", sink, *STATE)
    writer = LinkWriter(network, source, [*map(event, (1, 2, 3)), "#end"])
    with millrace.start_node(*job) as node:
        writer.send_until(1, node)
    assert "with these options it might not" in millrace.run(*job, "--idle", "1s", status=1).err
    write("kb.ttl", after)
    assert "its KB has changed" in millrace.run(*job, status=1).err
    write("kb.ttl", before)
    with millrace.start_node(*job) as node:
        writer.send_until(2, node)
        node.process.terminate()
        node.finish()
    write("kb.ttl", after)
    with millrace.start_node(*job) as node:
        writer.finish(node)
        assert windows(millrace.call("consume", sink).out) == {1: [1], 2: [2], 3: [3]}
        node.finish()


def test_updates_that_undo_each_other_leave_nothing_in_the_state(millrace, write):
    write("q.rq", query(window="ITEM 1").replace("} }", "} ?k :known ?v }"))
    patch = "".join(
        f'H time "{(START + timedelta(seconds=n)).isoformat()}" .\n'
        f"A <urn:{n}> <{EX}known> {n} .\nD <urn:{n - 1}> <{EX}known> {n - 1} .\n"
        for n in range(1, 500)
    )
    found = millrace.run(
        "q.rq", "--stream", write("in.nq", events(*range(1, 500))), "--kb-updates", write("u.rdfp", patch), *STATE
    )
    assert len(windows(found.out)) == 499
    assert (millrace.folder / "state/checkpoint").read_bytes().count(b"known>\n") == 1
