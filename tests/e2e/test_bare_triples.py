"""--event-end: triples with no graph become events, and no query sees a part of one."""

import gzip
import itertools
import random
import signal
import subprocess
import time
from collections import Counter
from dataclasses import dataclass

import pytest

from support.answers import assert_same_bytes, json_lines, time_of
from support.link import LinkWriter, messages_of
from support.networks import toml
from support.readings import EX, GENERATED_AT, START, query, windows
from support.slow_motion import interrupted_runs
from support.sockets import send
from test_kafka import partitioned, put  # noqa: F401
from test_recovery import STATE, interrupted

END = f"{EX}end"
EVERYTHING = query("SELECT ?g ?s ?p ?o", "GRAPH ?g { ?s ?p ?o }", "ITEM 1")


def milliseconds(second):
    return str(int(START.timestamp() + second) * 1000)


def spelled(term):
    return {"uri": "<{}>", "literal": '"{}"', "bnode": "_:{}"}[term["type"]].format(term["value"])


@dataclass(frozen=True)
class Form:
    """A way to write events as bare triples. An event is its second and its values."""

    name: str
    event_end: str

    @property
    def option(self):
        return ("--event-end", self.event_end)

    def triples(self, second, values):
        subject = f"<{EX}e{second}>"
        data = [(f"_:r{second}", f"<{EX}value>", f'"{value}"') for value in values]
        stamp = (subject, f"<{GENERATED_AT}>", f'"{milliseconds(second)}"')
        return {
            "timestamp": [stamp, *data],
            "marker": [*data[:1], stamp, *data[1:], (subject, f"<{END}>", '"yes"')],
            "time last": [*data, stamp],
            "n3t": data,
        }[self.name]

    def lines(self, events):
        return [
            " ".join(triple) + (f' "{milliseconds(second)}"\n' if self.name == "n3t" else " .\n")
            for second, values in events.items()
            for triple in self.triples(second, values)
        ]

    def text(self, events):
        return "".join(self.lines(events))

    def graph(self, second):
        if self.name == "n3t":
            return f"<urn:millrace:event:2024-01-01T{time.strftime('%H:%M:%S', time.gmtime(second))}Z>"
        return f"<{EX}e{second}>"

    def expected(self, events):
        """What EVERYTHING gives."""
        return [
            (second, {(self.graph(second), *triple) for triple in self.triples(second, values)})
            for second, values in events.items()
        ]


TIMESTAMP, MARKER = Form("timestamp", "timestamp"), Form("marker", END)
TIME_LAST, N3T = Form("time last", GENERATED_AT), Form("n3t", "timestamp")
FEW = {1: [1, 2, 3], 2: [4], 11: [5, 6], 12: [7, 8, 9], 21: [10]}


@pytest.fixture(params=[TIMESTAMP, MARKER, TIME_LAST, N3T], ids=lambda form: form.name)
def form(request):
    return request.param


@pytest.fixture
def everything(write):
    return write("everything.rq", EVERYTHING)


def seen(output):
    return [
        (
            (time_of(table) - START).total_seconds(),
            {tuple(spelled(row[name]) for name in "gspo") for row in table["results"]["bindings"]},
        )
        for table in json_lines(output)
    ]


def random_events(count, seed=1):
    chance, values = random.Random(seed), itertools.count()
    return {second: [next(values) for _ in range(chance.randint(1, 6))] for second in range(1, count + 1)}


