"""The KB changes between evaluations, by event time."""

import gzip
import json
import os
import random
import signal
from collections import Counter
from datetime import timedelta

import pytest

from support.answers import json_lines
from support.readings import EX, START, XSD, event, events, stamp, windows
from support.sockets import send

PREFIX = f"PREFIX : <{EX}>\n"
SCHEMA = "http://www.w3.org/2000/01/rdf-schema#"


def at(second):
    return f'H time "{(START + timedelta(seconds=second)).isoformat()}"^^<{XSD}dateTime> .\n'


def colour(code, name, graph=""):
    return f'{code} <{EX}light> <{EX}colour> "{name}" {graph} .\n'


def select(columns="?v", where=":light :colour ?v", window="RANGE 10s STEP 10s", rest=""):
    clause = f"FROM NAMED WINDOW :w ON :s [{window}]"
    return f"{PREFIX}SELECT {columns} {clause} {{ WINDOW :w {{ ?s :value ?x }} {where} }} {rest}"


@pytest.fixture
def job(write):
    """The light is red at first."""
    return lambda text=None: (
        write("q.rq", text or select()),
        *("--kb", write("kb.ttl", PREFIX + ':light :colour "red" . _:lamp :watts 40 .')),
    )


@pytest.fixture
def run(millrace, write, job):
    def run_with(patch, text=None, seconds=(5, 15, 25), options=(), program=millrace, status=0):
        files = ("--stream", write("s.nq", events(*seconds)), "--kb-updates", write("u.rdfp", patch))
        return program.run(*job(text), *files, *options, status=status)

    return run_with


TURNS_GREEN = at(20) + colour("D", "red") + colour("A", "green") + at(20.001) + colour("A", "amber")
LIGHTS = {10: ["red"], 20: ["green"], 30: ["amber", "green"]}


def test_an_evaluation_sees_the_updates_until_its_own_time(either, run):
    outcome = run(TURNS_GREEN, program=either)
    assert windows(outcome.out) == LIGHTS
    assert (outcome.stats["kb_changes"], outcome.stats["kb_versions"]) == (3, 2)


@pytest.mark.parametrize("incremental", ["always", "never"])
@pytest.mark.parametrize(
    ("operator", "expected"),
    [
        ("ISTREAM", {10: ["red!"], 20: ["green!"], 30: ["amber!"]}),
        ("DSTREAM", {20: ["red!"], 50: ["amber!", "green!"]}),
    ],
)
def test_differences_are_taken_from_what_was_given_before(either, run, operator, expected, incremental):
    """The one event is in four windows, so only the KB makes them differ."""
    text = select(f'{operator} (CONCAT(?c, "!") AS ?v)', ":light :colour ?c", "RANGE 40s STEP 10s", "ORDER BY ?c")
    assert windows(run(TURNS_GREEN, text, [5], ("--incremental", incremental), either).out) == expected


@pytest.mark.parametrize("operator", ["ISTREAM", "DSTREAM"])
@pytest.mark.parametrize("incremental", ["always", "never"])
def test_differences_of_counts_across_many_updates(either, write, operator, incremental):
    """Groups often have the same count, so an evaluation computes one term several times."""
    rng = random.Random(1)
    seconds = range(1, 30 if either.backend == "cpu" else 9)
    keys = {second: rng.sample(range(6), 3) for second in seconds}
    members, patch, expected, before = set(), "", {}, set()
    for second in range(1, seconds.stop + 3):
        pair = rng.randrange(6), rng.choice("abcd")
        changed = {pair} if second > 1 else {(key, group) for key in range(6) for group in rng.sample("abcd", 2)}
        members ^= changed
        patch += at(second) + "".join(f"{'DA'[(k, g) in members]} <{EX}{k}> <{EX}in> '{g}' .\n" for k, g in changed)
        seen = [key for past in range(second - 2, second + 1) for key in keys.get(past, [])]
        counts = Counter(group for key in seen for member, group in members if member == key)
        now = {f"{group}{count}" for group, count in counts.items()}
        expected[second] = sorted(now - before if operator == "ISTREAM" else before - now)
        before = now
    stream = "".join(event(second, f"<{EX}{key}>", f"{second}-{key}") for second in seconds for key in keys[second])
    columns = f"{operator} (CONCAT(?g, STR(COUNT(*))) AS ?v) (COUNT(*) AS ?n)"
    text = select(columns, "?x :in ?g", "RANGE 3s STEP 1s", "GROUP BY ?g")
    job = (write("q.rq", text), "--stream", write("s.nq", stream), "--kb-updates", write("u.rdfp", patch))
    found = windows(either.run(*job, "--incremental", incremental).out)
    assert found == {second: rows for second, rows in expected.items() if rows}


