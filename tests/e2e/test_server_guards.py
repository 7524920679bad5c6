"""Tokens, origins and limits of `millrace serve`. Every socket here is the test's own server's."""

import base64
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from support import readings
from support.program import TIMEOUT, wait_until
from support.readings import EX, event, events, query
from support.server import SPARQL, serving, stream_path

S = EX + "s"
TOKENS = {right: f"{right}-0123456789abcdef" for right in ["all", "read", "post", "instantiate", "other", "renewed"]}
TEMPLATE = "PARAM ?s IRI\n" + query()


@pytest.fixture
def server(millrace):
    with serving(millrace) as started:
        started.put_stream(S)
        yield started


@pytest.fixture
def callers(millrace, write):
    rights = {"all": "", "other": "instantiate # a second one"} | dict.fromkeys(
        ["instantiate", "renewed"], "instantiate name=a"
    )
    write(
        "tokens",
        "\ufeff# Who may\r\n" + "".join(f"{token} {rights.get(name, name)}\r\n" for name, token in TOKENS.items()),
    )
    with serving(millrace, "--tokens", "tokens", "--max-queries", "8") as server:
        found = {name: replace(server, token=token) for name, token in TOKENS.items()} | {"none": server}
        found["all"].put_stream(S)
        found["all"].put_query("q", query())
        found["all"].call("PUT", "/templates/t", TEMPLATE)
        yield found


def raw(server, request):
    with socket.create_connection(("127.0.0.1", server.port), TIMEOUT) as client:
        client.sendall(request)
        return client.makefile("rb").read()


def test_each_token_can_do_only_what_its_rights_say(callers):
    requests = [
        ("GET", "/streams", None, None, {"read"}),
        ("GET", "/metrics", None, None, {"read"}),
        ("GET", "/rejects", None, None, {"read"}),
        ("GET", "/queries/q/plan", None, None, {"read"}),
        ("GET", stream_path(S) + "/events", None, None, {"read"}),
        ("POST", "/sparql", "ASK {}", SPARQL, {"read"}),
        ("POST", "/sparql", "CLEAR ALL", "application/sparql-update", set()),
        ("POST", "/sparql", "update=CLEAR+ALL", "application/x-www-form-urlencoded", set()),
        ("POST", stream_path(S), event(1), None, {"post"}),
        ("GET", "/templates", None, None, {"read", "instantiate"}),
        ("PUT", "/templates/t/instances/i", '{"s": "urn:a"}', None, {"instantiate"}),
        ("PUT", "/templates/u", TEMPLATE, None, set()),
        ("PUT", "/streams/more", None, None, set()),
        ("PUT", "/queries/more", query(), None, set()),
        ("GET", "/queries/q/observers", None, None, set()),
        ("POST", "/queries/q/pause", None, None, set()),
        ("DELETE", "/queries/q", None, None, set()),
        ("POST", stream_path(S), "#end", None, set()),
    ]
    for method, path, body, kind, allowed in requests:
        headers = {"accept": "application/json", "content_type": kind or "text/plain"}
        assert callers["none"].call(method, path, body, status=401, **headers).headers["www-authenticate"]
        for right in ["read", "post", "instantiate", "all"]:
            callers[right].call(method, path, body, status=None if right in {*allowed, "all"} else 403, **headers)
    assert callers["none"].get("/health")["status"] == "ok"
    callers["none"].call("GET", "/streams", authorization="Bearer " + TOKENS["all"][:-1], status=401)


@pytest.mark.parametrize("user", ["", "a", "é"])
def test_a_token_may_be_the_password_of_basic(callers, user):
    """The names give each length of padding."""
    right, wrong = (base64.b64encode(f"{user}:{token}".encode()).decode() for token in [TOKENS["read"], "other"])
    callers["none"].call("GET", "/streams", authorization="Basic " + right)
    for bad in [wrong, right[:-4], "*" + right, "===="]:
        callers["none"].call("GET", "/streams", authorization="Basic " + bad, status=401)


def test_a_token_that_instantiates_sees_only_its_own_instances(callers):
    own, other = callers["instantiate"], callers["other"]
    own.call("PUT", "/templates/t/instances/mine", f'{{"s": "{EX}reading/2"}}')
    callers["post"].post(S, events(1, 2, 11))
    assert readings.windows(own.results("mine", 1)[0].encode()) == {10: [2]}
    assert [each["name"] for each in own.get("/queries")["queries"]] == ["mine"]
    assert (other.get("/queries")["queries"], other.get("/templates/t")["instances"]) == ([], [])
    for name in ["q", "mine"]:
        other.call("GET", f"/queries/{name}/results", status=404)
        other.call("DELETE", f"/templates/t/instances/{name}", status=404)
        other.call("PUT", f"/templates/t/instances/{name}", f'{{"s": "{EX}reading/2"}}', status=409)
    own.call("PUT", "/templates/t/instances/second", '{"s": "urn:a"}', status=201)
    assert "limit of 2" in own.call("PUT", "/templates/t/instances/third", '{"s": "urn:a"}', status=409).text
    callers["renewed"].call("DELETE", "/templates/t/instances/mine", status=204)


