"""`kb build`: a snapshot answers as its text does, and one that is cut down refuses what it cannot answer."""

import csv
import io
import os
import shutil
import signal
import stat
import subprocess
from itertools import pairwise

import pytest

from support import cases
from support.answers import assert_same_answers, assert_same_bytes, reference_answers
from support.program import QUERIES, ROOT
from support.random_reasoning import Job
from support.readings import EX
from support.snapshots import STORED

PREFIXES = f"""PREFIX : <{EX}> PREFIX owl: <http://www.w3.org/2002/07/owl#>
PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
"""
RDF_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
CASES = [
    case
    for case in (cases.Case(query.parent) for query in sorted((ROOT / "tests" / "cases").rglob("query.rq")))
    if {"--kb", "--graph"} & set(case.arguments) and case.expected.suffix != ".err"
]


def build(millrace, *args, out="a.kb", **how):
    millrace.call("kb", "build", *args, "-o", out, **how)
    return out


def names(outcome):
    """The one column of a result in CSV."""
    return sorted(line.removeprefix(EX) for line in outcome.out.decode().splitlines()[1:])


def meaning_of(arguments):
    """Those of a run's arguments that `kb build` needs, to cut a snapshot down for it."""
    found = []
    for before, word in pairwise([None, *arguments]):
        if before in ("--entail", "--rules", "--base"):
            found += [before, word]
        elif word == "--stream-schema":
            found.append(word)
        elif str(word).endswith(".rq"):
            found += ["--for", word]
    return found


def check_snapshots_in_place_of_text(millrace, command, arguments):
    """Each KB file becomes a snapshot of the same name: first whole, and then cut down."""
    paths = [word.rpartition("=")[2] for before, word in pairwise(arguments) if before in ("--kb", "--graph")]
    from_text = command(*arguments)
    for cut in [], meaning_of(arguments):
        for path in paths:
            (millrace.folder / build(millrace, path, *cut)).replace(millrace.folder / path)
        found = command(*arguments)
        assert found.out == from_text.out
        assert contradictions(found) == contradictions(from_text)


def contradictions(outcome):
    return None if "further ones" in outcome.err else {line for line in outcome.err.splitlines() if "contradic" in line}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.folder.name)
def test_a_case_gives_the_bytes_that_its_text_gives(millrace, case):
    shutil.copytree(case.folder, millrace.folder, dirs_exist_ok=True)
    check_snapshots_in_place_of_text(millrace, millrace.run if case.continuous else millrace.query, case.arguments)


