"""The bundled example, the demo that shows it, and the Python producer and consumer."""

import os
import subprocess
import sys
from collections import Counter

from support.answers import json_lines
from support.program import ROOT, TIMEOUT

EXAMPLES = ROOT / "examples"
JOB = (EXAMPLES / "genres.rq", "--kb", EXAMPLES / "music.ttl")


def test_the_example(millrace):
    tables = json_lines(millrace.run(*JOB, "--stream", EXAMPLES / "posts.trig").out)
    found = {
        (table["time"][-3:-1], *(row[name]["value"] for name in ("genre", "mentions", "allLikes")))
        for table in tables
        for row in table["results"]["bindings"]
    }
    assert found == {
        ("10", "Jazz", "2", "42"),
        ("10", "Soul", "1", "30"),
        ("20", "Jazz", "1", "21"),
        ("20", "Samba", "1", "8"),
        ("20", "Soul", "2", "42"),
        ("30", "Jazz", "1", "5"),
        ("30", "Samba", "2", "20"),
    }


def test_the_demo_shows_the_example_from_any_folder(millrace):
    environment = {**os.environ, "MILLRACE_BIN": str(millrace.binary)}
    demo = subprocess.check_output([ROOT / "scripts/demo"], cwd=millrace.folder, env=environment, timeout=TIMEOUT)
    assert demo == millrace.run(*JOB, "--stream", EXAMPLES / "posts.trig", "--format", "table").out
    assert b"Samba" in demo


def test_the_producer_and_the_consumer(millrace, network):
    source, sink = network.endpoint("tcp"), network.endpoint("tcp")
    producer = [sys.executable, EXAMPLES / "producer.py", source, "--posts", "20", "--pause", "0"]
    with millrace.start_node(*JOB, "--stream", source, "--producers", 1, "--out", sink, "--wait-for", 1) as node:
        subprocess.run(producer, check=True, timeout=TIMEOUT)
        printed = subprocess.check_output([sys.executable, EXAMPLES / "consumer.py", sink], text=True, timeout=TIMEOUT)
        node.finish()

    # The posts carry the clock's time, so they may fall into two windows. Each of four artists is in five of them.
    mentions = Counter()
    for line in printed.splitlines():
        row = dict(cell.split("=") for cell in line.split()[1:])
        mentions[row["genre"]] += int(row["mentions"])
    assert mentions == {"Jazz": 10, "Soul": 10, "Samba": 5}