@pytest.mark.parametrize(
    ("content", "message"),
    [("short\n", "tokens:1:1: error: a token needs"), (f"\n{'a' * 20} write", "tokens:2:"), ("#\n", "no token")],
)
def test_a_bad_file_of_tokens(millrace, write, content, message):
    assert message in millrace.call("serve", "--http", "0", "--tokens", write("tokens", content), status=1).err


def test_beyond_loopback_it_needs_tokens(millrace, hosts):
    [host] = hosts("alone").values()
    refused = replace(millrace, prefix=tuple(host.prefix)).call("serve", "--http", "0.0.0.0:0", status=2)
    assert "needs --tokens" in refused.err


def test_other_origins_and_host_names_are_refused(millrace):
    with serving(millrace, "--http-name", "Millrace.Test") as server:
        own = f"127.0.0.1:{server.port}"
        server.put_stream(S, origin=f"http://{own}", sec_fetch_site="same-origin")
        for host in ["localhost", "millrace.test:80", "[::1]:1"]:
            server.get("/streams", host=host)
        for headers in [
            {"host": "other.test"},
            {"host": "localhost.other.test"},
            {"host": "localhost:1>"},
            {"origin": "http://other.test"},
            {"origin": "http://127.0.0.1:1"},
            {"origin": "null"},
            {"sec_fetch_site": "cross-site"},
            {"sec_fetch_site": "same-site"},
        ]:
            server.post(S, event(1), status=403, **headers)
            server.call("GET", "/streams", status=403, **headers)
        with pytest.raises(InvalidStatus, match="403"):
            connect(f"ws://{own}{stream_path(S)}/events", origin="http://other.test", proxy=None)
        assert server.get(stream_path(S))["events"] == 0


def test_a_query_reads_no_local_file(millrace, write):
    secret = millrace.folder / write("secret.ttl", f'<{EX}a> <{EX}value> "hidden" .')
    with serving(millrace) as server:
        server.put_stream(S)
        for name in [secret.as_uri(), "secret.ttl"]:
            text = f"BASE <{millrace.folder.as_uri()}/> SELECT ?v FROM <{name}> {{ ?s ?p ?v }}"
            assert "hidden" not in server.sparql(text).text
            server.put_query("q", text.replace("{", f"FROM STREAM <{S}> [ITEM 1] {{"))
            server.post(S, event(1))
            assert readings.windows(server.results("q", 1)[0].encode()) == {1: [1]}
            server.update(f"BASE <{millrace.folder.as_uri()}/> LOAD <{name}>", status=400)
        for setting in ["kb", "rules", "instances", "graph", "context", "service", "mapping"]:
            assert "no setting" in server.put_query("q", query(), f"{setting}=secret.ttl", status=400).json["detail"]
            assert (
                "no setting"
                in server.put_stream("t", f"{setting}=secret.ttl", "CONSTRUCT {} {}", status=400).json["detail"]
            )
        write("q", query())
        assert "empty" in server.put_query("q", "", status=400).json["detail"]
        assert "empty" in server.put_query("q", "\ufeff", status=400).json["detail"]
        server.put_query("q", query(where=f"?s :value ?v SERVICE <{server.url}/sparql> {{ ?a ?b ?c }}"), status=400)


def test_a_query_that_outgrows_its_memory_fails_alone(millrace):
    with serving(millrace, "--memory", "64M") as server:
        server.put_stream(S)
        server.put_query("good", query())
        server.put_query("greedy", query(), "memory=1G", status=400)
        server.put_query(
            "greedy",
            query("SELECT *", "?a :value ?b . ?c :value ?d . ?e :value ?f", "RANGE 500s STEP 500s"),
            "memory=4M",
        )
        server.post(S, events(*range(1, 502)))
        assert "limit is 4 MiB" in server.wait_for("greedy", state="failed")["error"]
        server.post(S, event(600))
        server.wait_for("good", events=502, evaluations=51)
        server.call("POST", "/queries/greedy/resume")
        server.wait_for("greedy", state="running", events=1)


def test_a_query_that_holds_up_others_is_paused(millrace):
    with serving(millrace, "--backlog", "16K", "--patience", "2s") as server:
        server.put_stream(S)
        server.put_stream(EX + "silent")
        server.put_query("good", query())
        stuck = query().replace("WHERE", "FROM NAMED WINDOW :x ON :silent [RANGE 10s STEP 10s] WHERE")
        server.put_query("stuck", stuck, "memory=512K")
        for start in range(1, 8001, 40):
            server.post(S, events(*range(start, start + 40)))
        assert "held up the other readers" in server.wait_for("stuck", state="paused")["error"]
        server.wait_for("good", state="running", events=8000, missed=0)