@pytest.mark.parametrize("seed", range(1, 1 + int(os.environ.get("MILLRACE_RANDOM_QUERIES", "400")) // 4))
def test_random_reasoning_gives_the_bytes_that_its_text_gives(millrace, write, seed):
    check_snapshots_in_place_of_text(millrace, millrace.run, Job(seed).arguments(write))


def test_many_blocks_agree_with_the_reference(either, millrace, workload):
    tweets = workload("tweets", 300)
    snapshot = build(millrace, tweets.kb)
    found = either.run(QUERIES / "tweets-enrich.rq", "--kb", snapshot, "--stream", tweets.stream)
    assert_same_answers(reference_answers(*tweets.job("tweets-enrich")), found.out)


def test_lubm_from_a_snapshot_for_its_queries(millrace, public_data):
    def rows(text):
        return sorted(list(csv.reader(io.StringIO(text)))[1:])

    home = public_data("lubm")
    whole = build(millrace, home / "univ-bench.ttl", home / "University0_0.nt.gz", out="whole.kb")
    for number in range(1, 15):
        query = home / f"queries/q{number}.rq"
        cut = build(millrace, whole, "--for", query, "--entail", "owl-rl")
        outcome = millrace.query(query, "--kb", cut, "--entail", "owl-rl", "--format", "csv")
        assert rows(outcome.out.decode()) == rows((home / f"answers/q{number}.csv").read_text())


@pytest.mark.parametrize(
    ("kb", "rules"),
    [
        (":kindOf rdfs:subPropertyOf rdfs:subClassOf . :Dog :kindOf :Animal . :rex a :Dog", ""),
        (":has owl:inverseOf rdfs:subClassOf . :Animal :has :Dog . :rex a :Dog", ""),
        (":a rdfs:subPropertyOf rdfs:subPropertyOf . :b :a rdfs:domain . :barks :b :Animal . :rex :barks 1", ""),
        (":Dog :broader :Animal . :rex a :Dog", "{ ?c :broader ?d } => { ?c rdfs:subClassOf ?d } ."),
        (":Beast owl:sameAs :Tier . :Tier owl:sameAs :Animal . :rex a :Beast", ""),
        (":code a owl:InverseFunctionalProperty . :Tier :code 1 . :Animal :code 1 . :rex a :Tier", ""),
        (":barks rdfs:domain :Animal . :bellt owl:sameAs :barks . :rex :bellt 1", ""),
        (":Animal owl:unionOf ([ owl:onProperty :legs ; owl:hasValue 4 ] :Bird) . :rex :legs 4", ""),
        ("[] rdfs:subClassOf :Animal ; rdfs:label 1 . _:c rdfs:subClassOf :Animal . :rex a _:c . :oak a []", ""),
        (
            ":rex :moves 1 . :car :moves 1 ; :fuel 1",
            "CONSTRUCT { ?x a :Animal } WHERE { ?x :moves ?y FILTER NOT EXISTS { ?x :fuel ?z } }",
        ),
    ],
)
def test_what_reaches_a_query_by_a_detour_is_kept(millrace, write, kb, rules):
    """In each, only :rex is an animal, and the unrelated triple can go."""
    reasoning = ("--entail", "owl-rl", "--rules", write("rules.n3", PREFIXES + rules))
    text = write("kb.ttl", f"{PREFIXES} {kb} . :rex :unrelated 1 .")
    for cut in (), ("--for", STORED / "animals.rq", *reasoning):
        found = millrace.query(
            STORED / "animals.rq", "--kb", build(millrace, text, *cut), *reasoning, "--format", "csv"
        )
        assert names(found) == ["rex"]
    unrelated = write("q.rq", PREFIXES + "ASK { ?s :unrelated ?o }")
    assert "was cut down" in millrace.query(unrelated, "--kb", "a.kb", status=1).err


@pytest.mark.parametrize("stored", ["schema.ttl", "facts.ttl"])
def test_text_and_a_snapshot_reason_together(millrace, write, stored):
    write("schema.ttl", PREFIXES + ":kindOf rdfs:subPropertyOf rdfs:subClassOf . :Cat :kindOf :Animal . :rex a :Dog .")
    write("facts.ttl", PREFIXES + ":Dog :kindOf :Animal . :tom a :Cat .")
    kb = [build(millrace, name) if name == stored else name for name in ("schema.ttl", "facts.ttl")]
    found = millrace.query(STORED / "animals.rq", "--kb", kb[0], "--kb", kb[1], "--entail", "rdfs", "--format", "csv")
    assert names(found) == ["rex", "tom"]


def test_each_file_keeps_its_own_blank_nodes(millrace, write):
    files = [write(f"{n}.ttl", f"{PREFIXES} _:b :in {n} ; :is _:z_x . [] :in {n} .") for n in range(3)]
    query = write("q.rq", PREFIXES + "SELECT * { ?s ?p ?o }")
    from_text = millrace.query(query, *(word for name in files for word in ("--kb", name))).out
    assert_same_bytes(from_text, millrace.query(query, "--kb", build(millrace, *files)).out)
    first = build(millrace, *files[:2], out="first.kb")
    assert_same_bytes(from_text, millrace.query(query, "--kb", first, "--kb", files[2], "--kb", first).out)
    assert_same_bytes(from_text, millrace.query(query, "--kb", build(millrace, first, files[2])).out)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SELECT ?g { GRAPH ?g { ?s :saw ?o } FILTER isIRI(?g) }", ["monday"]),
        ("SELECT ?g { GRAPH ?g {} FILTER isIRI(?g) }", ["monday"]),
        ("SELECT ?s FROM NAMED :monday { GRAPH ?g { ?s :saw ?o } }", ["rex"]),
        ("SELECT ?s { ?s :saw ?o }", ["rex", "tom"]),
    ],
)
def test_named_graphs_survive_a_cut(millrace, write, text, expected):
    query = write("q.rq", PREFIXES + text)
    cut = build(millrace, STORED / "pets.ttl", STORED / "visits.trig", "--for", query)
    assert names(millrace.query(query, "--kb", cut, "--format", "csv")) == expected


