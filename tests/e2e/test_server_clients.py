"""The server as other people's tools see it: SPARQL clients, schemathesis and Prometheus."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import rdflib
import SPARQLWrapper
from rdflib.plugins.stores.sparqlstore import SPARQLUpdateStore

from support.program import TIMEOUT
from support.readings import EX, START, events, query
from support.server import serving

KB = f'PREFIX : <{EX}> :a :name "Añe\\n"@es ; :age 31 . :b :age 7 .'
AGES = f"SELECT ?age {{ ?who <{EX}age> ?age }} ORDER BY ?age"


@pytest.fixture
def server(millrace, write, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(millrace, "--kb", write("kb.ttl", KB)) as started:
        yield started


@pytest.mark.parametrize(("method", "form"), [("GET", "urlencoded"), ("POST", "urlencoded"), ("POST", "postdirectly")])
def test_sparqlwrapper(server, method, form):
    client = SPARQLWrapper.SPARQLWrapper(server.url + "/sparql")
    client.setMethod(method)
    client.setRequestMethod(form)

    def ask(text, syntax):
        client.setQuery(text)
        client.setReturnFormat(syntax)
        return client.queryAndConvert()

    assert [row["age"]["value"] for row in ask(AGES, "json")["results"]["bindings"]] == ["7", "31"]
    assert [node.firstChild.data for node in ask(AGES, "xml").getElementsByTagName("literal")] == ["7", "31"]
    assert ask(AGES, "csv") == b"age\r\n7\r\n31\r\n"
    assert ask("ASK { ?s ?p 31 }", "json")["boolean"] is True
    assert set(rdflib.Graph().parse(data=ask("CONSTRUCT WHERE { ?s ?p ?o }", "turtle"))) == set(
        rdflib.Graph().parse(data=KB)
    )
    with pytest.raises(SPARQLWrapper.SPARQLExceptions.QueryBadFormed):
        ask("SELECT {", "json")


def test_rdflib_uses_it_as_a_store(server):
    store = SPARQLUpdateStore(server.url + "/sparql", server.url + "/sparql")
    graph = rdflib.Graph(store, rdflib.URIRef(EX + "g"))
    triple = (rdflib.URIRef(EX + "c"), rdflib.URIRef(EX + "name"), rdflib.Literal('a "b" + c & d', lang="en"))
    graph.add(triple)
    assert set(graph) == {triple}
    graph.remove(triple)
    assert len(graph) == 0
    assert [row.age.toPython() for row in rdflib.Graph(store, rdflib.graph.DATASET_DEFAULT_GRAPH_ID).query(AGES)] == [
        7,
        31,
    ]


@pytest.mark.parametrize("aim", ["anywhere", "at_what_exists"])
def test_schemathesis_finds_no_fault(server, millrace, write, aim):
    """A string that fits its schema may still be no query, so it is no fault to refuse one."""
    server.put_stream("posts")
    text = "SELECT * FROM STREAM <posts> [ITEM 1] { ?s ?p ?o }"
    server.put_query("all", text)
    server.call("PUT", "/templates/all", "PARAM ?p IRI OPTIONAL " + text)
    server.post("posts", events(1))
    command = [Path(sys.executable).with_name("schemathesis"), "run", server.url + "/openapi.json", "--no-color"]
    command += ["--seed=1", "--max-examples=10", "--checks=all", "--exclude-checks=positive_data_acceptance"]
    command += ["--header=Accept: application/json, */*;q=0.1"]
    if aim == "at_what_exists":
        write("schemathesis.toml", '[parameters]\n"path.name" = "all"\n"path.iri" = "posts"\n"path.instance" = "one"')
        command += ["--exclude-method=DELETE", "--phases=fuzzing"]
    done = subprocess.run(command, cwd=millrace.folder, capture_output=True, text=True, timeout=TIMEOUT)
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(re.search(r"(\d+) generated", done.stdout)[1]) > 100


def test_every_route_is_described(server):
    sources = Path(__file__).parents[2].glob("host/routes/*_routes.cpp")
    routes = {found for path in sources for found in re.findall(r'\{"([A-Z]+)", "(/[^"]*)"', path.read_text())}
    paths = server.get("/openapi.json")["paths"]
    described = {
        (method.upper(), re.sub(r"{\w+}", "*", path))
        for path in paths
        for method in paths[path]
        if method != "parameters"
    }
    assert routes ^ described == {("GET", "/"), ("GET", "/console/*"), ("GET", "/openapi.json")}


def test_promtool_accepts_the_metrics(server):
    server.put_stream(EX + "s")
    server.put_stream("ünïcode")
    server.put_query("q", query())
    server.post(EX + "s", events(1, 2, 25))
    server.post(EX + "s", events(3))
    server.post(EX + "s", "nonsense", status=400)
    server.wait_for("q", late=1, evaluations=1)
    text = server.call("GET", "/metrics").text
    checked = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True, text=True)
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")
    samples = {name: float(value) for name, value in re.findall(r"(?m)^([^#]\S*) (\S+)$", text)}
    wanted = {
        f'millrace_stream_events_total{{stream="{EX}s"}}': 4,
        f'millrace_stream_rejected_total{{stream="{EX}s"}}': 1,
        f'millrace_stream_latest_timestamp_seconds{{stream="{EX}s"}}': START.timestamp() + 25,
        'millrace_query_late_events_total{query="q"}': 1,
        'millrace_query_results_total{query="q"}': 2,
        'millrace_query_backlog_bytes{query="q"}': 0,
        'millrace_query_state{query="q",state="running"}': 1,
    }
    assert wanted.items() <= samples.items()
    assert 10 <= samples['millrace_query_watermark_timestamp_seconds{query="q"}'] - START.timestamp() <= 30
    assert samples["process_resident_memory_bytes"] > 1e6
