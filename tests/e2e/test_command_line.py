"""Commands, help, exit statuses, statistics and the terminal."""

import contextlib
import os
import re
import subprocess

import pytest

from support.answers import assert_same_bytes
from support.program import QUERIES, wait_until
from support.readings import EX, event, events, query, windows

OPTIONS = {
    "run": "--kb --graph --stream --out --stream-format --format --backend --threads --batch-triples --memory"
    " --on-error --rejects --base --stats --sort --window-closed --origin --lateness --max-ahead --time-property"
    " --time-unit --metadata-graph --shared-blank-nodes --producers --wait-for --max-message --max-term"
    " --max-nesting --no-optimize --idle --arrival-time --report-empty --heartbeats --profile",
    "produce": "--to --speed",
    "consume": "--help",
    "explain": "--kb",
    "convert": "--from --to --physical-type --names --prefixes --datatypes --frame-size --grouped",
    "generate": "--events --unrelated --seed",
    "doctor": "--help",
}


def test_help_lists_the_commands(millrace):
    assert set(OPTIONS) <= set(millrace.call("--help").out.decode().split())


@pytest.mark.parametrize("command", OPTIONS)
def test_help_lists_the_options(millrace, command):
    assert set(OPTIONS[command].split()) <= set(re.findall(r"--[a-z-]+", millrace.call(command, "--help").out.decode()))


@pytest.mark.parametrize("args", ["", "frobnicate", "run", "produce s.nq", "consume", "generate nothing here"])
def test_a_bad_command_exits_2(millrace, write, args):
    write("s.nq", event(1))
    failure = millrace.call(*args.split(), status=2)
    assert failure.err
    assert failure.out == b""


@pytest.mark.parametrize(
    "option",
    [
        "--frobnicate",
        "--threads 0",
        "--threads -1",
        "--threads many",
        "--batch-triples -1",
        "--backend tpu",
        "--format yaml",
        "--memory lots",
        "--lateness soon",
        "--window-closed both",
        "--on-error shrug",
    ],
)
def test_a_bad_option_is_named_and_exits_2(millrace, values_query, write, option):
    failure = millrace.call("run", values_query, "--stream", write("s.nq", event(1)), *option.split(), status=2)
    assert option.split()[0] in failure.err


def test_a_stream_with_no_source_is_bad_usage(millrace, values_query):
    assert "--stream" in millrace.run(values_query, status=2).err


def test_a_stream_is_given_by_name(millrace, values_query, write):
    stream = write("s.nq", event(1))
    assert windows(millrace.run(values_query, "--stream", f"{EX}s={stream}").out) == {10: [1]}
    assert f"{EX}other" in millrace.run(values_query, "--stream", f"{EX}other={stream}", status=2).err


def test_base_resolves_the_querys_relative_iris(millrace, write):
    job = (write("q.rq", query(where="?s <value> ?v")), "--stream", write("s.nq", event(1)))
    assert millrace.run(*job).out == b""
    assert windows(millrace.run(*job, "--base", EX).out) == {10: [1]}


def test_from_reads_the_graph_of_that_name(millrace, write):
    text = f"SELECT ?v FROM <{EX}names> FROM STREAM <{EX}s> [RANGE 10s STEP 10s] {{ ?s <{EX}value> 1 ; <{EX}name> ?v }}"
    job = (write("q.rq", text), "--stream", write("s.nq", event(1)))
    names = write("names.nt", f'<{EX}reading/1> <{EX}name> "one" .\n')
    assert windows(millrace.run(*job, "--graph", f"{EX}names={names}").out) == {10: ["one"]}
    assert f"{EX}names" in millrace.run(*job, status=1).err


def test_libraries_that_few_runs_need_are_not_loaded_at_the_start(millrace):
    needed = subprocess.run(["ldd", millrace.binary], capture_output=True, text=True, check=True).stdout
    assert "libzmq" in needed
    assert re.findall(r"lib(?:ssl|crypto|curl|raptor|rdkafka|mosquitto|icui18n)", needed) == []


def test_doctor_and_the_gpu_back_end_agree(millrace, values_query, write):
    doctor = millrace.call("doctor").out.decode()
    assert re.search(r"(?m)^back ends: cpu(, cuda)?$", doctor)
    verdict = re.search(r"(?m)^gpu: (usable|not usable: .+)$", doctor)[1]
    job = ("run", values_query, "--stream", write("s.nq", event(1)))
    assert windows(millrace.call(*job).out) == {10: [1]}
    forced = millrace.call(*job, "--backend", "gpu", status=0 if verdict == "usable" else 1)
    assert windows(forced.out) == ({10: [1]} if verdict == "usable" else {})


def test_auto_gives_the_same_answers_where_there_is_a_gpu(millrace, gpu, workload):
    job = workload("tweets", 1000).job("tweets-artists")
    assert_same_bytes(millrace.run(*job).out, gpu.call("run", *job, "--backend", "auto").out)


def test_explain_needs_no_data(millrace):
    text = millrace.call("explain", QUERIES / "tweets-enrich.rq").out.decode()
    for expected in ("TRIPLES 1000", "hasMatchedURI", "genre"):
        assert expected in text