def cut_at_random(lines, seed):
    cuts = sorted(random.Random(seed).sample(range(1, len(lines)), len(lines) // 3))
    return ["".join(lines[begin:end]) for begin, end in itertools.pairwise([0, *cuts, len(lines)])]


def without(events, *seconds):
    return {second: values for second, values in events.items() if second not in seconds}


def feed(node, lines):
    node.process.stdin.write("".join(lines).encode())
    node.process.stdin.flush()


def test_each_event_has_its_triples_its_name_and_its_time(either, write, everything, form):
    outcome = either.run(everything, "--stream", write("in", form.text(FEW)), *form.option)
    assert seen(outcome.out) == form.expected(FEW)
    assert (outcome.stats["events"], outcome.stats["triples"]) == (len(FEW), len(form.lines(FEW)))


def test_windows_hold_whole_events_of_which_the_query_needs_little(either, write, values_query, form):
    outcome = either.run(values_query, "--stream", write("in.nt", form.text(FEW)), *form.option)
    assert windows(outcome.out) == {10: [1, 2, 3, 4], 20: [5, 6, 7, 8, 9], 30: [10]}


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", ["in.nt", "in.nt.gz", "-"])
def test_events_span_the_blocks_of_a_file(millrace, write, everything, form, name, threads):
    events = random_events(3000) | {1500: range(20_000)}
    text = form.text(events).encode()
    stream = name if name == "-" else write(name, gzip.compress(text, 1) if name.endswith(".gz") else text)
    outcome = millrace.run(everything, "--stream", stream, *form.option, "--threads", threads, stdin=text)
    assert seen(outcome.out) == form.expected(events)


@pytest.mark.parametrize("name", ["in.ttl", "in.jelly"])
def test_other_syntaxes(millrace, write, everything, name):
    events = random_events(1500)
    if name == "in.jelly":
        millrace.call("convert", write("in.nt", MARKER.text(events)), name, "--physical-type", "triples")
    else:
        write(name, MARKER.text(events))
    assert seen(millrace.run(everything, "--stream", name, "--event-end", ":end").out) == MARKER.expected(events)


def test_events_span_messages_and_so_do_their_blank_nodes(either, network, everything, form):
    events = random_events(60)
    with either.start_node(
        everything, "--stream", source := network.endpoint(), "--producers", 1, *form.option
    ) as node:
        send(network.producer(source), *cut_at_random(form.lines(events), 1), "#end")
        assert seen(node.finish().out) == form.expected(events)


def test_each_partition_has_its_own_open_event(millrace, partitioned, everything, form):  # noqa: F811
    events = random_events(12)
    parts = [form.lines({second: events[second] for second in range(first, 13, 4)}) for first in range(1, 5)]
    with millrace.start_node(everything, "--stream", partitioned, "--producers", 1, *form.option) as node:
        for half in (slice(4), slice(4, None)):
            for partition, lines in enumerate(parts):
                put(partitioned, partition, *lines[half])
        put(partitioned, 0, "#end")
        assert seen(node.finish().out) == form.expected(events)


def test_messages_of_different_scopes_have_different_blank_nodes(millrace, network, write):
    nodes = write("nodes.rq", query("SELECT (COUNT(DISTINCT ?s) AS ?v)", "?s :value ?value"))
    with millrace.start_node(nodes, "--stream", source := network.endpoint(), "--producers", 1, *MARKER.option) as node:
        text = MARKER.text({1: [1]})
        send(
            network.producer(source), text, "#scope a\n" + text, "#scope b\n" + text, "#scope a\n" + text, text, "#end"
        )
        assert windows(node.finish().out) == {10: [3]}


def test_only_another_instant_ends_an_event(millrace, write):
    text = f"""PREFIX : <{EX}>
        :a :at "2024-01-01T00:00:01Z" ; :value 1 .   :b :at "2024-01-01T02:00:01+02:00" ; :value 2 .
        :c :at "2024-01-01T00:00:02Z" ; :value 3 .   :tick :at "2024-01-01T00:00:03Z" ."""
    job = (write("q.rq", query(window="ITEM 1")), "--stream", write("in.ttl", text), "--time-property", ":at")
    outcome = millrace.run(*job, *TIMESTAMP.option)
    assert windows(outcome.out) == {1: [1, 2], 2: [3]}
    assert outcome.stats["events"] == 2  # The last is a heartbeat.


def test_events_out_of_order_are_late_or_sorted(millrace, write, everything, form):
    job = (everything, "--stream", write("in", form.text({second: FEW[second] for second in (1, 11, 2, 12, 21)})))
    assert seen(millrace.run(*job, *form.option, "--rejects", "late").out) == form.expected(without(FEW, 2))
    assert (millrace.folder / "late").read_text().split("\n", 1)[1].count("\n") == len(form.lines({2: FEW[2]}))
    assert seen(millrace.run(*job, *form.option, "--sort").out) == form.expected(FEW)
    assert seen(millrace.run(*job, *form.option, "--lateness", "9s").out) == form.expected(FEW)


def test_a_marker_needs_no_timestamp_with_arrival_time(millrace, write, everything):
    text = "".join(line for line in MARKER.lines(FEW) if GENERATED_AT not in line)
    found = seen(millrace.run(everything, "--stream", write("in", text), *MARKER.option, "--arrival-time").out)
    assert [len(triples) for _, triples in found] == [len(values) + 1 for values in FEW.values()]


def test_an_event_with_no_end_is_reported_and_kept(millrace, write, everything):
    whole, rest = MARKER.lines(FEW), MARKER.lines({22: [11, 12]})[:-1]
    job = (everything, "--stream", write("in.nt", "".join(whole + rest)), *MARKER.option)
    stopped = millrace.run(*job, status=1)
    assert stopped.err.startswith(f"in.nt:{len(whole) + 1}:1: error: the event that begins here has no end")
    skipped = millrace.run(*job, "--on-error", "skip", "--rejects", "rejects")
    assert seen(stopped.out) == seen(skipped.out) == MARKER.expected(FEW)
    assert "has no end" in skipped.err
    assert (millrace.folder / "rejects").read_text().splitlines(True)[1:] == rest


def test_a_broken_line_costs_its_whole_event(millrace, write, everything, form):
    lines = form.lines(FEW)
    at = next(number for number, line in enumerate(lines) if '"8"' in line)
    lines[at] = lines[at].replace('value> "8"', "value> ?")
    job = (everything, "--stream", write("in.nt", "".join(lines)), *form.option)
    assert millrace.run(*job, status=1).err.startswith(f"in.nt:{at + 1}:")
    outcome = millrace.run(*job, "--on-error", "skip", "--rejects", "rejects")
    assert seen(outcome.out) == form.expected(without(FEW, 12))
    assert outcome.stats["rejected"] == 1
    assert (millrace.folder / "rejects").read_text().count(f"{EX}value") == 3


def test_a_broken_line_between_two_times_costs_both_events(millrace, write, everything):
    text = N3T.text(FEW).replace('value> "7"', "value> ?")
    outcome = millrace.run(everything, "--stream", write("in.nt", text), *N3T.option, "--on-error", "skip")
    assert seen(outcome.out) == N3T.expected(without(FEW, 11, 12))


VALUE, STAMP, MARK = f'_:r <{EX}value> "1" .\n', f'<{EX}e> <{GENERATED_AT}> "{{}}" .\n', f'<{EX}e> <{END}> "yes" .\n'


@pytest.mark.parametrize(
    ("text", "option", "line", "message"),
    [
        (VALUE + STAMP.format(1), TIMESTAMP.option, 1, "this triple comes before any timestamp"),
        (STAMP.format(1) + VALUE + STAMP.format("noon"), TIMESTAMP.option, 3, '"noon" is not an xsd:dateTime'),
        (STAMP.format(1) + VALUE.replace(" .", f" <{EX}g> ."), TIMESTAMP.option, 2, f"is in the graph <{EX}g>"),
        (VALUE + MARK, MARKER.option, 1, "that begins here has no timestamp"),
        (STAMP.format(1) + STAMP.format(2) + MARK, MARKER.option, 2, 'the timestamp "2" differs from'),
        (VALUE.replace(" .", ' "noon"'), N3T.option, 1, '"noon" is not an xsd:dateTime'),
        (VALUE.replace('"1" .', '1^^int "5"'), N3T.option, 1, "this is not the IRI of a datatype"),
        (N3T.text(FEW), (), 1, "use --event-end timestamp"),
        (VALUE, (), 1, "--event-end says what ends an event"),
    ],
    ids=range(9),
)
def test_an_error_has_its_place_and_its_cause(millrace, write, everything, text, option, line, message):
    err = millrace.run(everything, "--stream", write("in.nq", text), *option, status=1).err
    assert err.startswith(f"in.nq:{line}:")
    assert message in err


def test_a_word_that_is_no_end_is_refused(millrace, everything):
    assert "the word timestamp or" in millrace.run(everything, "--stream", "-", "--event-end", "time", status=2).err


def test_an_event_that_does_not_end_meets_a_limit(millrace, write, everything, form):
    events = FEW | {11: range(9000)}
    job = (everything, "--stream", write("in.nt", form.text(events)), *form.option, "--max-message", "64KiB")
    assert "has not ended after 64" in millrace.run(*job, status=1).err
    outcome = millrace.run(*job, "--on-error", "skip")
    assert seen(outcome.out) == form.expected(without(FEW, 11))
    assert outcome.stats["rejected"] == 1


def test_a_new_timestamp_closes_windows_at_once(millrace, values_query):
    with millrace.start_node(values_query, "--stream", "-", *TIMESTAMP.option, stdin=subprocess.PIPE) as node:
        feed(node, TIMESTAMP.lines({1: [1], 11: []}))
        node.wait_until(lambda: node.out.endswith(b"\n"), "the first window")
        assert windows(node.out) == {10: [1]}


@pytest.mark.parametrize("form", [TIMESTAMP, N3T], ids=["timestamp", "n3t"])
def test_idle_waits_for_the_next_timestamp(millrace, everything, form):
    lines = form.lines({1: [1], 2: [2, 3]})
    with millrace.start_node(
        everything, "--stream", "-", *form.option, "--idle", "10ms", stdin=subprocess.PIPE
    ) as node:
        feed(node, lines[:-1])
        node.wait_until(lambda: "--idle waits for the last event" in node.err, "the note")
        feed(node, lines[-1:])
        node.process.stdin.close()
        assert seen(node.finish().out) == form.expected({1: [1], 2: [2, 3]})


def test_an_event_that_idle_overtakes_is_late_as_a_whole(millrace, write):
    lines = MARKER.lines({9: [1], 10: [2, 3]})
    job = (write("q.rq", query()), "--stream", "-", *MARKER.option, "--idle", "10ms", "--rejects", "rejects")
    with millrace.start_node(*job, stdin=subprocess.PIPE) as node:
        feed(node, lines[:-2])
        node.wait_until(lambda: node.out, "the window")
        feed(node, lines[-2:])
        node.process.stdin.close()
        assert windows(node.finish().out) == {10: [1]}
    assert (millrace.folder / "rejects").read_text().splitlines(True)[1:] == lines[-4:]


def halfway(form):
    """The lines of FEW, cut inside the event of second 12."""
    lines = form.lines(FEW)
    cut = next(number for number, line in enumerate(lines) if '"8"' in line)
    return lines[:cut], lines[cut:]


def test_a_stop_shows_no_half_and_says_so(millrace, everything, form):
    with millrace.start_node(everything, "--stream", "-", *form.option, stdin=subprocess.PIPE) as node:
        feed(node, halfway(form)[0])
        node.wait_until(lambda: node.out.count(b"\n") == 3, "three events")
        node.process.terminate()
        outcome = node.finish()
    assert seen(outcome.out) == form.expected(without(FEW, 12, 21))
    assert "the last event had not ended" in outcome.err


def interrupt(program, job, give, signal_number):
    """Ends a job once a checkpoint has the three whole events that `give` brings."""
    out, checkpoint = program.folder / "out", program.folder / "state/checkpoint"
    with program.start_node(*job, stdin=subprocess.PIPE) as node:
        give(node)
        node.wait_until(lambda: out.exists() and out.read_bytes().count(b"\n") == 3, "three events")
        node.wait_until(lambda: checkpoint.exists() and b"_:r12" in checkpoint.read_bytes(), "a checkpoint")
        node.process.send_signal(signal_number)
        node.finish(0 if signal_number == signal.SIGTERM else -signal_number)


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize("starts_again", [True, False])
def test_a_pipe_is_resumed_inside_an_event(millrace, everything, form, signal_number, starts_again):
    before, after = halfway(form)
    job = (everything, "--stream", "-", *form.option, "--out", "out", *STATE, "--checkpoint-every", "10ms")
    interrupt(millrace, job, lambda node: feed(node, before), signal_number)
    has_gap = signal_number == signal.SIGKILL and not starts_again
    outcome = millrace.run(*job, stdin="".join(before * starts_again + after[has_gap:]).encode())
    assert seen((millrace.folder / "out").read_bytes()) == form.expected(without(FEW, 12) if has_gap else FEW)
    assert ("may have been lost" in outcome.err) == has_gap


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGTERM])
def test_a_plain_endpoint_does_not_join_what_a_gap_parts(millrace, network, everything, form, signal_number):
    before, after = halfway(form)
    source = network.endpoint("tcp")
    job = (everything, "--stream", source, "--producers", 1, *form.option, "--out", "out", "--rejects", "rejects")
    job += (*STATE, "--checkpoint-every", "10ms")
    interrupt(millrace, job, lambda _: send(network.producer(source), "".join(before)), signal_number)
    with millrace.start_node(*job) as node:
        send(network.producer(source), "".join(after[1:]), "#end")
        assert "may have been lost" in node.finish().err
    assert seen((millrace.folder / "out").read_bytes()) == form.expected(without(FEW, 12))
    assert (millrace.folder / "rejects").read_text().count(f"{EX}value") == 2