def test_the_ways_to_write_a_time_and_the_default_graph(run):
    patch = f"H Time {int(START.timestamp()) + 15} .\n" + colour("D", "red", "<urn:x-arq:DefaultGraphNode>")
    assert windows(run(patch, options=("--time-unit", "s")).out) == {10: ["red"]}


def test_changes_that_alter_nothing_make_no_version(run):
    unrelated = f"A <{EX}light> <{EX}height> 3 .\n"
    outcome = run(
        at(11) + colour("A", "red") + colour("D", "blue") + at(21) + unrelated + colour("D", "red") + colour("A", "red")
    )
    assert windows(outcome.out) == {10: ["red"], 20: ["red"], 30: ["red"]}
    assert outcome.stats["kb_versions"] == 0


def test_rows_take_effect_in_order_and_an_aborted_transaction_does_not(run):
    patch = (
        f'H id <urn:uuid:1> .\n{at(11)}TX .\nPA "ex" "{EX}" .\n{colour("A", "blue")}{colour("D", "blue")}'
        f'{colour("D", "red")}A ex:light ex:colour "red" .\nTC .\n'
        f"{at(21)}TX .\n{colour('D', 'red')}TA .\n{colour('A', 'white')}"
    )
    assert windows(run(patch).out) == {10: ["red"], 20: ["red"], 30: ["red", "white"]}


def test_a_graph_name_changes_that_graph_alone(run):
    patch = at(11) + colour("A", "blue", f"<{EX}g>") + at(21) + colour("D", "blue", f"<{EX}g>") + colour("A", "grey")
    assert windows(run(patch, select(where="GRAPH :g { :light :colour ?v }")).out) == {20: ["blue"]}
    outcome = run(patch)
    assert windows(outcome.out) == {10: ["red"], 20: ["red"], 30: ["grey", "red"]}
    assert f"u.rdfp:2:1: warning: no query reads <{EX}g> as a named graph" in outcome.err


@pytest.mark.parametrize("label", ["_:lamp", "<_:lamp>", "as results show it"])
def test_a_blank_node_of_the_kb_can_be_changed(run, label):
    if " " in label:
        label = "_:" + windows(run("", select(where="?v :watts ?w")).out)[10][0]
    patch = f"{at(11)}D {label} <{EX}watts> 40 .\nA {label} <{EX}watts> 60 .\n"
    assert windows(run(patch, select(where="?l :watts ?v")).out) == {10: [40], 20: [60], 30: [60]}


def test_new_schema_applies_to_events_that_are_already_in_the_window(either, run):
    axiom = f"<{EX}value> <{SCHEMA}subPropertyOf> <{EX}figure> .\n"
    text = select("?v", "WINDOW :w { ?s :figure ?v }", "RANGE 40s STEP 10s")
    outcome = run(f"{at(15)}A {axiom}{at(35)}D {axiom}", text, [5], ("--entail", "rdfs"), either)
    assert windows(outcome.out) == {20: [5], 30: [5]}


def test_under_entailment_only_a_premise_makes_a_version(run):
    """The hue is stated long before an axiom makes it matter."""
    patch = f'{at(11)}A <{EX}light> <{EX}hue> "pink" .\n{at(21)}A <{EX}hue> <{SCHEMA}subPropertyOf> <{EX}colour> .\n'
    outcome = run(patch, options=("--entail", "owl-rl"))
    assert windows(outcome.out) == {10: ["red"], 20: ["red"], 30: ["pink", "red"]}
    assert outcome.stats["kb_versions"] == 1


def test_a_contradiction_is_not_reported_again_for_each_version(run, write):
    rules = write("r.n3", PREFIX + '{ :light :colour "red" } => false .')
    err = run(at(11) + colour("A", "blue") + at(21) + colour("A", "grey"), options=("--rules", rules)).err
    assert err.count("a contradiction in the KB") == 1


