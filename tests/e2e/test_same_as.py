"""What many equal terms cost. test_random_reasoning.py checks what follows from them."""

import pytest

from support.readings import EX, query, stamp, windows

PREFIXES = f"""PREFIX : <{EX}> PREFIX owl: <http://www.w3.org/2002/07/owl#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
"""
MANY = 3000  # Their pairs alone would take 180 MB.
MEMORY = ("--memory", "16M")

# The schema, the rules, and what makes term {n} the same as the others.
WAYS = {
    "chain": ("", "", ":x{n} owl:sameAs :x{next} ."),
    "star": ("", "", ":x{n} owl:sameAs :x0 ."),
    "subproperty": (":is rdfs:subPropertyOf owl:sameAs .", "", ":x{n} :is :x{next} ."),
    "rule": ("", "{ ?a :is ?b } => { ?a owl:sameAs ?b }", ":x{n} :is :x{next} ."),
    "functional": (":owner a owl:FunctionalProperty .", "", ":car :owner :x{n} ."),
    "inverse functional": (":mail a owl:InverseFunctionalProperty .", "", ':x{n} :mail "all" , "own{n}" .'),
    "cardinality": (":car a [ owl:onProperty :owner ; owl:maxCardinality 1 ] .", "", ":car :owner :x{n} ."),
    "key": (":C owl:hasKey (:a :b) .", "", ":x{n} a :C ; :a 1 ; :b 2 ."),
}


def equating(way, count):
    return "".join(WAYS[way][2].format(n=n, next=(n + 1) % count) + "\n" for n in range(count))


def in_event(triples):
    return f"{PREFIXES}{stamp(1, 1)}<{EX}event/1> {{ {triples} }}"


@pytest.fixture
def owl(write):
    def options(kb, rules=""):
        files = ("--kb", write("kb.ttl", PREFIXES + kb), "--rules", write("rules.n3", PREFIXES + rules))
        return (*files, "--entail", "owl-rl")

    return options


def count_of(program, write, pattern, *options):
    text = f"{PREFIXES} SELECT (COUNT(*) AS ?count) {{ {pattern} }}"
    return int(program.query(write("q.rq", text), *options, "--format", "csv").out.split()[1])


@pytest.mark.parametrize("way", WAYS)
def test_equal_terms_of_the_kb_fit_in_little_memory(millrace, write, owl, way):
    schema, rules, _ = WAYS[way]
    kb = schema + equating(way, MANY) + "".join(f":x{n} :value {n} ." for n in range(MANY))
    for pattern in (":x7 :value ?v", "?x :value 7", ":x7 owl:sameAs ?x"):
        assert count_of(millrace, write, pattern, *owl(kb, rules), *MEMORY) == MANY


def test_a_filter_on_values_does_not_copy_facts_to_each_subject(millrace, write, owl):
    kb = equating("chain", MANY) + "".join(f":x{n} :value {n} ." for n in range(MANY))
    rules = "{ ?x :value ?v FILTER(?v >= 1000) } => { ?x :high ?v }"
    assert count_of(millrace, write, ":x7 :high ?v", *owl(kb, rules), *MEMORY) == MANY - 1000


def test_a_query_for_all_pairs_gets_them_or_meets_the_limit(either, write, owl):
    assert count_of(either, write, "?x owl:sameAs ?y", *owl(equating("chain", 40))) == 40 * 40
    job = (write("q.rq", f"{PREFIXES} SELECT * {{ ?x owl:sameAs ?y }}"), *owl(equating("chain", MANY)))
    assert "reasoning over the KB needs" in either.query(*job, *MEMORY, status=1).err


def test_equalities_that_follow_from_each_other_to_any_depth(millrace, write, owl):
    kb = ":next a owl:FunctionalProperty . :a0 owl:sameAs :b0 . :a30 :value 1 ."
    kb += "".join(f":{line}{n} :next :{line}{n + 1} . " for line in "ab" for n in range(30))
    assert count_of(millrace, write, "?x :value 1", *owl(kb)) == 2


@pytest.mark.parametrize("alias", ["alias", "zalias"])
def test_a_stream_may_use_any_name_of_a_property_or_class(millrace, write, owl, alias):
    kb = f":{alias} owl:sameAs :value . :{alias}Class owl:sameAs :C ."
    stream = write("s.trig", in_event(f":x :{alias} 1 ; a :{alias}Class ."))
    outcome = millrace.run(write("q.rq", query(where="?s :value ?v ; a :C")), "--stream", stream, *owl(kb))
    assert windows(outcome.out) == {10: [1]}


def test_a_fact_passes_two_literals_on_its_way(millrace, write, owl):
    stream = write("s.trig", in_event(':x :code "a" . :y :code "a" , "b" . :z :code "b" , :thing .'))
    job = (write("q.rq", query(where=":x :code ?v")), "--stream", stream)
    assert f"{EX}thing" in windows(millrace.run(*job, *owl(":code a owl:FunctionalProperty .")).out)[10]


@pytest.mark.parametrize(("way", "where"), [("chain", "window"), ("star", "window"), ("inverse functional", "kb")])
def test_the_work_of_a_window_grows_as_the_class_does(millrace, write, owl, way, where):
    def rows_processed(count):
        schema, rules, _ = WAYS[way]
        links = equating(way, count)
        stream = write("s.trig", in_event(":x3 :value 1 ." + links * (where == "window")))
        outcome = millrace.run(
            write("q.rq", query()), "--stream", stream, *owl(schema + links * (where == "kb"), rules)
        )
        assert windows(outcome.out) == {10: [1] * count}
        return outcome.stats["rows_processed"]

    assert rows_processed(200) < 5 * rows_processed(50)