def test_a_link_is_resumed_after_any_triple(millrace, network, everything, form):
    lines = form.lines(FEW)
    found = interrupted(millrace, network, (everything, *form.option), [*lines, "#end"], range(1, len(lines) + 1))
    assert seen(found) == form.expected(FEW)


@pytest.mark.parametrize("name", ["in.nt", "in.nt.gz"])
def test_a_file_is_resumed(millrace, write, form, name):
    events = random_events(50_000)
    # One bad triple comes before the interruptions, and one after them.
    text = form.text(events).replace('value> "9000"', "value> ?").replace('value> "160000"', "value> ?").encode()
    assert text.count(b"value> ?") == 2
    sums = write("sums.rq", query("SELECT (COUNT(*) AS ?v)", "GRAPH ?g { ?s :value ?value }"))
    stream = write(name, gzip.compress(text, 1) if name.endswith(".gz") else text)
    job = (sums, "--stream", stream, *form.option, "--on-error", "skip")
    expected = millrace.run(*job, "--rejects", "expected")
    for _ in interrupted_runs(millrace, *job, "--rejects", "rejects", out="out", events=expected.stats["events"]):
        assert_same_bytes(expected.out, (millrace.folder / "out").read_bytes())
        assert_same_bytes(*((millrace.folder / each).read_bytes() for each in ("expected", "rejects")))


