"""A snapshot's bytes: those that were stored still open, new ones are as documented, and damage is refused."""

import gzip
import json
import random
import zlib

import pyoxigraph as ox
import pytest

import compare
from support import cases
from support.readings import EX
from support.snapshots import HEADER, STORED, flipped, read_directory

SOURCES = (STORED / "pets.ttl", STORED / "visits.trig")
WHOLE = (STORED / "whole.kb").read_bytes()
EVERYTHING = "SELECT ?s ?p ?o ?g { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }"


def quads_of(path):
    """As Oxigraph reads them, with blank nodes that no other file has. The default graph is empty."""
    return [
        (*map(str, quad.triple), "" if quad.graph_name == ox.DefaultGraph() else str(quad.graph_name))
        for quad in ox.parse(path=path, rename_blank_nodes=True)
    ]


def rows(outcome, *columns):
    return cases.rows_of(json.loads(outcome.out), columns)


def test_a_stored_snapshot_opens_whole(millrace, write):
    quads = [quad for path in SOURCES for quad in quads_of(path)]
    merged = [(*quad[:3], "") for quad in quads if quad[3]]
    found = rows(millrace.query(write("q.rq", EVERYTHING), "--kb", STORED / "whole.kb"), "s", "p", "o", "g")
    assert compare.without_labels(found) == compare.without_labels(quads + merged)

    graphs = rows(millrace.query(write("q.rq", "SELECT ?g { GRAPH ?g {} }"), "--kb", STORED / "whole.kb"), "g")
    assert compare.without_labels(graphs) == compare.without_labels([(f"<{EX}monday>",), ("_:g",)])


def test_a_stored_snapshot_that_was_cut_down_serves_its_query(millrace):
    found = millrace.query(STORED / "animals.rq", "--kb", STORED / "animals.kb", "--entail", "rdfs")
    assert sorted(rows(found, "animal")) == [(f"<{EX}{name}>",) for name in ("polly", "rex", "tom")]


@pytest.mark.parametrize("is_new", [False, True])
def test_the_format_is_as_documented(millrace, is_new):
    millrace.call("kb", "build", *SOURCES, "-o", "new.kb")
    file = (millrace.folder / "new.kb").read_bytes() if is_new else WHOLE
    sources = read_directory(file)
    assert [(source.name, source.graphs, source.held) for source in sources] == [
        ("pets.ttl", 0, [("", "")]),
        ("visits.trig", 1, [("", "")]),
    ]
    for source, path in zip(sources, SOURCES, strict=True):
        found = [
            (subject, predicate, value, graph or "")
            for (predicate, _), blocks in source.parts
            for block in blocks
            for subject, value, graph in block.content(file)[1]
        ]
        assert compare.without_labels(found) == compare.without_labels(quads_of(path))
    ((block,),) = (blocks for kind, blocks in sources[1].parts if kind == ("", ""))
    assert set(block.content(file)[0]) == {f"<{EX}monday>", "_:later"}


@pytest.mark.parametrize("name", ["spoilt.kb", "spoilt.ttl"])
@pytest.mark.parametrize("spoil", [flipped, lambda file, at: file[: at + 1]], ids=["flipped", "cut"])
def test_damage_is_called_by_its_name(millrace, write, spoil, name):
    """tests/kb/snapshot_test.cpp tries every bit and every length."""
    query = write("q.rq", "ASK { ?s <urn:absent> ?o }")
    for at in [*range(HEADER.size), *range(HEADER.size, len(WHOLE) - 1, 97)]:
        failure = millrace.query(query, "--kb", write(name, spoil(WHOLE, at)), status=1)
        assert failure.err.startswith(f"{name}: error: the snapshot is damaged: "), at
        assert failure.out == b""


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (WHOLE + b"\n", f"it has {len(WHOLE) + 1} bytes, and was written with {len(WHOLE)}"),
        (WHOLE.replace(b"\n", b"\r\n"), "its signature has changed"),
        (gzip.compress(WHOLE), "it cannot be compressed or piped"),
    ],
    ids=["emptied", "longer", "line ends", "compressed"],
)
def test_a_snapshot_that_was_changed_on_its_way_is_refused(millrace, write, content, message):
    assert message in millrace.query(write("q.rq", EVERYTHING), "--kb", write("a.kb", content), status=1).err


def test_a_snapshot_on_a_pipe_is_refused(millrace, write):
    assert "or piped" in millrace.query(write("q.rq", EVERYTHING), "--kb", "-", stdin=WHOLE, status=1).err


def test_a_later_version_is_not_called_damage(millrace, write):
    start = WHOLE[:8] + (2).to_bytes(4, "little") + WHOLE[12:32]
    later = write("later.kb", start + zlib.crc32(start).to_bytes(4, "little") + WHOLE[HEADER.size :])
    assert "has format version 2, and this release reads only" in millrace.call("kb", "check", later, status=1).err


def test_check_refuses_text(millrace):
    assert "this is not a snapshot" in millrace.call("kb", "check", SOURCES[0], status=1).err


def test_of_a_large_snapshot_only_what_is_used_is_read(millrace, write):
    """So damage elsewhere stops only `kb check`."""
    noise = random.Random(1)
    padding = "".join(f':n{n} :noise "{noise.randbytes(500).hex()}" .\n' for n in range(10_000))
    text = (
        f"PREFIX : <{EX}> :Dog <http://www.w3.org/2000/01/rdf-schema#subClassOf> :Animal . :rex a :Dog . :oak a :Tree ."
    )
    millrace.call("kb", "build", write("kb.ttl", text + padding), "-o", "large.kb")
    file = (millrace.folder / "large.kb").read_bytes()
    for (predicate, value), blocks in read_directory(file)[0].parts:
        if predicate == f"<{EX}noise>" or value == f"<{EX}Tree>":
            file = flipped(file, blocks[-1].offset + blocks[-1].stored_bytes // 2)
    write("large.kb", file)

    for regime in "rdfs", "owl-rl":
        animals = millrace.query(STORED / "animals.rq", "--kb", "large.kb", "--entail", regime)
        assert rows(animals, "animal") == [(f"<{EX}rex>",)]
    for pattern in ":noise ?o", "a :Tree":
        failure = millrace.query(write("q.rq", f"PREFIX : <{EX}> ASK {{ ?s {pattern} }}"), "--kb", "large.kb", status=1)
        assert "fails its checksum" in failure.err
    assert "fails its checksum" in millrace.call("kb", "check", "large.kb", status=1).err