@pytest.mark.parametrize(
    ("where", "options", "missing"),
    [
        ("?s :age ?o", (), f"the triples ?s <{EX}age> ?o"),
        ("?s a :Person", (), f"#type> <{EX}Person>"),
        ("?s a ?class", (), "#type> ?o"),
        ("?s ?p ?o", (), "all triples"),
        ("GRAPH ?g { ?s a :Dog }", (), "its named graphs"),
        ("?s a :Dog", ("--entail", "rdfs"), "the triples ?s <http://www.w3.org/2000/01/rdf-schema#"),
        ("?s a :Dog", ("--rules", "rules.n3"), f"the triples ?s <{EX}barks> ?o"),
    ],
)
def test_a_cut_snapshot_says_what_it_lacks(millrace, write, where, options, missing):
    write("rules.n3", PREFIXES + "{ ?x :barks ?y } => { ?x a :Dog } .")
    dogs, named = (write(f"{n}.rq", f"{PREFIXES} SELECT ?s {{ ?s {p} }}") for n, p in enumerate(["a :Dog", ":name ?o"]))
    cut = build(millrace, STORED / "whole.kb", "--for", dogs, "--for", named)
    both = write("both.rq", PREFIXES + 'SELECT ?s { ?s a :Dog ; :name "Rex" }')
    assert names(millrace.query(both, "--kb", cut, "--format", "csv")) == ["rex"]

    other = write("other.rq", f"{PREFIXES} ASK {{ {where} }}")
    for command in ("query", other, "--kb", cut), ("kb", "build", cut, "-o", "b.kb", "--for", other):
        failure = millrace.call(*command, *options, status=1)
        assert failure.err.startswith("a.kb: error: the snapshot was cut down for other queries")
        assert missing in failure.err
    assert missing in millrace.query(other, "--kb", build(millrace, cut, out="copy.kb"), *options, status=1).err


def test_why_reads_what_it_is_asked_about(millrace):
    """The query reads no :Person."""
    job = (STORED / "animals.rq", "--entail", "rdfs", "--why")
    derivation = millrace.query(*job, ":rex a :Animal", "--kb", STORED / "animals.kb").err
    assert ":Dog rdfs:subClassOf :Animal  [stated in the KB]" in derivation
    assert "a :Person  [stated in the KB]" in millrace.query(*job, "?x a :Person", "--kb", STORED / "whole.kb").err
    assert f"needs the triples ?s <{RDF_TYPE}> <{EX}Person>" in (
        millrace.query(*job, "?x a :Person", "--kb", STORED / "animals.kb", status=1).err
    )


def test_schema_from_another_file_can_ask_for_more_than_was_kept(millrace, write):
    more = write("more.ttl", PREFIXES + ":Person rdfs:subClassOf :Animal .")
    kb = ("--kb", STORED / "animals.kb", "--kb", more)
    assert f"<{EX}Person>" in millrace.query(STORED / "animals.rq", *kb, "--entail", "rdfs", status=1).err


def test_more_classes_than_get_parts_of_their_own(millrace, write):
    text = write("kb.ttl", PREFIXES + "".join(f":x{n} a :C{n} .\n" for n in range(5000)))
    query = write("q.rq", PREFIXES + "SELECT ?s { { ?s a :C7 } UNION { ?s a :C4999 } }")
    for options in (), ("--memory", "64K"), ("--for", query):
        assert names(millrace.query(query, "--kb", build(millrace, text, *options), "--format", "csv")) == [
            "x4999",
            "x7",
        ]


