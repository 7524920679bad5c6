"""CSV and JSON become events through a mapping."""

import gzip
import json
import signal
import subprocess
from datetime import UTC, datetime

import pyoxigraph as ox
import pytest

from support.answers import assert_same_bytes, json_lines
from support.mosquitto import Broker
from support.sheets import FORMS, saved
from support.sockets import send
from test_kafka import put
from test_mqtt import OPEN, subscribed

PREFIXES = "PREFIX : <urn:x:> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#> "
XSD = "http://www.w3.org/2001/XMLSchema#"
COPY = "CONSTRUCT { :s :v ?v } {}"
INTEGER = "CONSTRUCT { [] :v ?n } { BIND(xsd:integer(?v) AS ?n) }"
QUERY = PREFIXES + "SELECT ?v FROM STREAM :in [RANGE 10s STEP 10s] { ?s :v ?v } ORDER BY ?v"
DAY = "2025-06-01"
SECOND = 1_748_736_000_000  # That day's first, in milliseconds.


def table(*values, header="time,v"):
    return "".join(f"{line}\n" for line in [header, *(f"{SECOND + value * 1000},{value}" for value in values)])


def windows(output):
    return [[row["v"]["value"] for row in result["results"]["bindings"]] for result in json_lines(output)]


@pytest.fixture
def convert(millrace, write):
    def call(mapping, records, *options, status=0):
        files = (write("in.csv", records), "-", "--mapping", write("m.rq", PREFIXES + mapping))
        return millrace.call("convert", *files, *options, status=status)

    return call


@pytest.fixture
def events(convert):
    """Each event's time, and its triples."""

    def call(*args):
        found = {}
        for quad in ox.parse(convert(*args).out, ox.RdfFormat.N_QUADS):
            if quad.graph_name == ox.DefaultGraph():
                found[quad.subject] = (datetime.fromisoformat(quad.object.value), [])
            else:
                found[quad.graph_name][1].append(quad.triple)
        return list(found.values())

    return call


@pytest.fixture
def objects(events):
    return lambda *args: [sorted(triple.object.value for triple in triples) for _, triples in events(*args)]


@pytest.fixture
def job(write):
    return (write("q.rq", QUERY), "--mapping", write("m.rq", PREFIXES + INTEGER))


@pytest.mark.parametrize(
    "where",
    [
        'BIND(CONCAT(?a, "-", UCASE(?b)) AS ?v)',
        "FILTER(xsd:integer(?a) > 1) BIND(?b AS ?v)",
        "{ BIND(?a AS ?v) } UNION { BIND(?b AS ?v) }",
        'VALUES (?b ?v) { ("x" 1) ("x" 2) ("z" 3) }',
        'OPTIONAL { VALUES (?b ?w) { ("x" 1) } } BIND(COALESCE(?w, ?a) AS ?v)',
        "VALUES ?k { 1 2 3 } FILTER NOT EXISTS { FILTER(xsd:integer(?a) = ?k) } BIND(?k AS ?v)",
        "{ SELECT (SUM(?k * xsd:integer(?a)) AS ?sum) { VALUES ?k { 1 2 } } } BIND(CONCAT(STR(?sum), ?b) AS ?v)",
        "{ SELECT ?v { { BIND(?a AS ?v) } UNION { BIND(?b AS ?v) } } ORDER BY DESC(?v) LIMIT 1 }",
        "{ SELECT DISTINCT ?b { VALUES ?k { 1 2 } } } BIND(?b AS ?v)",
    ],
)
def test_each_record_gives_what_oxigraph_does_with_its_values_written_in(objects, where):
    """An empty cell has no value to write, so all are filled."""
    rows = [("1", "x"), ("2", "y"), ("2", "y"), ("3", "z"), ("1", "0")]
    expected = []
    for a, b in rows:
        values = f'VALUES (?a ?b) {{ ("{a}" "{b}") }} '
        seen_by_all = where.replace("{ BIND", "{ " + values + "BIND").replace(
            "{ VALUES ?k", "{ " + values + "VALUES ?k"
        )
        triples = ox.Store().query(f"{PREFIXES} CONSTRUCT {{ :s :v ?v }} {{ {values} {seen_by_all} }}")
        expected.append(sorted({triple.object.value for triple in triples}))
    text = saved([("time", "a", "b"), *((DAY, *row) for row in rows)])
    assert objects(f"CONSTRUCT {{ :s :v ?v }} {{ {where} }}", text) == [own for own in expected if own]


