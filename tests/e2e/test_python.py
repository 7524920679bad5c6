"""The Python package, and through it the C++ library. The build lays it out beside the program."""

import importlib
import json
import logging
import math
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import threading
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import pandas
import pytest
import rdflib
from rdflib.compare import isomorphic

from support import readings
from support.program import QUERIES, ROOT, TIMEOUT
from support.readings import EX, START, XSD, event, events

PREFIXES = f"PREFIX : <{EX}> PREFIX xsd: <{XSD}>\n"
TWO_STREAMS = PREFIXES + (
    "SELECT (COUNT(*) AS ?v) FROM STREAM :a [RANGE 1h STEP 1h] FROM STREAM :b [RANGE 1h STEP 1h] { ?s :value ?o }"
)
FIELDS = PREFIXES + "CONSTRUCT { [] :id ?id ; :value ?value } WHERE {}"
FIELD_VALUES = readings.query("SELECT ?id ?v", "?s :id ?id OPTIONAL { ?s :value ?v }") + "ORDER BY ?id"
E = rdflib.Namespace(EX)


@pytest.fixture(scope="session")
def package_folder(binary):
    folder = binary.parent / "python"
    assert list(folder.glob("millrace/_engine*.so")), f"{folder} has no package: build the target millrace_python"
    return folder


@pytest.fixture
def mr(package_folder, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(package_folder)
    monkeypatch.chdir(tmp_path)
    return importlib.import_module("millrace")


@pytest.fixture
def python(package_folder, tmp_path):
    """Starts a script in an interpreter of its own."""

    def start(script):
        environment = os.environ | {"PYTHONPATH": str(package_folder)}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, env=environment, **pipes)

    return start


def windows(results):
    return {(result.time - START).total_seconds(): sorted(row.v for row in result) for result in results}


def large_event(second, size=20_000):
    return event(second, f'"{"x" * size}"')


def test_iterating_gives_what_the_pushes_so_far_have_closed(mr):
    with mr.Run(readings.query()) as run:
        assert windows(run) == {}
        run.push(events(1, 2))
        assert windows(run) == {}
        run.push(event(11).encode())
        assert windows(run) == {10: [1, 2]}
        run.finish()
        assert windows(run) == {20: [11]}
        with pytest.raises(mr.UsageError, match="has ended"):
            run.push(event(30))


@pytest.mark.parametrize("threads", [1, 4])
def test_no_result_is_a_push_behind(mr, threads):
    with mr.Run(readings.query(window="ITEM 1"), threads=threads) as run:
        for second in range(500):
            run.push(event(second) + readings.stamp(f"after{second}", second + 0.5))
            assert windows(run) == {second: [second]}


def test_a_file_and_its_pushed_lines_give_the_command_lines_results(mr, millrace, workload):
    data, query = workload("tweets", 2000), QUERIES / "tweets-enrich.rq"
    tables = map(
        json.loads, millrace.run(query, "--kb", data.kb, "--stream", data.stream, "--format", "jsonl").out.splitlines()
    )
    expected = [
        [[row[name]["value"] for name in table["head"]["vars"]] for row in table["results"]["bindings"]]
        for table in tables
    ]
    assert sum(map(len, expected)) > 1000

    def texts(run):
        return [[list(map(str, row)) for row in result.terms()] for result in run]

    assert texts(mr.Run(query, kb=data.kb, stream=data.stream)) == expected
    with mr.Run(query.read_text(), kb=[data.kb], shared_blank_nodes=True) as run:
        run.push(data.stream.read_bytes())
        run.finish()
        assert texts(run) == expected


VALUES = [
    ('"a \\"b\\"\\n\\t\\u0001\\\\ é😀\\\\"', 'a "b"\n\t\x01\\ é😀\\'),
    ('"=1+1"', "=1+1"),
    ('""', ""),
    ('"+007"^^xsd:integer', 7),
    ("-123456789012345678901234567890", -123456789012345678901234567890),
    ('"5"^^xsd:byte', 5),
    ("0.10", Decimal("0.10")),
    ("1.5e300", 1.5e300),
    ('"-INF"^^xsd:double', -math.inf),
    ('"1"^^xsd:boolean', True),
    ('"2024-02-29"^^xsd:date', date(2024, 2, 29)),
    ('"2024-01-01T02:00:00.5+02:00"^^xsd:dateTime', START + timedelta(seconds=0.5)),
]


