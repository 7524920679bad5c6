"""`millrace serve`: streams, queries and their results. Expected values are those that the readings plainly give."""

import json
import socket
import subprocess

import pyoxigraph
import pytest
import zmq
from websockets.sync.client import connect

from support import networks, readings
from support.program import QUERIES, TIMEOUT, wait_until
from support.readings import EX, event, events, query
from support.server import SPARQL, observer, serving, stream_path, windows

S = EX + "s"


@pytest.fixture
def server(millrace):
    with serving(millrace) as started:
        started.put_stream(S, status=201)
        yield started


def test_curl_is_all_that_a_user_needs(millrace, write):
    def curl(*args):
        return subprocess.run(
            ["curl", "-sS", "--fail-with-body", "--noproxy", "*", *args],
            cwd=millrace.folder,
            check=True,
            capture_output=True,
            timeout=TIMEOUT,
        ).stdout.decode()

    write("count.rq", "SELECT (COUNT(*) AS ?v) FROM STREAM <posts> [RANGE 10s STEP 10s] { ?s ?p ?o }")
    write("events.nq", events(1, 2, 15))
    with serving(millrace) as server:
        curl("-X", "PUT", f"{server.url}/streams/posts")
        curl("-T", "count.rq", f"{server.url}/queries/count")
        assert json.loads(curl("--data-binary", "@events.nq", f"{server.url}/streams/posts"))["events"] == 3
        curl("-d", "#end", f"{server.url}/streams/posts")
        lines = curl("-N", f"{server.url}/queries/count/results").splitlines()
    assert windows(line[6:] for line in lines if line.startswith("data: {")) == {10: [2], 20: [1]}
    assert [line for line in lines if line.startswith(("id", "event"))] == ["id: 1", "id: 2", "event: end"]


def test_results_are_those_of_run(either, workload):
    data = workload("tweets", 1200)
    path = QUERIES / "tweets-genres.rq"
    expected = either.run(path, "--kb", data.kb, "--stream", data.stream).out.decode().splitlines()
    with serving(either, "--kb", data.kb) as server:
        text = path.read_text()
        missing = server.put_query("q", text, status=409).json["detail"]
        iri = missing[missing.index("<") + 1 : missing.index(">")]
        server.put_stream(iri)
        server.put_query("q", text)
        server.post(iri, data.stream.read_bytes())
        server.post(iri, "#end")
        found = server.results("q")
    assert len(expected) > 1
    assert [json.loads(each) | {"query": ""} for each in found] == [
        json.loads(each) | {"query": ""} for each in expected
    ]


def test_a_query_sees_what_is_posted_after_it_and_others_leave_it_alone(server):
    server.post(S, events(1))
    assert server.put_query("first", query(), status=201).json["state"] == "running"
    server.post(S, events(2))
    server.put_query("second", query())
    server.put_query("first", query(), status=200)
    server.post(S, events(3, 11))
    assert windows(server.results("second", 1)) == {10: [3]}
    server.call("DELETE", "/queries/second", status=204)
    server.post(S, "#end")
    assert windows(server.results("first")) == {10: [2, 3], 20: [11]}
    status = server.wait_for("first", state="finished")
    assert (status["events"], status["evaluations"], status["results"]) == (3, 2, 3)
    assert [each["name"] for each in server.get("/queries")["queries"]] == ["first"]
    server.post(S, events(30), status=409)


def test_replacing_a_query_ends_its_subscriptions_unless_it_is_refused(server):
    server.put_query("q", query())
    with server.follow("/queries/q/results") as old:
        server.put_query("q", query(where="?s :value ?v FILTER(:unknown(?v))"), status=400)
        server.post(S, events(1, 11))
        assert windows([next(old)[2]]) == {10: [1]}
        server.put_query("q", query(where="?s :value ?v FILTER(?v > 12)"), status=200)
        assert [each[0] for each in old] == ["end"]
    server.post(S, events(12, 13, 21))
    with server.follow("/queries/q/results", last_event_id="1") as resumed:
        kind, number, data = next(resumed)
    assert (kind, number > 1, windows([data])) == ("message", True, {20: [13]})


