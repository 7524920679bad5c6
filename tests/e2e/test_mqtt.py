"""MQTT as source and sink, against Mosquitto."""

import json
import signal
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress

import pytest

from support.mosquitto import Broker
from support.program import TIMEOUT, proc_value
from support.readings import EX, GENERATED_AT, event, events, query, windows
from support.server import serving

OPEN = "allow_anonymous true"
STATE = ("--state", "state")


@pytest.fixture
def start_broker(network, tmp_path):
    brokers = []

    def start(*settings):
        brokers.append(Broker(tmp_path, network.endpoint("tcp"), *settings))
        brokers[-1].start()
        return brokers[-1]

    yield start
    for each in brokers:
        each.process.kill()
        each.process.wait()


@pytest.fixture
def broker(start_broker):
    return start_broker(OPEN, "persistence true", "max_queued_messages 0")


@contextmanager
def subscribed(millrace, *args, **options):
    with millrace.start(*args, **options) as process:
        process.wait_until(lambda: "subscribed to" in process.err, "its subscription")
        yield process


def node_on(millrace, source, *options, **more):
    return subscribed(millrace, "run", "values.rq", "--stream", source, "--producers", 1, *options, name="node", **more)


def values(output):
    return [value for each in windows(output).values() for value in each]


def test_a_recording_gives_the_same_through_topics(millrace, broker, workload):
    job = workload("tweets", 1000).job("tweets-enrich")
    source, sink = broker.address("in"), broker.address("out/a b")
    with (
        subscribed(millrace, "consume", sink) as consumer,
        subscribed(millrace, "run", *job[:-1], source, "--producers", 1, "--out", sink, name="node") as node,
    ):
        millrace.call("produce", job[-1], "--to", source)
        node.finish()
        assert consumer.finish().out == millrace.run(*job).out


def test_wildcards_retained_messages_and_bad_ones(millrace, broker, values_query):
    broker.publish("home/hall/value", event(1), retain=True)
    as_json = {"@id": EX + "e3", GENERATED_AT: "2024-01-01T00:00:03Z", "@graph": {EX + "value": 3}}
    with node_on(millrace, broker.address("home/+/value/#"), "--max-message", "1K") as node:
        broker.publish("home/hall/other", event(2))
        broker.publish("home/attic/value/x/y", json.dumps(as_json), "", "nonsense", event(4, f'"{"x" * 2000}"'))
        broker.publish("home/hall/value", event(5), "#end")
        assert windows(node.finish().out) == {10: [1, 3, 5]}
        assert "message 5" in node.err
        assert "--max-message" in node.err


def test_updates_of_the_kb_come_from_a_topic(millrace, broker, write):
    text = query().replace("?s :value ?v }", "?s :value ?x } :light :colour ?v")
    job = (write("q.rq", text), "--stream", write("s.nq", events(5, 15)))
    with subscribed(millrace, "run", *job, "--kb-updates", broker.address("kb")) as node:
        broker.publish("kb", f'H time "2024-01-01T00:00:12Z" .\nA <{EX}light> <{EX}colour> "red" .\n', "#end")
        assert windows(node.finish().out) == {20: ["red"]}


def test_a_network_reads_and_writes_topics(millrace, broker, write, values_query):
    tables = [
        f'[[operator]]\nname = "values"\nquery = "{values_query}"',
        f'[[stream]]\nname = ":s"\nfrom = "{broker.address("in/#")}"\nproducers = 1',
        f'[[stream]]\nname = "values"\nto = "{broker.address("out")}"',
    ]
    broker.subscribe("reader", "out")
    with subscribed(millrace, "node", write("net.toml", "\n".join(tables))) as node:
        broker.publish("in/a", event(1), event(11), "#end")
        node.finish()
    assert windows(b"".join(broker.collect("reader"))) == {10: [1], 20: [11]}


@pytest.mark.parametrize("persists", [True, False])
def test_a_source_goes_on_after_the_brokers_restart(millrace, start_broker, values_query, persists):
    broker = start_broker(OPEN, f"persistence {str(persists).lower()}")
    broker.publish("in", event(1), retain=True)
    with node_on(millrace, broker.address("in")) as node:
        broker.publish("in", event(11))
        node.wait_until(lambda: node.out.endswith(b"\n"), "the first window")
        broker.stop()
        node.wait_until(lambda: "will keep trying" in node.err, "its warning")
        node.process.send_signal(signal.SIGSTOP)
        broker.start()
        broker.publish("in", event(12))
        node.process.send_signal(signal.SIGCONT)
        node.wait_until(lambda: "connected again" in node.err, "its return")
        broker.publish("in", event(13), "#end")
        assert values(node.finish().out) == ([1, 11, 12, 13] if persists else [1, 11, 13])
        assert ("sent meanwhile is lost" in node.err) != persists
        assert "late" not in node.err


