"""Reliable links for `produce`, `run` and `consume`, and keys for every kind of ZeroMQ endpoint."""

import os
import signal
import time
from contextlib import ExitStack, suppress

import pytest
import zmq

from support.link import DATA, LinkWriter, frame
from support.networks import EACH, chain, sums_of
from support.program import proc_value
from support.readings import event, events, windows
from support.sockets import send

STALL_SECONDS = int(os.environ.get("MILLRACE_TEST_STALL", "5"))


@pytest.mark.parametrize("scheme", ["link", "link+ipc"])
@pytest.mark.parametrize("form", ["jsonl", "csv", "nquads", "jelly"])
def test_a_recording_gives_the_same_over_links(millrace, network, workload, scheme, form):
    tweets = workload("tweets", 1000)
    query, *kb, _, stream = tweets.job("tweets-enrich")
    source, sink = (network.link() if scheme == "link" else "link+" + network.endpoint() for _ in range(2))
    with (
        millrace.start("produce", stream, "--to", source, name="producer") as producer,
        millrace.start_node(query, *kb, "--stream", source, "--producers", 1, "--out", sink, "--format", form) as node,
    ):
        producer.finish()
        found = millrace.call("consume", sink).out  # It comes last, and misses nothing.
        node.finish()
    assert found == millrace.run(*tweets.job("tweets-enrich"), "--format", form).out


def test_each_reader_gets_everything(millrace, write, network, values_query):
    sink = network.link()
    with millrace.start_node(
        values_query, "--stream", write("in.nq", events(1, 12)), "--out", sink, "--wait-for", 2
    ) as node:
        assert [windows(millrace.call("consume", sink).out) for _ in range(2)] == [{10: [1], 20: [12]}] * 2
        node.finish()


def test_repeats_are_dropped_and_a_gap_is_not_leapt(millrace, network, values_query):
    with millrace.start_node(values_query, "--stream", source := network.link(), "--producers", 1) as node:
        writer = LinkWriter(network, source, [*map(event, range(1, 7)), "#end"])
        writer.send_until(2, node)
        for first, end in ((0, 3), (5, 7), (1, 4), (1, 4)):
            writer.post(first, end)
        writer.finish(node)
        assert windows(node.finish().out) == {10: [1, 2, 3, 4, 5, 6]}


@pytest.mark.parametrize(
    ("stray", "cause"),
    [
        (b"hello", "not of the link protocol"),
        (frame(DATA, b"", version=2), "version 2 of the protocol"),
        (frame(DATA, b"\x7f"), "runs past the end"),
    ],
)
def test_a_stray_frame_is_reported_and_harms_nothing(millrace, network, values_query, stray, cause):
    with millrace.start_node(values_query, "--stream", source := network.link(), "--producers", 1) as node:
        writer = LinkWriter(network, source, [event(1), "#end"])
        writer.socket.send(stray)
        writer.finish(node)
        assert windows(node.finish().out) == {10: [1]}
    assert cause in node.err


def test_the_wrong_scheme_is_explained(millrace, write, network, values_query):
    source = network.endpoint("tcp")
    with (
        millrace.start_node(values_query, "--stream", source),
        millrace.start("produce", write("in.nq", events(1)), "--to", source.replace("tcp", "link")) as producer,
    ):
        producer.wait_until(lambda: "it has another scheme" in producer.err, "its hint")