def test_a_subscriber_resumes_where_it_was(server):
    server.put_query("q", query(window="ITEM 1"))
    server.post(S, events(1, 2, 3, 4))
    server.post(S, "#end")
    server.wait_for("q", state="finished")

    def ids(path="", **headers):
        with server.follow("/queries/q/results" + path, **headers) as found:
            return [number or kind for kind, number, _ in found]

    assert ids(last_event_id="2") == ids("?after=2") == ids("?last=2") == [3, 4, "end"]
    assert ids(last_event_id="4") == ids("?last=0") == ["end"]
    assert ids(last_event_id="99") == [1, 2, 3, 4, "end"]
    listed = server.get("/queries/q/results?after=3")
    assert (windows(each["data"].strip() for each in listed["messages"]), listed["ended"]) == ({4: [4]}, True)


def test_a_subscriber_is_told_what_it_has_missed(millrace):
    with serving(millrace, "--history", "1") as server:
        server.put_stream(S)
        server.put_query("q", query(window="ITEM 1"))
        server.post(S, events(1, 2, 3, 4))
        server.post(S, "#end")
        server.wait_for("q", state="finished")
        with server.follow("/queries/q/results", last_event_id="1") as found:
            assert [(kind, number or data) for kind, number, data in found] == [
                ("gap", "2"),
                ("message", 4),
                ("end", "end"),
            ]


def test_results_over_a_websocket(server):
    server.put_query("q", query())
    with connect(f"ws://127.0.0.1:{server.port}/queries/q/results", proxy=None) as client:
        assert client.ping().wait(TIMEOUT)
        server.post(S, events(1, 2, 11))
        first = client.recv(TIMEOUT)
        server.post(S, "#end")
        *rest, last = client
    assert (windows(each.strip() for each in [first, *rest]), last) == ({10: [1, 2], 20: [11]}, "#end")


def test_subscribers_that_leave_are_forgotten(server):
    server.put_query("q", query())
    with server.follow("/queries/q/results"), connect(f"ws://127.0.0.1:{server.port}/queries/q/results", proxy=None):
        server.wait_for("q", subscribers=2)
    server.wait_for("q", subscribers=0)


def test_a_paused_query_goes_on_with_what_came_meanwhile(server):
    server.put_query("q", query())
    server.put_query("witness", query())
    assert server.call("POST", "/queries/q/pause").json["state"] == "paused"
    server.post(S, events(1, 11))
    server.wait_for("witness", evaluations=1)
    status = server.get("/queries/q")
    assert (status["events"], status["backlog_bytes"] > 0, status["lag_seconds"] > 0) == (0, True, True)
    server.call("POST", "/queries/q/resume")
    assert windows(server.results("q", 1)) == {10: [1]}


def test_a_paused_query_holds_nothing_up_and_counts_what_it_misses(millrace):
    with serving(millrace, "--backlog", "1K", "--history", "1") as server:
        server.put_stream(S)
        server.put_query("q", query(window="ITEM 1"))
        server.call("POST", "/queries/q/pause")
        for second in range(1, 51):
            server.post(S, event(second))
        missed = server.get("/queries/q")["missed"]
        server.call("POST", "/queries/q/resume")
        server.post(S, "#end")
        assert 30 < missed < 50
        assert server.wait_for("q", state="finished")["events"] == 50 - missed


def test_queries_feed_one_another(server):
    server.put_query("sums", networks.SUMS, status=409)
    server.put_query("each", networks.EACH)
    server.put_query("sums", networks.SUMS)
    assert server.get(stream_path(EX + "each"))["producer"] == "each"
    for method, path in [("DELETE", "/queries/each"), ("DELETE", stream_path(S)), ("PUT", stream_path(EX + "each"))]:
        server.call(method, path, status=409)
    server.post(EX + "each", events(1), status=409)
    server.put_query("twin", networks.EACH, status=409)
    server.post(S, events(1, 2, 15, 27))
    server.post(S, "#end")
    assert windows(server.results("sums")) == networks.sums_of([1, 2, 15, 27])


