"""What is counted, kept and said about time. The answers themselves are the business of tests/cases/time."""

import random
import subprocess
import time
from datetime import UTC, datetime

import pytest

from support.answers import assert_same_bytes, json_lines, time_of
from support.readings import EX, GENERATED_AT, XSD, event, events, quad, query, stamp, windows
from support.sockets import send


def test_a_late_event_is_counted_kept_and_explained(millrace, values_query, write):
    stream = write("s.nq", events(1, 15, 8, 9, 16))
    outcome = millrace.run(values_query, "--stream", stream, "--rejects", "late.nq")
    assert windows(outcome.out) == {10: [1], 20: [15, 16]}
    assert outcome.stats["late"] == 2
    assert outcome.err.count("--lateness") == 1
    kept = [line for line in (millrace.folder / "late.nq").read_text().splitlines() if not line.startswith("#")]
    assert kept == events(8, 9).splitlines()


def test_sort_orders_a_file_first(millrace, values_query, write):
    outcome = millrace.run(values_query, "--stream", write("s.nq", events(25, 1, 15, 8)), "--sort")
    assert windows(outcome.out) == {10: [1, 8], 20: [15], 30: [25]}
    assert outcome.stats["late"] == 0


def test_max_ahead_is_off_for_files_unless_given(millrace, values_query, write):
    future = 150 * 365 * 86_400
    job = (values_query, "--stream", write("s.nq", events(1, future)))
    assert windows(millrace.run(*job).out) == {10: [1], future: [future]}
    assert "--max-ahead" in millrace.run(*job, "--max-ahead", "1h", status=1).err


def test_numbers_that_look_like_seconds_get_one_warning(millrace, values_query, write):
    def numbered(second):
        return f'<{EX}event/{second}> <{GENERATED_AT}> "{1_704_067_200 + second}"^^<{XSD}long> .\n'

    job = (values_query, "--stream", write("s.nq", "".join(numbered(n) + quad(n, f'"{n}"') for n in (1, 2, 11))))
    assert millrace.run(*job).err.count("--time-unit") == 1
    told = millrace.run(*job, "--time-unit", "s")
    assert windows(told.out) == {10: [1, 2], 20: [11]}
    assert "--time-unit" not in told.err


@pytest.mark.parametrize(
    ("unit", "spellings"),
    [
        ("s", ["1704067201", "+1704067201", "1704067201.0", "1.704067201e9", "1704067201".zfill(19)]),
        ("ms", ["1704067201000", "1704067201000".zfill(18)]),
        ("us", ["1704067201000000"]),
        ("ns", ["1704067201000000000"]),
    ],
)
def test_a_number_is_the_same_time_however_it_is_written(either, write, unit, spellings):
    def run(texts, **more):
        stream = "".join(
            f'<{EX}event/{n}> <{GENERATED_AT}> "{text}" .\n' + quad(n, '"1"') for n, text in enumerate(texts)
        )
        job = (write("q.rq", query(window="ITEM 1")), "--stream", write("s.nq", stream), "--time-unit", unit)
        return either.run(*job, **more)

    times = [time_of(table) for table in json_lines(run(spellings).out)]
    assert times == [datetime(2024, 1, 1, 0, 0, 1, tzinfo=UTC)] * len(spellings)
    assert "2199" in run(["9" * 19 if unit == "ns" else "9" * 18], status=1).err


def test_a_result_leaves_while_the_pipe_is_open(millrace, values_query):
    with millrace.start_node(values_query, "--stream", "-", stdin=subprocess.PIPE) as node:
        # An event in a pipe is known to be whole only when the next one starts.
        node.process.stdin.write((event(1) + event(11) + stamp("heartbeat", 12)).encode())
        node.process.stdin.flush()
        node.wait_until(lambda: node.out.endswith(b"\n"), "the first result")
        assert windows(node.out) == {10: [1]}
        node.process.stdin.close()
        assert windows(node.finish().out) == {10: [1], 20: [11]}


def test_an_empty_stream_gives_nothing(millrace, values_query, write):
    outcome = millrace.run(values_query, "--stream", write("s.nq", ""))
    assert (outcome.out, outcome.stats["events"]) == (b"", 0)


OWN_TIME = f'<{EX}event/a> <{EX}at> "2024-01-01T00:00:02Z" .\n'