def test_a_query_with_no_results_gets_hints_from_a_snapshot(millrace, write):
    query = write("q.rq", "SELECT * { ?s <https://example.org/age> ?o }")
    assert f"{EX}age" in millrace.query(query, "--kb", STORED / "whole.kb").err


def test_the_bytes_do_not_depend_on_the_threads(millrace, workload):
    kb = workload("tweets", 300).kb
    one, many = (build(millrace, kb, "--threads", n, out=f"{n}.kb") for n in (1, 4))
    assert (millrace.folder / one).read_bytes() == (millrace.folder / many).read_bytes()


def snapshot_files(millrace):
    return {path.name: path.read_bytes() for path in millrace.folder.glob("*.kb*")}


@pytest.mark.parametrize("cut", [(), ("--for", STORED / "animals.rq", "--entail", "rdfs")])
def test_a_build_that_fails_leaves_the_old_snapshot(millrace, write, cut):
    write("a.kb", b"old")
    bad = write("bad.ttl", PREFIXES + ":a :b :c .\n:a :b .")
    failure = millrace.call("kb", "build", STORED / "pets.ttl", bad, "-o", "a.kb", *cut, status=1)
    assert failure.err.startswith("bad.ttl:4:7: error:")
    assert snapshot_files(millrace) == {"a.kb": b"old"}


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_build_that_is_stopped_leaves_the_old_snapshot(millrace, write, how):
    write("a.kb", b"old")
    with millrace.start("kb", "build", STORED / "pets.ttl", "-", "-o", "a.kb", stdin=subprocess.PIPE) as building:
        building.wait_until(lambda: len(snapshot_files(millrace).get("a.kb.draft1", b"")) > 36, "a block was written")
        building.process.send_signal(how)
        assert building.process.wait() == (1 if how == signal.SIGTERM else -how)
    left = snapshot_files(millrace)
    assert left.pop("a.kb") == b"old"
    assert len(left) == (how == signal.SIGKILL)
    for draft in left:
        assert "damaged" in millrace.call("kb", "check", draft, status=1).err


def test_a_snapshot_is_replaced_behind_its_link_and_keeps_its_permissions(millrace, write):
    target = millrace.folder / write("private.kb", b"old")
    target.chmod(0o600)
    (millrace.folder / "link.kb").symlink_to(target)
    build(millrace, STORED / "pets.ttl", out="link.kb")
    assert b"intact" in millrace.call("kb", "check", target).out
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ((), 2, "kb needs a command: build or check"),
        (("build", "kb.ttl"), 2, "--out is required"),
        (("build", "kb.ttl", "-o", "-"), 2, "-o needs the name of a file"),
        (("build", "kb.ttl", "-o", "kb.ttl"), 2, "kb.ttl would be overwritten"),
        (("build", "kb.ttl", "-o", "."), 1, "not a regular file"),
        (("build", "kb.ttl", "-o", "absent/a.kb"), 1, "absent/a.kb: error: cannot write the file: No such file"),
        (("build", "absent.ttl", "-o", "a.kb"), 1, "absent.ttl"),
        (("build", "kb.ttl", "-o", "a.kb", "--entail", "rdfs"), 0, "a snapshot holds no derived facts"),
    ],
)
def test_mistakes_on_the_command_line(millrace, write, arguments, status, message):
    write("kb.ttl", PREFIXES + ":a :b :c .")
    assert message in millrace.call("kb", *arguments, status=status).err


def test_a_file_of_rdf_is_not_replaced(millrace, write, tmp_path):
    text = "<urn:a> <urn:b> <urn:c> ."
    outcome = millrace.call("kb", "build", write("b.ttl", text), "-o", write("a.ttl", text), status=2)
    assert "looks like a file of RDF" in outcome.err
    assert (tmp_path / "a.ttl").read_text() == text
