"""JSON-LD gives the statements that PyLD gives, and the same events as N-Quads."""

import gzip
import json
import os
import subprocess

import pyoxigraph
import pytest
from pyld import jsonld

from support.random_jsonld import CONTEXTS, Documents
from support.readings import EX, GENERATED_AT, XSD, event, events, query, stamp, windows
from support.sockets import send

CONTEXT = {"@vocab": EX, "time": {"@id": GENERATED_AT, "@type": XSD + "dateTime"}}
KNOWN = CONTEXTS | {
    EX + "readings": {"@context": CONTEXT},
    EX + "imported": {"@context": {"a": {"@type": "@id"}, "b": {"@id": EX + "old", "@type": "@id"}}},
    EX + "contexts/outer": {"@context": ["shared", {"near": "far:near"}]},
}
RANDOM_DOCUMENTS = int(os.environ.get("MILLRACE_RANDOM_QUERIES", "400")) // 4


def reading(second, context=CONTEXT, **more):
    time = stamp(second, second).split('"')[1]
    graph = [{"@id": f"{EX}reading/{second}", "value": second, **more}]
    return ({"@context": context} if context else {}) | {"@id": f"{EX}event/{second}", "time": time, "@graph": graph}


def lines(*documents):
    return "".join((each if isinstance(each, str) else json.dumps(each)) + "\n" for each in documents)


def canonical(nquads):
    dataset = pyoxigraph.Dataset(pyoxigraph.parse(nquads, pyoxigraph.RdfFormat.N_QUADS))
    dataset.canonicalize(pyoxigraph.CanonicalizationAlgorithm.UNSTABLE)
    return sorted(map(str, dataset))


def by_pyld(document):
    def load(iri, _options=None):
        return {"contextUrl": None, "documentUrl": iri, "document": json.loads(json.dumps(KNOWN[iri]))}

    return canonical(jsonld.to_rdf(document, {"format": "application/n-quads", "documentLoader": load}))


@pytest.fixture
def contexts(write):
    files = {iri: write(f"context{number}.json", json.dumps(text)) for number, (iri, text) in enumerate(KNOWN.items())}
    return [word for iri, file in files.items() for word in ("--context", f"{iri}={file}")]


@pytest.fixture
def convert(millrace, write, contexts):
    def convert_text(text, *options, status=0):
        text = text if isinstance(text, str | bytes) else json.dumps(text, ensure_ascii=False)
        return millrace.call("convert", write("d.jsonld", text), "-", *contexts, *options, status=status)

    return convert_text


def within(terms, **body):
    return {"@context": {"@version": 1.1, "@vocab": EX, "@base": EX, **terms}} | {
        key.replace("_", "@"): value for key, value in body.items()
    }


WRITTEN = {
    "numbers": within({}, n=[0, -1, 12345678901234567890, 5.5, 1e21, 1e-7, 0.1, 123456.789, 1.7976931348623157e300]),
    "canonical JSON": within(
        {"j": {"@type": "@json"}}, j=[1.0, 1e21, 1e-6, 1e-7, 100, "\x1f\x7f\t/", {"\ufb33": 1, "😀": 2, "": None}]
    ),
    "JSON as a value": within({}, p=[{"@value": {"b": 1, "a": []}, "@type": "@json"}]),
    "what is a prefix": within(
        {"a": EX + "a", "b": EX + "b/", "c": {"@id": EX + "c", "@prefix": True}, "d": {"@id": EX + "d/"}},
        _type=["a:x", "b:x", "c:x", "d:x", "b://x"],
    ),
    "terms in any order": within({"a": "b:a", "b": "c:b/", "c": EX, "c:e": {"@type": "@id"}}, a=1, **{"c:e": "f"}),
    "a context that names another": {"@context": [{"@base": EX}, EX + "contexts/outer"], "@id": "s", "near": 1},
    "import": within({"@import": EX + "imported", "b": EX + "new"}, a="x", b="y"),
    "null clears": within({}, p={"@context": None, "q": 1, EX + "r": 2}),
    "no propagation": within({}, p={"@context": {"@propagate": False, "q": EX + "z"}, "q": {"q": 1}}),
    "a type's context propagates": within(
        {"T": {"@context": {"@propagate": True, "q": EX + "z"}}}, _type="T", p={"q": {"q": 1}}
    ),
    "protected terms": within(
        {"@protected": True, "p": EX + "a", "q": {"@context": {"p": EX + "b"}}},
        q={"p": 1},
        r={"@context": {"p": EX + "a"}, "p": 2},
    ),
    "many types' contexts": within(
        {f"T{n}": {"@context": {f"p{n}": f"{EX}of/{n}", "all": f"{EX}all/{n}"}} for n in range(40)},
        _type=[f"T{n}" for n in range(40)],
        p3=1,
        p39=2,
        all=3,
    ),
    "strings in a type map": within({"m": {"@container": "@type"}}, m={"T": ["a", "b"]}),
    "reversed twice": within({"r": {"@reverse": "p"}}, _id="s", _reverse={"r": {"@id": "o"}}),
    "a graph with no name": [within({}, _graph={"@id": "s", "p": 1})],
    "a direction": within({"@direction": "rtl"}, p=["a", {"@value": "b", "@language": "ar", "@direction": "ltr"}]),
    "lists of lists": within({}, p={"@list": [[], [1, [2]], {"@list": [3]}]}),
}