def test_a_bad_body_is_refused_whole_with_its_place(server):
    server.put_query("q", query())
    problem = server.post(S, events(1) + event(2).replace("<http://example.org/value>", "value"), status=400).json
    assert (problem["line"], problem["column"]) == (4, len(f"<{EX}reading/2> ") + 1)
    problem = server.post(S, readings.quad(3, '"3"'), status=400).json
    assert "timestamp" in problem["detail"]
    assert "the setting time-property" in problem["help"]
    assert "ahead of the clock" in server.post(S, event(5_000_000_000), status=400).json["detail"]
    server.post(S, events(4, 25))
    server.post(S, events(5))
    assert windows(server.results("q", 1)) == {10: [4]}
    server.wait_for("q", late=1)
    rejects = server.get("/rejects")["rejects"]
    assert [(each["kind"], each["stream"], each["query"]) for each in rejects] == [("bad", S, None)] * 3 + [
        ("late", S, "q")
    ]
    assert readings.quad(5, f'"5"^^<{readings.XSD}integer>') in rejects[-1]["text"]
    assert server.get(stream_path(S))["rejected"] == 3


def test_a_bad_query_is_refused_with_its_place(server):
    for reply in [
        server.put_query("q", "SELECT *\nFROM STREAM <s> [ITEM 1] { ?s né:p ?o }", status=400),
        server.call("POST", "/explain?kb=false", "SELECT *\nFROM STREAM <s> [ITEM 1] { ?s né:p ?o }", status=400),
    ]:
        assert (reply.json["line"], reply.json["column"]) == (2, 31)
        assert reply.headers["content-type"] == "application/problem+json"
    assert "/sparql" in server.put_query("q", "ASK {}", status=400).json["help"]
    assert "lateness" in server.put_query("q", query(), "lateness=soon", status=400).json["detail"]
    server.put_query("-q", query(), status=400)
    assert server.get("/queries") == {"queries": []}


def test_settings_reach_the_query(server):
    server.put_query("q", query(), "lateness=5s&window-closed=left")
    for second in (12, 10, 9, 26):
        server.post(S, event(second))
    assert windows(server.results("q", 2)) == {10: [9], 20: [10, 12]}
    assert "Windows:" in server.call("GET", "/queries/q/plan").text


SYNTAXES = {
    "trig": f'PREFIX : <{EX}> :e <{readings.GENERATED_AT}> "2024-01-01T00:00:03Z" . :e {{ [] :value "a\\nb" }}',
    "jsonld": json.dumps(
        {
            "@context": {"@vocab": EX},
            "@id": EX + "e",
            readings.GENERATED_AT: "2024-01-01T00:00:03Z",
            "@graph": [{"value": "a\nb"}],
        }
    ),
    "windows": "\ufeff" + event(3, '"a\\nb"').replace("\n", "\r\n"),
}


@pytest.mark.parametrize("syntax", SYNTAXES)
def test_the_content_tells_the_syntax(server, syntax):
    server.put_query("q", query())
    assert server.post(S, SYNTAXES[syntax]).json == {"events": 1, "triples": 1, "notes": []}
    server.post(S, "#end")
    assert windows(server.results("q")) == {10: ["a\nb"]}


