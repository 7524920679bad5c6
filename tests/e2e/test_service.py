"""What SERVICE answers and what it sends, with Oxigraph's server as the endpoint."""

import json
import re
from collections import Counter

import pyoxigraph as ox
import pytest

from support import w3c
from support.answers import assert_same_answers, assert_same_bytes, count_results, reference_answers
from support.readings import EX, XSD, event

PREFIX = f"PREFIX : <{EX}>\n"
THINGS = 30

# Thing n has n % 3 tags, a size if n is even, and follows thing n // 2.
REMOTE = PREFIX + "".join(
    f":t{n} :follows :t{n // 2} {f'; :size {n}' * (n % 2 == 0)} {''.join(f'; :tag :g{k}' for k in range(n % 3))} .\n"
    for n in range(THINGS - 2)
)
KB = PREFIX + ':g0 :label "zero" . :g1 :label "one" . :t4 :twin :t6 . :t5 :size 5 . :t8 :size 8 . :t10 :size 0 .'
STREAM = "".join(event(second, f"<{EX}t{second * 7 % THINGS}>") for second in range(1, 61))
SEEN = "WINDOW :w { ?r :value ?t }"

SHAPES = {
    "join": f"{SEEN} SERVICE :e {{ ?t :tag ?x }}",
    "written_first": f"SERVICE :e {{ ?t :tag ?x }} {SEEN}",
    "then_the_kb": f"{SEEN} SERVICE :e {{ ?t :tag ?g }} ?g :label ?x",
    "two_blocks": f"{SEEN} SERVICE :e {{ ?t :follows ?u }} SERVICE :e {{ ?u :size ?x FILTER (?x > 2) }}",
    "optional": f"{SEEN} OPTIONAL {{ SERVICE :e {{ ?t :size ?x }} FILTER (?x > 9) }}",
    "minus": f"{SEEN} MINUS {{ SERVICE :e {{ ?t :tag :g0 }} }}",
    "not_exists": f"{SEEN} FILTER NOT EXISTS {{ SERVICE :e {{ ?t :tag [] }} }}",
    "union": f"{SEEN} {{ SERVICE :e {{ ?t :size ?x }} }} UNION {{ ?t :twin ?x }}",
    "path_and_repeats": f"{SEEN} SERVICE :e {{ ?t :follows+/:tag ?x }}",
    "key_may_be_unbound": f"{SEEN} OPTIONAL {{ ?t :twin ?u }} SERVICE :e {{ ?u :size ?x ; :tag :g1 }}",
    "computed_key": f"{SEEN} BIND (IRI(CONCAT(STR(?t), '0')) AS ?u) SERVICE :e {{ ?u :size ?x }}",
    "shared_but_no_key": f"{SEEN} ?t :size ?x SERVICE :e {{ ?t :follows [] OPTIONAL {{ ?t :size ?x }} }}",
    "filter_sees_only_the_block": f"{SEEN} SERVICE :e {{ ?t :size ?x FILTER (!BOUND(?r)) }}",
    "limit_comes_before_the_join": f"{SEEN} SERVICE :e {{ SELECT ?t ?x {{ ?t :size ?x }} ORDER BY DESC(?x) LIMIT 3 }}",
    "grouped": f"{SEEN} SERVICE :e {{ SELECT ?t (COUNT(*) AS ?x) {{ ?u :follows ?t }} GROUP BY ?t }}",
    "in_a_subquery": f"{SEEN} {{ SELECT ?t (COUNT(*) AS ?x) {{ SERVICE :e {{ ?t :tag ?seed }} }} GROUP BY ?t }}",
    "selected_but_unbound": f"{{ SELECT ?t ?x {{ {SEEN} }} }} SERVICE :e {{ ?t :size ?x }}",
    "no_variables": f"{SEEN} SERVICE :e {{ :t2 :tag [] }}",
}