@pytest.mark.parametrize("name", WRITTEN)
def test_a_document_gives_what_pyld_gives(convert, name):
    expected = by_pyld(WRITTEN[name])
    assert expected
    assert canonical(convert(WRITTEN[name]).out) == expected


def test_random_documents_give_what_pyld_gives(convert):
    first = int(os.environ.get("MILLRACE_RANDOM_SEED", "1"))
    statements = 0
    for seed in range(first, first + RANDOM_DOCUMENTS):
        document = Documents(seed).document()
        expected = by_pyld(document)
        assert canonical(convert(document).out) == expected, f"seed {seed}: {json.dumps(document)}"
        statements += len(expected)
    assert statements > 10 * RANDOM_DOCUMENTS


def test_a_context_from_elsewhere_sets_no_base(convert, write):
    """Step 5.7 of Context Processing, from which PyLD departs."""
    file = write("c.json", json.dumps({"@context": {"@base": "x:/ignored/", "p": {"@id": "x:old", "@type": "@id"}}}))
    document = {"@context": [{"@base": "x:/"}, "x:c"], "@id": "s", "p": "o"}
    assert convert(document, "--context", f"x:c={file}").out == b"<x:/s> <x:old> <x:/o> .\n"


def test_a_whole_number_is_an_integer_however_it_is_written(convert):
    out = convert(f'{{"{EX}p": [5.0, 1e3, -0, -0.0, 1e-999]}}').out.decode()
    assert [line.split()[2] for line in out.splitlines()] == [f'"{n}"^^<{XSD}integer>' for n in (5, 1000, 0, 0, 0)]


SECONDS = (1, 2, 11)
WHOLE = {"@context": CONTEXT, "@graph": [reading(second, None) for second in SECONDS]}
FILES = {
    "lines": lines(*map(reading, SECONDS)),
    "indented documents": "".join(json.dumps(reading(second), indent=2) for second in SECONDS),
    "an array": json.dumps([reading(second) for second in SECONDS], indent=0),
    "an array to a line": lines(*(jsonld.expand(reading(second)) for second in SECONDS)),
    "one document": json.dumps(WHOLE, indent=0),
    "sorted keys": json.dumps(WHOLE, sort_keys=True),
    "flattened": json.dumps(jsonld.flatten(WHOLE | {"@graph": WHOLE["@graph"][:1]})) + lines(reading(2), reading(11)),
    "Windows": json.dumps(WHOLE, indent="\t").replace("\n", "\r\n").encode("utf-16"),
    "packed": gzip.compress(json.dumps(WHOLE).encode()),
    "a context by its IRI": lines(*(reading(second, EX + "readings") for second in SECONDS)),
}


@pytest.mark.parametrize("form", FILES)
def test_every_form_of_file_gives_the_same_events(millrace, write, values_query, contexts, form):
    expected = millrace.run(values_query, "--stream", write("s.nq", events(*SECONDS)))
    for name in ("s.jsonld", "s.txt"):
        found = millrace.run(values_query, "--stream", write(name, FILES[form]), *contexts)
        assert (found.out, found.err) == (expected.out, expected.err)


def test_many_blocks_keep_their_order_and_their_lines(millrace, write, values_query):
    text = lines(*map(reading, range(1, 3001)), "{]")
    found = millrace.run(values_query, "--stream", write("s.jsonld", text), "--on-error", "skip", "--threads", 3)
    assert windows(found.out) == {end: list(range(end - 9, end + 1)) for end in range(10, 3001, 10)}
    assert "s.jsonld:3001:2:" in found.err