def test_csv_and_json_go_through_the_streams_mapping(millrace):
    mapping = f"PREFIX : <{EX}> CONSTRUCT {{ [] :value ?degrees }} {{}}"
    with serving(millrace) as server:
        server.put_stream(S, "time-field=at", mapping)
        server.put_query("q", query())
        server.post(S, "at;degrees\n2024-01-01 00:00:01;7\n2024-01-01 00:00:02;8\n", content_type="text/csv")
        assert server.post(S, "at,degrees\n2024-01-01 00:00:03,1\nsoon,2\n", status=400).json["line"] == 3
        server.post(S, '{"at": "2024-01-01T00:00:11Z", "degrees": 9}')
        server.put_stream(S, "time-field=at", mapping.replace("?degrees", "?warmth"), status=200)
        server.put_stream(S, "arrival-time=true", mapping, status=409)
        server.post(S, '{"at": "2024-01-01T00:00:12Z", "warmth": 10}')
        server.post(S, "#end")
        assert windows(server.results("q")) == {10: [7, 8], 20: [9, 10]}
        server.put_stream("bad", "", "CONSTRUCT {", status=400)
        server.put_stream("plain")
        server.post("plain", "a,b\n1,2\n", content_type="text/csv", status=415)


def test_a_blank_node_is_local_to_its_message_unless_that_names_a_scope(server):
    server.put_query("q", query("SELECT (COUNT(DISTINCT ?s) AS ?v)", "?s :value ?any"))
    for second, scope in [(1, ""), (2, ""), (11, "#scope a\n"), (12, "#scope a\n"), (13, "#scope b\n")]:
        server.post(S, scope + event(second).replace(f"<{EX}reading/{second}>", "_:same"))
    server.post(S, "#end")
    assert windows(server.results("q")) == {10: [2], 20: [2]}


def test_the_clock_stamps_plain_triples_and_closes_their_windows(millrace):
    with serving(millrace) as server:
        server.put_stream(S, "arrival-time=true")
        server.put_query("q", query(window="RANGE 100ms STEP 100ms"))
        assert server.post(S, f"PREFIX : <{EX}> :a :value 1, 2 .").json == {"events": 1, "triples": 2, "notes": []}
        assert list(windows(server.results("q", 1)).values()) == [[1, 2]]


def test_a_stream_with_a_time_property(millrace):
    with serving(millrace) as server:
        server.put_stream(S, f"time-property={EX}at&time-unit=s")
        server.put_query("q", query())
        server.post(S, f"PREFIX : <{EX}> :e {{ :a :value 1 ; :at {int(readings.START.timestamp()) + 13} }}")
        server.post(S, "#end")
        assert windows(server.results("q")) == {20: [1]}


@pytest.mark.parametrize("syntax", [pyoxigraph.RdfFormat.TRIG, pyoxigraph.RdfFormat.N_QUADS], ids=["trig", "nquads"])
def test_a_streams_iri_gives_its_description_and_latest_events(millrace, syntax):
    with serving(millrace) as server:
        iri = server.url + "/rooms/warm"
        server.call("PUT", stream_path(iri), '<> <http://purl.org/dc/terms/title> "Warm" .', content_type="text/turtle")
        for second, term in [(1, None), (2, '"a \\" <b> ."@en'), (3, None)]:
            server.post(iri, event(second, term))
        store = pyoxigraph.Store()
        store.load(server.call("GET", "/rooms/warm?last=2", accept=syntax.media_type).body, syntax)
        found = store.query(f"""PREFIX vocals: <http://w3id.org/rsp/vocals#> PREFIX dcat: <http://www.w3.org/ns/dcat#>
            SELECT ?url {{ [] a vocals:StreamDescriptor ; dcat:dataset <{iri}> .
              <{iri}> a vocals:RDFStream ; <http://purl.org/dc/terms/title> "Warm" ;
                vocals:hasEndpoint/dcat:accessURL ?url }}
            ORDER BY ?url""")
        events_url, socket_url = (row["url"].value for row in found)
        values = store.query(f"SELECT ?v {{ ?e <{readings.GENERATED_AT}> ?t GRAPH ?e {{ ?s ?p ?v }} }} ORDER BY ?t")
        assert [row["v"].value for row in values] == ['a " <b> .', "3"]
        with (
            server.follow(events_url.removeprefix(server.url)) as by_http,
            connect(socket_url, proxy=None) as by_socket,
        ):
            assert next(by_http)[2] + "\n" == by_socket.recv(TIMEOUT) == event(1)