def test_a_sink_keeps_its_results_while_the_broker_is_away(millrace, broker, values_query):
    broker.subscribe("reader", "out")
    options = ("--stream", "-", "--out", broker.address("out"), "--link-log", "2K")
    with millrace.start_node(values_query, *options, stdin=subprocess.PIPE) as node:
        node.wait_until(lambda: " as millrace" in (millrace.folder / "mosquitto.log").read_text(), "its connection")
        broker.stop()
        node.process.stdin.write(events(*range(1, 1000, 10)).encode())
        node.process.stdin.close()
        node.wait_until(lambda: "will keep trying" in node.err, "its warning")
        broker.start()
        node.finish()
    assert values(b"".join(broker.collect("reader"))) == list(range(1, 1000, 10))


@pytest.mark.parametrize("state", [STATE, ()])
def test_a_stop_saves_what_the_broker_has_not_taken_or_says_so(millrace, broker, network, values_query, state):
    broker.subscribe("reader", "out")
    job = (values_query, "--stream", (source := network.endpoint()), "--producers", 1, "--out", broker.address("out"))
    with millrace.start_node(*job, *state, "--rejects", "rejects.nq") as node:
        node.wait_until(lambda: " as millrace" in (millrace.folder / "mosquitto.log").read_text(), "its connection")
        broker.stop()
        producer = network.producer(source)
        for message in (event(1), event(11), "nonsense"):
            producer.send_string(message)
        node.wait_until(lambda: "message 3" in node.err, "the last message")
        node.process.terminate()
        if not state:
            assert "has not acknowledged the last" in node.finish(1).err
            return
        node.finish()
    broker.start()
    network.producer(source).send_string("#end")
    millrace.run(*job, *state, "--rejects", "rejects.nq")
    assert values(b"".join(broker.collect("reader"))) == [1, 11]


def test_a_stalled_reader_holds_little_and_loses_nothing(millrace, broker):
    messages = [f"{number:04} {'x' * 20_000}\n" for number in range(2000)]
    with subscribed(millrace, "consume", broker.address("t"), "--link-log", "1M", stdout=subprocess.PIPE) as consumer:
        broker.publish("t", *messages, "#end")
        consumer.wait_until(lambda: "are waiting" in consumer.err, "its warning")
        assert proc_value(consumer.process, "io", "rchar") < 10 << 20
        assert consumer.process.stdout.read().decode() == "".join(messages)
        consumer.finish()


def test_with_state_a_stop_loses_nothing(millrace, broker):
    messages = [f"{number:04} {'x' * 1000}\n" for number in range(600)]
    job = ("consume", broker.address("t"), *STATE)
    with subscribed(millrace, *job, stdout=subprocess.PIPE) as consumer:
        broker.publish("t", *messages[:400])  # More than the pipe holds, so most wait in its queue.
        consumer.process.terminate()
        first = consumer.process.stdout.read()
        consumer.finish()
    broker.publish("t", *messages[400:], "#end")
    assert len(first) < 300_000
    assert (first + millrace.call(*job).out).decode() == "".join(messages)


def test_with_state_a_crash_keeps_the_subscription(millrace, broker, values_query):
    with node_on(millrace, broker.address("in"), *STATE) as node:
        assert "a crash loses what has come" in node.err
        node.wait_until(lambda: (millrace.folder / "state" / "checkpoint").exists(), "a checkpoint")
    broker.publish("in", event(1), "#end")
    assert values(millrace.run(values_query, "--stream", broker.address("in"), "--producers", 1, *STATE).out) == [1]


def test_passwords_and_rights(millrace, start_broker, write, values_query):
    subprocess.run(["mosquitto_passwd", "-c", "-b", millrace.folder / "users", "ann", "se cret=#"], check=True)
    broker = start_broker("password_file users", "acl_file " + write("rights", "user ann\ntopic readwrite in\n"))
    good = ("--mqtt-settings", write("good", "# Ann\r\nusername = ann\r\npassword = se cret=#\r\n"))
    wrong = ("--mqtt-settings", write("wrong", "username=ann\npassword=guess"))
    stream = write("s.nq", events(1, 2))
    for settings in ((), wrong):
        err = millrace.call("consume", broker.address("in"), *settings, status=1).err
        assert "refuses the connection: Not authorized" in err
        assert "guess" not in err
    err = millrace.call("produce", stream, "--to", broker.address("other"), *good, status=1).err
    assert "refuses a message: Not authorized" in err
    with node_on(millrace, broker.address("in"), *good) as node:
        millrace.call("produce", stream, "--to", broker.address("in"), *good)
        assert values(node.finish().out) == [1, 2]