def test_a_pipe_is_read_as_it_comes(millrace, values_query):
    with millrace.start_node(values_query, "--stream", "-", stdin=subprocess.PIPE) as node:
        for line in json.dumps([reading(1), reading(11)], indent=1).splitlines(keepends=True)[:-1]:
            os.write(node.process.stdin.fileno(), line.encode())
        node.wait_until(lambda: node.out.endswith(b"\n"), "the first window")
        node.process.stdin.close()
        assert "the array has no ']'" in node.finish(1).err
        assert windows(node.out)[10] == [1]


def test_messages_are_recognised_among_others(millrace, network, values_query, contexts):
    triple = {"Subject": EX + "s", "Predicate": EX + "value", "Object": '"3"', "Timestamp": 1704067203000}
    messages = [
        json.dumps(reading(1), indent=1),
        event(2),
        json.dumps({"ID": "1", "Triples": [triple]}),
        json.dumps({"ID": "as in DSCEP"} | reading(4, CONTEXT | {"ID": None})),
        json.dumps(reading(5, EX + "unknown")),
        json.dumps([reading(7, EX + "readings"), reading(6)]),
        "#scope a\n" + json.dumps(reading(8)),
        json.dumps(reading(9) | {"@id": "relative"}),
    ]
    send(network.producer(source := network.endpoint()), *messages, "#end")
    found = millrace.run(values_query, "--stream", source, "--producers", 1, *contexts)
    assert windows(found.out) == {10: [1, 2, 3, 4, 6, 7, 8]}
    assert "nothing is fetched" in found.err


def test_a_kb_and_its_snapshot_have_contexts_and_graphs(millrace, write, contexts):
    kb = write("kb.jsonld", lines(reading(1, EX + "readings", part={"size": 7}), reading(2, EX + "readings")))
    graphs = write("q.rq", f"PREFIX : <{EX}> SELECT ?g ?v {{ GRAPH ?g {{ ?s :part [ :size ?v ] }} }}")
    millrace.call("kb", "build", kb, "-o", "all.kb", *contexts)
    for files in ((kb, *contexts), ("all.kb",)):
        assert millrace.query(graphs, "--kb", *files, "--format", "csv").out == f"g,v\r\n{EX}event/1,7\r\n".encode()


def test_one_context_serves_the_kb_and_the_stream(millrace, write, contexts):
    kb = write("kb.jsonld", json.dumps({"@context": EX + "readings", "@id": EX + "reading/2", "name": "two"}))
    text = query(where="?s :value 2 } ?s :name ?v {")
    stream = write("s.jsonld", FILES["a context by its IRI"])
    assert windows(millrace.run(write("q.rq", text), "--kb", kb, "--stream", stream, *contexts).out) == {10: ["two"]}


def test_a_label_belongs_to_its_document(convert):
    node = {"@id": "_:b0", EX + "p": {}}

    def nodes(text, *options):
        return len({word for word in convert(text, *options).out.split() if word.startswith(b"_:")})

    assert nodes(lines(node, node, node)) == 6
    assert nodes(lines([node, node], [node])) == 5
    assert nodes(lines(node, node, node), "--shared-blank-nodes") == 4


def test_a_dropped_key_gets_one_warning(millrace, write, values_query, convert):
    context = {"value": EX + "value", "time": GENERATED_AT, "private": None}
    text = lines(*(reading(second, context, colour="red", private=1) for second in SECONDS))
    column = text.index('"colour"') + 1
    for err in (millrace.run(values_query, "--stream", write("d.jsonld", text)).err, convert(text).err):
        assert f'd.jsonld:1:{column}: warning: no context maps the key "colour"' in err
        assert err.count("warning") == 1
    assert '"first name" stands for no valid IRI' in convert(within({}, **{"first name": 1})).err