HOT = query(where="?s :value ?v FILTER(?v > ?limit)").replace("SELECT", f"PARAM ?limit <{readings.XSD}integer>\nSELECT")


def test_templates_and_their_instances(server):
    made = server.call("PUT", "/templates/hot?lateness=1s", HOT, content_type=SPARQL, status=201).json
    assert [each["name"] for each in made["parameters"]] == ["limit"]

    def instantiate(name, body, kind="application/json", **more):
        return server.call("PUT", f"/templates/hot/instances/{name}", body, content_type=kind, **more)

    assert instantiate("low", '{"limit": 1}', status=201).json["settings"] == {"lateness": "1s", "param.limit": "1"}
    instantiate("table", "limit\n2\n0\n", "text/csv")
    for body in ['{"limit": "1) || (true"}', "{}", '{"limit": 1, "other": 2}', '{"limit": [1]}', "[", "[" * 100_000]:
        instantiate("bad", body, status=400)
    server.call("DELETE", "/templates/hot", status=409)
    server.post(S, events(1, 2, 3, 12))
    assert windows(server.results("low", 1)) == {10: [2, 3]}
    rows = json.loads(server.results("table", 1)[0])["results"]["bindings"]
    assert sorted((row["instance"]["value"], row["v"]["value"]) for row in rows) == [
        ("1", "3"),
        ("2", "1"),
        ("2", "2"),
        ("2", "3"),
    ]
    for name in server.get("/templates/hot")["instances"]:
        server.call("DELETE", f"/templates/hot/instances/{name}")
    server.call("DELETE", "/templates/hot", status=204)


def test_an_update_takes_effect_between_the_posts_around_it(server):
    text = query(window="ITEM 1").replace("} }", "} :limit :is ?limit FILTER(?limit = ?v) }")
    server.put_query("prompt", text)
    server.put_query("paused", text)
    server.call("POST", "/queries/paused/pause")
    for second in range(1, 41):
        server.update(f"PREFIX : <{EX}> DELETE WHERE {{ ?s ?p ?o }} ; INSERT DATA {{ :limit :is {second} }}")
        if second == 21:
            server.put_query("later", text)
        server.post(S, event(second))
    server.post(S, "#end")
    server.call("POST", "/queries/paused/resume")
    for name, first in [("prompt", 1), ("paused", 1), ("later", 21)]:
        assert windows(server.results(name)) == {second: [second] for second in range(first, 41)}, name


def test_an_observer_gets_each_result_in_order_though_it_fails_at_first(millrace):
    with observer(failures=2) as (url, taken), serving(millrace, "--allow-observer", url + "/hooks") as server:
        server.put_stream(S)
        server.put_query("q", query())

        def add(address, status):
            return server.call("POST", "/queries/q/observers", json.dumps({"url": address}), status=status)

        for path in ["", "/hooksmith", "/hooks/../other", "/hooks/%2e%2e/other", "/other?/hooks"]:
            add(url + path, 403)
        add("file:///hooks", 400)
        number = add(url + "/hooks/a", 201).json["id"]
        add(url + "/hooks/a", 200)
        server.post(S, events(1, 11, 21))
        wait_until(lambda: server.get("/queries/q/observers")["observers"][0]["delivered"] == 2, "both results")
        assert [each[:2] for each in taken] == [("/hooks/a", "1"), ("/hooks/a", "2")]
        assert windows(each[2] for each in taken) == {10: [1], 20: [11]}
        server.call("DELETE", f"/queries/q/observers/{number}", status=204)
        assert server.get("/queries/q/observers") == {"observers": []}


