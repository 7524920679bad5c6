"""SPARQL Update through /sparql, beside Oxigraph, and what continuous queries then see."""

import json
import os
import random
import re
from collections import Counter
from urllib.parse import urlencode

import pyoxigraph as ox
import pytest

from support.answers import time_of
from support.readings import EX, START, event
from support.server import serving

PREFIX = f"PREFIX : <{EX}>\n"
QUADS = "{ ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } }"
KB = PREFIX + ':a :p :b ; :q 1 . _:n :p [ :q "x"@en ] . :g1 { :a :p :c . :b :q 2 . _:n :q 3 } :g2 { :a :p :c , :a }'
GRAPH = PREFIX + ":c :p :a . [] :q 1 ."


def table(server, query, **dataset):
    fields = [(name.replace("_", "-") + "-uri", iri) for name, iris in dataset.items() for iri in iris]
    return server.get("/sparql?" + urlencode([("query", PREFIX + query), *fields]))


def terms(document):
    solutions = ox.parse_query_results(
        json.dumps({key: document[key] for key in ("head", "results")}), ox.QueryResultsFormat.JSON
    )
    return [tuple(solution) for solution in solutions]


def canonical(quads):
    dataset = ox.Dataset(quads)
    dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return sorted(map(str, dataset))


class Oracle:
    """Oxigraph, with the default graph of a --kb, and with two readings of the standard that it does not share."""

    def __init__(self):
        stated = list(ox.parse(KB, ox.RdfFormat.TRIG))
        self.store = ox.Store()
        self.store.extend(stated + [ox.Quad(quad.subject, quad.predicate, quad.object) for quad in stated])
        self.store.load(GRAPH, ox.RdfFormat.TURTLE, to_graph=ox.NamedNode(EX + "g3"))

    def update(self, operations):
        """Returns whether all of them succeed. If not, it stays as it was."""
        copy = ox.Store()
        copy.extend(self.store)
        for graph in self.store.named_graphs():
            copy.add_graph(graph)
        try:
            for operation in operations:
                self.run(copy, operation)
        except RuntimeError:
            return False
        self.store = copy
        return True

    @staticmethod
    def run(store, operation):
        transfer = re.fullmatch(r"(?:ADD|COPY|MOVE) (SILENT )?(?:GRAPH )?(\S+) TO (?:GRAPH )?(\S+)", operation)
        silent, source, target = transfer.groups() if transfer else (None, None, None)
        if source == target:
            store.update(PREFIX + operation)
        elif source == "DEFAULT" or store.contains_named_graph(ox.NamedNode(EX + source[1:])):
            # "If the destination graph does not exist, it will be created", also from an empty source.
            store.update(PREFIX + operation + ("" if target == "DEFAULT" else f"; CREATE SILENT GRAPH {target}"))
        elif not silent:  # A source that does not exist may be a failure.
            raise RuntimeError(operation)


@pytest.fixture
def files(write):
    return "--kb", write("kb.trig", KB), "--graph", f"{EX}g3={write('g3.ttl', GRAPH)}"


@pytest.fixture
def server(millrace, files):
    with serving(millrace, *files) as started:
        yield started


def update_both(server, oracle, operations):
    text = PREFIX + " ;\n".join(operations)
    server.update(text, status=204 if oracle.update(operations) else 400)
    found = terms(table(server, f"SELECT ?s ?p ?o ?g {{ {QUADS} }}"))
    assert len(found) == len(set(found)), text
    assert canonical(ox.Quad(*row) for row in found) == canonical(oracle.store), text
    graphs = {graph for (graph,) in terms(table(server, "SELECT ?g { GRAPH ?g {} }"))}
    assert graphs == set(oracle.store.named_graphs()), text