def test_tls(millrace, network, start_broker, write, values_query):
    host = network.endpoint("tcp").removeprefix("tcp://").split(":")[0]
    (millrace.folder / "keys").mkdir()
    for name, address in (("broker", host), ("stranger", "127.0.0.2")):
        command = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} -days 2"
        files = f"-addext subjectAltName=IP:{address} -keyout keys/{name}.key -out keys/{name}.pem"
        subprocess.run(["openssl", *command.split(), *files.split()], cwd=millrace.folder, check=True)
    tls = (
        "certfile keys/broker.pem",
        "keyfile keys/broker.key",
        "cafile keys/stranger.pem",
        "require_certificate true",
    )
    broker = start_broker(OPEN, *tls)
    own = "certfile=stranger.pem\nkeyfile=stranger.key\n"
    good = ("--mqtt-settings", write("keys/good", "cafile=broker.pem\n" + own))
    address = broker.address("in", "mqtts")
    with node_on(millrace, address, *good) as node:
        millrace.call("produce", write("s.nq", events(*range(1, 500))), "--to", address, *good)
        assert values(node.finish().out) == list(range(1, 500))

    def refusal(where, settings):
        return millrace.call("consume", where, "--mqtt-settings", write("keys/bad", settings), status=1).err

    for settings in ("", own, "cafile=stranger.pem\n" + own):
        assert "certificate verify failed" in refusal(address, settings)
    assert "cannot use" in refusal(address, "cafile=broker.pem")
    assert "needs mqtts://" in refusal(broker.address("in"), "")
    misnamed = start_broker(OPEN, "certfile keys/stranger.pem", "keyfile keys/stranger.key")
    assert "host name verification failed" in refusal(misnamed.address("in", "mqtts"), "cafile=stranger.pem")


