"""Latency as a client sees it, on a paced live feed over loopback ZeroMQ.

It runs from just before the event that closes a window is sent until that window's results have been received.
"""

import bisect
import contextlib
import json
import math
import re
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from threading import Event

import zmq

from jobs import Bench, Job, Workload

EVENTS_PER_SECOND = 5_000
WARM_UP_EVENTS = 1_100  # Enough to close every job's first window, whose result shows that the node is ready.
TIMEOUT_SECONDS = 120
STAMP = re.compile(rb'<http://www.w3.org/ns/prov#generatedAtTime> "([^"]*)"')


@dataclass
class Latency:
    windows: int
    p50: float
    p90: float
    p99: float
    max: float


@dataclass
class Message:
    time: datetime
    triples: int
    text: bytes


def read_messages(stream: Path) -> list[Message]:
    """One for each event of a generated stream, where an event starts with its timestamp."""
    events: list[tuple[datetime, list[bytes]]] = []
    with stream.open("rb") as file:
        for line in file:
            if stamp := STAMP.search(line):
                events.append((datetime.fromisoformat(stamp[1].decode()), []))
            events[-1][1].append(line)
    return [Message(moment, len(lines) - 1, b"".join([b"#scope feed\n", *lines])) for moment, lines in events]


def closing_events(job: Job, messages: list[Message], evaluations: list[datetime]) -> list[int]:
    """The event that makes each evaluation due; len(messages) where only the end of the stream does."""
    if job.window_triples is None:
        times = [message.time for message in messages]
        return [bisect.bisect_right(times, evaluation) for evaluation in evaluations]
    closers, held = {}, 0
    for n, message in enumerate(messages):
        if held and held + message.triples > job.window_triples:
            closers[messages[n - 1].time], held = n, 0
        held += message.triples
        if held >= job.window_triples:
            closers[message.time], held = n, 0
    return [closers.get(evaluation, len(messages)) for evaluation in evaluations]


def evaluation_time(result: bytes) -> datetime:
    stamp = STAMP.search(result)
    return datetime.fromisoformat(stamp[1].decode() if stamp else json.loads(result)["time"])


def free_endpoints(count: int) -> list[str]:
    with contextlib.ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [f"tcp://127.0.0.1:{probe.getsockname()[1]}" for probe in probes]


def receive(context: zmq.Context[zmq.Socket[bytes]], endpoint: str, ready: Event) -> list[tuple[float, bytes]]:
    with context.socket(zmq.SUB) as subscriber:
        subscriber.rcvtimeo = TIMEOUT_SECONDS * 1000
        subscriber.subscribe(b"")
        subscriber.connect(endpoint)
        results = []
        while (result := subscriber.recv()) != b"#end":
            results.append((time.perf_counter(), result))
            ready.set()
        return results


def send_paced(producer: zmq.Socket[bytes], messages: list[Message]) -> list[float]:
    start, sent = time.perf_counter(), []
    for n, message in enumerate(messages):
        if (early := start + n / EVENTS_PER_SECOND - time.perf_counter()) > 0:
            time.sleep(early)
        sent.append(time.perf_counter())
        producer.send(message.text)
    return sent


def feed(messages: list[Message], source: str, sink: str) -> tuple[list[float], list[tuple[float, bytes]]]:
    """When each message was sent, and the results with their times of arrival."""
    ready = Event()
    with zmq.Context() as context, context.socket(zmq.PUSH) as producer, ThreadPoolExecutor(1) as pool:
        producer.sndhwm = 0  # A send that waited for the node would hide that wait from the measurement.
        producer.linger = 0
        producer.connect(source)
        results = pool.submit(receive, context, sink, ready)
        sent = send_paced(producer, messages[:WARM_UP_EVENTS])
        if not ready.wait(TIMEOUT_SECONDS):
            raise TimeoutError("the node gave no first result")
        sent += send_paced(producer, messages[WARM_UP_EVENTS:])
        producer.send(b"#end")
        return sent, results.result()


def measure_latency(bench: Bench, job: Job, workload: Workload, backend: str) -> Latency:
    messages = read_messages(workload.stream)
    source, sink = free_endpoints(2)
    options = ["--backend", backend, "--stream", source, "--producers", "1", "--out", sink, "--wait-for", "1"]
    with subprocess.Popen([bench.millrace, "run", job.query, "--kb", workload.kb, *options]) as node:
        try:
            sent, results = feed(messages, source, sink)
            if node.wait(TIMEOUT_SECONDS) != 0:
                raise subprocess.CalledProcessError(node.returncode, node.args)
        finally:
            node.kill()

    closers = closing_events(job, messages, [evaluation_time(result) for _, result in results])
    delays = sorted(
        1000 * (arrival - sent[closer])
        for (arrival, _), closer in zip(results, closers, strict=True)
        if WARM_UP_EVENTS <= closer < len(messages)
    )
    return Latency(len(delays), *(delays[math.ceil(share * len(delays)) - 1] for share in (0.5, 0.9, 0.99, 1)))