def test_terms_become_pythons_values(mr):
    odd = ['"1_0"^^xsd:integer', '"infinity"^^xsd:double', '"2023-02-29"^^xsd:date', '"1"^^:unit', '"chat"@fr']
    rows = " ".join(f"({at} {term})" for at, term in enumerate([*(term for term, _ in VALUES), *odd, ":a", "UNDEF"]))
    result = mr.query(
        PREFIXES + f"SELECT ?v ?count (BNODE() AS ?b) {{ VALUES (?count ?v) {{ {rows} }} }} ORDER BY ?count"
    )
    found = [row.v for row in result]
    assert [(type(value), value) for value in found[: len(VALUES)]] == [(type(value), value) for _, value in VALUES]
    assert [(value, value.datatype, value.language) for value in found[len(VALUES) : -2]] == [
        ("1_0", XSD + "integer", ""),
        ("infinity", XSD + "double", ""),
        ("2023-02-29", XSD + "date", ""),
        ("1", EX + "unit", ""),
        ("chat", "", "fr"),
    ]
    assert (type(found[-2]), found[-2], found[-1]) == (mr.IRI, EX + "a", None)
    assert [row.count for row in result] == list(range(len(found)))
    assert all(type(row.b) is mr.BlankNode for row in result)
    assert repr(pickle.loads(pickle.dumps(result.rows()))) == repr(result.rows())


def test_each_form_of_query_has_its_columns(mr):
    assert mr.query("ASK {}")
    assert not mr.query("ASK { ?s ?p ?o }")
    assert mr.query("SELECT (false AS ?boolean) {}")
    assert mr.query("SELECT * {}").rows() == [()]
    assert list(mr.query("SELECT ?s { ?s ?p ?o }").frame().columns) == ["s"]
    assert set(mr.query(PREFIXES + "CONSTRUCT { :a :b 1 } {}").graph()) == {(E.a, E.b, rdflib.Literal(1))}
    assert mr.query(PREFIXES + "CONSTRUCT { GRAPH :g { :a :b 1 } } {}").rows()[0].graph == EX + "g"
    with pytest.raises(mr.UsageError, match="gives no graph"):
        mr.query("ASK {}").graph()


def awkward_graph():
    graph, node = rdflib.Graph(), rdflib.BNode("not a label")
    texts = ['"> .\n<urn:x> <urn:y> "z\r\\', "\u2028\x00é"]
    for value in [
        *map(rdflib.Literal, texts),
        rdflib.Literal("01.50", datatype=rdflib.XSD.double, normalize=False),
        node,
    ]:
        graph.add((E.a, E.value, value))
    return graph.add((node, E.value, rdflib.Literal("chat", lang="fr")))


def test_a_graph_comes_back_as_it_was_pushed_or_loaded(mr):
    graph = awkward_graph()
    with mr.Run(readings.query("CONSTRUCT { ?s :value ?v }")) as run:
        run.push(graph, START.astimezone(timezone(timedelta(hours=2))) + timedelta(seconds=1))
        run.push(list(graph), time=START.timestamp() * 1000 + 2000)
        run.finish()
        (result,) = run
    assert result.time == datetime(2024, 1, 1, 0, 0, 10, tzinfo=UTC)
    assert isomorphic(result.graph(), graph)
    assert isomorphic(mr.query("CONSTRUCT WHERE { ?s ?p ?o }", kb=graph).graph(), graph)


@pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")
def test_a_datasets_graphs_keep_their_names(mr):
    dataset = rdflib.Dataset().add((E.a, E.b, E.c)).add((E.d, E.e, E.f, E.g))
    query = "SELECT ?s ?g { ?s ?p ?o OPTIONAL { GRAPH ?g { ?s ?p ?o } } } ORDER BY ?s"
    assert mr.query(query, kb=dataset).terms() == [(E.a, None), (E.d, E.g)]