WRITTEN = {
    "data": [
        ['INSERT DATA { :x :p "é\\n\\"", "y"@en-gb, true ; a :T . GRAPH :new { :x :p (1 [ :q 2 ]) } :y :p :x }'],
        ["DELETE DATA { :a :p :b . :no :p :such . GRAPH :g1 { :b :q 2 } GRAPH :none { :a :p :b } }"],
        ["INSERT DATA { :a :p :b }", "DELETE DATA { :x a :T }"],
    ],
    "graphs change apart": [["DELETE DATA { :a :p :c }"], ["DELETE DATA { GRAPH :g2 { :a :p :a } }"]],
    "one label in two graphs": [["INSERT DATA { GRAPH :g1 { _:b :p 1 } GRAPH :g2 { _:b :p 2 } }"]] * 2,
    "blank nodes of files": [
        ["DELETE { ?s :p ?o } INSERT { ?o :was ?s } WHERE { ?s :p ?o FILTER(isBlank(?s)) }"],
        ["DELETE WHERE { ?o :was ?s . GRAPH ?g { ?s :q ?n } }"],
    ],
    "a new node for each solution": [
        ["INSERT { _:b :is :new } WHERE { ?s :p ?o }", "INSERT { _:b :is :new } WHERE {}"],
        ["INSERT { ?b :of ?s, :all } WHERE { ?s :q 1 BIND(BNODE() AS ?b) }"] * 2,
    ],
    "WHERE comes first": [["DELETE { ?s :q ?n } INSERT { ?s :q ?m } WHERE { ?s :q ?n BIND(?n * 10 AS ?m) }"]],
    "unbound and illegal": [
        ["INSERT { ?o :back ?s . ?s ?o 1 . ?s :r ?none . GRAPH ?o { ?s :r 1 } GRAPH ?none { ?s :r 2 } } "
         "WHERE { ?s ?p ?o FILTER(!isBlank(?o)) }"]
    ],
    "WITH": [
        ["WITH :g1 DELETE { ?s :q ?o } INSERT { ?s :r ?o . GRAPH :g2 { ?s :r ?o } } WHERE { ?s :q ?o }"],
        ["WITH :g1 INSERT { ?s :in ?g } WHERE { GRAPH ?g { ?s :p ?o } }"],
        ["WITH :none INSERT { :a :sees ?o } WHERE { ?s ?p ?o }"],
    ],
    "USING": [
        ["INSERT { ?s :r ?o } USING :g1 USING :g3 WHERE { ?s :p ?o }"],
        ["WITH :g2 INSERT { ?s :r ?o } USING :g3 WHERE { ?s :p ?o }"],
        ["INSERT { ?g :has ?o } USING NAMED :g2 WHERE { { GRAPH ?g { ?s :p ?o } } UNION { ?g :q ?o } }"],
    ],
    "subqueries and paths": [
        ["INSERT { ?s :count ?n } WHERE { SELECT ?s (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?s }"],
        ["INSERT DATA { :c :p :d . :d :p :e }", "INSERT { :a :reaches ?o } WHERE { :a :p+ ?o }"],
    ],
    "CLEAR": [["CLEAR GRAPH :g1"], ["CLEAR GRAPH :none"], ["CLEAR SILENT GRAPH :none", "CLEAR NAMED"], ["CLEAR ALL"]],
    "DROP": [["DROP GRAPH :g3"], ["DROP GRAPH :g3"], ["DROP DEFAULT"], ["DROP NAMED", "CREATE GRAPH :g1"]],
    "CREATE": [["CREATE GRAPH :new"], ["CREATE GRAPH :new"], ["CREATE SILENT GRAPH :g1"], ["DROP ALL"]],
    "transfers": [
        ["ADD :g1 TO :g2"],
        ["COPY GRAPH :g3 TO GRAPH :g1", "MOVE :g1 TO :g1"],
        ["MOVE DEFAULT TO :new", "MOVE :g2 TO DEFAULT"],
        ["COPY :g2 TO DEFAULT"],
        ["MOVE SILENT :g2 TO DEFAULT"],
    ],
    "all or nothing": [["CLEAR ALL", "INSERT DATA { :x :p 1 }", "CREATE GRAPH :g1"]],
}  # fmt: skip


@pytest.mark.parametrize("name", WRITTEN)
def test_written_updates_agree_with_oxigraph(server, name):
    oracle = Oracle()
    for operations in WRITTEN[name]:
        update_both(server, oracle, operations)


