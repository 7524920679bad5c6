"""Users' rules: what they compute, and how a bad one is refused. test_random_reasoning.py has many more."""

import re

import pytest

from support.readings import EX, events, query, windows

PREFIX = f"@prefix : <{EX}> .\n"


@pytest.fixture
def run(write):
    def run(program, rules, where="?s :result ?v", kb="", *options, status=0):
        job = (write("q.rq", query(where=where)), "--stream", write("s.nq", events(3, 14)))
        files = ("--rules", write("r.n3", PREFIX + rules), "--kb", write("kb.ttl", PREFIX + kb))
        return program.run(*job, *files, *options, status=status)

    return run


def test_a_computed_value_feeds_the_next_round_and_joins_with_the_kb(either, run):
    rules = """{ ?s :value ?n } => { ?s :count ?n } .
        { ?s :count ?n FILTER(?n > 0) BIND(?n - 2 AS ?less) } => { ?s :count ?less } .
        CONSTRUCT { ?s :result ?name } WHERE { ?s :count ?n . [] :number ?n ; :name ?name }"""
    kb = ':a :number 0 ; :name "even" . :b :number -1 ; :name "odd" .'
    assert windows(run(either, rules, kb=kb).out) == {10: ["odd"], 20: ["even"]}


def test_an_iri_that_the_kb_s_closure_makes_joins_with_a_window(either, run):
    rules = f'{{ ?k :of ?n BIND(IRI(CONCAT("{EX}reading/", STR(?n))) AS ?s) }} => {{ ?s :known true }} .'
    rules += "{ ?s :known true ; :value ?v } => { ?s :result ?v } ."
    assert windows(run(either, rules, kb=":k :of 14 .").out) == {20: [14]}


def test_a_bind_that_fails_concludes_nothing(either, run):
    rules = "{ ?s :value ?n BIND(STR(22 / (?n - 3)) AS ?v) } => { ?s :result ?v } ."
    assert windows(run(either, rules).out) == {20: ["2.0"]}


def test_a_rule_with_no_premise_adds_to_the_kb_alone(either, run):
    rules = "{ VALUES ?n { 3 } } => { :wanted :result ?n } ."
    assert windows(run(either, rules).out) == {}
    assert windows(run(either, rules + "{ ?s :value ?n . :wanted :result ?n } => { ?s :result ?n }").out) == {10: [3]}


def test_minus_and_values(either, run):
    rules = "{ VALUES ?n { 3 14 15 } MINUS { ?s :value ?n } } => { :missing :result ?n } ."
    outcome = run(either, rules)
    assert windows(outcome.out) == {10: [14, 15], 20: [3, 15]}
    assert "--report-empty" in outcome.err


def test_false_reports_a_contradiction_and_is_no_fact(millrace, run):
    rules = "{ ?s ?p ?o FILTER(!isIRI(?p)) } => { ?s :value 0 } .\n"
    rules += "{ ?s :value ?n . ?k :limit ?l FILTER(?n > ?l) } => false ."
    outcome = run(millrace, rules, "?s :value ?v", ":k :limit 10 .")
    assert windows(outcome.out) == {10: [3], 20: [14]}
    assert f"(r.n3:3): :k :limit 10 . <{EX}reading/14> :value 14 ." in outcome.err


def test_each_rule_has_the_base_that_it_is_written_under(millrace, run):
    rule = '{ ?s :value 3 BIND(IRI("a") AS ?v) } => { ?s :result ?v } .'
    outcome = run(millrace, f"BASE <http://one/> {rule} @base <http://two/> . {rule}")
    assert windows(outcome.out) == {10: ["http://one/a", "http://two/a"]}


@pytest.mark.parametrize("classes", [2, 40])  # With many, one rule joins with the schema.
def test_derived_schema_calls_for_more_of_the_kb(millrace, run, classes):
    sub = "<http://www.w3.org/2000/01/rdf-schema#subClassOf>"
    rules = f"{{ ?c :broader ?d }} => {{ ?c {sub} ?d }} . {{ ?s :value ?v . :rex a :Animal }} => {{ ?s :result ?v }}"
    kb = "".join(f":C{n} {sub} :Animal . " for n in range(classes)) + ":Dog :broader :C0 . :rex a :Dog ."
    assert windows(run(millrace, rules, "?s :result ?v", kb, "--entail", "rdfs").out) == {10: [3], 20: [14]}


