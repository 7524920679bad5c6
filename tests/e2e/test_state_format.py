"""Jobs that earlier releases stopped halfway are finished, and give what an undisturbed run gives.

Each job is a class. It writes its inputs, which must never change, and can run its first half or its second.
"""

import os
import subprocess
import tarfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

import kafka_cluster
from support.answers import assert_same_bytes
from support.link import LinkWriter
from support.mosquitto import Broker
from support.networks import EACH, toml
from support.program import ROOT
from support.readings import EX, event, events, query
from test_kafka import put
from test_mqtt import subscribed

FORMS = [
    *("RANGE PT20S STEP PT5S", "RANGE PT7S", "FROM NOW-PT9S TO NOW-PT3S STEP PT2S", "ITEM 5 STEP 3"),
    *("RANGE TRIPLES 4", "MESSAGE", "NOW", "ALL"),
]


def stop(*running):
    for each in running:
        each.process.terminate()
        each.finish()


class Job:
    def __init__(self, millrace, write, network, kafka):
        self.millrace, self.write, self.network, self.kafka = millrace, write, network, kafka
        self.out = millrace.folder / "out"


class Windows(Job):
    """Every form of window, with differences, lateness, updates of the KB, a chain and a shared sink."""

    def arguments(self):
        texts = [query("SELECT ISTREAM ?v ?k", window=form).replace("} }", "} ?k :known 1 }") for form in FORMS]
        texts += [EACH, query().replace("ON :s", "ON :each")]
        patch = "".join(f'H time "2024-01-01T00:00:{n}Z" .\nA <urn:{n}> <{EX}known> 1 .\n' for n in (10, 20, 27, 50))
        return [
            *(self.write(f"q{number}.rq", text) for number, text in enumerate(texts)),
            *("--kb", self.write("kb.ttl", f"<urn:0> <{EX}known> 1 ."), "--kb-updates", self.write("u.rdfp", patch)),
            *("--lateness", "3s"),
        ]

    def start(self, until):
        messages = [event(second ^ 1) for second in range(60)]
        writer = LinkWriter(self.network, source := self.network.link(), [*messages, "#end"])
        ends = ("--stream", source, "--producers", 1, "--out", "out", "--rejects", "rejects", "--state", "state")
        with self.millrace.start_node(*self.arguments(), *ends) as node:
            writer.send_until(until, node) if until else writer.finish(node)
            stop(node) if until else node.finish()
        return "".join(messages)

    def first_half(self):
        self.start(31)

    def second_half(self):
        stream = self.write("in.nq", self.start(None))
        return self.millrace.run(*self.arguments(), "--stream", stream).out, self.out.read_bytes()


class Links(Job):
    """A producer halfway through its file, a node and a consumer, with messages in both logs."""

    def start(self, stack):
        source, sink = self.network.link(), self.network.link()
        self.job = (self.write("q.rq", EACH), "--stream", self.write("in.nq", events(*range(1, 20_000))))
        commands = {
            "consumer": ("consume", sink, "--out", "out"),
            "node": ("run", *self.job[:2], source, "--producers", 1, "--out", sink),
            "producer": ("produce", "in.nq", "--to", source),
        }
        return [
            stack.enter_context(self.millrace.start(*words, "--state", f"state/{name}", "--link-log", "64K", name=name))
            for name, words in commands.items()
        ]

    def first_half(self):
        with ExitStack() as stack:
            consumer, node, producer = self.start(stack)
            consumer.wait_until(lambda: self.out.exists() and self.out.stat().st_size, "a result")
            stop(consumer)
            node.wait_until(lambda: "waiting for the reader" in node.err, "a full log")
            stop(node, producer)

    def second_half(self):
        with ExitStack() as stack:
            for each in self.start(stack):
                assert "finished already" not in each.finish().err
        return self.millrace.run(*self.job).out, self.out.read_bytes()