def test_state_is_refused_with_another_end(millrace, write, everything):
    job = (everything, "--stream", write("in.nt", MARKER.text(FEW)), "--out", "out", *STATE)
    millrace.run(*job, *MARKER.option)
    assert "--event-end" in millrace.run(*job, *TIMESTAMP.option, status=1).err
    assert "--event-end" in millrace.run(*job, status=1).err


def test_produce_sends_an_event_to_a_message(millrace, network, write, everything, form):
    messages = messages_of(millrace, network, write("in.nt", form.text(FEW)), *form.option)
    assert [message.count(b"\n") - 1 for message in messages[:-1]] == [len(form.triples(*each)) for each in FEW.items()]
    writer = LinkWriter(network, source := network.link(), messages)
    with millrace.start_node(everything, "--stream", source, "--producers", 1, *form.option) as node:
        writer.finish(node)
        assert seen(node.finish().out) == form.expected(FEW)


@pytest.mark.parametrize("name", ["out.nq", "out.jelly"])
def test_convert_makes_graphs(millrace, write, everything, form, name):
    events = random_events(2000)
    millrace.call("convert", write("in.nt", form.text(events)), name, *form.option)
    assert seen(millrace.run(everything, "--stream", name).out) == form.expected(events)


def test_convert_keeps_events_of_one_name_apart(millrace, write, everything):
    text = "".join(STAMP.format(milliseconds(second)) + VALUE + MARK for second in (1, 1, 2))
    millrace.call("convert", write("in.nt", text), "out.nq", *MARKER.option)
    assert [second for second, _ in seen(millrace.run(everything, "--stream", "out.nq").out)] == [1, 1, 2]
    assert "has only triples" in millrace.call("convert", "in.nt", "out.nt", *MARKER.option, status=2).err