def test_fresh_values_are_each_records_own_and_the_same_on_any_threads(convert, events):
    mapping = "CONSTRUCT { [] :a ?u, ?b ; :n ?ROWNUM } { BIND(UUID() AS ?u) BIND(BNODE() AS ?b) }"
    text = "time,padding\n" + f"{DAY},{'x' * 100}\n,\n" * 3000
    found = [triples for _, triples in events(mapping, text, "--threads", 3)]
    assert [triples[2].object.value for triples in found] == [str(number) for number in range(1, 3001)]
    assert (
        len({term for triples in found for term in (triples[0].subject, triples[0].object, triples[1].object)}) == 9000
    )
    assert_same_bytes(convert(mapping, text, "--threads", 1).out, convert(mapping, text, "--threads", 3).out)


def test_names_and_cells(objects):
    text = f'TIME, Speed (km/h) ,"größe\r\nin m",\r\n{DAY}, 5" ,"a ""b"",\r\nc",\r\n{DAY},"",ü\r\n'
    assert objects("CONSTRUCT { :s :v ?Speed_km_h, ?größe_in_m } {}", text) == [['5"', 'a "b",\nc'], ["ü"]]


@pytest.mark.parametrize("form", FORMS)
def test_forms_that_spreadsheets_save(events, form):
    rows = [["time", "v", "w"], ["2025-06-01 08:00:00", "1.250", "a;b, é"], ["2025-06-13 20:30:01.5", "-0.5", "c"]]
    text = FORMS[form](rows)
    options = ("--encoding", "windows-1252") if form == "title" else ()
    found = events("CONSTRUCT { :s :v ?n ; :w ?w } { BIND(xsd:decimal(?v) AS ?n) }", text, *options)
    assert [(time, *(triple.object.value for triple in triples)) for time, triples in found] == [
        (datetime(2025, 6, 1, 8, tzinfo=UTC), "1.25", "a;b, é"),
        (datetime(2025, 6, 13, 20, 30, 1, 500_000, tzinfo=UTC), "-0.5", "c"),
    ]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ((), ["2025-06-01 20:00", "2025/6/1 20:00:00", "1.6.2025 20.00", "01.06.25 20:00", "20250601T200000Z"]),
        ((), ["Sun, 01 Jun 2025 22:00:00 +0200", "June 1, 2025 8:00 PM", "1-Jun-25 20:00 UTC", "1748808000000"]),
        (("--date-order", "dmy"), ["1/6/25 20:00", "01-06-2025 20:00", "2025-06-01T20:00:00"]),
        (("--date-order", "mdy"), ["6/1/25 8:00:00\u202fPM", "06.01.2025 20:00"]),
        (("--date-order", "ymd"), ["25/06/01 20:00"]),
        (("--time-unit", "s"), ["1748808000", "1748808000,0"]),
        (("--time-zone", "Europe/Oslo"), ["2025-06-01 22:00", "2025-06-01 20:00Z"]),
        (("--time-zone=-05:00",), ["2025-06-01 15:00"]),
    ],
)
def test_spellings_of_one_time(events, options, expected):
    found = events(COPY, saved([("time", "v"), *((time, 1) for time in expected)]), *options)
    assert [time for time, _ in found] == [datetime(2025, 6, 1, 20, tzinfo=UTC)] * len(expected)


def test_a_number_is_never_taken_for_a_date(events):
    found = events(COPY, 'time,v\n20251.5,1\n"202511,12",1\n20250601,1\n', "--time-unit", "s")
    assert [time.timestamp() for time, _ in found] == [20251.5, 202511.12, 20250601]


