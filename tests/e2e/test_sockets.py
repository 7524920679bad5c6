"""A node on ZeroMQ endpoints, with plain sockets as its peers."""

import json
import signal
import subprocess
import time

import pytest
import zmq

from support.answers import assert_same_answers, assert_same_bytes, reference_answers
from support.program import QUERIES, TIMEOUT
from support.readings import EX, GENERATED_AT, XSD, event, events, query, stamp, windows
from support.sockets import document, has_connections, receive_all, send

ENRICH = QUERIES / "tweets-enrich.rq"
DOWNSTREAM = """PREFIX schema: <http://schema.org/> PREFIX nee: <http://www.ics.forth.gr/isl/oae/core#>
SELECT ?artist (COUNT(DISTINCT ?post) AS ?posts) FROM STREAM <http://example.org/artists> [RANGE 2s STEP 1s]
WHERE { ?post schema:mentions ?entity . ?entity nee:hasMatchedURI ?artist } GROUP BY ?artist
"""


def listening(source, sink=None, producers=1, subscribers=1):
    return ("--stream", source, "--producers", producers, *(("--out", sink, "--wait-for", subscribers) if sink else ()))


@pytest.fixture
def serve(millrace, network):
    """Sends messages and #end to a node, and returns what it printed and its statistics."""

    def serve_messages(messages, *args):
        source = network.endpoint()
        with millrace.start_node(*args, *listening(source), "--stats", "stats.json") as node:
            send(network.producer(source), *messages, "#end")
            outcome = node.finish()
        outcome.stats = json.loads((millrace.folder / "stats.json").read_text())
        return outcome

    return serve_messages


def check_a_thousand_events(program, network, tweets, transport):
    messages = ["".join(lines) for lines in tweets.events()]
    messages.insert(700, "")
    messages.insert(300, f'<{EX}broken> <{EX}p> "never closed')
    source, sink = network.endpoint(transport), network.endpoint(transport)
    options = (*listening(source, sink), "--rejects", "rejects.nq", "--stats", "live.json")
    with program.start_node(ENRICH, "--kb", tweets.kb, *options) as node:
        send(network.producer(source), *messages, "#end")
        results = receive_all(network.slow_subscriber(sink), pause=0.02)
        assert node.finish().out == b""

    assert_same_answers(program.run(*tweets.job("tweets-enrich")).out, document(results))
    assert all(result.count(GENERATED_AT.encode()) == 1 for result in results)
    stats = json.loads((program.folder / "live.json").read_text())
    assert (stats["events"], stats["rejected"], stats["late"]) == (1000, 1, 0)
    comment, text = (program.folder / "rejects.nq").read_text().splitlines()
    assert comment.startswith("# ")
    assert text == messages[300]


@pytest.mark.parametrize("transport", ["tcp", "ipc"])
def test_a_thousand_events_with_a_broken_and_an_empty_message(millrace, network, workload, transport):
    check_a_thousand_events(millrace, network, workload("tweets", 1000), transport)


def test_a_thousand_events_on_the_gpu(gpu, network, workload):
    check_a_thousand_events(gpu.seeded(1), network, workload("tweets", 1000), "ipc")


@pytest.mark.parametrize("transport", ["tcp", "ipc"])
def test_a_stalled_subscriber_loses_nothing(millrace, network, values_query, transport):
    """40 MB in 10,000 evaluations is far more than the sockets' queues and buffers hold."""
    values = {10 * n: f"{n} " + "x" * 4000 for n in range(1, 10_001)}
    source, sink = network.endpoint(transport), network.endpoint(transport)
    with millrace.start_node(values_query, *listening(source, sink)) as node:
        subscriber = network.slow_subscriber(sink)
        send(network.producer(source), *(event(second, f'"{value}"') for second, value in values.items()), "#end")
        assert subscriber.poll(TIMEOUT * 1000)
        time.sleep(2)  # The stall.
        found = windows(document(receive_all(subscriber)))
        node.finish()
    assert list(found) == list(values)
    assert all(found[second] == [value] for second, value in values.items())


