"""`millrace serve --state`: all that was acknowledged outlasts a stop or a crash, and each result is given once."""

import json
import os
import random
import tarfile
from pathlib import Path

import pytest

from support import networks, readings
from support.program import ROOT, wait_until
from support.readings import EX, event, events, query
from support.server import observer, serving, stream_path, windows

S = EX + "s"
NAMED = query("SELECT (?name AS ?v)", "?s :value ?value").replace("} }", "} ?s :name ?name }")


def name_reading(server, second, name):
    server.update(f'INSERT DATA {{ <{EX}reading/{second}> <{EX}name> "{name}" }}')


def register_everything(server):
    server.put_stream(S, "max-ahead=off")
    server.put_stream("csv", "time-field=at", f"CONSTRUCT {{ [] <{EX}value> ?value }} {{}}")
    name_reading(server, 1, "one")
    server.put_query("named", NAMED)
    server.put_query("each", networks.EACH)
    server.put_query("sums", networks.SUMS, "lateness=1s")
    server.put_query("paused", query())
    server.call("POST", "/queries/paused/pause")
    server.call("PUT", "/templates/one", "PARAM ?s IRI\n" + query())
    server.call("PUT", "/templates/one/instances/twelve", json.dumps({"s": EX + "reading/12"}))
    server.put_query("removed", query())
    server.call("DELETE", "/queries/removed")
    name_reading(server, 12, "twelve")
    server.post(S, events(1, 2, 12))


def check_everything(server):
    queries = {each["name"]: each["state"] == "paused" for each in server.get("/queries")["queries"]}
    assert queries == {"named": False, "each": False, "sums": False, "paused": True, "twelve": False}
    assert server.get("/templates/one")["instances"] == ["twelve"]
    assert server.get(stream_path(S))["settings"] == {"max-ahead": "off"}
    assert server.post("csv", "at,value\n2024-01-01,1\n").json["events"] == 1
    assert len(server.sparql("SELECT * { ?s ?p ?o }").json["results"]["bindings"]) == 2
    name_reading(server, 13, "thirteen")
    server.post(S, events(13, 21))
    server.post(S, "#end")
    server.call("POST", "/queries/paused/resume")
    assert windows(server.results("named")) == {10: ["one"], 20: ["thirteen", "twelve"]}
    assert windows(server.results("sums")) == networks.sums_of([1, 2, 12, 13, 21])
    assert windows(server.results("paused")) == {10: [1, 2], 20: [12, 13], 30: [21]}
    assert windows(server.results("twelve")) == {20: [12]}


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_everything_outlasts_a_restart(millrace, ending):
    with serving(millrace, "--state", "state") as server:
        register_everything(server)
        getattr(server, ending)()
    if ending == "kill" and (folder := os.environ.get("MILLRACE_STORE_STATES")):
        with tarfile.open(Path(folder, "state.tar.gz"), "x:gz") as archive:
            archive.add(millrace.folder / "state", "state")
    with serving(millrace, "--state", "state") as server:
        check_everything(server)
    with serving(millrace, "--state", "state") as server:
        server.wait_for("sums", state="finished")
        assert len(server.results("sums")) == 3


def test_the_state_of_version_1_opens(millrace):
    """register_everything() made it, and then the server was killed."""
    with tarfile.open(ROOT / "tests/states/server-version-1/state.tar.gz") as stored:
        stored.extractall(millrace.folder, filter="data")
    with serving(millrace, "--state", "state") as server:
        check_everything(server)


def test_crashes_lose_no_event_and_repeat_no_result(millrace):
    chance = random.Random(8)
    seconds = iter(range(1, 10_000))
    posted = []
    for round_number in range(12):
        with serving(millrace, "--state", "state", "--checkpoint-every", "5ms") as server:
            if round_number == 0:
                server.put_stream(S)
                server.put_query("each", networks.EACH)
                server.put_query("sums", networks.SUMS)
                server.put_query("named", NAMED)
            for _ in range(chance.randint(1, 15)):
                posted.append(next(seconds))
                name_reading(server, posted[-1], posted[-1])
                server.post(S, event(posted[-1]))
            server.kill()
    with serving(millrace, "--state", "state") as server:
        server.post(S, "#end")
        assert windows(server.results("sums")) == networks.sums_of(posted)
        assert [value for values in windows(server.results("named")).values() for value in values] == posted
        assert len(server.results("each")) == len(posted)


