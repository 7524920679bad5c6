"""What --why prints for cases worked out by hand. test_random_why.py checks many more derivations."""

import subprocess

import pytest

from support.derivations import Checker, read_answers
from support.random_reasoning import PREFIXES
from support.readings import EX, event, events, query, stamp

ASK = f"{PREFIXES} ASK {{ :unrelated :to :anything }}"
EVENT = f"<{EX}event/{{}}>"


@pytest.fixture
def ask(millrace, write):
    """What a plain query says besides its results."""

    def run(question, kb, rules="", *options, entail="none", status=0):
        files = ("--kb", write("kb.ttl", PREFIXES + kb), "--rules", write("rules.n3", PREFIXES + rules))
        job = (write("q.rq", ASK), *files, "--entail", entail, *options)
        return millrace.query(*job, "--why", question, status=status).err

    return run


def in_events(*contents):
    """Event n is at second n, from 1."""
    return PREFIXES + "".join(f"{stamp(n, n)}{EVENT.format(n)} {{ {each} }}\n" for n, each in enumerate(contents, 1))


def headings(err):
    return [answer.text for answer in read_answers(err)]


def test_a_stated_fact_says_so_though_it_also_follows(ask):
    said = ask(":a :p :b", ":p a owl:SymmetricProperty . :a :p :b . :b :p :a .", entail="owl-rl")
    assert said == "q.rq: why :a :p :b, in the KB:\n  :a :p :b  [stated in the KB]\n"


@pytest.mark.parametrize("question", [":b :p :a", "?x :p ?x", ":never :heard 1.5", "?x a :C"])
def test_a_fact_that_does_not_hold_says_so(ask, question):
    kb = ':a :p :b . :q rdfs:range :C . :a :q "no subject" .'
    assert ask(question, kb, entail="rdfs") == f"q.rq: why {question}: it does not hold\n"


def test_a_pattern_gets_a_derived_fact_before_a_stated_one(ask):
    (answer,) = read_answers(ask("?x a :D", ":a a :D . :y a :C . :z a :C . :C rdfs:subClassOf :D .", entail="rdfs"))
    assert (answer.below[0].text, answer.below[0].remark) == (":y a :D", "by cax-sco")


def test_conditions_come_with_their_values(ask):
    rules = """{ ?x :size ?n MINUS { ?x :hidden ?any } VALUES ?unit { "m" "km" } BIND(?n * 2 AS ?twice)
                 BIND(?n / 0 AS ?none) FILTER(?twice > 5 && ?unit = "m")
                 FILTER NOT EXISTS { ?y :size ?m FILTER(?m > ?n) } } => { ?x :double ?twice ; :none ?none }"""
    assert ask(":b :double ?v", ":a :size 3 . :b :size 4 .", rules).splitlines()[1:] == [
        "  :b :double 8  [by rules.n3:3]",
        "    :b :size 4  [stated in the KB]",
        "    MINUS { ?x :hidden ?any . }  [with ?x = :b]",
        '    VALUES ?unit { "m" "km" }  [with ?unit = "m"]',
        "    BIND (?n * 2 AS ?twice)  [with ?n = 4, ?twice = 8]",
        "    BIND (?n / 0 AS ?none)  [with ?n = 4, ?none unbound]",
        '    FILTER (?twice > 5 && ?unit = "m")  [with ?unit = "m", ?twice = 8]',
        "    FILTER NOT EXISTS { ?y :size ?m . FILTER (?m > ?n) }  [with ?n = 4]",
    ]


def test_a_cardinality_is_shown_as_it_is_stated(ask):
    one = '"1"^^<http://www.w3.org/2001/XMLSchema#nonNegativeInteger>'
    kb = f":R owl:maxCardinality {one} ; owl:onProperty :p . :x a :R ; :p :a , :b ."
    said = ask(":a owl:sameAs :b", kb, entail="owl-rl")
    assert "[by cls-maxc2]" in said
    assert ':R owl:maxCardinality "1"^^xsd:nonNegativeInteger  [stated in the KB]' in said


def test_a_rule_about_a_list_alone(ask):
    kb = ":C owl:oneOf :l . :l rdf:first :a . :l rdf:rest :m . :m rdf:first :b . :m rdf:rest rdf:nil"
    (answer,) = read_answers(ask(":b a :C", kb + " .", entail="owl-rl"))
    assert answer.below[0].remark == "by cls-oo"
    Checker({tuple(triple.split()) for triple in kb.split(" . ")}).check(answer.below[0])


def test_a_fact_is_derived_once_however_often_it_is_used(ask):
    """Written out, the tree would have 2^60 leaves."""
    rules = "{ ?x :next ?y ; a :L , :R } => { ?y a :L , :R }"
    kb = ":n0 a :L , :R . " + "".join(f":n{n} :next :n{n + 1} . " for n in range(60))
    (answer,) = read_answers(ask(":n60 a :L", kb, rules))
    steps = [line.text for line in answer.lines() if line.remark == "by rules.n3:3"]
    assert len(steps) == len(set(steps)) == 1 + 2 * 59
    assert "left out" not in answer.below[-1].text


def test_a_long_derivation_and_a_long_term_are_cut(ask):
    rules = "{ ?x :text ?t ; :next ?y } => { ?y :text ?t }"
    kb = f':n0 :text "{"é" * 1000}" . ' + "".join(f":n{n} :next :n{n + 1} . " for n in range(2000))
    lines = ask(":n2000 :text ?t", kb, rules).splitlines()
    assert lines[1] == f'  :n2000 :text "{"é" * 149}...  [by rules.n3:3]'
    assert lines[501:] == ["  The rest is left out: a derivation gets 500 lines at most."]