def test_a_subscriber_that_has_gone_holds_nothing_up(millrace, network, values_query):
    seconds = range(10, 50_001, 10)
    source, sink = network.endpoint(), network.endpoint()
    with millrace.start_node(values_query, *listening(source, sink, subscribers=2)) as node:
        staying, leaving = network.subscriber(sink), network.slow_subscriber(sink)
        send(network.producer(source), *(event(second, '"' + "x" * 1000 + '"') for second in seconds), "#end")
        leaving.recv()
        leaving.close(linger=0)
        assert list(windows(document(receive_all(staying)))) == list(seconds)
        node.finish()


def test_results_wait_for_subscribers_that_join_late(millrace, network, values_query, write):
    sink = network.endpoint()
    stream = write("s.nq", events(1, 2, 11))
    with millrace.start_node(values_query, "--stream", stream, "--out", sink, "--wait-for", 2) as node:
        first = network.subscriber(sink)
        assert not first.poll(500)
        second = network.subscriber(sink)
        for subscriber in (first, second):
            assert windows(document(receive_all(subscriber, leave=False))) == {10: [1, 2], 20: [11]}
        node.finish()  # Although both are still connected.


def test_a_result_leaves_while_the_stream_is_open(millrace, network, values_query):
    source, sink = network.endpoint(), network.endpoint()
    with millrace.start_node(values_query, *listening(source, sink)):
        producer, subscriber = network.producer(source), network.subscriber(sink)
        send(producer, event(1), event(11))
        assert windows(subscriber.recv()) == {10: [1]}
        send(producer, stamp("heartbeat", 21))
        assert windows(subscriber.recv()) == {20: [11]}


def test_the_stream_ends_after_the_last_producer(millrace, network, values_query):
    source = network.endpoint()
    with millrace.start_node(values_query, *listening(source, producers=2)) as node:
        send(network.producer(source), event(1), event(11), "#end")
        node.wait_until(lambda: node.out, "the first result")
        send(network.producer(source), event(12), "#end")
        assert windows(node.finish().out) == {10: [1], 20: [11, 12]}


def test_a_message_holds_statements_and_events_in_any_order(serve, values_query):
    lines = events(25, 1, 12, 2).splitlines(keepends=True)
    outcome = serve(["".join(lines[1::2] + lines[::2])], values_query)
    assert windows(outcome.out) == {10: [1, 2], 20: [12], 30: [25]}


def test_each_message_is_recognised_as_trig_or_nquads(serve, values_query):
    trig = f"PREFIX : <{EX}> :e {{ :r :value 2 }} :e <{GENERATED_AT}> '2024-01-01T00:00:02Z'^^<{XSD}dateTime> ."
    bare_trig = stamp("t", 4) + f"<{EX}event/t> {{ <{EX}r> <{EX}value> 4 }}"
    outcome = serve([event(1), trig, "\ufeff" + event(3).rstrip(), bare_trig, "# only a comment\n"], values_query)
    assert windows(outcome.out) == {10: [1, 2, 3, 4]}
    assert outcome.stats["rejected"] == 0


def test_a_name_that_returns_in_a_later_message_is_a_new_event(serve, values_query):
    assert windows(serve([event(1, name="a"), event(11, name="a")], values_query).out) == {10: [1], 20: [11]}


@pytest.mark.parametrize(
    ("scopes", "options", "nodes"),
    [
        (["", "", ""], (), 3),
        (["#scope a\n", "#scope b\n", "#scope a\n"], (), 2),
        (["", "", ""], ("--shared-blank-nodes",), 1),
    ],
)
def test_blank_node_scopes(serve, write, scopes, options, nodes):
    count = write("count.rq", query("SELECT (COUNT(DISTINCT ?node) AS ?v)", "?s :value ?node"))
    messages = [scope + event(second, "_:same") for second, scope in enumerate(scopes, 1)]
    assert windows(serve(messages, count, *options).out) == {10: [nodes]}


def test_a_bad_line_costs_only_its_own_event(serve, values_query):
    outcome = serve([event(1) + event(2, '"bad\\q"') + event(3), b"\xff\x00\xfe", event(4)], values_query)
    assert windows(outcome.out) == {10: [1, 3, 4]}
    assert outcome.stats["rejected"] == 2