def continuous(where, form="SELECT", window="RANGE PT15S STEP PT5S"):
    return f"{PREFIX}{form} ?t ?x FROM NAMED WINDOW :w ON :s [{window}] WHERE {{ {where} }}"


def select(program, write, where, *options, kb=""):
    """Rows of (?t, ?x) from a plain query."""
    text = f"{PREFIX}SELECT ?t ?x {{ {where} }}"
    outcome = program.query(write("q.rq", text), "--kb", write("kb.ttl", PREFIX + kb), *options)
    return [(row.get("t"), row.get("x")) for row in w3c.read_json(outcome.out, "").rows]


def things_in(query):
    return re.findall(rf"\(\d+ <{EX}t(\d+)>\)", query)


@pytest.fixture
def remote(servers, relay):
    return relay(servers[0].hold(REMOTE).answer)


@pytest.fixture
def inputs(write):
    return "--kb", write("kb.ttl", KB), "--stream", write("s.nq", STREAM)


@pytest.mark.parametrize(
    ("shape", "form"),
    [*((shape, "SELECT") for shape in SHAPES), ("join", "SELECT ISTREAM"), ("join", "SELECT DSTREAM")],
)
def test_a_block_answers_as_a_named_graph_would(either, write, remote, inputs, monkeypatch, shape, form):
    text = continuous(SHAPES[shape], form)
    monkeypatch.chdir(either.folder)
    local = write("local.rq", text.replace("SERVICE", "GRAPH"))
    expected = reference_answers(local, *inputs, "--graph", f"{EX}e={write('e.ttl', REMOTE)}")
    arguments = write("q.rq", text), *inputs, f"--service=:e={remote.url}"
    found = either.seeded(1).run(*arguments).out
    assert_same_answers(expected, found)
    if either.backend == "cpu":
        for options in ["--no-optimize"], ["--batch-triples=1", "--service-batch=2", "--service-cache=2K"]:
            assert_same_bytes(found, either.run(*arguments, *options).out)


def test_values_of_many_windows_share_a_request_and_are_sent_once(millrace, write, remote, inputs):
    def requests(*options):
        remote.queries.clear()
        query = write("q.rq", continuous(SHAPES["written_first"], window="RANGE PT1S STEP PT1S"))
        outcome = millrace.run(query, *inputs, f"--service=:e={remote.url}", *options)
        assert outcome.stats["evaluations"] == 60
        return [things_in(query) for query in remote.queries]

    def times_sent(*options):
        return Counter(thing for request in requests("--batch-triples=1", *options) for thing in request)

    assert len(requests()) <= 2  # The last window closes only when the stream ends.
    assert max(map(len, requests("--service-batch=7"))) == 7
    once = Counter(str(n) for n in range(THINGS))
    assert times_sent() == once
    assert times_sent("--service-max-age=0") == once + once
    assert times_sent("--service-cache=2K", "--threads=1") == once + once  # Each is gone before it comes round again.


def test_a_table_that_overflows_on_the_gpu_sends_no_wrong_values(gpu, write, servers, relay):
    """The join makes 1,600 rows and has room for a third. Without the rest, NOT EXISTS lets other things pass."""
    remote = relay(servers[0].hold(REMOTE).answer)
    kb = "".join(f":t{n} a :Thing ." for n in range(40))
    where = "?t a :Thing FILTER NOT EXISTS { ?u a :Thing FILTER (STR(?u) = STR(?t) && ?u != :t2 || false) }"
    text = f"{{ SELECT ?t {{ {where} }} }} SERVICE :e {{ ?t :size ?x }}"
    assert select(gpu, write, text, f"--service=:e={remote.url}", kb=kb) == [(ox.NamedNode(EX + "t2"), ox.Literal(2))]
    assert [things_in(query) for query in remote.queries] == [["2"]]