def test_explain_takes_several_queries(millrace):
    paths = [QUERIES / "tweets-enrich.rq", QUERIES / "sensors-rooms.rq"]
    together = millrace.call("explain", *paths).out
    assert together == b"\n".join(f"==> {path} <==\n".encode() + millrace.call("explain", path).out for path in paths)


def test_run_points_a_plain_query_to_query(millrace, write):
    assert "millrace query" in millrace.run(write("q.rq", "SELECT * { ?s ?p ?o }"), status=1).err


def test_stats(millrace, values_query, write):
    outcome = millrace.run(values_query, "--stream", write("s.nq", events(1, 2, 11, 12, 13)))
    stats = outcome.stats
    counts = {name: stats[name] for name in ("events", "triples", "late", "rejected", "evaluations", "results")}
    assert counts == {"events": 5, "triples": 5, "late": 0, "rejected": 0, "evaluations": 2, "results": 5}
    assert stats["rows_processed"] >= 5
    assert stats["batches"]["cpu"] >= 1
    assert (stats["batches"]["gpu"], stats["peak_device_bytes"]) == (0, 0)
    assert stats["peak_memory_bytes"] > 1 << 20
    stages = ("total", "load_kb", "stream", "read", "aggregate", "encode", "execute", "format", "write")
    assert all(stats["seconds"][stage] >= 0 for stage in stages)
    latencies = [stats["latency_ms"][name] for name in ("p50", "p90", "p99", "max")]
    assert latencies == sorted(latencies)
    assert outcome.err == ""


def test_out_writes_a_file_instead(millrace, values_query, write):
    write("results.jsonl", "what an earlier run left\n" * 100)
    assert millrace.run(values_query, "--stream", write("s.nq", event(1)), "--out", "results.jsonl").out == b""
    assert windows((millrace.folder / "results.jsonl").read_bytes()) == {10: [1]}


@pytest.fixture
def terminal():
    """A pseudo-terminal's descriptor, and a function that returns all that it has shown."""
    master, slave = os.openpty()
    os.set_blocking(master, False)
    shown = bytearray()

    def read():
        with contextlib.suppress(BlockingIOError):
            shown.extend(os.read(master, 65536))
        return shown.decode(errors="replace")

    yield slave, read
    os.close(master)
    os.close(slave)


@pytest.mark.parametrize(("form", "name"), [("SELECT ?v", "table"), ("CONSTRUCT { ?s :was ?v }", "trig")])
def test_a_terminal_gets_a_format_for_people(millrace, write, terminal, form, name):
    descriptor, shown = terminal
    job = (write("q.rq", query(form)), "--stream", write("s.nq", event(1, '"visible"')))
    millrace.run(*job, stdout=descriptor)
    wait_until(lambda: "visible" in shown(), "the terminal's text")
    expected = next(line for line in millrace.run(*job, "--format", name).out.splitlines() if b"visible" in line)
    assert expected.decode() in re.sub(r"\x1b\[[\d;]*m", "", shown())


def test_long_work_shows_progress_on_a_terminal(millrace, values_query, terminal):
    descriptor, shown = terminal
    with millrace.start_node(values_query, "--stream", "-", stdin=subprocess.PIPE, stderr=descriptor) as node:
        node.process.stdin.write(events(1, 2, 11, 12).encode())
        node.process.stdin.flush()
        node.wait_until(lambda: "events" in shown(), "a progress line")
        node.process.stdin.close()
        assert windows(node.finish().out) == {10: [1, 2], 20: [11, 12]}


@pytest.mark.parametrize("option", ["--out", "--rejects", "--stats"])
def test_no_input_is_overwritten_however_it_is_named(millrace, write, option):
    kb, stream = write("kb.nt", "<a:s> <a:p> <a:o> .\n"), write("s.nq", events(1))
    reading = write("q.rq", query("SELECT ?v FROM <kb.nt>"))
    for name in ("kb.nt", "s.nq", "q.rq"):
        with (millrace.folder / "s.nq").open("rb") as redirected:
            command = millrace.command("run", reading, "--stream", "-", "--format", "jsonl", option, name)
            done = subprocess.run(command, stdin=redirected, cwd=millrace.folder, capture_output=True)
        assert (done.returncode, b"would be overwritten" in done.stderr) == (2, True)
    assert (millrace.folder / kb).read_text() == "<a:s> <a:p> <a:o> .\n"
    assert (millrace.folder / stream).read_text() == events(1)


def test_a_forgotten_kb_and_an_unused_graph_are_pointed_out(millrace, write):
    joining = write("q.rq", query(where="?s :value ?v } ?s :in ?room {"))
    said = millrace.run(joining, "--stream", write("s.nq", events(1)), "--graph", "a:g=rooms.ttl").err
    assert "q.rq:4:36: warning: this pattern reads the KB, and there is none" in said
    assert "rooms.ttl is not read, because the query has no FROM <a:g>" in said


def test_a_folder_may_have_an_equals_sign(millrace, values_query, write):
    (millrace.folder / "day=1").mkdir()
    millrace.run(values_query, "--stream", write("s.nq", events(1)), "--out", "day=1/out.jsonl")
    assert windows((millrace.folder / "day=1/out.jsonl").read_bytes()) == {10: [1]}