def test_an_iri_cannot_add_statements(mr):
    with mr.Run(readings.query()) as run:
        run.push([(E.a, E.value, rdflib.URIRef("urn:b> <urn:g"))], START)
        with pytest.raises(mr.ParseError):
            run.finish()


def test_options_take_pythons_values(mr, write):
    rules = PREFIXES + "CONSTRUCT { ?s :double ?d } WHERE { ?s :value ?v BIND (?v * 2 AS ?d) }"
    options = {"lateness": timedelta(seconds=10.5), "origin": START + timedelta(seconds=5), "report_empty": True}
    query = readings.query(where="?s :double ?v")
    with mr.Run(query, rules=rules, stream={":s": write("a.nq", events(12, 2, 31))}, kb=None, **options) as run:
        assert windows(run).items() >= {5: [4], 15: [24], 25: [], 35: [62]}.items()
    with pytest.raises(mr.UsageError, match='no setting "latenes"'):
        mr.Run(query, latenes="1s")
    with pytest.raises(TypeError, match="threads cannot be"):
        mr.Run(query, threads=object())


def test_results_can_go_to_a_file(mr, tmp_path):
    with mr.Run(readings.query(), out="out.jsonl") as run:
        run.push(events(1, 11))
        run.finish()
        assert list(run) == []
    assert readings.windows((tmp_path / "out.jsonl").read_bytes()) == {10: [1], 20: [11]}
    with pytest.raises(mr.UsageError, match="cannot keep pushed events"):
        mr.Run(readings.query(), out="out.jsonl", state="state")


def test_queries_feed_one_another_and_share_a_frame(mr):
    feed = readings.query("REGISTER STREAM :fed AS CONSTRUCT { ?s :value ?v }")
    last = (
        PREFIXES
        + "REGISTER STREAM :sum AS SELECT (SUM(?v) AS ?time) FROM STREAM :fed [RANGE 1m STEP 1m] { ?s :value ?v }"
    )
    with mr.Run(feed, last, readings.query()) as run:
        run.push(event(1) + event(2, f'"{2**60 + 1}"^^<{XSD}integer>'))
        run.finish()
        frame = run.frame()
    assert list(frame.columns) == ["_time", "query", "v", "time"]
    assert list(frame["_time"]) == [START + timedelta(seconds=second) for second in (10, 10, 60)]
    assert list(frame["query"]) == ["<query 3>", "<query 3>", EX + "sum"]
    assert (sorted(frame["v"].dropna()), list(frame["time"].dropna())) == ([1, 2**60 + 1], [2**60 + 2])


COLUMNS = [
    ([2**60 + 1, -1], None, [2**60 + 1, -1]),
    ([2**60 + 1, None], "Int64", [2**60 + 1, None]),
    ([0.1 + 0.2, 1e-300], None, [0.1 + 0.2, 1e-300]),
    ([0.1, 2.5], "float32", [0.1, 2.5]),
    ([math.nan, 0.5], None, [None, 0.5]),
    (['%s "é"\n\\', None], None, ['%s "é"\n\\', None]),
    (["a", "b"], "category", ["a", "b"]),
    (["},{", Decimal("1E+2")], object, ["},{", 100]),
    ([[{"a": 1}, {"a": 2}], math.inf], object, [None, "INF"]),
    ([True, False], None, [True, False]),
]


@pytest.mark.parametrize(("values", "dtype", "expected"), COLUMNS)
def test_records_and_frames_keep_their_values(mr, values, dtype, expected):
    times = pandas.date_range("2024-01-01 02:00:01+02:00", periods=2, freq="s", name="time")
    frame = pandas.DataFrame({"id": [0, 1], "value": pandas.Series(values, times, dtype), "100%": 1}, times)
    records = [{"time": time, "id": at, "value": values[at]} for at, time in enumerate(times)]
    for pushes in ([frame], [iter(records)], records):
        with mr.Run(FIELD_VALUES, mapping=FIELDS) as run:
            for each in pushes:
                run.push(each)
            run.finish()
            (result,) = run
        assert result.time == START + timedelta(seconds=10)
        assert [float(row.v) if isinstance(row.v, Decimal) else row.v for row in result] == expected