def test_a_time_that_the_mapping_binds(events):
    mapping = 'CONSTRUCT { :s :v 1 } { BIND(CONCAT(?day, " ", ?clock) AS ?when) }'
    found = events(mapping, "day,clock\n15.01.2025,12:30 AM\n", "--time-field", "?when", "--time-zone", "Europe/Oslo")
    assert found[0][0] == datetime(2025, 1, 14, 23, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("cast", "options", "cells", "expected"),
    [
        ("decimal", (), ["1234.5", "1,234.50", "1 234.5", "1'234.5", "1.2345E+03", "+1234.5"], "1234.5"),
        ("decimal", (), ["1234,5", "1.234,5", "1\u202f234,5"], "1234.5"),
        ("decimal", (), ["1.5E-05", ".000015"], "0.000015"),
        ("integer", (), ["1234567", "1,234,567", "12,34,567", "1234567.00"], "1234567"),
        ("integer", ("--decimal-mark", "comma"), ["\u22121.234", "-1234,000", "(1234)", "1234-"], "-1234"),
        ("decimal", ("--decimal-mark", "comma"), ["1,234"], "1.234"),
        ("boolean", (), ["TRUE", "1"], "true"),
        ("date", (), ["1.6.2025", "2025-06-01 00:00"], "2025-06-01"),
    ],
)
def test_spellings_of_one_value(objects, cast, options, cells, expected):
    text = saved([("time", "v"), *((DAY, cell) for cell in cells)])
    mapping = f"CONSTRUCT {{ :s :v ?n }} {{ BIND(xsd:{cast}(?v) AS ?n) }}"
    assert objects(mapping, text, *options) == [[expected]] * len(cells)


def test_a_cast_in_coalesce_may_fail_and_a_column_there_may_be_missing(objects):
    mapping = 'CONSTRUCT { :s :v ?n } { BIND(COALESCE(xsd:integer(?v), ?other, "none") AS ?n) }'
    assert objects(mapping, f"time,v\n{DAY},n/a\n{DAY},3\n") == [["none"], ["3"]]


def test_a_table_with_no_header(objects):
    assert objects(COPY, f"{DAY};a\n{DAY};b,c\n", "--columns", "time,v") == [["a"], ["b,c"]]
    assert objects(COPY, f"{DAY}~a\n", "--columns", "time,v", "--separator", "~") == [["a"]]


def test_the_values_of_json(events):
    record = {"time": SECOND, "i": 7, "d": 1.5, "e": 1e100, "b": True, "n": None, "s": 'é"\n', "a b": {"c-d": ""}}
    mapping = 'CONSTRUCT { :s :v ?i, ?d, ?e, ?b, ?n, ?s, ?a_b, ?a_b_c_d, ?t } { BIND(CONCAT(?i, "!") AS ?t) }'
    typed = [("7", "integer"), ("1.5", "decimal"), ("1e+100", "double"), ("true", "boolean")]
    ((_, triples),) = events(mapping, json.dumps(record))
    assert [(triple.object.value, triple.object.datatype.value.removeprefix(XSD)) for triple in triples] == [
        *typed,
        *((text, "string") for text in ('é"\n', "", "7!")),
    ]


def test_the_arrays_of_json(objects):
    record = {"xs": [{"k": "a", "vs": [1, 2]}, {}, {"k": "b", "vs": []}], "at": [10, [5, 56]], "time": DAY}
    mapping = 'CONSTRUCT { :s :v ?v } { BIND(CONCAT(?xs_k, STR(COALESCE(?xs_vs, "-")), ?at_0, ?at_1_1) AS ?v) }'
    assert objects(mapping, json.dumps(record)) == [["a11056", "a21056", "b-1056"]]


RECORDS = [{"time": DAY, "v": f'{n} }}"\\', "x": [{"y": [{}]}]} for n in range(3000)]


@pytest.mark.parametrize(
    "save",
    [
        lambda: "\r\n\r\n".join(map(json.dumps, RECORDS)),
        lambda: json.dumps(RECORDS),
        lambda: json.dumps(RECORDS, indent=2).encode("utf-16"),
        lambda: gzip.compress("".join(json.dumps(record, indent=0) + "\n" for record in RECORDS).encode()),
    ],
)
def test_forms_of_json(objects, save):
    assert objects(COPY, save()) == [[record["v"]] for record in RECORDS]