def test_the_schema_cannot_depend_on_a_negation(millrace, run):
    rule = "{ ?c a :Kind MINUS { ?c a :Exempt } } => { ?c <http://www.w3.org/2000/01/rdf-schema#subClassOf> :Taxed }"
    assert "cannot conclude schema" in run(millrace, rule, "?s a :Taxed", "", "--entail", "rdfs", status=1).err
    rule = "{ ?s :value ?n MINUS { ?s a :Exempt } } => { ?s a :Taxed }"
    options = ("--entail", "rdfs", "--stream-schema")
    assert "with --stream-schema" in run(millrace, rule, "?s a :Taxed", "", *options, status=1).err


@pytest.mark.parametrize(
    ("rule", "at", "message"),
    [
        ("{ ?s :value ?n } => { ?s :result ?v }", "?s :result", "unsafe: no premise binds ?v"),
        ("{ ?s :value ?n FILTER(?m > 1) } => { ?s :result ?n }", "?m", "unsafe: no premise binds ?m"),
        ("{ ?s :value ?n MINUS { ?s :p ?v } } => { ?s :result ?v }", "?s :result", "no premise binds ?v"),
        ("{ ?s :value ?n BIND(?m + 1 AS ?m) } => { ?s :result ?m }", "?m", "unsafe: no premise binds ?m"),
        ("{ ?s :value ?n } => { [] :result ?n }", "[]", "cannot make a blank node"),
        ("{ ?s :value ?n BIND(NOW() AS ?v) } => { ?s :result ?v }", "NOW", "from its premises alone"),
        ("{ ?s :value ?n OPTIONAL { ?s :p ?v } } => { ?s :result ?v }", None, "cannot have OPTIONAL"),
        ("{ ?s :value ?n FILTER(:f(?n)) } => { ?s :result ?n }", ":f", "unknown function"),
        ("{ ?n <http://www.w3.org/2000/10/swap/math#lessThan> 1 } => { :a :result ?n }", "?n", "N3's built-in"),
        ("{ ?s :value ?n MINUS { ?s :p ?n } } => { ?s :q ?n } { ?s :q ?n } => { ?s :p ?n }", "{", "be stratified"),
        ("{ ?s :value ?n } -> { ?s :result ?n }", "-", 'expected "=>"'),
        (":a :b :c .", ":a", "facts go in a --kb file"),
    ],
)
def test_a_bad_rule_is_refused_at_its_place(millrace, run, rule, at, message):
    err = run(millrace, rule, status=1).err
    assert re.match(rf"r\.n3:2:{rule.index(at) + 1 if at else '[0-9]+'}: error: ", err), err
    assert message in err


def test_the_schema_can_make_rules_unstratifiable(millrace, run):
    rule = "{ ?s :value ?n FILTER NOT EXISTS { ?s a :Known } } => { ?s a :New }"
    kb = ":New <http://www.w3.org/2000/01/rdf-schema#subClassOf> :Known ."
    assert windows(run(millrace, rule, "?s a :New ; :value ?v", kb).out) == {10: [3], 20: [14]}
    assert "cannot be stratified" in run(millrace, rule, "?s a :New", kb, "--entail", "rdfs", status=1).err


@pytest.mark.parametrize("kb", ["", ":a :value 1 ."], ids=["in a window", "in the KB"])
def test_a_rule_that_never_stops_meets_a_limit(millrace, run, kb):
    err = run(millrace, "{ ?s :value ?n BIND(?n + 1 AS ?m) } => { ?s :value ?m }", "?s :value ?v", kb, status=1).err
    assert err.startswith("r.n3:2:1: error: the rules are still making new values after 10000 rounds")