def test_a_gap_leaves_a_frames_integers_whole(mr):
    frame = pandas.DataFrame({"time": [START, START], "id": [1, 2], "value": [101, None]})
    with mr.Run(FIELD_VALUES.replace("?id ?v", "?id (STR(?v) AS ?text)"), mapping=FIELDS) as run:
        run.push(frame)
        run.finish()
        assert [row.text for result in run for row in result] == ["101", None]


def test_a_long_frame_loses_no_row(mr):
    count = 40_000
    frame = pandas.DataFrame({"at": pandas.date_range(START, periods=count, freq="ms"), "id": range(count)})
    with mr.Run(FIELD_VALUES, mapping=FIELDS, time_field="at") as run:
        run.push(frame)
        run.finish()
        assert list(run.frame()["id"]) == list(range(count))


def test_a_push_of_the_wrong_kind_says_what_is_missing(mr):
    with mr.Run(TWO_STREAMS) as run:
        for events_, time, words in [
            ({}, None, "`mapping`"),
            (rdflib.Graph(), None, "its time"),
            ("", 1, "own times"),
            ([(1, 2, 3)], 1, "URIRef"),
        ]:
            with pytest.raises(TypeError, match=words):
                run.push(events_, time, stream=":a")
        for stream in ("", ":c"):
            with pytest.raises(mr.UsageError, match=f"are <{EX}a>, <{EX}b>"):
                run.push(event(1), stream=stream)


def test_errors_have_their_kind_place_and_cause(mr):
    with pytest.raises(mr.Error) as caught:
        mr.Run("SELECT *\nWHERE { ?s nope:p ?o }")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.source, error.line, error.column) == ("<query>", 2, 12)
    assert "nope:" in error.cause
    assert str(error).startswith("<query>:2:12: error: " + error.cause)
    with pytest.raises(mr.IoError, match=r"absent\.ttl"):
        mr.Run(readings.query(where="?s :value ?v } { ?s :kind ?k"), kb="absent.ttl")
    with pytest.raises(mr.IoError, match=r"absent\.rq"):
        mr.query("absent.rq")
    with pytest.raises(mr.QueryError, match="reads a stream"):
        mr.query(readings.query())
    with pytest.raises(mr.UsageError, match="empty"):
        mr.query("")


def test_a_bad_event_fails_after_the_results_before_it(mr):
    with mr.Run(readings.query()) as run:
        run.push(events(1, 11))
        run.push(event(12, '"unclosed'))
        results = iter(run)
        assert windows([next(results)]) == {10: [1]}
        with pytest.raises(mr.ParseError) as caught:
            next(results)
        assert (caught.value.source, caught.value.line) == (f"<{EX}s> message 2", 2)
        with pytest.raises(mr.ParseError):
            run.push(event(13))


def test_closing_raises_a_failure_that_no_one_has_seen(mr):
    with pytest.raises(mr.ParseError), mr.Run(readings.query()) as run:
        run.push("nonsense")


def test_what_is_left_out_is_logged(mr, caplog):
    with caplog.at_level(logging.WARNING, "millrace"), mr.Run(readings.query(), on_error="skip") as run:
        for text in (events(1, 11), event(12, '"unclosed'), event(2)):
            run.push(text)
        assert windows(run) == {10: [1]}
    assert [
        word in message for word, message in zip(["skipped", "late", "finish()"], caplog.messages, strict=True)
    ] == [True] * 3


def test_pushing_all_before_reading_holds_the_results_up_to_the_limit(mr):
    def push_all(run):
        for second in range(1, 2001):
            run.push(large_event(second))
        run.finish()

    with mr.Run(readings.query()) as run:
        push_all(run)
        assert sum(map(len, run)) == 2000
    with mr.Run(readings.query(), memory="16M") as run:
        with pytest.raises(mr.LimitError, match="results that have not been read"):
            push_all(run)
        assert len(next(iter(run))) == 10