class Topics(Job):
    """A topic's partitions, windows that wait for workers, and a sink on Kafka."""

    def network_file(self):
        if not self.kafka.mock:
            pytest.skip("the topics' names are fixed, so they must be new")
        self.source, self.sink = (f"kafka://{self.kafka.brokers}/{name}" for name in ("in", "out"))
        for partition in range(4):
            put(self.source, partition, *map(event, range(partition + 1, 40, 4)))
        own = {"name": "q", "query": self.write("q.rq", query()), "workers": self.network.link()}
        streams = [{"name": ":s", "from": self.source, "producers": 1}, {"name": "q", "to": self.sink}]
        return self.write("n.toml", toml(operator=[own], stream=streams))

    def first_half(self):
        with self.millrace.start("node", self.network_file(), "--only", "q", "--state", "state") as node:
            node.wait_until(lambda: "waiting for workers" in node.err, "windows to deal")
            stop(node)

    def second_half(self):
        path = self.network_file()
        put(self.source, 1, event(45), "#end")
        with self.millrace.start("node", path, "--worker", "q"):
            self.millrace.call("node", path, "--only", "q", "--state", "state")
        expected = self.millrace.call(
            "node", path, "--stream", self.write("in.nq", events(*range(1, 40), 45)), "--out", "-"
        )
        return expected.out, self.millrace.call("consume", self.sink).out


class Mqtt(Job):
    """A subscriber, with messages waiting. The broker's own store has those that had not arrived."""

    MESSAGES = tuple(f"{number:04} {'x' * 1000}\n" for number in range(400))

    @contextmanager
    def consumer(self):
        settings = ("allow_anonymous true", "persistence true", "max_queued_messages 0")
        broker = Broker(self.millrace.folder, self.network.endpoint("tcp"), *settings)
        broker.start()
        try:
            words = ("consume", broker.address("t"), "--state", "state")
            with subscribed(self.millrace, *words, stdout=subprocess.PIPE) as consumer:
                yield broker, consumer.process
                with self.out.open("ab") as out:
                    out.write(consumer.process.stdout.read())
                consumer.finish()
        finally:
            broker.stop()

    def first_half(self):
        with self.consumer() as (broker, process):
            broker.publish("t", *self.MESSAGES)
            process.terminate()
        assert self.out.stat().st_size < 300_000

    def second_half(self):
        with self.consumer() as (broker, _):
            broker.publish("t", "#end")
        return "".join(self.MESSAGES).encode(), self.out.read_bytes()


JOBS = {job.__name__.lower(): job for job in (Windows, Links, Topics, Mqtt)}
STORED = sorted((ROOT / "tests/states").glob("version-*/*.tar.gz"))


@pytest.mark.parametrize("archive", STORED, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_stored_job_is_finished(millrace, write, network, kafka, archive):
    with tarfile.open(archive) as stored:
        stored.extractall(millrace.folder, filter="data")
    assert list(millrace.folder.rglob("checkpoint"))
    expected, found = JOBS[archive.name.split(".")[0]](millrace, write, network, kafka).second_half()
    assert expected
    assert_same_bytes(expected, found)


@pytest.mark.parametrize("name", JOBS)
def test_this_release_finishes_its_own(millrace, write, network, kafka, name):
    JOBS[name](millrace, write, network, kafka).first_half()
    if folder := os.environ.get("MILLRACE_STORE_STATES"):
        with tarfile.open(Path(folder, f"{name}.tar.gz"), "x:gz") as archive:
            for kept in ("state", "out", "rejects", "mosquitto.db"):
                if (millrace.folder / kept).exists():
                    archive.add(millrace.folder / kept, kept)
    with kafka_cluster.cluster() as afresh:
        assert_same_bytes(*JOBS[name](millrace, write, network, afresh).second_half())


def test_every_job_is_stored():
    assert {path.name.split(".")[0] for path in STORED} == set(JOBS)