def test_limits_on_bodies_and_counts(millrace):
    with serving(millrace, "--max-message", "4K", "--max-queries", "2") as server:
        server.put_stream(S)
        assert "4 KiB" in server.post(S, events(*range(40)), status=413).json["detail"]
        server.post(S, iter([event(1).encode()] * 40), status=413)
        assert server.post(S, iter([event(1).encode(), event(2).encode()])).json["events"] == 2
        swelling = f'PREFIX : <{EX}{"x" * 1000}> :e <{readings.GENERATED_AT}> "2024-01-01" .'
        swelling += f" :e {{ {' '.join(f':a :b {number} .' for number in range(99))} }}"
        assert "as N-Quads" in server.post(S, swelling, status=413).json["detail"]
        server.post(S, event(3), content_encoding="gzip", status=415)
        server.call("GET", "/health", padding="x" * 70_000, status=431)
        for name, status in [("a", 201), ("b", 201), ("c", 409)]:
            server.put_query(name, query(), status=status)
        server.put_query("a", query(window="ITEM 1"), status=200)


def test_slow_clients_are_dropped_and_too_many_are_refused(millrace):
    with serving(millrace, "--max-connections", "3", "--http-timeout", "2s") as server, ExitStack() as stack:
        starts = [
            b"",
            b"GET /health HTTP/1.1\r\nHo",
            b"PUT /queries/q HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\nA",
        ]
        clients = [stack.enter_context(socket.create_connection(("127.0.0.1", server.port), TIMEOUT)) for _ in starts]
        for client, start in zip(clients, starts, strict=True):
            client.sendall(start)
        assert "--max-connections" in server.call("GET", "/health", status=429).json["help"]
        assert [client.recv(1) for client in clients] == [b""] * 3
        wait_until(lambda: b" 200 " in raw(server, b"GET /health HTTP/1.0\r\nHost: localhost\r\n\r\n"), "room")


@pytest.mark.parametrize(
    ("request_text", "status"),
    [
        (b"nonsense\r\n\r\n", 400),
        (b"GET /health HTTP/1.1\r\nConnection: close\r\n\r\n", 400),
        (b"GET /streams/%ff HTTP/1.0\r\nHost: localhost\r\n\r\n", 400),
        (b"GET /streams/a%2 HTTP/1.0\r\nHost: localhost\r\n\r\n", 400),
        (b"PUT /streams/a%3E HTTP/1.0\r\nHost: localhost\r\n\r\n", 400),
        (b"PATCH /streams HTTP/1.0\r\nHost: localhost\r\n\r\n", 405),
        (b"GET /console/../../etc HTTP/1.0\r\nHost: localhost\r\n\r\n", 404),
        (b"POST /sparql HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab", 400),
    ],
)
def test_a_malformed_request_gets_its_cause(server, request_text, status):
    head, _, body = raw(server, request_text).partition(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 %d " % status)
    assert b'"detail":' in body


def test_one_connection_takes_several_requests(server):
    asked = b"HEAD /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
    asked += b"GET /health HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
    replies = raw(server, asked)
    assert (replies.count(b"HTTP/1.1 200 OK"), replies.count(b'"status":"ok"')) == (2, 1)


CHAIN = "".join(f"<{EX}{number}> <{EX}next> <{EX}{number + 1}> .\n" for number in range(30_000))
COUNTING = f"PREFIX : <{EX}> CONSTRUCT {{ ?s :value ?w }} WHERE {{ ?s :value ?v BIND(?v + 1 AS ?w) FILTER(?v < 9000) }}"


def test_a_query_that_runs_too_long_is_cut_off(millrace, write):
    with serving(millrace, "--kb", write("chain.nt", CHAIN), "--query-timeout", "1ms") as server:
        assert "--query-timeout" in server.sparql(f"PREFIX : <{EX}> ASK {{ :0 :next+ :none }}", status=422).text
        server.update(f"PREFIX : <{EX}> DELETE {{ :0 :next :1 }} WHERE {{ :0 :next+ ?any }}", status=422)
        assert server.call("GET", "/health").json["status"] == "ok"


def test_a_query_that_is_starting_holds_no_stream(millrace, write):
    """Its rules are a pipe that no one writes to, so it starts only when the test lets it."""
    rules = millrace.folder / write("rules.rq", COUNTING)
    with serving(millrace, "--rules", rules, "--backlog", "4K") as server, ThreadPoolExecutor(1) as pool:
        server.put_stream(S)
        rules.unlink()
        os.mkfifo(rules)
        starting = pool.submit(server.put_query, "slow", query(where="?s :other ?v"))
        with rules.open("w") as pipe:
            for second in range(1, 200):
                server.post(S, event(second))
            assert not starting.done()
            pipe.write(COUNTING)
        assert starting.result(TIMEOUT).json["missed"] > 0