def test_a_large_answer_comes_whole(either, write, servers):
    server = servers[0].hold(PREFIX + "".join(f":t :has {n} ." for n in range(3000)))
    rows = select(either, write, "VALUES ?t { :t } SERVICE :e { ?t :has ?x }", f"--service=:e={server.url}")
    assert sorted(int(x.value) for _, x in rows) == list(range(3000))


def test_a_block_in_a_window_needs_no_event_there(millrace, write, remote):
    windows = "FROM NAMED WINDOW :w ON :s [RANGE PT3S STEP PT1S] FROM NAMED WINDOW :short ON :s [RANGE PT1S STEP PT1S]"
    query = write("q.rq", f"{PREFIX}SELECT ?x {windows} {{ {SEEN} WINDOW :short {{ SERVICE :e {{ ?t :size ?x }} }} }}")
    stream = write("s.nq", event(1, f"<{EX}t2>") + event(9, f"<{EX}t1>"))
    assert count_results(millrace.run(query, "--stream", stream, f"--service=:e={remote.url}").out) == 3


def resolve_escapes_first(query):
    """As section 19.2 of SPARQL 1.1 has it."""
    return re.sub(r"\\u([0-9A-F]{4})|\\U([0-9A-F]{8})", lambda match: chr(int(match[1] or match[2], 16)), query)


@pytest.mark.parametrize("prepare", [str, resolve_escapes_first])
def test_values_go_out_as_terms(millrace, write, servers, relay, prepare):
    texts = ['") } ?s ?p ?o } #', "a\\", "\\u0022", "\\\\U00000022", "'''\n\r\t\x00\x7f", "é😀 +&=%41", "", "{0}"]
    terms = [*map(ox.Literal, texts), ox.Literal("a", language="en"), ox.NamedNode(EX + "é?a=b&c#'")]
    terms.append(ox.Literal('"', datatype=ox.NamedNode(EX + "type")))
    server = servers[0].hold(PREFIX + "".join(f":t{n} :is {term} .\n" for n, term in enumerate([*terms, '"other"'])))
    remote = relay(lambda query: server.answer(prepare(query)))
    kb = "".join(f":a :has {term} .\n" for term in terms)
    rows = select(millrace, write, ":a :has ?x SERVICE :e { ?t :is ?x }", f"--service=:e={remote.url}", kb=kb)
    assert Counter(rows) == Counter((ox.NamedNode(f"{EX}t{n}"), term) for n, term in enumerate(terms))
    assert len(remote.queries) == 1


def test_a_server_that_respells_a_value_makes_no_extra_match(millrace, write, servers):
    """Oxigraph reads 01 as 1, which is another term."""
    server = servers[0].hold(PREFIX + ":t :size 1 .")
    rows = select(millrace, write, "VALUES ?x { 01 1 } SERVICE :e { ?t :size ?x }", f"--service=:e={server.url}")
    assert rows == [(ox.NamedNode(EX + "t"), ox.Literal("1", datatype=ox.NamedNode(XSD + "integer")))]


def test_a_local_blank_node_is_not_sent_and_matches_nothing(millrace, write, remote):
    where = ":a :has ?t OPTIONAL { SERVICE :e { ?t :size ?x } }"
    rows = select(millrace, write, where, f"--service=:e={remote.url}", kb=":a :has [], [], :t2 .")
    assert Counter(x for _, x in rows) == {None: 2, ox.Literal(2): 1}
    assert "_:" not in "".join(remote.queries)


@pytest.mark.parametrize("batch", [1, 200])
def test_remote_blank_nodes_keep_their_identity(either, write, servers, relay, batch):
    """Like most servers, this one numbers its labels afresh in each reply."""
    server = servers[0].hold(PREFIX + ":a :home _:one . :b :home _:two . :c :home _:one . :d :home :named .")

    def relabelled(query):
        reply, labels = server.answer(query), {}
        reply.body = re.sub(rb'"[0-9a-f]{20,}"', lambda m: b'"b%d"' % labels.setdefault(m[0], len(labels)), reply.body)
        return reply

    where = "VALUES ?t { :a :b :c :d } SERVICE :e { ?t :home ?x }"
    rows = select(either, write, where, f"--service=:e={relay(relabelled).url}", f"--service-batch={batch}")
    a, b, c, d = (x for _, x in rows)
    assert a == c != b
    assert [type(x) for x in (a, b, d)] == [ox.BlankNode, ox.BlankNode, ox.NamedNode]


