"""A hundred subscribers, one of them stalled, while queries come and go."""

import hashlib
import itertools
import json
import os
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from websockets.sync.client import connect

from support import networks
from support.program import TIMEOUT
from support.readings import EX, event, query
from support.server import serving

S = EX + "s"
EVENTS = int(os.environ.get("MILLRACE_TEST_LOAD", "12000"))
PER_POST = 50
STANDING = {
    "each": networks.EACH,
    "sums": networks.SUMS.replace("PT10S", "PT100S"),
    "sliding": query("SELECT (MAX(?value) AS ?v) (COUNT(*) AS ?n)", "?s :value ?value", "RANGE 600s STEP 60s"),
    # About 10 kB of results for each event, all meant for the subscriber that has stalled.
    "bulky": query(f'SELECT ?v ("{"x" * 10_000}" AS ?padding)'),
}


def digest_of(texts):
    return hashlib.sha256(
        "".join(text.strip().partition('"head"')[2] + text[:30] for text in texts).encode()
    ).hexdigest()


def resident_bytes(server):
    return int(re.search(r"(?m)^process_resident_memory_bytes (\d+)", server.call("GET", "/metrics").text)[1])


def churn(server, done):
    rounds = 0
    for rounds in itertools.takewhile(lambda _: not done.is_set(), itertools.count(1)):
        name = f"passing-{rounds % 3}"
        server.put_query(name, query(window=f"RANGE {rounds + 1}s STEP {rounds + 1}s"))
        server.put_query("broken", "SELECT", status=400)
        server.update(f"INSERT DATA {{ <{EX}round> <{EX}is> {rounds} }}")
        server.call("POST", f"/queries/{name}/pause" if rounds % 2 else f"/queries/{name}/resume")
        server.sparql("SELECT * { ?s ?p ?o }")
        if rounds % 4:
            server.call("DELETE", f"/queries/{name}")
    return rounds


def test_standing_queries_give_what_an_undisturbed_run_does(millrace, write):
    stream = [event(second) for second in range(1, EVENTS + 1)]
    write("stream.nq", "".join(stream))
    paths = {name: write(f"{name}.rq", text) for name, text in STANDING.items()}
    expected = {
        "sums": millrace.run(paths["each"], paths["sums"], "--stream", "stream.nq").out.decode().splitlines(),
        "sliding": millrace.run(paths["sliding"], "--stream", "stream.nq").out.decode().splitlines(),
    }
    assert (
        sum(int(json.loads(line)["results"]["bindings"][0]["v"]["value"]) for line in expected["sums"])
        == EVENTS * (EVENTS + 1) // 2
    )

    with (
        serving(millrace, "--backlog", "2M", "--history", "1M", "--http-timeout", "10m") as server,
        ThreadPoolExecutor(100) as pool,
        ExitStack() as stack,
    ):
        server.put_stream(S)
        for name, text in STANDING.items():
            server.put_query(name, text)
        stalled = stack.enter_context(socket.create_connection(("127.0.0.1", server.port), TIMEOUT))
        stalled.sendall(b"GET /queries/bulky/results HTTP/1.0\r\nHost: localhost\r\n\r\n")
        subscribers = []
        for number, name in zip(range(99), itertools.cycle(expected)):
            if number % 10 < 2:
                frames = stack.enter_context(
                    connect(f"ws://127.0.0.1:{server.port}/queries/{name}/results", proxy=None, ping_interval=None)
                )
                texts = itertools.takewhile("#end".__ne__, frames)
            else:
                found = stack.enter_context(server.follow(f"/queries/{name}/results"))
                texts = (data for kind, _, data in found if kind != "end")
            subscribers.append((name, pool.submit(digest_of, texts)))
        server.wait_for("bulky", subscribers=1)
        done = threading.Event()
        stack.callback(server.post, S, "#end", status=409)
        stack.callback(done.set)
        churning = pool.submit(churn, server, done)

        memory = []
        with closing(server.connect()) as connection:
            for start in range(0, EVENTS, PER_POST):
                connection.request(
                    "POST", "/streams/" + S.replace("/", "%2F"), "".join(stream[start : start + PER_POST])
                )
                assert json.load(connection.getresponse())["events"] == PER_POST
                server.wait_for("bulky", backlog_bytes=0)
                memory.append(resident_bytes(server))
        done.set()
        assert churning.result(TIMEOUT) > 3
        server.post(S, "#end")

        assert [(name, digest.result(TIMEOUT)) for name, digest in subscribers] == [
            (name, digest_of(expected[name])) for name, _ in subscribers
        ]
        assert server.wait_for("bulky", state="finished")["results"] == EVENTS
        assert b"\nevent: gap\n" in stalled.makefile("rb").read()
    print(
        f"resident: {max(memory[: len(memory) // 4]) >> 20} MiB in the first quarter, {max(memory) >> 20} MiB at most"
    )
    # Keeping the stalled subscriber's results would take three times this. A sanitizer keeps what is freed.
    if "MILLRACE_TEST_SANITIZED" not in os.environ:
        assert max(memory) - max(memory[: len(memory) // 4]) < 30 << 20