@pytest.mark.parametrize(
    ("before", "after", "options", "expected"),
    [
        (stamp("a", 61), OWN_TIME + quad("a", '"2"'), ("--time-property", f"{EX}at"), {10: [2]}),
        (stamp("a", 61), quad("a", "broken") + event(3), ("--on-error", "skip"), {10: [3]}),
    ],
    ids=["a better timestamp follows", "the event turns out to be broken"],
)
def test_a_pause_in_a_pipe_changes_no_result(millrace, values_query, before, after, options, expected):
    options = ("--stream", "-", "--stream-format", "nquads", *options)
    with millrace.start_node(values_query, *options, stdin=subprocess.PIPE) as node:
        node.process.stdin.write(before.encode())
        node.process.stdin.flush()
        time.sleep(0.5)
        node.process.stdin.write(after.encode())
        node.process.stdin.close()
        assert windows(node.finish().out) == expected


def test_events_may_come_in_any_order_inside_an_open_window(millrace, values_query, write):
    numbers = random.Random(1).sample(range(3000), 3000)
    stream = write("s.nq", "".join(event(1 + n / 1000, f'"{n}"', name=n) for n in numbers))
    outcome = millrace.run(values_query, "--stream", stream)
    assert windows(outcome.out) == {10: sorted(numbers)}
    assert outcome.stats["late"] == 0


@pytest.mark.parametrize("window", ["RANGE PT10S STEP PT2S", "RANGE PT5S", "ITEM 7 STEP 3", "RANGE TRIPLES 9", "NOW"])
def test_a_stream_shuffled_within_the_lateness_gives_the_same_bytes(millrace, write, window):
    rng = random.Random(2)
    seconds = [n / 4 for n in range(1500)]
    shuffled = sorted(seconds, key=lambda second: second + rng.uniform(0, 6))
    copying = write("q.rq", query("CONSTRUCT { ?s :was ?v }", window=window))

    def run(order, *options):
        stream = write("s.nq", "".join(event(second, f'"{second}"') for second in order))
        return millrace.run(copying, "--stream", stream, *options)

    outcome = run(shuffled, "--lateness", "6s")
    assert_same_bytes(run(seconds).out, outcome.out)
    assert outcome.stats["late"] == 0
    assert run(shuffled).stats["late"] > 0


def test_a_gap_of_a_year_costs_nothing_along_a_chain(millrace, write):
    year = 365 * 86_400
    up = query("REGISTER RSTREAM :up AS CONSTRUCT { ?s :value ?v }", window="RANGE 2ms STEP 1ms")
    down = query(window="RANGE 1ms STEP 1ms").replace("ON :s", "ON :up")
    outcome = millrace.run(write("up.rq", up), write("down.rq", down), "--stream", write("s.nq", events(1, year)))
    assert windows(outcome.out) == {1: [1], 1.001: [1], year: [year], year + 0.001: [year]}
    assert outcome.stats["evaluations"] == 8


@pytest.mark.parametrize("other", ["ITEM 1", "ALL", "TRIPLES 1"])
def test_a_gap_costs_nothing_beside_a_window_that_stays_full(millrace, write, other):
    year = 365 * 86_400
    text = query("SELECT DISTINCT ?v", "?s :value ?v } WINDOW :other { ?s :value ?v", "RANGE 1s STEP 1s")
    text = text.replace("WHERE", f"FROM NAMED WINDOW :other ON :s [{other}] WHERE")
    outcome = millrace.run(write("q.rq", text), "--stream", write("s.nq", events(1, year)))
    assert windows(outcome.out) == {1: [1], year: [year]}
    assert outcome.stats["evaluations"] < 10


def test_report_empty_writes_every_window(millrace, values_query, write):
    out = millrace.run(values_query, "--stream", write("s.nq", events(1, 31)), "--report-empty").out
    assert windows(out) == {10: [1], 20: [], 30: [], 40: [31], 50: []}


def test_idle_closes_a_window_around_the_last_event_of_a_pipe(millrace, values_query):
    with millrace.start_node(values_query, "--stream", "-", "--idle", "50ms", stdin=subprocess.PIPE) as node:
        node.process.stdin.write(events(1, 10).encode())
        node.process.stdin.flush()
        node.wait_until(lambda: node.out.endswith(b"\n"), "the result")
        assert windows(node.out) == {10: [1, 10]}
        node.process.stdin.write(quad(10, '"more of it"').encode())
        node.process.stdin.close()
        assert "--idle moved the stream's time on" in node.finish().err


SMALL = query("CONSTRUCT { ?s :value ?v }", "?s :value ?v FILTER (?v < 5)")


def stamps_of(output):
    """The second of each timestamp in N-Quads, and whether it is a heartbeat's."""
    lines = [line for line in output.decode().splitlines() if GENERATED_AT in line]
    return [(int(line.split('"')[1][-3:-1]), "heartbeat" in line) for line in lines]