@pytest.mark.parametrize(
    "where",
    [
        "SERVICE ?e { ?t :size ?x } ?t :at ?e FILTER (?e != :forbidden)",
        "SERVICE ?e { ?t :size ?x } { ?t :at ?e FILTER NOT EXISTS { ?t a :Old } }",
    ],
)
def test_a_variable_names_the_endpoint(millrace, write, servers, where):
    options = [
        f"--service=:e{n}={server.hold(f'{PREFIX}:t2 :size {n} . :t4 :size {n}0 .').url}"
        for n, server in enumerate(servers, 1)
    ]
    rows = select(millrace, write, where, *options, kb=":t2 :at :e1, :e2 . :t4 :at :forbidden ; a :Old .")
    assert rows == [(ox.NamedNode(EX + "t2"), ox.Literal(n)) for n in (1, 2)]


def test_the_endpoint_evaluates_functions_that_are_unknown_here(millrace, write, remote):
    where = f"SERVICE <{remote.url}> {{ BIND (<{XSD}gYear>('2024') AS ?x) BIND (IRI('t') AS ?t) }}"
    outcome = millrace.query(write("q.rq", f"BASE <{EX}> SELECT ?t ?x {{ {where} }}"), "--service", remote.url)
    (row,) = json.loads(outcome.out)["results"]["bindings"]
    assert (row["t"]["value"], row["x"]["datatype"]) == (EX + "t", XSD + "gYear")


def test_explain_says_what_is_sent_and_needs_no_endpoint(millrace, write):
    plan = millrace.call("explain", write("q.rq", continuous(SHAPES["written_first"]))).out.decode()
    assert "with SERVICE :e, sending ?t\n" in plan


@pytest.mark.parametrize(
    ("where", "message"),
    [
        (f"SERVICE :e {{ {SEEN} }}", "an endpoint cannot read the windows"),
        (f"{SEEN} SERVICE ?e {{ ?t :size ?x }}", "nothing binds ?e before this block"),
        (f"{SEEN} SERVICE :e {{ SERVICE ?t {{ }} }}", "a SERVICE inside another needs an IRI"),
        (
            f"{SEEN} FILTER EXISTS {{ SERVICE :e {{ ?u :size ?x FILTER (?u != ?t) }} }}",
            "?t cannot be sent from outside",
        ),
    ],
)
def test_what_cannot_be_sent_is_refused(millrace, write, remote, inputs, where, message):
    failure = millrace.run(write("q.rq", continuous(where)), *inputs, f"--service=:e={remote.url}", status=1)
    assert re.search(rf"(?m)^q\.rq:2:\d+: error: {re.escape(message)}", failure.err), failure.err
    assert remote.queries == []


@pytest.mark.parametrize("incremental", ["auto", "always"])
def test_a_remote_blank_node_is_new_only_once(millrace, write, servers, relay, incremental):
    """Each second brings a new key, for which the answers with blank nodes are all fetched again."""
    server = servers[0].hold(PREFIX + "".join(f":t{n} :has [] ." for n in range(1, 13)))
    stream = write("s.nq", "".join(event(n, f"<{EX}t{n}>") for n in range(1, 13)))
    text = continuous(f"{SEEN} SERVICE :e {{ ?t :has ?x }}", "SELECT ISTREAM", "RANGE PT8S STEP PT1S")
    options = (f"--service=:e={relay(server.answer).url}", "--batch-triples=1", "--incremental", incremental)
    assert millrace.run(write("q.rq", text), "--stream", stream, *options).stats["results"] == 12