def test_the_disk_holds_only_what_is_needed(millrace):
    body = readings.quad("e", '"' + "x" * 500_000 + '"')
    with serving(millrace, "--state", "state", "--history", "1", "--backlog", "2M") as server:
        server.put_stream(S)
        server.put_query("q", query("ASK", window="ITEM 1"))
        for second in range(80):
            server.post(S, readings.stamp("e", second) + body)
            server.update(f'DELETE WHERE {{ ?s ?p ?o }} ; INSERT DATA {{ <{EX}a> <{EX}b> "{second} {"y" * 200_000}" }}')
        server.wait_for("q", evaluations=80)
        server.kill()
    assert sum(path.stat().st_size for path in (millrace.folder / "state").rglob("*")) < 28_000_000  # Of 72 MB.
    with serving(millrace, "--state", "state") as server:
        [row] = server.sparql("SELECT ?o { ?s ?p ?o }").json["results"]["bindings"]
        assert row["o"]["value"].startswith("79 y")


def test_an_observer_goes_on_after_a_restart(millrace):
    with observer() as (url, taken):
        for seconds, count in [((1, 11), 1), ((21,), 2)]:
            with serving(millrace, "--state", "state", "--allow-observer", url) as server:
                server.put_stream(S)
                server.put_query("q", query())
                server.call("POST", "/queries/q/observers", json.dumps({"url": url}))
                server.post(S, events(*seconds))
                wait_until(lambda n=count: server.get("/queries/q/observers")["observers"][0]["delivered"] == n, "it")
    assert [each[1] for each in taken] == ["1", "2"]


@pytest.fixture
def stream_log(millrace):
    """Of a server that was killed with two messages that its query had not taken."""
    with serving(millrace, "--state", "state") as server:
        server.put_stream(S)
        server.put_query("q", query())
        server.call("POST", "/queries/q/pause")
        server.post(S, event(1))
        server.post(S, event(2))
        server.kill()
    [path] = (millrace.folder / "state" / "server" / "1").glob("*.log")
    return path


def test_a_message_that_a_crash_cut_short_is_dropped(millrace, stream_log):
    stream_log.write_bytes(stream_log.read_bytes()[:-5])
    with serving(millrace, "--state", "state") as server:
        server.post(S, event(3))
    with serving(millrace, "--state", "state") as server:
        server.post(S, "#end")
        server.call("POST", "/queries/q/resume")
        assert windows(server.results("q")) == {10: [1, 3]}


@pytest.mark.parametrize("place", [2, 9, 40])
def test_other_damage_is_refused(millrace, stream_log, place):
    content = bytearray(stream_log.read_bytes())
    content[place] ^= 1
    stream_log.write_bytes(content)
    assert "the state is damaged" in millrace.call("serve", "--http", "0", "--state", "state", status=1).err
    assert stream_log.read_bytes() == content


def test_a_state_is_for_one_server_with_one_base(millrace, write, values_query):
    def refusal(*args):
        return millrace.call("serve", "--http", "0", *args, status=1).err

    with serving(millrace, "--state", "state"):
        assert "another process" in refusal("--state", "state")
    assert "has the base" in refusal("--state", "state", "--base", EX)
    assert "without --no-updates" in refusal("--state", "state", "--no-updates")
    millrace.run(values_query, "--stream", write("s.nq", event(1)), "--state", "of-run")
    assert "not a server's" in refusal("--state", "of-run")


def test_a_query_keeps_its_settings_when_the_servers_change(millrace):
    with serving(millrace, "--state", "state", "--lateness", "5s", "--memory", "400M") as server:
        server.put_stream(S)
        server.put_query("q", query(), "memory=400M")
        server.post(S, event(12))
    with serving(millrace, "--state", "state", "--window-closed", "left", "--memory", "200M") as server:
        server.post(S, event(10))
        server.post(S, "#end")
        assert windows(server.results("q")) == {10: [10], 20: [12]}
    refused = millrace.call("serve", "--http", "0", "--state", "state", "--max-nesting", "1", status=1)
    assert "the query q does not fit these options" in refused.err


def test_an_ended_stream_that_an_endpoint_feeds_does_not_stop_a_restart(millrace, write, network):
    mapping = write("mapping.rq", f"CONSTRUCT {{ [] <{EX}value> ?v }} {{}}")
    options = ("--state", "state", "--stream", f"{S}=ipc://{network.folder}/in", "--mapping", mapping)
    with serving(millrace, *options) as server:
        server.put_query("q", query())
        server.post(S, '{"time": "2024-01-01T00:00:01Z", "v": 7}')
        server.stop()
    refused = millrace.call("serve", "--http", "0", *options, "--time-unit", "s", status=1).err
    assert "is read by q" in refused
    assert "start the server as before" in refused
    with serving(millrace, *options) as server:
        server.post(S, "#end")
        server.stop()
    with serving(millrace, *options) as server:
        assert windows(server.results("q")) == {10: [7]}
        assert "has ended, so what comes from" in server.process.err