def test_a_reader_on_another_thread_keeps_memory_flat(mr):
    with mr.Run(readings.query(), memory="16M") as run:

        def push_all():
            for second in range(1, 2001):
                run.push(large_event(second))
            run.finish()

        pusher = threading.Thread(target=push_all)
        pusher.start()
        assert sum(map(len, run.results(wait=True))) == 2000
        pusher.join()


def test_a_file_waits_for_its_reader_and_can_be_left(mr, write):
    stream = write("a.nq", "".join(map(large_event, range(1, 2001))))
    assert sum(map(len, mr.Run(readings.query(), stream=stream, memory="16M"))) == 2000
    with mr.Run(readings.query(), stream=stream, memory="16M") as run:
        assert len(next(iter(run))) == 10


def test_one_stream_may_be_pushed_before_the_other_up_to_the_limit(mr):
    def push_all(run):
        for stream in (":a", EX + "b"):
            for second in range(1, 2001):
                run.push(event(second, f'"{"x" * 20_000}"', f"{stream[-1]}{second}"), stream=stream)
        run.finish()

    with mr.Run(TWO_STREAMS) as run:
        push_all(run)
        assert windows(run) == {3600: [4000]}
    with mr.Run(TWO_STREAMS, memory="8M") as run, pytest.raises(mr.LimitError, match="ahead of another"):
        push_all(run)


@pytest.mark.parametrize(
    "wait",
    [
        f"list(millrace.Run({readings.query()!r}).results(wait=True))",
        f"millrace.Run({readings.query()!r}, stream='silent').finish()",
        "millrace.query('ASK { ?s ?p ?o }', kb='silent')",
        f"millrace.Run({readings.query(where='?s :value ?v } { ?s :kind ?k')!r}, kb='silent')",
    ],
    ids=["results", "finish", "query", "start"],
)
def test_other_threads_run_during_a_wait_and_ctrl_c_ends_it(python, tmp_path, wait):
    os.mkfifo(tmp_path / "silent")
    script = (
        "import millrace, signal, threading; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"threading.Timer(0.3, print, ['waiting'], {{'flush': True}}).start()\n{wait}"
    )
    with python(script) as process, open(tmp_path / "silent", "r+b", buffering=0):
        try:
            assert process.stdout.readline() == "waiting\n"
            process.send_signal(signal.SIGINT)
            assert "\nKeyboardInterrupt\n" in process.communicate(timeout=TIMEOUT)[1]
            assert process.returncode == -signal.SIGINT
        finally:
            process.kill()


def test_python_exits_cleanly_with_runs_still_open(python):
    script = f"""import millrace, sys, threading
run = millrace.Run({readings.query()!r})
run.push({event(1) + readings.stamp("later", 11)!r})
threading.Thread(target=list, args=[run.results(wait=True)], daemon=True).start()
assert "rdflib" not in sys.modules and "pandas" not in sys.modules"""
    with python(script) as process:
        assert (process.communicate(timeout=TIMEOUT), process.returncode) == (("", ""), 0)


def test_a_forked_child_leaves_its_parents_run_alone(python):
    script = f"""import millrace, os, sys
run = millrace.Run({readings.query()!r})
if os.fork() == 0:
    sys.exit()
os.wait()
run.push({event(1)!r})
run.finish()
print([row.v for result in run for row in result])"""
    with python(script) as process:
        assert process.communicate(timeout=TIMEOUT)[0] == "[1]\n"


def test_the_pages_examples_print_what_it_says(mr, tmp_path, capsys):
    for name in ("genres.rq", "music.ttl", "posts.trig"):
        shutil.copy(ROOT / "examples" / name, tmp_path)
    page, names = (ROOT / "docs" / "python.md").read_text(), {}
    examples = re.findall(r"(?ms)^```python[^\n]*\n(.*?)^```\n\n```text\n(.*?)^```$", page)
    assert len(examples) == page.count("```python") > 0
    for code, output in examples:
        exec(code, names)
        assert capsys.readouterr().out == output