def test_the_equality_of_two_of_many_terms_needs_no_other_pairs(ask):
    links = {(f":x{n}", "owl:sameAs", f":x{n // 2}") for n in range(1, 1024)}
    kb = "".join(" ".join(link) + " ." for link in links)
    (answer,) = read_answers(ask(":x1023 owl:sameAs :x600", kb, "", "--memory", "128M", entail="owl-rl"))
    assert answer.below[0].text == ":x1023 owl:sameAs :x600"
    Checker(links).check(answer.below[0])


def test_a_limit_ends_only_the_search_in_the_kb(ask):
    endless = "{ ?x :count ?n BIND(?n + 1 AS ?m) } => { ?x :count ?m }"
    assert "finding out stops at rules.n3:3:1: the rules are still making" in ask(
        ":a :count 0", ":a :count 1 .", endless
    )
    kb = "".join(f":x{n} a :C ." for n in range(2000))
    said = ask(":x1 :p :x2", kb, "{ ?x a :C . ?y a :C } => { ?x :p ?y }", "--memory", "16M")
    assert "finding out needs more memory than the limit of 16" in said


def test_a_limit_ends_only_the_search_in_windows(millrace, write):
    stream = in_events(":a a :C ; :value 1", "".join(f":x{n} a :C ." for n in range(2000)), ":a :value 3")
    job = (write("q.rq", query(window="RANGE 1s STEP 1s")), "--stream", write("s.trig", stream), "--memory", "16M")
    job += ("--rules", write("rules.n3", PREFIXES + "{ ?x a :C . ?y a :C } => { ?x :p ?y }"))
    outcome = millrace.run(*job, "--why", ":a :p :a", "--why", ":x1 :p :x2")
    assert outcome.out == millrace.run(*job).out
    found, given_up = headings(outcome.err)
    assert found == ":a :p :a, in the window :w at 2024-01-01T00:00:01Z:"
    assert given_up.startswith(":x1 :p :x2, at 2024-01-01T00:00:02Z: finding out needs more memory")


@pytest.mark.parametrize(
    ("where", "pair"),
    [
        ("WINDOW :v { ?x :value ?v } WINDOW :w { ?y :value ?u }", ": it never held"),
        ("WINDOW ?any { ?x :value ?v }", ": it never held"),
        ("?x :value ?v", ", in the windows at 2024-01-01T00:00:10Z:"),
    ],
)
def test_windows_are_apart_unless_the_query_merges_them(either, write, where, pair):
    windows = "".join(f"FROM NAMED WINDOW :{name} ON :{name}s [RANGE 10s STEP 10s] " for name in "vw")
    job = (write("q.rq", f"{PREFIXES} SELECT * {windows} {{ {where} }}"), "--entail", "rdfs")
    job += ("--stream", f":vs={write('v.trig', in_events(':a a :C ; :value 1'))}")
    job += ("--stream", f":ws={write('w.trig', in_events(':a :value 2', ':a a :D'))}")
    job += ("--rules", write("rules.n3", PREFIXES + "{ ?x a :C , :D } => { ?x a :Both }"))
    stated, both = read_answers(either.run(*job, "--why", ":a a :D", "--why", ":a a :Both").err)
    assert ("the window :w" in stated.text) == ("WINDOW" in where)
    assert stated.below[0].remark == f"stated in the event {EVENT.format(2)} at 2024-01-01T00:00:02Z"
    assert both.text == ":a a :Both" + pair


def test_a_query_that_reads_only_events_says_so(millrace, write):
    job = (write("q.rq", query(where="GRAPH ?g { ?s :value ?v }")), "--stream", write("s.nq", events(1)))
    said = millrace.run(*job, "--entail", "rdfs", "--why", "?s :value 1").err
    assert headings(said) == ["?s :value 1: no window was searched, as the query reads only single events"]


def test_a_live_stream_gets_its_answer_before_it_ends(millrace, write):
    job = (write("q.rq", query()), "--stream", "-", "--stream-format", "nquads", "--entail", "rdfs")
    with millrace.start_node(*job, "--why", "?s :value 2", stdin=subprocess.PIPE) as node:
        node.process.stdin.write((events(1, 2, 11) + event(12)).encode())
        node.process.stdin.flush()
        node.wait_until(lambda: "stated in the event" in node.err, "the answer")


def test_a_question_may_use_the_prefixes_of_rules_and_its_own(ask):
    rules = "PREFIX r: <urn:r:> { ?x a :C } => { ?x a r:D }"
    for question in (":a a r:D .", "<http://example.org/a> rdf:type <urn:r:D>", "PREFIX own: <urn:r:> :a a own:D"):
        assert "[by rules.n3:3]" in ask(question, ":a a :C .", rules)


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ("", "--why:1:1: error: expected a subject"),
        (":a :p", "--why:1:6: error: expected an object"),
        (":a :p/:q :b", "--why:1:6: error: expected an object"),
        ("_:b :p :b", "--why:1:1: error: expected a subject"),
        (":a :p :b , :c", "--why:1:10: error: expected the end of the triple"),
        (":a nope:p :b", '--why:1:4: error: prefix "nope:" is not declared'),
    ],
)
def test_a_bad_question_is_refused_with_its_place(ask, question, message):
    assert ask(question, "", entail="rdfs", status=1).startswith(message)


def test_it_needs_rules(ask):
    assert "--why needs --entail or --rules" in ask(":a :p :b", "", status=2)