@pytest.mark.parametrize(
    ("records", "options", "messages"),
    [
        ("time,v\n01/06/2025,1\n", (), ["in.csv:2:1:", "--date-order dmy for 2025-06-01", "mdy for 2025-01-06"]),
        ("time,v\n13/06/2025,1\n", ("--date-order", "mdy"), ["no date in the order mdy"]),
        (f'time,v\n{DAY},"1,000"\n', (), ["in.csv:2:12:", "--decimal-mark"]),
        (f"time;v\n{DAY};1.000\n", (), ["in.csv:2:12:", "--decimal-mark"]),
        (f"time,v\n{DAY},1.40772E+12\n", (), ["is not an integer"]),
        ("time,v\n1.40772E+12,1\n", (), ["is not a time", "all its digits"]),
        (f'time,w,v\n{DAY},"a\né",many\n', (), ["in.csv:3:4:", '"many" is not an integer', "COALESCE"]),
        (f"time,v\n{DAY},\xe9\n".encode("cp1252"), (), ["in.csv:2:12:", "--encoding windows-1252"]),
        (f"time,v\n{DAY},1,5\n", (), ["in.csv:2:14:", "2, not 3"]),
        (f"time,v\r{DAY}\r", (), ["in.csv:2:11:", "2, not 1"]),
        (f'time,v\n{DAY},"1\n{DAY},2\n', (), ["in.csv:2:12:", "never closed"]),
        ("time,v\n45809.5,1\n", (), ["count of days"]),
        ("time,v\n,1\n", (), ["in.csv:2:1:", "no value for ?time"]),
        ("time,v\n2025-02-30,1\n", (), ["is not a time"]),
        ("time,v\n1500-01-01,1\n", (), ["outside the years"]),
        ("time,v\n2025-10-26 02:30,1\n", ("--time-zone", "Europe/Oslo"), ["show 02:30 twice"]),
        ("A title\ntaken,v\n1,1\n", (), ["in.csv:2:1:", "no column for ?time", "are taken, v", "--time-field"]),
        ("time,v,v\n", (), ["two columns"]),
        ("time,v\n1," + "1" * 2000, ("--max-term", "1K"), ["in.csv:2:1:", "--max-term"]),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", (), ["workbook"]),
        ('{"time": 1, "v": 1}\n {"time": 1, "v": tru}', (), ["in.csv:2:22:", "this is not JSON: invalid literal"]),
        ('[{"time": 1, "v": 1}, {"v": "x"}]', (), ["in.csv:1:29:", "not an integer"]),
        ('[{"time": 1, "v": 1}', (), ["never closed"]),
        ('{"time": 1, "v": 1}\n7\n', (), ["in.csv:2:1:", "must be an object"]),
        ('{"time": [1, 2], "v": 1}', (), ["two times"]),
        ('{"time": 1, "v": 1, "v": 2}', (), ["second value for ?v"]),
        ('{"x": ' + "[" * 100_000, (), ["--max-nesting"]),
        (json.dumps({"time": [1] * 3000, "v": [1] * 3000}), (), ["the arrays of this record"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_records(convert, records, options, messages):
    err = convert(INTEGER, records, *options, status=1).err
    assert [message for message in messages if message not in err] == []


@pytest.mark.parametrize(
    ("mapping", "options", "status", "message"),
    [
        ("SELECT * {}", (), 1, "a mapping is a CONSTRUCT"),
        ("CONSTRUCT { :s :v ?v } FROM <in.csv> {}", (), 1, "no FROM"),
        ("CONSTRUCT { :s :v ?v } { ?s :p ?v }", (), 1, "matches no triples"),
        ("CONSTRUCT { :s :v ?v } { FILTER EXISTS { SERVICE :s {} } }", (), 1, "cannot have SERVICE"),
        ("CONSTRUCT { :s :v ?n } { BIND(NOW() AS ?n) }", (), 1, "cannot have NOW()"),
        ("CONSTRUCT { :s :v ?v } { BIND(xsd:integer(?v) AS ?v) }", (), 1, "another name"),
        ('CONSTRUCT { ?s :v 1 } { BIND(IRI(CONCAT("urn:", ?v)) AS ?s) }', (), 1, 'an IRI of "urn:a b"'),
        (COPY, ("--time-zone", "BST"), 2, "--time-zone"),
        (COPY, ("--encoding", "klingon"), 2, "--encoding"),
    ],
)
def test_bad_mappings(convert, mapping, options, status, message):
    assert message in convert(mapping, f"time,v\n{DAY},a b\n", *options, status=status).err


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        (table(1, 2, 3).splitlines(), [f'{SECOND},"7', f"{SECOND},x"]),
        (["", *(json.dumps({"time": SECOND + n * 1000, "v": n}) for n in (1, 2, 3))], ['{"v": [', '{"time": "20']),
    ],
)
@pytest.mark.parametrize("as_message", [False, True])
def test_bad_records_are_skipped_and_kept(millrace, write, network, job, good, bad, as_message):
    text = "\n".join([*good[:2], *bad, *good[2:]]) + "\n"
    source = network.endpoint() if as_message else write("in", text)
    options = ("--producers", 1) if as_message else ("--on-error", "skip")
    with millrace.start_node(*job, "--stream", source, "--rejects", "rejects", *options) as node:
        if as_message:
            send(network.producer(source), text, "#end")
        outcome = node.finish()
    assert windows(outcome.out) == [["1", "2", "3"]]
    assert "2 bad events were skipped" in outcome.err
    kept = (millrace.folder / "rejects").read_text().split("\n")
    assert [line for line in kept if line and not line.startswith("# ")] == bad


def test_a_record_in_a_pipe_is_an_event_at_once(millrace, job):
    with millrace.start_node(*job, "--stream", "-", "--on-error", "skip", stdin=subprocess.PIPE) as node:
        for byte in table(1, 11).replace("\n", "\r\n").encode():
            node.process.stdin.write(bytes([byte]))
            node.process.stdin.flush()
        node.wait_until(lambda: node.out, "the first result")
        node.process.stdin.write(b"x,1")
        node.process.stdin.close()
        outcome = node.finish()
    assert windows(outcome.out) == [["1"], ["11"]]
    assert "<stdin>:4:1:" in outcome.err


def test_messages_of_each_kind(millrace, network, job):
    def record(value):
        return {"time": SECOND + value * 1000, "v": value}

    source = network.endpoint()
    with millrace.start_node(*job, "--stream", source, "--producers", 1, "--max-message", "1K") as node:
        messages = [
            table(2, 1),
            f"v;time\r\n3;{SECOND + 3000}\r\n".encode("utf-16"),
            f"{SECOND},9",
            table(*[4] * 100),
            json.dumps(record(4), indent=2),
            json.dumps([record(5), record(6)]),
            "\n".join(json.dumps(record(value)) for value in (7, 7)),
        ]
        send(network.producer(source), *messages, "#end")
        outcome = node.finish()
    assert windows(outcome.out) == [["1", "2", "3", "4", "5", "6", "7", "7"]]
    assert "message 3:1:1: warning: skipped an event: this header has no column" in outcome.err
    assert "--max-message" in outcome.err


def test_records_from_kafka(millrace, kafka, job):
    topic = kafka.topic()
    put(topic, 0, table(1, 2), json.dumps({"time": SECOND + 11_000, "v": 11}), "#end")
    assert windows(millrace.run(*job, "--stream", topic, "--producers", 1).out) == [["1", "2"], ["11"]]


def test_records_from_mqtt(millrace, network, job):
    broker = Broker(millrace.folder, network.endpoint("tcp"), OPEN)
    broker.start()
    with broker.process:
        try:
            with subscribed(millrace, "run", *job, "--stream", broker.address("in"), "--producers", 1) as node:
                broker.publish("in", table(1, 2), json.dumps({"time": SECOND + 11_000, "v": 11}), "#end")
                assert windows(node.finish().out) == [["1", "2"], ["11"]]
        finally:
            broker.process.kill()


def test_a_message_of_too_many_records_is_refused_whole(millrace, network, job):
    source = network.endpoint()
    with millrace.start_node(*job, "--stream", source, "--producers", 1, "--max-message", "1M") as node:
        send(network.producer(source), "time,v\n" + "1,1\n" * 16_385, table(2), "#end")
        outcome = node.finish()
    assert windows(outcome.out) == [["2"]]
    assert "more than 16384 records" in outcome.err


def test_arrival_time_needs_no_field(millrace, write, job):
    out = millrace.run(*job, "--stream", write("in", "v\n1\n2\n"), "--arrival-time").out
    assert [value for window in windows(out) for value in window] == ["1", "2"]


def test_seconds_taken_for_milliseconds_get_a_warning(millrace, write, job):
    assert "--time-unit s" in millrace.run(*job, "--stream", write("in", "time,v\n1748736000,1\n")).err


def test_produce_sends_events(millrace, write, network, job):
    source = network.endpoint()
    with millrace.start_node(job[0], "--stream", source, "--producers", 1) as node:
        millrace.call("produce", write("in.csv", table(1, 1, 12)), "--to", source, *job[1:])
        assert windows(node.finish().out) == [["1", "1"], ["12"]]


def test_each_stream_has_its_mapping(millrace, write):
    windowed = "".join(f"FROM STREAM :{name} [RANGE 10s STEP 10s] " for name in "abc")
    query = write("q.rq", f"{PREFIXES} SELECT ?v {windowed} {{ ?s :v ?v }} ORDER BY ?v")
    write("a.csv", table(1))
    write("b.csv", table(1))
    write("double.rq", PREFIXES + INTEGER.replace("(?v)", "(?v) * 2"))
    millrace.call("convert", write("c.csv", table(1)), "c.nq", "--mapping", write("m.rq", PREFIXES + INTEGER))
    streams = ("--stream", ":a=a.csv", "--stream", ":b=b.csv", "--stream", ":c=c.nq")
    out = millrace.run(query, *streams, "--mapping", "m.rq", "--mapping", "<urn:x:b>=double.rq").out
    assert windows(out) == [["1", "1", "2"]]
    assert "no --stream supplies it" in millrace.run(query, *streams, "--mapping", ":d=m.rq", status=2).err
    assert "need --mapping" in millrace.run(query, *streams, "--time-field", "t", status=2).err
    assert "needs --mapping" in millrace.run(query, *streams, status=2).err
    assert "m.rq" in millrace.run(query, *streams, "--mapping", "m.rq", "--out", "m.rq", status=2).err


def test_a_stream_of_a_network(millrace, write, job):
    operator = '[[operator]]\nname = "o"\nquery = "q.rq"\n[[stream]]\nname = ":in"\nfrom = "in.csv"\ntime_field = "t"\n'
    write("in.csv", table(1, 12, header="t,v"))
    assert windows(millrace.call("node", write("n.toml", operator + 'mapping = "m.rq"')).out) == [["1"], ["12"]]
    assert windows(millrace.call("node", write("n.toml", operator), "--mapping", ":in=m.rq").out) == [["1"], ["12"]]


def test_a_job_goes_on_with_the_same_mapping_and_no_other(millrace, write, job):
    arguments = (*job, "--stream", "-", "--out", "out", "--state", "state")
    out = millrace.folder / "out"
    with millrace.start_node(*arguments, stdin=subprocess.PIPE) as node:
        node.process.stdin.write(table(1, 11).encode())
        node.process.stdin.flush()
        node.wait_until(lambda: out.exists() and out.read_bytes(), "the first result")
        node.process.send_signal(signal.SIGTERM)
        node.process.wait()
    assert "--date-order of input 1" in millrace.run(*arguments, "--date-order", "dmy", status=1).err
    write("m.rq", PREFIXES + COPY)
    assert "another job: the checksum of --mapping" in millrace.run(*arguments, status=1).err
    write("m.rq", f"# Only its layout has changed.\n{PREFIXES}\n{INTEGER}")
    millrace.run(*arguments, stdin=table(1, 11, 12, 21).encode())
    assert windows(out.read_bytes()) == [["1"], ["11", "12"], ["21"]]


def test_a_subquery_is_not_multiplied_by_arrays_that_it_does_not_name(objects):
    mapping = "CONSTRUCT { :s :sum ?sum ; :tags ?count ; :tag ?tags }"
    mapping += "{ { SELECT (SUM(?lines_n) AS ?sum) {} } { SELECT (COUNT(?tags) AS ?count) {} } }"
    records = [
        {"time": SECOND, "lines": [{"n": 5}, {"n": 5}, {"n": 1}], "tags": ["a", "a"]},
        {"time": SECOND, "lines": [{"n": 7}], "tags": "b"},
    ]
    assert [sorted(set(each)) for each in objects(mapping, json.dumps(records))] == [["11", "2", "a"], ["1", "7", "b"]]


def test_a_key_that_no_record_has_is_told_once(convert):
    assert convert(COPY, json.dumps([{"time": SECOND, "V": 1}] * 2000)).err.count("the mapping reads ?v") == 1
    assert convert(COPY, json.dumps([{"time": SECOND}, {"time": SECOND, "v": 1}])).err == ""


def test_digits_that_may_be_a_date_get_a_warning(convert):
    assert "1970-01-01T05:37:30.601Z" in convert(COPY, "time,v\n20250601,1\n").err
    assert convert(COPY, "time,v\n20251301,1\n").err == ""


def test_between_tabs_a_point_may_part_thousands(convert):
    assert "--decimal-mark" in convert(INTEGER, f"time\tv\n{DAY}\t1.234\n", status=1).err