def test_an_endpoint_feeds_a_stream(millrace, network):
    address = f"ipc://{network.folder}/in"
    with (
        serving(millrace, "--stream", f"{S}={address}") as server,
        zmq.Context() as context,
        context.socket(zmq.PUSH) as producer,
    ):
        server.put_query("q", query())
        producer.connect(address)
        for message in [event(1), "nonsense", "#end", event(11)]:
            producer.send_string(message)
        assert windows(server.results("q", 1)) == {10: [1]}
        assert [each["text"] for each in server.get("/rejects")["rejects"]] == ["nonsense"]


def test_a_stop_gives_subscribers_what_had_arrived(server):
    server.put_query("each", networks.EACH)
    server.put_query("sums", networks.SUMS)
    with server.follow("/queries/sums/results") as found, socket.create_connection(("127.0.0.1", server.port)):
        server.post(S, events(1, 2, 11))
        server.stop()
        assert windows(data for _, _, data in found) == {10: [3]}


def test_a_node_shows_its_network(millrace, write):
    operators = [
        {"name": "each", "query": write("each.rq", networks.EACH)},
        {"name": "sums", "query": write("sums.rq", networks.SUMS)},
    ]
    write(
        "net.toml",
        networks.toml(operator=operators, stream=[{"name": S, "from": "-"}, {"name": "sums", "to": "out.jsonl"}]),
    )
    with (
        serving(millrace, "net.toml", command="node", stdin=subprocess.PIPE) as node,
        node.follow("/queries/sums/results") as found,
    ):
        feed = node.process.process.stdin
        feed.write(events(1, 2, 11, 5, 12).encode())
        feed.flush()
        first = next(found)[2]
        assert node.wait_for("each", late=1)["reads"] == [S]
        assert {each["iri"]: each["readers"] for each in node.get("/streams")["streams"]} == {
            S: ["each"],
            EX + "each": ["sums"],
        }
        assert [(each["kind"], each["stream"]) for each in node.get("/rejects")["rejects"]] == [("late", S)]
        assert node.get("/health")["editable"] is False
        assert "Windows:" in node.call("GET", "/queries/sums/plan").text
        node.put_query("q", query(), status=403)
        feed.close()
        shown = [first, *(data for kind, _, data in found if kind == "message")]
        node.process.finish()
    assert shown == (millrace.folder / "out.jsonl").read_text().splitlines()
    assert windows(shown) == {10: [3], 20: [23]}


def test_the_same_record_posted_twice_gets_other_fresh_values(millrace):
    with serving(millrace) as server:
        server.put_stream(S, "", f"CONSTRUCT {{ [] <{EX}value> ?id }} {{ BIND(STRUUID() AS ?id) }}")
        server.put_query("q", query())
        for body in ['{"time": "2024-01-01T00:00:01Z"}'] * 2 + ["#end"]:
            server.post(S, body)
        assert len(set(windows(server.results("q"))[10])) == 2


def test_a_post_that_gives_nothing_says_so(server):
    assert "--data-binary" in server.post(S, "# A comment " + event(1).replace("\n", "")).json["notes"][0]
    mapping = f"CONSTRUCT {{ [] <{EX}value> ?Room }} {{}}"
    assert "needs a mapping" in server.put_stream("json", "time-zone=UTC", status=400).text
    server.put_stream("json", "", mapping)
    assert server.put_stream("json", status=200).json["mapping"] == mapping
    server.post("json", '{"time": "2024-01-01", "room": 1}')
    assert "reads ?Room" in server.get("/streams/json")["notes"][0]
    assert "the setting date-order dmy" in server.post("json", "time,Room\n1/2/2024,a\n", status=400).json["help"]


def test_a_running_query_that_gives_nothing_is_told_what_comes_close(server):
    server.put_query("q", query(where="?s :valu ?v"))
    server.post(S, events(1, 11, 21, 31))
    wait_until(lambda: server.get("/queries/q")["notes"], "its note")
    assert f"the stream has <{EX}value>" in server.get("/queries/q")["notes"][0]
