"""A client that feeds a process at a fixed rate over loopback ZeroMQ, and times its replies.

A delay runs from when the event was due to be sent, so a stall anywhere counts against every event that it holds up.
While it measures, the client only sends prepared messages and notes times, with the garbage collector off.
"""

import contextlib
import gc
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from threading import Event

import zmq

from jobs import PEERS, Bench, Job
from processes import free_ports

WARM_UP_EVENTS = 200  # Enough to close a few windows, whose results show that the node is ready.
SETTLE_SECONDS = 0.1
TIMEOUT_SECONDS = 60
END = b"#end"
HEAD_BYTES = 256  # A reply's timestamp is in its first line.
STAMP = re.compile(rb'<http://www.w3.org/ns/prov#generatedAtTime> "([^"]*)"')


@dataclass
class Message:
    time: datetime
    triples: int
    text: bytes


@dataclass
class Reply:
    arrival: float
    head: bytes


def time_of(text: bytes) -> datetime | None:
    stamp = STAMP.search(text)
    return datetime.fromisoformat(stamp[1].decode()) if stamp else None


def read_messages(stream: Path) -> list[Message]:
    """One for each event of a generated stream, where an event starts with its timestamp."""
    events: list[tuple[datetime, list[bytes]]] = []
    with stream.open("rb") as file:
        for line in file:
            if moment := time_of(line):
                events.append((moment, []))
            events[-1][1].append(line)
    return [Message(moment, len(lines) - 1, b"".join([b"#scope feed\n", *lines])) for moment, lines in events]


def closing_events(messages: Sequence[Message], window_triples: int) -> dict[datetime | None, int]:
    """By an evaluation's time, the event that fills its window or no longer fits. With 1, each closes its own."""
    closers: dict[datetime | None, int] = {}
    held = 0
    for n, message in enumerate(messages):
        if held and held + message.triples > window_triples:
            closers[messages[n - 1].time], held = n, 0
        held += message.triples
        if held >= window_triples:
            closers[message.time], held = n, 0
    return closers


@contextlib.contextmanager
def no_collections() -> Iterator[None]:
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def receive(context: zmq.Context[zmq.Socket[bytes]], endpoint: str, ready: Event) -> list[Reply]:
    with context.socket(zmq.SUB) as subscriber:
        subscriber.rcvtimeo = TIMEOUT_SECONDS * 1000
        subscriber.subscribe(b"")
        subscriber.connect(endpoint)
        replies = []
        while (reply := subscriber.recv()) != END:
            replies.append(Reply(time.perf_counter(), reply[:HEAD_BYTES]))
            ready.set()
        return replies


def feed(messages: Sequence[Message], rate: int, source: str, sink: str) -> tuple[float, list[Reply]]:
    """When the first message after the warm-up was due, and all replies."""
    ready = Event()
    with zmq.Context() as context, context.socket(zmq.PUSH) as producer, ThreadPoolExecutor(1) as pool:
        producer.sndhwm = producer.linger = 0
        producer.connect(source)
        replies = pool.submit(receive, context, sink, ready)
        for message in messages[:WARM_UP_EVENTS]:
            producer.send(message.text)
        if not ready.wait(TIMEOUT_SECONDS):
            raise TimeoutError("there was no first reply")
        start = time.perf_counter() + SETTLE_SECONDS
        for n, message in enumerate(messages[WARM_UP_EVENTS:]):
            if (early := start + n / rate - time.perf_counter()) > 0:
                time.sleep(early)
            producer.send(message.text)
        time.sleep(SETTLE_SECONDS)  # Or the last replies would share the cores with the process's exit.
        producer.send(END)
        return start, replies.result()


def delays_ms(
    command: Callable[[str, str], Sequence[str | Path]], messages: Sequence[Message], rate: int, window_triples: int
) -> list[float]:
    """`command` is given the endpoints that it must listen on, for events and for subscribers."""
    source, sink = (f"tcp://127.0.0.1:{port}" for port in free_ports(2))
    with subprocess.Popen(command(source, sink)) as process, no_collections():
        try:
            start, replies = feed(messages, rate, source, sink)
        finally:
            process.kill()
    closers = closing_events(messages, window_triples)
    # Only the last window has no closing event: the end of the stream closes it.
    closed = [(reply, closers.get(time_of(reply.head), 0) - WARM_UP_EVENTS) for reply in replies]
    return [1000 * (reply.arrival - start - n / rate) for reply, n in closed if n >= 0]


def through_echo(messages: Sequence[Message], rate: int) -> list[float]:
    return delays_ms(lambda source, sink: [sys.executable, PEERS / "echo.py", source, sink], messages, rate, 1)


def through_node(bench: Bench, job: Job, kb: Path, backend: str, messages: Sequence[Message], rate: int) -> list[float]:
    def command(source: str, sink: str) -> list[str | Path]:
        endpoints = ["--stream", source, "--producers", "1", "--out", sink, "--wait-for", "1"]
        return [bench.millrace, "run", job.query, "--kb", kb, "--backend", backend, *endpoints]

    return delays_ms(command, messages, rate, job.window.triples)