def test_a_broken_trig_message_leaves_nothing_behind(serve, values_query):
    broken = stamp("t", 2) + f"<{EX}event/t> {{ <{EX}r> <{EX}value> 2 . <{EX}r> <{EX}value> ] }}"
    assert windows(serve([event(1), broken, event(3)], values_query).out) == {10: [1, 3]}


def test_a_clock_far_ahead_does_not_make_later_events_late(serve, values_query):
    outcome = serve([event(1), event(150 * 365 * 86_400), event(11)], values_query)
    assert windows(outcome.out) == {10: [1], 20: [11]}
    assert (outcome.stats["rejected"], outcome.stats["late"]) == (1, 0)
    assert "--max-ahead" in outcome.err


def test_on_error_stop_ends_a_node(millrace, network, values_query):
    source = network.endpoint()
    with millrace.start_node(values_query, "--stream", source, "--on-error", "stop") as node:
        send(network.producer(source), event(1, "<not an IRI>"))
        assert node.process.wait(TIMEOUT) == 1
        assert "error:" in node.err


def test_an_oversized_message_is_refused_and_the_node_goes_on(millrace, network, values_query):
    source = network.endpoint()
    with millrace.start_node(values_query, *listening(source), "--max-message", 10_000) as node:
        send(network.producer(source), event(1, '"' + "x" * 15_000 + '"'))
        node.wait_until(lambda: "--max-message" in node.err, "the refusal")
        send(network.producer(source), event(2), "#end")
        assert windows(node.finish().out) == {10: [2]}


def test_an_endpoint_in_use_is_an_error(millrace, network, values_query):
    endpoint = network.endpoint("tcp")
    network.open(zmq.PULL).bind(endpoint)
    assert endpoint in millrace.run(values_query, "--stream", endpoint, status=1).err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_signal_discards_open_windows_and_sends_no_end(millrace, network, values_query, number):
    source, sink = network.endpoint(), network.endpoint()
    with millrace.start_node(values_query, *listening(source, sink), "--stats", "stats.json") as node:
        subscriber = network.subscriber(sink)
        send(network.producer(source), event(1), event(11))
        assert windows(subscriber.recv()) == {10: [1]}
        node.process.send_signal(number)
        assert node.process.wait(TIMEOUT) in (0, 128 + number)
        assert "discard" in node.err
        assert not subscriber.poll(300)
    assert json.loads((millrace.folder / "stats.json").read_text())["events"] == 2


def test_a_signal_ends_a_node_that_waits_for_subscribers(millrace, network, values_query):
    source, sink = network.endpoint(), network.endpoint()
    with millrace.start_node(values_query, *listening(source, sink)) as node:
        producer = network.open(zmq.PUSH, immediate=1)  # Its send returns only once the node listens.
        producer.connect(source)
        send(producer, events(1, 11))
        time.sleep(0.5)
        node.process.terminate()
        assert node.process.wait(TIMEOUT) in (0, 1, 128 + signal.SIGTERM)


@pytest.mark.parametrize("speed", [(), ("--speed", 100)], ids=["at once", "paced"])
def test_produce_sends_one_event_a_message_under_one_scope(millrace, network, write, speed):
    endpoint = network.endpoint()
    receiver = network.open(zmq.PULL)
    receiver.bind(endpoint)
    with millrace.start("produce", write("s.nq", events(1, 2, 3)), "--to", endpoint, *speed) as producer:
        messages = receive_all(receiver)
        producer.finish()
    scopes, bodies = zip(*(message.decode().split("\n", 1) for message in messages), strict=True)
    assert len(set(scopes)) == 1
    assert scopes[0].startswith("#scope ")
    assert [sorted(body.splitlines()) for body in bodies] == [sorted(event(n).splitlines()) for n in (1, 2, 3)]