class RandomUpdates:
    def __init__(self, seed):
        self.chance = random.Random(seed)

    def pick(self, words):
        return self.chance.choice(words.split("|"))

    def graph(self):
        return self.pick(":g1|:g2|:g3|:g4")

    def quads(self, subjects, objects, graphs=""):
        quads = []
        for _ in range(self.chance.randint(1, 4)):
            triple = f"{self.pick(':a|:b|:c' + subjects)} {self.pick(':p|:q')} {self.pick(':a|:b|:c|1' + objects)} ."
            graph = self.pick(f"||{self.graph()}{graphs}")
            quads.append(f"GRAPH {graph} {{ {triple} }}" if graph else triple)
        return "{ " + " ".join(quads) + " }"

    def pattern(self):
        p, q = self.pick(":p|:q"), self.pick(":p|:q")
        return self.pick(
            f"?s {p} ?o|GRAPH ?g {{ ?s {p} ?o }}|GRAPH {self.graph()} {{ ?s {p} ?o }}|?s {p} ?x . ?x {q} ?o"
            f"|?s {p} ?x OPTIONAL {{ GRAPH ?g {{ ?s {q} ?o }} }}|?s {p} ?o FILTER NOT EXISTS {{ ?o {q} ?x }}"
        )

    def modify(self):
        verbs = self.pick("DELETE|INSERT|DELETE INSERT|DELETE INSERT").split()
        templates = " ".join(f"{verb} {self.quads('|?s|?s|?s|?o', '|?o|?o|?o|?s', '|?g')}" for verb in verbs)
        using = self.pick(f"|||USING {self.graph()} USING {self.graph()}|USING {self.graph()} USING NAMED :g1")
        return f"{self.pick(f'||WITH {self.graph()}')} {templates} {using} WHERE {{ {self.pattern()} }}"

    def operation(self, silent):
        source, target = (self.pick(f"DEFAULT|{self.graph()}|{self.graph()}") for _ in range(2))
        cleared = self.pick("DEFAULT|NAMED|ALL" + f"|GRAPH {self.graph()}" * 9)
        return self.chance.choice(
            [
                *[f"INSERT DATA {self.quads('|[]', '')}"] * 4,
                *[self.modify()] * 4,
                f"DELETE DATA {self.quads('', '')}",
                f"DELETE WHERE {{ {self.pick('?s :p ?o . ?o :q ?x|GRAPH ?g { :a ?p ?o }|?s :q 1')} }}",
                f"{self.pick('CLEAR|DROP')} {silent}{cleared}",
                f"CREATE {silent}GRAPH {self.graph()}",
                f"{self.pick('ADD|COPY|MOVE')} {silent}{source} TO {target}",
            ]
        )

    def request(self, always_silent=False):
        return [
            self.operation("SILENT " if always_silent else self.pick("|SILENT "))
            for _ in range(self.chance.randint(1, 3))
        ]


@pytest.mark.parametrize("seed", range(4))
def test_random_updates_agree_with_oxigraph(server, seed):
    oracle, updates = Oracle(), RandomUpdates(seed)
    for _ in range(60):
        update_both(server, oracle, updates.request())


VIEWS = [
    ("", QUADS),
    ("", "GRAPH ?g { OPTIONAL { ?s :q ?o } }"),
    ("FROM :g1 FROM :g3 FROM :g4 FROM NAMED :g1 FROM NAMED :g2", "{ ?s :q ?o } UNION { GRAPH ?g { ?s :p ?o } }"),
]


class Watch:
    """Continuous queries that show a view of the KB whenever they are asked."""

    def __init__(self):
        self.views, self.second = {}, 0

    def add_views(self, server):
        if not self.views:
            server.put_stream(EX + "s")
        for dataset, pattern in VIEWS:
            name = f"view{len(self.views)}"
            self.views[name] = f"SELECT ?s ?p ?o ?g {dataset} {{ OPTIONAL {{ {pattern} }} }}"
            server.put_query(
                name,
                f"{PREFIX}SELECT ?s ?p ?o ?g {dataset} FROM NAMED WINDOW :w ON :s [RANGE 10s STEP 10s] "
                f'{{ WINDOW :w {{ ?reading :value "now" }} OPTIONAL {{ {pattern} }} }}',
            )

    def check(self, server):
        self.second += 20
        server.post(EX + "s", event(self.second - 5, '"now"') + event(self.second + 5))
        for name, query in self.views.items():
            with server.follow(f"/queries/{name}/results") as events:
                tables = (json.loads(data) for kind, _, data in events if kind == "message")
                found = next(each for each in tables if (time_of(each) - START).total_seconds() == self.second)
            assert Counter(terms(found)) == Counter(terms(table(server, query))), query


