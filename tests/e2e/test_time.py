"""What is counted, kept and said about time. The answers themselves are the business of tests/cases/time."""

import random
import subprocess
import time

import pytest

from support.readings import EX, GENERATED_AT, XSD, event, events, quad, stamp, windows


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