BAD = [
    ('{"@id": "a:s",\n "é:p": 1 "a:q": 2}', "2:15", "this is not JSON"),
    ('{"a:p": 1e999}', "1:13", "too large"),
    (b'{"a:p": "caf\xe9"}', "1:13", "not UTF-8"),
    ('{"a:p": 1,\r\n"a:p": 2}', "2:8", 'the key "a:p" twice'),
    ('[{"a:p": 1}, {"@id": 5}]', "1:22", '"@id" must be a string'),
    ('[{"a:p": 1} {"a:p": 2}]', "1:13", "expected ',' or ']'"),
    ('[{"a:p": 1},]', "1:13", "expected an item"),
    ('[{"a:p": 1}', "1:12", "no ']'"),
    ("[5, {}]", "1:2", "an array of objects"),
    ('{"@context": "https://schema.example/"}', "1:14", "nothing is fetched"),
    ('{"@context": {"a": "b:x", "b": "a:y"}}', "1:20", "defined by itself"),
    ('{"@context": {"a": {"@id": "x:a", "@kind": 1}}}', "1:44", 'no key "@kind"'),
    ('{"@context": {"a": {"@type": "@id"}}}', "1:20", "needs an @id"),
    ('{"@context": [{"@protected": true, "a": "x:a"}, {"a": "x:b"}]}', "1:55", "is protected"),
    ('{"@context": [{"@protected": true, "a": "x:a"}, null]}', "1:49", "is protected"),
    ('{"@context": {"a": {"@id": "x:a", "@context": 5}}, "a": {}}', "1:57", "in the scoped context"),
    ('{"@id": "a:b c", "a:p": 1}', "1:9", "not a valid IRI"),
    ('{"a:p": {"@value": 1, "@language": "en"}}', "1:20", "has a language"),
    ('{"a:p": {"@value": "x", "@language": "en_GB"}}', "1:38", "a language tag"),
    ('{"a:p": {"@value": 1, "a:q": 2}}', "1:9", "beside a @value"),
    ('{"@reverse": {"a:p": 1}}', "1:22", "takes nodes"),
    ('{"@vocab": "a:", "p": 1}', "1:12", "belongs in the @context"),
    ('{"temperature": 21}', "1:1", "not JSON-LD"),
    ('{"a:p":' * 257 + "1" + "}" * 257, f"1:{256 * 7 + 1}", "--max-nesting"),
]


@pytest.mark.parametrize(("text", "place", "cause"), BAD, ids=[cause for _, _, cause in BAD])
def test_an_error_has_its_place_and_cause(convert, text, place, cause):
    err = convert(text, status=1).err
    assert err.startswith(f"d.jsonld:{place}: error:")
    assert cause in err


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"@context":\n {"a": 5}}', "at line 2, column 8"), ('{"@context": "a:c"}', "circle"), ("{}", '"@context"')],
)
def test_an_error_in_a_context_says_which(convert, write, text, cause):
    err = convert('{"@context": "a:c"}', "--context", "a:c=" + write("c.json", text), status=1).err
    assert err.startswith("d.jsonld:1:14: error: in the context <a:c>")
    assert cause in err


def test_limits_hold(convert):
    assert len(convert('{"a:p":' * 1000 + "1" + "}" * 1000, "--max-nesting", 1000).out.splitlines()) == 1000
    assert (
        "--max-term"
        in convert(within({"a": EX + "x" * 90 + "/"}, _id="a:" + "y" * 90), "--max-term", 150, status=1).err
    )
    assert "--max-message" in convert(WHOLE, "--max-message", 300, status=1).err
    assert len(convert([reading(1)] * 50, "--max-message", 400).out.splitlines()) == 100
    swollen = {"@id": "a:" + "s" * 100_000, "a:p": [0] * 100_000}
    assert "statements of this document" in convert(swollen, status=1).err
    for key in ("@base", "@vocab", "term"):
        assert "4096 bytes" in convert({"@context": {key: EX + "x" * 5000}}, status=1).err
    chain = {f"t{n}": f"t{n + 1}:/" for n in range(50_000)}
    assert "--max-nesting" in convert({"@context": chain}, status=1).err


def test_a_broken_line_costs_no_other(millrace, write, values_query):
    whole = json.dumps(reading(5))
    broken = [whole[:cut] for cut in range(1, len(whole))] + [whole[1:], json.dumps(reading(5, big="x" * 300_000))]
    text = lines(*(line for number, bad in enumerate(broken) for line in (reading(number + 11), bad)), reading(9000))
    options = ("--on-error", "skip", "--max-message", "1K", "--rejects", "rejects.nq")
    found = millrace.run(values_query, "--stream", write("s.jsonld", text), *options)
    values = [value for values in windows(found.out).values() for value in values]
    assert values == [*range(11, 11 + len(broken)), 9000]
    assert whole[:-1] in (millrace.folder / "rejects.nq").read_text()