def test_each_stream_of_a_network_has_its_own_end(millrace, write, values_query):
    streams = [
        {"name": "a", "from": write("a.nt", MARKER.text({1: [1], 12: [4]})), "event-end": ":end"},
        {"name": "b", "from": write("b.n3t", N3T.text({2: [2, 3], 13: [5]})), "event-end": "timestamp"},
    ]
    network = write(
        "n.toml", toml(operator=[{"name": "q", "query": values_query, "reads": ["a", "b"]}], stream=streams)
    )
    assert windows(millrace.call("node", network).out) == {10: [1, 2, 3], 20: [4, 5]}


def test_yabench_s_timestamped_triples(millrace, public_data, everything):
    stream = public_data("yabench/csrbench-inputstream.n3t.gz")
    expected = Counter(
        int(line.rsplit('"', 2)[1]) for line in set(gzip.decompress(stream.read_bytes()).decode().splitlines())
    )
    tables = json_lines(millrace.run(everything, "--stream", stream, *N3T.option).out)
    assert {round(time_of(table).timestamp() * 1000): len(table["results"]["bindings"]) for table in tables} == expected
    value = {"type": "literal", "value": "92", "datatype": "http://www.w3.org/2001/XMLSchema#float"}
    assert value in [row["o"] for row in tables[0]["results"]["bindings"]]