@pytest.mark.parametrize("has_state", [False, True])
def test_a_stalled_consumer_slows_the_producer(millrace, write, network, has_state):
    seconds = range(1, 600_000)
    stream = millrace.folder / write("in.nq", events(*seconds))
    source, sink = network.link(), network.link()
    path = chain(write, {"from": source, "producers": 1}, network.link(), sink=sink)
    write("sums.rq", EACH.replace(":each AS", ":sums AS").replace("ON :s", "ON :each"))
    commands = {
        "consumer": ("consume", sink, "--out", "out.nq"),
        "sums": ("node", path, "--only", "sums", "--backend", "cpu", "--threads", 2),
        "each": ("node", path, "--only", "each", "--backend", "cpu", "--threads", 2),
        "producer": ("produce", stream, "--to", source),
    }
    with ExitStack() as stack:
        running = {
            name: stack.enter_context(
                millrace.start(*command, "--link-log", "16M", *(["--state", f"{name}.state"] * has_state), name=name)
            )
            for name, command in commands.items()
        }
        out = millrace.folder / "out.nq"
        running["consumer"].wait_until(lambda: out.exists() and out.stat().st_size, "the first result")
        running["consumer"].process.send_signal(signal.SIGSTOP)
        time.sleep(STALL_SECONDS)
        assert proc_value(running["producer"].process, "io", "rchar") < stream.stat().st_size / 2
        peaks = {name: proc_value(each.process, "status", "VmHWM") // 1024 for name, each in running.items()}
        print(f"peaks in MiB, for a stream of {stream.stat().st_size >> 20}: {peaks}")
        assert max(peaks.values()) < 100
        running["consumer"].process.send_signal(signal.SIGCONT)
        for each in running.values():
            each.finish()
    with out.open() as lines:
        assert [int(line.split('"')[1]) for line in lines if "/value>" in line] == list(seconds)


@pytest.fixture
def keys(millrace):
    """The options of a node that allows one client, and those of that client and of a stranger."""
    for name in ("node", "friend", "stranger"):
        millrace.call("keygen", f"{name}.key")
    clients = (("--key", f"{name}.key", "--server-key", "node.key.pub") for name in ("friend", "stranger"))
    return ("--key", "node.key", "--allow", "friend.key.pub"), *clients


@pytest.mark.parametrize("scheme", ["link", "tcp"])
def test_an_unknown_key_gets_nothing_in_or_out(millrace, write, network, values_query, keys, scheme):
    guard, friend, stranger = keys
    source, sink = (network.link().replace("link", scheme) for _ in range(2))
    job = (values_query, "--stream", source, "--producers", 1, "--out", sink, "--wait-for", 1)
    with millrace.start_node(*job, *guard) as node:
        assert (
            "does not allow this key"
            in millrace.call("produce", write("bad.nq", events(5)), "--to", source, *stranger, status=1).err
        )
        keyless = network.open(zmq.PUSH if scheme == "tcp" else zmq.DEALER, sndtimeo=0)
        keyless.connect(source.replace("link", "tcp"))
        with suppress(zmq.Again):
            send(keyless, event(6))
        eavesdropper = network.subscriber(sink.replace("link", "tcp"))
        millrace.call("produce", write("good.nq", events(1, 12)), "--to", source, *friend)
        refused = millrace.call("consume", sink, *stranger, status=1)
        assert (refused.out, "does not allow this key" in refused.err) == (b"", True)
        assert windows(millrace.call("consume", sink, *friend).out) == {10: [1], 20: [12]}
        assert not eavesdropper.poll(0)
        assert (millrace.folder / "stranger.key.pub").read_text().strip() in node.finish().err


def test_a_network_lists_the_keys_of_its_nodes(millrace, write, network, keys):
    listed = {"each": "node.key.pub", "sums": "friend.key.pub"}
    path = chain(
        write, {"from": write("in.nq", events(1, 2))}, network.link(), {"workers": network.link()}, "-", keys=listed
    )
    assert "each process needs its own" in millrace.call("node", path, "--only", "sums", status=2).err
    assert "not the one" in millrace.call("node", path, "--only", "sums", "--key", "stranger.key", status=2).err
    with millrace.start("node", path, "--only", "each", "--key", "node.key") as each:
        assert (
            "does not allow" in millrace.call("node", path, "--worker", "each", "--key", "stranger.key", status=1).err
        )
        with millrace.start("node", path, "--worker", "each", "--key", "friend.key", name="worker"):
            assert windows(millrace.call("node", path, "--only", "sums", "--key", "friend.key").out) == sums_of([1, 2])
        each.finish()


def test_keys_are_kept_secret_and_not_mixed_up(millrace, network, values_query, keys):
    assert (millrace.folder / "node.key").stat().st_mode & 0o077 == 0
    assert "is there already" in millrace.call("keygen", "node.key", status=2).err
    job = ("run", values_query, "--stream", network.link())
    said = millrace.call(*job, "--key", "node.key", "--allow", "friend.key", status=1).err
    assert "friend.key:1:1: error: this is a secret key" in said
    assert (millrace.folder / "friend.key").read_text().split()[1] not in said
    assert "no one could connect" in millrace.call(*job, "--key", "node.key", status=2).err
    assert "--allow needs --key" in millrace.call(*job, "--allow", "friend.key.pub", status=2).err