@pytest.mark.parametrize("transport", ["tcp", "ipc"])
def test_produce_loses_nothing_to_a_slow_receiver(millrace, network, write, transport):
    """Over ipc, ZeroMQ drops what a receiver with a full queue has not yet read when the sender disconnects."""
    endpoint = network.endpoint(transport)
    receiver = network.open(zmq.PULL, rcvhwm=1)
    receiver.bind(endpoint)
    stream = write("s.nq", "".join(event(second, '"' + "x" * 4000 + '"') for second in range(100)))
    with millrace.start("produce", stream, "--to", endpoint) as producer:
        assert len(receive_all(receiver, pause=0.005)) == 100
        producer.finish()


@pytest.mark.parametrize("name", ["tweets-enrich", "tweets-genres"])
def test_produce_and_consume_around_a_node(millrace, network, workload, name):
    tweets = workload("tweets", 1000)
    source, sink = network.endpoint("tcp"), network.endpoint("tcp")
    with (
        millrace.start("produce", tweets.stream, "--to", source, name="produce") as produce,
        millrace.start("consume", sink, name="consume") as consume,
        millrace.start_node(QUERIES / f"{name}.rq", "--kb", tweets.kb, *listening(source, sink)) as node,
    ):
        produce.finish()
        node.finish()
        assert_same_answers(millrace.run(*tweets.job(name)).out, consume.finish().out)


@pytest.fixture
def chain(millrace, workload, write):
    """The first query's arguments, the second query, and the reference's answers to the two in a row."""
    first, second = workload("tweets", 1000).job("tweets-artists"), millrace.folder / write("second.rq", DOWNSTREAM)
    between = millrace.folder / write("between.nq", reference_answers(*first))
    return first, second, reference_answers(second, "--stream", between)


def test_two_nodes_joined_by_a_pipe(millrace, chain):
    first, second, expected = chain
    between = millrace.run(*first).out
    assert all(line and not line.startswith(b"#") for line in between.splitlines())
    assert_same_answers(expected, millrace.run(second, "--stream", "-", stdin=between).out)


def test_two_nodes_joined_by_sockets(millrace, network, chain):
    first, second, expected = chain
    sink, source = network.endpoint(), network.endpoint()
    with (
        millrace.start_node(*first, "--out", sink, "--wait-for", 1, name="first") as upstream,
        millrace.start_node(second, *listening(source), name="second") as downstream,
    ):
        messages = receive_all(network.subscriber(sink))
        send(network.producer(source), *messages, "#end")
        upstream.finish()
        assert_same_answers(expected, downstream.finish().out)
    (scope,) = {message.split(b"\n")[0] for message in messages}
    assert scope.startswith(b"#scope ")


def test_a_live_run_writes_the_bytes_of_its_replay(millrace, serve, workload):
    sensors = workload("sensors", 2500)
    live = serve(["".join(lines) for lines in sensors.events()], QUERIES / "sensors-rooms.rq", "--kb", sensors.kb)
    assert_same_bytes(millrace.run(*sensors.job("sensors-rooms")).out, live.out)


def test_a_signal_finishes_what_was_received_however_slow_the_sink(millrace, network, values_query):
    source = network.endpoint("tcp")
    with millrace.start_node(values_query, "--stream", source, "--threads", 1, stdout=subprocess.PIPE) as node:
        producer = network.open(zmq.PUSH, immediate=1)
        producer.connect(source)
        send(producer, *(event(10 * n + 1, f'"{"x" * 20_000}"') for n in range(200)))
        producer.close(linger=-1)
        node.wait_until(lambda: not has_connections(source), "the last message")  # The pipe holds the node up.
        node.process.terminate()
        lines = []
        for line in node.process.stdout:
            lines.append(line)
            time.sleep(0.01)
        assert node.process.wait(TIMEOUT) == 0
    assert len(lines) == 199  # The last window was still open.


def test_produce_fails_when_its_node_goes_away(millrace, network, write):
    endpoint = network.endpoint("tcp")
    receiver = network.open(zmq.PULL)
    receiver.bind(endpoint)
    with millrace.start("produce", write("s.nq", events(1, 3, 5)), "--to", endpoint, "--speed", 1) as producer:
        receiver.recv()
        receiver.close(linger=0)
        assert producer.process.wait(TIMEOUT) == 1
        assert "went away" in producer.err