@pytest.mark.parametrize("pace", [(), ("--batch-triples", 1, "--threads", 3)], ids=str)
def test_heartbeats_stand_in_for_evaluations_without_results(millrace, write, pace):
    job = (write("q.rq", SMALL), "--stream", write("s.nq", events(1, 11, 21, 31)))
    assert stamps_of(millrace.run(*job, *pace).out) == [(10, False)]
    assert stamps_of(millrace.run(*job, *pace, "--heartbeats").out) == [(10, False), (20, True), (30, True), (40, True)]


def test_heartbeats_close_the_windows_at_the_far_end_of_a_pipe(millrace, network, values_query, write):
    source = network.endpoint()
    with (
        millrace.start_node(write("q.rq", SMALL), "--stream", source, "--heartbeats", stdout=subprocess.PIPE) as first,
        millrace.start_node(values_query, "--stream", "-", stdin=first.process.stdout, name="second") as second,
    ):
        send(network.producer(source), event(1), event(11))
        second.wait_until(lambda: second.out.endswith(b"\n"), "the result")
        assert windows(second.out) == {10: [1]}


def plain(*values):
    return "".join(f'<{EX}reading> <{EX}value> "{value}" .\n' for value in values)


def values_of(output):
    return [sorted(row["v"]["value"] for row in table["results"]["bindings"]) for table in json_lines(output)]


def test_arrival_time_makes_an_event_of_each_plain_line_of_a_pipe(millrace, write):
    pairs = write("q.rq", query(window="ITEM 2 STEP 2"))
    before = datetime.now(UTC)
    with millrace.start_node(pairs, "--stream", "-", "--arrival-time", stdin=subprocess.PIPE) as node:
        node.process.stdin.write(plain("a", "b", "c", "d").encode())
        node.process.stdin.flush()
        node.wait_until(lambda: node.out.count(b"\n") == 2, "two results")
        assert values_of(node.out) == [["a", "b"], ["c", "d"]]
        assert all(before <= time_of(table) <= datetime.now(UTC) for table in json_lines(node.out))


def test_arrival_time_ignores_timestamps_and_needs_none(millrace, write):
    stream = event(30) + event(1) + quad("bare", '"x"') + plain("y") + stamp("heartbeat", 2)
    outcome = millrace.run(write("q.rq", query(window="ITEM 1")), "--stream", write("s.nq", stream), "--arrival-time")
    assert values_of(outcome.out) == [["30"], ["1"], ["x"], ["y"]]


def test_a_broken_plain_line_costs_only_itself(millrace, write):
    stream = write("s.nt", plain("a") + f'<{EX}reading> <{EX}value> "broken\n' + plain("b"))
    job = (write("q.rq", query(window="ITEM 1")), "--stream", stream, "--on-error", "skip")
    outcome = millrace.run(*job, "--arrival-time")
    assert (values_of(outcome.out), outcome.stats["rejected"]) == ([["a"], ["b"]], 1)


def test_plain_triples_without_a_time_point_to_arrival_time(millrace, values_query, write):
    assert "--arrival-time" in millrace.run(values_query, "--stream", write("s.nt", plain("a")), status=1).err


def test_with_arrival_time_the_clock_closes_windows(millrace, network, write):
    """The triples of a message are one event, so they are in the default graph, unlike metadata."""
    source = network.endpoint()
    reading = write("q.rq", f"SELECT ?v FROM STREAM <{EX}s> [RANGE 100ms STEP 100ms] {{ ?s <{EX}value> ?v }}")
    with millrace.start_node(reading, "--stream", source, "--arrival-time") as node:
        send(network.producer(source), plain("a", "b") + f"<{EX}other> <{EX}value> 'c' .")
        node.wait_until(lambda: node.out.endswith(b"\n"), "the result")
        assert values_of(node.out) == [["a", "b", "c"]]


def test_the_sender_cuts_message_windows(millrace, network, write):
    source = network.endpoint()
    with millrace.start_node(write("q.rq", query(window="MESSAGE")), "--stream", source) as node:
        send(network.producer(source), events(2, 1), stamp("heartbeat", 3), plain("a", "b"), event(4))
        node.wait_until(lambda: node.out.count(b"\n") == 3, "three results")
    assert values_of(node.out) == [["1", "2"], ["a", "b"], ["4"]]
    assert [time_of(table).second for table in json_lines(node.out)] == [2, 3, 4]


def test_a_message_of_plain_triples_needs_no_time(millrace, network, write):
    source = network.endpoint()
    with millrace.start_node(write("q.rq", query(window="MESSAGE")), "--stream", source, "--producers", 1) as node:
        send(network.producer(source), plain("a", "b"), f"PREFIX : <{EX}> :r :value 'c', 'd' .", "#end")
        assert values_of(node.finish().out) == [["a", "b"], ["c", "d"]]
