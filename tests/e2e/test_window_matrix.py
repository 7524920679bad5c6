"""Each window form, with each stream operator, over each operator whose answer can shrink as its window grows."""

import itertools

import pytest

from support.answers import assert_same_answers, reference_answers
from support.random_jobs import PROLOGUE, Data
from support.sockets import send

WINDOWS = {  # The declarations, and further options.
    "tumbling": (":w ON :s [RANGE PT3S STEP PT3S]",),
    "sliding": (":w ON :s [RANGE PT5S STEP PT2S]",),
    "sliding, closed left": (":w ON :s [RANGE PT4S STEP PT1S]", "--window-closed", "left"),
    "sliding, empty ones too": (":w ON :s [RANGE PT4S STEP PT2S]", "--report-empty"),
    "hopping": (":w ON :s [RANGE PT2S STEP PT3S]",),
    "past": (":w ON :s [FROM NOW-PT6S TO NOW-PT2S STEP PT2S]",),
    "unstepped": (":w ON :s [RANGE PT3S]",),
    "items": (":w ON :s [ITEM 3]",),
    "items with a step": (":w ON :s [ITEM 4 STEP 3]",),
    "hopping items": (":w ON :s [ITEM 2 STEP 3]",),
    "no window": (":w ON :s",),
    "triples": (":w ON :s [RANGE TRIPLES 14]",),
    "sliding triples": None,  # CQELS-QL alone has it.
    "now": (":w ON :s [NOW]",),
    "all": (":w ON :s [ALL]",),
    "message": (":w ON :s [MESSAGE]",),
    "two steps": (":w ON :s [RANGE PT4S STEP PT2S] FROM NAMED WINDOW :other ON :t [RANGE PT3S STEP PT3S]",),
    "items and time": (":w ON :s [ITEM 2] FROM NAMED WINDOW :other ON :t [RANGE PT3S]",),
    "steps and items": (":w ON :s [RANGE PT3S STEP PT2S] FROM NAMED WINDOW :other ON :t [ITEM 3 STEP 2]",),
}
QUERIES = {  # FIRST and SECOND stand for window blocks. Where there is one window, both are that one.
    "OPTIONAL": ("?a ?x ?s", "FIRST { ?a :v ?x } OPTIONAL { SECOND { ?a :name ?s } }", ""),
    "MINUS": ("?a", "FIRST { ?a :v ?x } MINUS { SECOND { ?a :w ?x } }", ""),
    "NOT EXISTS": ("?a ?x", "FIRST { ?a :v ?x } FILTER NOT EXISTS { SECOND { ?a :v ?y } FILTER(?y > ?x) }", ""),
    "grouping": (
        "?a (COUNT(*) AS ?n) (SUM(?x) AS ?sum) (MAX(?x) AS ?most)",
        "{ FIRST { ?a :v ?x } } UNION { SECOND { ?a :w ?x } }",
        "GROUP BY ?a",
    ),
    "paths": ("?a ?c", "FIRST { ?a (:p|^:q)+ ?b } SECOND { ?b :q* ?c } MINUS { FIRST { ?a :p/:p ?c } }", ""),
    "LIMIT": ("?x ?a", "{ FIRST { ?a :v ?x } } UNION { SECOND { ?a :w ?x } }", "ORDER BY DESC(?x) ?a LIMIT 3 OFFSET 1"),
}
CELLS = list(itertools.product(WINDOWS, ["RSTREAM", "ISTREAM", "DSTREAM"], QUERIES))
EVENTS = 40


def query_text(window, operator, kind):
    columns, where, modifiers = QUERIES[kind]
    if WINDOWS[window]:
        clauses = f"FROM NAMED WINDOW {WINDOWS[window][0]}"
        first, second = "WINDOW :w", "WINDOW :other" if ":other" in clauses else "WINDOW :w"
    else:
        clauses, first, second = "", "STREAM :s [TRIPLES 20]", "STREAM :s [TRIPLES 20]"
    where = where.replace("FIRST", first).replace("SECOND", second)
    return f"{PROLOGUE}\nSELECT {operator} {columns}\n{clauses}\nWHERE {{ {where} }}\n{modifiers}\n"


def messages_of(stream):
    """Of one to three events each."""
    events = []
    for line in stream.splitlines(keepends=True):
        if "generatedAtTime" in line:
            events.append("")
        events[-1] += line
    sizes = itertools.cycle([2, 1, 3])
    rest = iter(events)
    return list(iter(lambda: "".join(itertools.islice(rest, next(sizes))), ""))


@pytest.fixture
def prepare(tmp_path, network):
    """Returns the reference's answers, and a function that runs the program on the same input."""

    def prepare_cell(window, operator, kind):
        query = tmp_path / "query.rq"
        query.write_text(query_text(window, operator, kind))
        options = [query, *(WINDOWS[window] or ())[1:]]
        if window != "message":
            for seed, name in enumerate("st" if ":other" in query.read_text() else "s", 1):
                (tmp_path / f"{name}.nq").write_text(Data(seed).stream(seed == 1, EVENTS), encoding="utf-8")
                options += ["--stream", f":{name}={tmp_path / name}.nq"]
            return reference_answers(*options), lambda program, *more: program.run(*options, *more).out

        messages = messages_of(Data(1).stream(False, EVENTS, names_return=False))
        (tmp_path / "messages").mkdir()
        for number, message in enumerate(messages):
            (tmp_path / "messages" / f"{number:03}.nq").write_text(message, encoding="utf-8")
        names = map("node{}".format, itertools.count())

        def serve(program, *more):
            source = network.endpoint()
            with program.start_node(*options, *more, "--stream", source, "--producers", 1, name=next(names)) as node:
                send(network.producer(source), *messages, "#end")
                return node.finish().out

        return reference_answers(*options, "--stream", tmp_path / "messages"), serve

    return prepare_cell


@pytest.mark.parametrize(("window", "operator", "kind"), CELLS)
def test_on_the_cpu(millrace, prepare, window, operator, kind):
    expected, run = prepare(window, operator, kind)
    found = run(millrace)
    assert_same_answers(expected, found, ordered=kind == "LIMIT")
    assert run(millrace, "--batch-triples", 1, "--threads", 3) == found
    assert run(millrace, "--batch-triples", 45, "--threads", 1) == found
    assert run(millrace, "--batch-triples", 45, "--incremental", "always") == found


@pytest.mark.parametrize(("window", "operator", "kind"), CELLS[::7])  # 7 meets every window, operator and kind.
def test_on_the_gpu(millrace, gpu, prepare, window, operator, kind):
    _, run = prepare(window, operator, kind)
    expected = run(millrace)
    assert run(gpu.seeded(1), "--batch-triples", 150, "--incremental", "never") == expected
    assert run(gpu.seeded(1), "--incremental", "always") == expected