@pytest.mark.parametrize("options", [(), ("--entail", "rdfs")], ids=["plain", "rdfs"])
def test_continuous_queries_see_what_sparql_does(millrace, files, options):
    watch, updates = Watch(), RandomUpdates(10)
    schema = "{ :p <http://www.w3.org/2000/01/rdf-schema#subPropertyOf> :q }"
    with serving(millrace, *files, *options) as server:
        for step in range(30):
            if step % 15 == 0:
                watch.add_views(server)
            watch.check(server)
            if step % 5 == 0:
                server.update(f"{PREFIX}INSERT DATA {schema} ; INSERT DATA {{ GRAPH :g4 {schema} }}")
            server.update(PREFIX + ";".join(updates.request(always_silent=True)))


def test_updates_outlast_a_kill(millrace, files):
    oracle, watch, updates = Oracle(), Watch(), RandomUpdates(20)
    for dropped in (":g2", ":g3", ":g1"):
        with serving(millrace, *files, "--state", "state", "--checkpoint-every", "10ms") as server:
            if not watch.views:
                watch.add_views(server)
            watch.check(server)
            update_both(server, oracle, ["INSERT DATA { [] :r 1 }", f"DROP SILENT GRAPH {dropped}"])
            for _ in range(5):
                update_both(server, oracle, updates.request())
                watch.check(server)
            server.kill()


def test_the_protocol_gives_the_dataset(server):
    def objects(query, **dataset):
        return sorted(row[0].value.removeprefix(EX) for row in terms(table(server, query, **dataset)))

    assert objects("SELECT ?o FROM :g1 { :a :p ?o }", default_graph=[EX + "g2", EX + "none"]) == ["a", "c"]
    assert objects("SELECT ?g { GRAPH ?g { ?s :p ?o } }", named_graph=[EX + "g3"]) == ["g3"]
    assert objects("SELECT ?o { :a :p ?o }", named_graph=[EX + "g3"]) == []

    path = "/sparql?" + urlencode({"using-graph-uri": EX + "g3"})
    update = {"content_type": "application/sparql-update"}
    server.call("POST", path, PREFIX + "INSERT { GRAPH :new { ?s :r ?o } } WHERE { ?s :p ?o }", **update)
    assert objects("SELECT ?s FROM :new { ?s ?p ?o }") == ["c"]
    refused = server.call("POST", path, PREFIX + "WITH :g1 INSERT { :a :r 1 } WHERE {}", status=400, **update)
    assert "using-graph-uri" in refused.text


def test_a_piped_kb_gives_the_results_of_its_file(millrace, write):
    query = f"SELECT ?s ?p ?o ?g {{ {QUADS} }}"
    wanted = json.loads(millrace.query(write("q.rq", query), "--kb", write("kb.trig", KB), "--format", "json").out)
    assert "bnode" in str(wanted)
    reader, writer = os.pipe()
    os.write(writer, KB.encode())
    os.close(writer)
    with serving(millrace, "--kb", "-", stdin=reader) as server:
        assert table(server, query) == table(server, query) == wanted
    os.close(reader)


def test_no_request_reads_a_file(server, write, tmp_path):
    iri = (tmp_path / write("secret.ttl", PREFIX + ':a :p "secret" .')).as_uri()
    assert terms(table(server, f"SELECT * FROM <{iri}> FROM NAMED <{iri}> {{ {QUADS} }}")) == []
    assert "LOAD is refused" in server.update(f"LOAD <{iri}>", status=400).text
    server.update(f"LOAD SILENT <{iri}> ; INSERT {{ ?s ?p ?o }} USING <{iri}> WHERE {{ ?s ?p ?o }}")
    assert table(server, 'ASK { ?s ?p "secret" }')["boolean"] is False