def test_a_snapshot_is_updated_like_its_text(millrace, write, job):
    query, _, kb = job()
    millrace.call("kb", "build", write("more.ttl", PREFIX + ':light :hue "pink" .'), kb, "-o", "kb.snapshot")
    patch = write("u.rdfp", f"{at(11)}A <{EX}hue> <{SCHEMA}subPropertyOf> <{EX}colour> .\n")
    options = ("--kb", "kb.snapshot", "--entail", "rdfs", "--stream", write("s.nq", events(5, 15)))
    assert windows(millrace.run(query, *options, "--kb-updates", patch).out) == {10: ["red"], 20: ["pink", "red"]}


def test_each_query_of_a_chain_sees_the_kb_of_its_own_time(millrace, write, job):
    first = f"""{PREFIX}REGISTER STREAM :s AS CONSTRUCT {{ :light :value ?c }}
        FROM NAMED WINDOW :w ON :in [RANGE 5s STEP 5s] {{ WINDOW :w {{ ?s :value ?x }} :light :colour ?c }}"""
    second = select('(CONCAT(?x, " then ", ?c) AS ?v)', ":light :colour ?c")
    files = ("--stream", write("s.nq", events(5, 15)), "--kb-updates", write("u.rdfp", TURNS_GREEN))
    outcome = millrace.run(write("first.rq", first), *job(second), *files)
    assert windows(outcome.out) == {10: ["red then red"], 20: ["red then green"]}


@pytest.mark.parametrize(("threads", "gap"), [(1, 10), (3, 10), (3, 290)])
def test_thousands_of_updates_with_new_terms(run, threads, gap):
    """Most fall between the same two evaluations, and far more terms pass through than the budget holds."""
    names = [f"{n}{'x' * 200}" for n in range(30_001)]
    patch = at(0) + colour("D", "red") + colour("A", names[0])
    patch += "".join(at(n / 100) + colour("D", names[n - 1]) + colour("A", names[n]) for n in range(1, len(names)))
    outcome = run(patch, seconds=range(5, 300, gap), options=("--threads", threads, "--memory", "4M"))
    assert windows(outcome.out) == {second: [names[100 * second]] for second in range(10, 301, gap)}


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode("utf-16"),
        lambda text: gzip.compress(text.rstrip().encode()),
        lambda text: ("# A comment\n\n" + text.replace(" ", "\t")).encode(),
    ],
)
def test_a_patch_reads_the_same_however_it_was_saved(run, save):
    assert windows(run(save(TURNS_GREEN)).out) == LIGHTS


@pytest.mark.parametrize(
    ("patch", "error"),
    [
        (colour("A", "blue"), "1:1: error: this change has no time"),
        (at(2) + at(1), "2:1: error: this time is before the last one, 2024-01-01T00:00:02Z"),
        ('H time "soon" .', "1:8: error: this is not a time"),
        (at(1) + "TX .\n" + colour("A", "blue"), "2:1: error: this transaction does not end"),
        ("TX .\nTX .", "2:1: error: a transaction is open already"),
        ("TC .", "1:1: error: no transaction is open"),
        ("TX .\n" + at(1), "2:1: error: a transaction has one time"),
        (at(1) + "A <a> <b> <c> .", "2:3: error: this IRI is relative"),
        (at(1) + "A ex:a ex:b ex:c .", '2:3: error: prefix "ex:" is not declared'),
        (at(1) + 'A "a" <urn:b> <urn:c> .', "2:3: error: expected a subject"),
        ("INSERT DATA { <urn:a> <urn:b> <urn:c> }", "1:1: error: expected a row of RDF Patch"),
        (at(1) + "TX .\n" + colour("A", "blue") * 99, "2:1: error: this transaction has more than 2"),
    ],
)
def test_a_fault_in_a_file_stops_the_run(run, patch, error):
    outcome = run(patch, options=("--max-message", "2K"), status=1)
    assert f"u.rdfp:{error}" in outcome.err
    assert outcome.out == b""


def test_no_evaluation_passes_a_fault_and_one_after_the_last_is_found(run):
    assert windows(run(at(15) + "broken", status=1).out) == {10: ["red"]}
    assert "u.rdfp:9001:1: error" in run(at(99) * 9000 + "broken", status=1).err