def test_a_broker_that_has_only_mqtt_3(millrace, broker, write, values_query):
    def copy(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    def relay(client):
        with client, socket.create_connection((broker.host, broker.port)) as server:
            if b"MQTT\x05" in client.recv(65536, socket.MSG_PEEK):
                client.recv(65536)
                client.sendall(b"\x20\x02\x00\x01")  # CONNACK: unacceptable protocol version.
                return
            threading.Thread(target=copy, args=(client, server), daemon=True).start()
            copy(server, client)

    def serve(front):
        for _ in range(4):
            threading.Thread(target=relay, args=(front.accept()[0],), daemon=True).start()

    with socket.create_server((broker.host, 0)) as front:
        front.settimeout(TIMEOUT)
        threading.Thread(target=serve, args=(front,), daemon=True).start()
        address = f"mqtt://{broker.host}:{front.getsockname()[1]}/in"
        with node_on(millrace, address) as node:
            millrace.call("produce", write("s.nq", events(*range(1, 100))), "--to", address)
            assert values(node.finish().out) == list(range(1, 100))


def test_an_absent_broker_and_an_absent_reader(millrace, broker, write, values_query):
    produce = ("produce", write("s.nq", events(1)), "--to", broker.address("t"))
    assert "nobody subscribes" in millrace.call(*produce).err
    broker.stop()
    for command in (produce, ("consume", broker.address("t")), ("run", values_query, "--stream", broker.address("t"))):
        assert f"cannot use {broker.address('t')}: Connection refused" in millrace.call(*command, status=1).err


@pytest.mark.parametrize(
    ("rest", "options", "cause"),
    [
        ("{}", (), "HOST[:PORT]/TOPIC"),
        ("{}0000/t", (), "a port is"),
        ("ann:hidden@{}/t", (), "--mqtt-settings"),
        ("{}/a/#/b", (), "one whole level"),
        ("{}/a/+", (), "not written"),
        ("{}/t", STATE, "acknowledges"),
        ("{}/t", ("--mqtt-settings", "hidden"), "settings:1"),
        ("{}/t", ("--mqtt-settings", "password=hidden"), "needs a username"),
        ("{}/t", ("--mqtt-settings", "cafile=absent.pem"), "cannot be read"),
    ],
)
def test_mistakes(millrace, network, write, rest, options, cause):
    if "--mqtt-settings" in options:
        options = (options[0], write("settings", options[1]))
    address = "mqtt://" + rest.format(network.endpoint("tcp").removeprefix("tcp://"))
    err = millrace.call("produce", write("s.nq", events(1)), "--to", address, *options, status=2).err
    assert cause in err
    assert "hidden" not in err


def test_a_mapping_reads_the_topic_and_its_levels(millrace, broker, write, values_query):
    made = 'CONCAT(?MQTT_TOPIC, "|", ?MQTT_TOPIC_1, "|", COALESCE(?MQTT_TOPIC_2, "none"), "|", ?v)'
    mapping = ("--mapping", write("mapping.rq", f"CONSTRUCT {{ [] <{EX}value> ?all }} {{ BIND({made} AS ?all) }}"))
    records = [json.dumps({"time": f"2024-01-01T00:00:0{second}Z", "v": second}) for second in range(6)]
    with node_on(millrace, broker.address("home/#"), *mapping) as node:
        broker.publish("home/hall", records[1] + records[2])
        broker.publish('home/"küche"\\/x/y', records[3])
        broker.publish("home//", records[4])
        broker.publish("home", records[5], "#end")
        outcome = node.finish()
    assert values(outcome.out) == [
        'home/"küche"\\/x/y|"küche"\\|x|3',
        "home//|||4",
        "home/hall|hall|none|1",
        "home/hall|hall|none|2",
    ]
    assert 'reads ?MQTT_TOPIC_1, and there is no such level (topic "home")' in outcome.err
    from_file = millrace.run(values_query, "--stream", write("in.json", records[1]), *mapping, status=1)
    assert "in.json:1:1: error: the mapping reads ?MQTT_TOPIC, and this record did not come by MQTT" in from_file.err


@pytest.mark.parametrize(
    ("pattern", "bad_topic", "cause"),
    [
        ('VALUES (?MQTT_TOPIC_2 ?v) { ("7" 7) ("8" 8) }', "a/1704067202000", "no such level"),
        ("BIND(<http://www.w3.org/2001/XMLSchema#integer>(?MQTT_TOPIC_2) AS ?v)", "a/1704067202000/hall", "hall"),
    ],
    ids=["looked up", "cast"],
)
def test_a_level_is_a_time_a_key_or_a_number_as_a_field_is(
    millrace, broker, write, values_query, pattern, bad_topic, cause
):
    mapping = write("mapping.rq", f"CONSTRUCT {{ [] <{EX}value> ?v }} {{ {pattern} }}")
    options = ("--mapping", mapping, "--time-field", "MQTT_TOPIC_1", "--rejects", "rejects")
    with node_on(millrace, broker.address("a/#"), *options) as node:
        broker.publish("a/1704067201000/7", '{"n": 1}')
        broker.publish(bad_topic, '{"n": 2}', "#end")
        assert values(node.finish().out) == [7]
    note, record = (millrace.folder / "rejects").read_text().split("\n")[:2]
    assert cause in note.removesuffix(f'(topic "{bad_topic}")')
    assert f'(topic "{bad_topic}")' in note
    assert record == '{"n": 2}'


def test_a_misspelt_level_is_pointed_out(millrace, broker, write, values_query):
    mapping = write("mapping.rq", f"CONSTRUCT {{ [] <{EX}value> ?mqtt_topic1 }} {{}}")
    with node_on(millrace, broker.address("a/#"), "--mapping", mapping) as node:
        broker.publish("a/b", '{"time": 1}', "#end")
        assert "its levels are ?MQTT_TOPIC_0" in node.finish().err


def test_messages_that_wait_over_a_stop_keep_their_topics(millrace, broker, write):
    made = "CONCAT(?MQTT_TOPIC_1, ?v)"
    mapping = write("mapping.rq", f"CONSTRUCT {{ [] <{EX}value> ?all }} {{ BIND({made} AS ?all) }}")
    job = ("run", write("q.rq", query(window="ITEM 1")), "--stream", broker.address("in/+"), "--producers", 1)
    job += ("--mapping", mapping, "--threads", 1, "--batch-triples", 1, "--link-log", "128M", *STATE)
    texts = [f"{number:03}" + "x" * 135_000 for number in range(600)]
    records = [json.dumps({"time": 1_704_067_200_000 + number, "v": text}) for number, text in enumerate(texts)]
    with subscribed(millrace, *job, stdout=subprocess.PIPE) as node:
        broker.publish("in/a", *records)  # Each fills the pipe and a block, and a stop reads only 512 more blocks.
        node.process.terminate()
        first = node.process.stdout.read()
        node.finish()
    broker.publish("in/b", "#end")
    assert first.count(b"\n") < len(texts)
    assert values(first + millrace.call(*job).out) == ["a" + text for text in texts]


def test_a_server_maps_a_topic_and_misses_nothing_while_it_is_stopped(millrace, broker, write):
    mapping = write("mapping.rq", f'CONSTRUCT {{ [] <{EX}value> ?degrees }} {{ FILTER(?MQTT_TOPIC = "in") }}')
    options = (*STATE, "--stream", f"{EX}s={broker.address('in')}", "--mapping", mapping, "--time-field", "at")

    def publish(second):
        broker.publish("in", json.dumps({"at": f"2024-01-01T00:00:{second:02}Z", "degrees": second}))

    with serving(millrace, *options) as server:
        server.put_query("q", query())
        publish(1)
    publish(2)
    with serving(millrace, *options) as server:
        publish(11)
        assert windows(server.results("q", 1)[0].encode()) == {10: [1, 2]}
