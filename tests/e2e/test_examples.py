"""The bundled example, the demo that shows it, the Python producer and consumer, and the worked scenarios."""

import functools
import os
import shutil
import subprocess
import sys
from collections import Counter

import pytest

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


def scenario(binary, name, *options):
    command = [sys.executable, EXAMPLES / "scenario.py", name, *map(str, options)]
    environment = {**os.environ, "MILLRACE_BIN": str(binary)}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=TIMEOUT)


@pytest.fixture(scope="module")
def played(binary, tmp_path_factory):
    """A scenario's folder after its one command, and how that ended."""

    @functools.cache
    def play(name):
        folder = tmp_path_factory.mktemp(name)
        events = {"traffic": 8000, "plates": 40_000, "home": 40_000}[name]
        return folder, scenario(binary, name, "--folder", folder, "--events", events)

    return play


@pytest.mark.parametrize(("name", "tables"), [("traffic", 1), ("plates", 2), ("home", 2)])
def test_a_scenario_agrees_with_plain_python(played, name, tables):
    _, done = played(name)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert done.stdout.count("rows, as expected") == tables
    assert ": 0 rows" not in done.stdout


@pytest.mark.parametrize(
    ("name", "file", "right", "wrong"),
    [
        ("traffic", "witnesses.rq", "<= 500", "<= 502"),
        ("traffic", "witnesses.rq", '?reported <= "PT15M"', '?reported <= "PT15M1S"'),
        ("traffic", "witnesses.rq", '?posted <= "PT15M"', '?posted < "PT15M"'),
        ("traffic", "extract.rq", 'CONCAT(" ", ?word, " ")', "?word"),
        ("plates", "watch.rq", "DEFAULT 80", "DEFAULT 79"),
        ("plates", "network.toml", '"10m"', '"601s"'),
        ("plates", "meetings.rq", "DEFAULT 300", "DEFAULT 302"),
        ("plates", "meetings.rq", '"PT5M"', '"PT4M59S"'),
        ("home", "activities.n3", "?value >= ?least", "?value > ?least"),
        ("home", "activities.n3", "?hob a :Hob,", "?hob a :Cooker,"),
        ("home", "who.lp", 'barred("Ada", R) :- upstairs(R).', ""),
        ("home", "who.py", "cautious", "brave"),
    ],
)
def test_a_scenario_that_is_slightly_wrong_fails(binary, played, tmp_path, name, file, right, wrong):
    folder = shutil.copytree(played(name)[0], tmp_path / name)
    text = (folder / file).read_text(encoding="utf-8")
    assert right in text
    (folder / file).write_text(text.replace(right, wrong), encoding="utf-8")
    done = scenario(binary, name, "--folder", folder, "--step", "run")
    assert done.returncode == 1
    assert "NOT as expected" in done.stdout


def test_a_scenario_leaves_a_folder_in_use_alone(binary, tmp_path):
    (tmp_path / "network.toml").write_text("mine")
    done = scenario(binary, "traffic", "--folder", tmp_path)
    assert (done.returncode, done.stderr) == (1, f"error: {tmp_path} is not empty\n")
    assert (tmp_path / "network.toml").read_text() == "mine"