@pytest.fixture
def live(millrace, network, job):
    """Starts a node on two endpoints, and gives it with a producer of events and one of updates."""
    stream, updates = network.endpoint(), network.endpoint()
    ends = ("--stream", stream, "--producers", 1, "--kb-updates", updates, "--stats", "stats.json")
    return lambda *options: (
        millrace.start_node(*job(), *ends, *options),
        network.producer(stream),
        network.producer(updates),
    )


def test_results_wait_for_the_time_of_live_updates(live, tmp_path):
    started, stream, updates = live("--rejects", "rejects.nq")
    with started as node:
        send(stream, event(5), event(15), event(25), "#end")
        node.wait_until(lambda: "results wait for the KB's updates" in node.err, "the note")
        assert node.out == b""
        send(updates, at(12) + colour("D", "red") + "broken", at(12))
        node.wait_until(lambda: node.out.count(b"\n") == 1, "the first result")
        send(updates, TURNS_GREEN, at(31))
        outcome = node.finish()
    assert windows(outcome.out) == LIGHTS
    assert "message 1:3:1: warning: skipped an update" in outcome.err
    assert "# " + colour("D", "red") in (tmp_path / "rejects.nq").read_text()


def test_without_waiting_a_late_update_takes_effect_at_the_next_evaluation(live, tmp_path):
    started, stream, updates = live("--no-kb-wait")
    with started as node:
        send(stream, event(5), event(15))
        node.wait_until(lambda: node.out, "the first result")
        send(updates, colour("A", "white"), at(3) + colour("D", "red"))
        node.wait_until(lambda: "this update is late" in node.err, "the warning")
        send(stream, "#end")
        assert windows(node.finish().out) == {10: ["red"], 20: ["white"]}
    assert json.loads((tmp_path / "stats.json").read_text())["late_kb_updates"] == 1


def test_messages_take_effect_in_their_order_and_none_is_far_in_the_future(live):
    started, stream, updates = live()
    with started as node:
        send(updates, 'H time "2124-01-01T00:00:00Z" .', at(18) + colour("A", "blue"), at(8) + colour("D", "blue"))
        send(updates, at(21) + colour("D", "red"), "#end")
        send(stream, event(5), event(15), event(25), "#end")
        outcome = node.finish()
    assert windows(outcome.out) == {10: ["red"], 20: ["red"]}
    assert "message 1:1:1: warning: skipped an update: this time is too far ahead" in outcome.err
    assert "this update is late: an earlier one was for 2024-01-01T00:00:18Z" in outcome.err


@pytest.mark.parametrize("release", ["#end", "--idle"])
def test_updates_that_have_ended_or_are_idle_hold_nothing_back(live, release):
    started, stream, updates = live(*["--idle", "50ms"] * (release == "--idle"))
    with started as node:
        send(updates, *["#end"] * (release == "#end"))
        send(stream, event(5), "#end")
        assert windows(node.finish().out) == {10: ["red"]}


def test_a_recording_is_not_read_far_beyond_silent_updates(millrace, write, job, tmp_path):
    """The stream is many times the budget."""
    stream = write("s.nq", "".join(event(1 + n // 50, f'"{n}{"x" * 200}"', name=n) for n in range(60_000)))
    os.mkfifo(tmp_path / "updates")
    options = ("--stream", stream, "--kb-updates", "updates", "--memory", "8M")
    with millrace.start_node(*job(select("DISTINCT ?v")), *options) as node, (tmp_path / "updates").open("w") as pipe:
        print(at(600) + colour("A", "blue")[:20], end="", file=pipe, flush=True)
        node.wait_until(lambda: "results wait for the KB's updates" in node.err, "the note")
        assert len(json_lines(node.out)) == 59
        print(colour("A", "blue")[20:] + at(9999), file=pipe, flush=True)
        found = windows(node.finish().out)
    assert found == {second: ["blue", "red"] if second >= 600 else ["red"] for second in range(10, 1201, 10)}


def test_a_stop_says_that_windows_were_waiting(live):
    started, stream, _ = live()
    with started as node:
        send(stream, event(5), stamp("heartbeat", 11))
        node.wait_until(lambda: "results wait for the KB's updates" in node.err, "the note")
        node.process.send_signal(signal.SIGINT)
        outcome = node.finish()
    assert outcome.out == b""
    assert "the windows from 2024-01-01T00:00:10Z on were waiting for the KB's updates" in outcome.err
    assert "no results" not in outcome.err
