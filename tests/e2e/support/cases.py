"""Reads the folders of tests/cases, and results in a form that keeps every term's spelling."""

import shlex

import pyoxigraph as ox

import compare
from support.answers import json_lines
from support.readings import EX, GENERATED_AT, XSD

PREFIXES = f"PREFIX : <{EX}> PREFIX xsd: <{XSD}> PREFIX prov: <http://www.w3.org/ns/prov#>"


def arguments(case):
    """For `millrace run`, in the case's folder."""
    kb = ["--kb", "static.ttl"] if (case / "static.ttl").exists() else []
    options = shlex.split((case / "options").read_text()) if (case / "options").exists() else []
    return ["query.rq", "--stream", "stream.trig", *kb, *options]


def turtle_term(text):
    if not text:
        return ""
    (triple,) = ox.parse(f"{PREFIXES} :s :p {text} .", ox.RdfFormat.TURTLE)
    return str(triple.object)


def json_term(term):
    if term is None or term["type"] != "literal":
        return compare.json_term(term)
    if "xml:lang" in term:
        return f"{ox.Literal(term['value'])}@{term['xml:lang']}"
    return str(ox.Literal(term["value"], datatype=ox.NamedNode(term.get("datatype", XSD + "string"))))


def read_tsv(text):
    """Rows of one time are one evaluation, unless a blank line parts them."""
    header, *lines = text.splitlines()
    variables = [name.removeprefix("?") for name in header.split("\t")[1:]]
    evaluations, previous = [], None
    for line in lines:
        time, *cells = line.split("\t")
        if time and time != previous:
            evaluations.append((time, []))
        if time:
            evaluations[-1][1].append(tuple(map(turtle_term, cells)))
        previous = time
    return variables, evaluations


def read_jsonl(output, variables):
    evaluations = []
    for table in json_lines(output):
        assert table["head"]["vars"] == variables
        rows = [tuple(json_term(row.get(name)) for name in variables) for row in table["results"]["bindings"]]
        evaluations.append((table["time"], rows))
    return evaluations


def read_nquads(output):
    times, graphs = {}, {}
    for quad in ox.parse(output, ox.RdfFormat.N_QUADS):
        if quad.graph_name == ox.DefaultGraph():
            assert quad.predicate.value == GENERATED_AT
            assert quad.subject not in times
            times[quad.subject] = quad.object.value
        else:
            graphs.setdefault(quad.graph_name, []).append(tuple(map(str, quad.triple)))
    assert graphs.keys() <= times.keys()
    return [(time, graphs.get(name, [])) for name, time in times.items()]


def comparable(evaluations):
    """All evaluations in one multiset, so that a blank node has to keep its identity from one to the next."""
    assert all(rows for _, rows in evaluations), "an evaluation with no results writes nothing"
    numbered = [
        (f"#{n}", str(compare.instant(time)), *row) for n, (time, rows) in enumerate(evaluations, 1) for row in rows
    ]
    return compare.without_labels(numbered)
