"""However a stream, knowledge base or query was saved, the answers are the same."""

import gzip
import re
import subprocess
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pyoxigraph as ox
import pytest
import rdflib

from support.answers import assert_same_answers, reference_answers
from support.program import QUERIES, TIMEOUT
from support.readings import GENERATED_AT, XSD

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")

BOM = "\ufeff"
TERM = re.compile(r'"(?:[^"\\]|\\.)*"(?:\^\^<[^>]*>)?|<[^>]*>|_:\w+')
STAMP = re.compile(rf'(?<=<{GENERATED_AT}> )"([^"]*)"\S*')


def zstd(data):
    return subprocess.run(["zstd", "-q"], input=data, stdout=subprocess.PIPE, check=True, timeout=TIMEOUT).stdout


def in_pieces(compress, text):
    """Compresses pieces that end anywhere, even inside a term, one after the other."""
    data = text.encode()
    size = len(data) // 5
    return b"".join(compress(data[at : at + size]) for at in range(0, len(data), size))


def by_oxigraph(text, syntax, through_store=False):
    quads = ox.parse(text, ox.RdfFormat.N_QUADS)
    if through_store:
        store = ox.Store()
        store.extend(quads)
        quads = iter(store)
    prefixes = {"xsd": XSD, "sioc": "http://rdfs.org/sioc/ns#", "dbr": "http://dbpedia.org/resource/"}
    return ox.serialize(quads, format=syntax, prefixes=prefixes).decode()


def trig(text):
    return by_oxigraph(text, ox.RdfFormat.TRIG)


def by_rdflib(text, syntax):
    if syntax in ("trig", "nquads"):
        return rdflib.Dataset().parse(data=text, format="nquads").serialize(format=syntax)
    return rdflib.Graph().parse(data=text, format="nt").serialize(format=syntax)


def respaced(text, separator, end):
    return "".join(separator.join(TERM.findall(line)) + end for line in text.splitlines())


def escaped(text):
    """Non-ASCII characters become \\u escapes, and on every other line so do letters of IRIs and literals."""
    lines = re.sub(r"[^\x00-\x7f]", lambda match: f"\\u{ord(match[0]):04X}", text).splitlines(keepends=True)
    lines[::2] = [line.replace("<http", "<\\u0068tt\\U00000070").replace('"name', '"n\\u0061me') for line in lines[::2]]
    return "".join(lines)


def restamped(text, spell):
    return STAMP.sub(lambda match: spell(datetime.fromisoformat(match[1])), text)


def date_time(moment):
    return f'"{moment.isoformat()}"^^<{XSD}dateTime>'


def in_zone(hours):
    return lambda text: restamped(text, lambda t: date_time(t.astimezone(timezone(timedelta(hours=hours)))))


def stamps_last(text):
    return re.sub(rf"(?m)^(.*<{GENERATED_AT}>.*\n)((?:_:.*\n)*)", r"\2\1", text)


# name: (file name, how it is saved, options...)
STREAMS = {
    "byte order mark": ("s.nq", lambda text: BOM + text),
    "CRLF": ("s.nq", lambda text: text.replace("\n", "\r\n")),
    "CR": ("s.nq", lambda text: text.replace("\n", "\r")),
    "no last line end": ("s.nq", lambda text: text.rstrip()),
    "comments": ("s.nq", lambda text: "# saved\n" + text.replace(" .\n", ' . # "<a> .\n\n  # more\n')),
    "tabs": ("s.nq", lambda text: respaced(text, "\t", "\t.\t\n")),
    "wide spaces": ("s.nq", lambda text: respaced(text, "   ", " .  \n ")),
    "no space before the dot": ("s.nq", lambda text: respaced(text, " ", ".\n")),
    "escapes": ("s.nq", escaped),
    "explicit xsd:string": ("s.nq", lambda text: text.replace('" <', f'"^^<{XSD}string> <')),
    "timestamps last": ("s.nq", stamps_last),
    "eastern zone": ("s.nq", in_zone(5.5)),
    "western zone": ("s.nq", in_zone(-8)),
    "no zone": ("s.nq", lambda text: restamped(text, lambda t: date_time(t.replace(tzinfo=None)))),
    "milliseconds": ("s.nq", lambda text: restamped(text, lambda t: f'"{t.timestamp() * 1000:.0f}"^^<{XSD}long>')),
    "prov:atTime": ("s.nq", lambda text: text.replace("#generatedAtTime>", "#atTime>")),
    "gzip": ("s.nq.gz", lambda text: gzip.compress(text.encode())),
    "multi-member gzip": ("s.nq.gz", lambda text: in_pieces(gzip.compress, text)),
    "zstd": ("s.nq.zst", lambda text: zstd(text.encode())),
    "multi-frame zstd": ("s.nq.zst", lambda text: in_pieces(zstd, text)),
    "upper-case extension": ("S.NQ.GZ", lambda text: gzip.compress((BOM + text).encode())),
    "spaces and accents in the name": ("mes données (1).nq", str),
    "unknown extension": ("s.dat", str, "--stream-format", "nquads"),
    "TriG in order": ("s.trig", trig),
    "TriG with timestamps last": ("s.trig", lambda text: trig(stamps_last(text))),
    "TriG from Windows": ("s.trig", lambda text: BOM + trig(text).replace("\n", "\r\n")),
    "TriG with GRAPH": ("s.trig", lambda text: re.sub(r"(?m)^(\S+) \{$", r"GRAPH \1 # event\n{", trig(text))),
    "TriG in gzip": ("s.trig.gz", lambda text: in_pieces(gzip.compress, trig(text))),
    "TriG from Oxigraph's store": ("s.trig", lambda text: by_oxigraph(text, ox.RdfFormat.TRIG, True), "--sort"),
    "TriG from rdflib": ("s.trig", lambda text: by_rdflib(text, "trig"), "--sort"),
    "N-Quads from rdflib": ("s.nq", lambda text: by_rdflib(text, "nquads"), "--sort"),
    "sorted lines": ("s.nq", lambda text: "".join(sorted(text.splitlines(keepends=True))), "--sort"),
}

KNOWLEDGE_BASES = {
    "from Windows": ("kb.nt", lambda text: BOM + "# saved\r\n" + text.replace("\n", "\r\n")),
    "escapes": ("kb.nt", escaped),
    "every triple twice": ("kb.nt", lambda text: text + text),
    "N-Quads": ("kb.nq", str),
    "Turtle from rdflib": ("kb.ttl", lambda text: by_rdflib(text, "turtle")),
    "long Turtle from rdflib": ("kb.ttl", lambda text: by_rdflib(text, "longturtle")),
    "Turtle from Oxigraph": ("kb.ttl", lambda text: by_oxigraph(text, ox.RdfFormat.TURTLE)),
    "Turtle from Windows": ("KB.TTL", lambda text: BOM + by_rdflib(text, "turtle").replace("\n", "\r\n")),
    "N3": ("kb.n3", lambda text: by_rdflib(text, "n3")),
    "TriG": ("kb.trig", trig),
    "RDF/XML from rdflib": ("kb.rdf", lambda text: by_rdflib(text, "xml")),
    "typed RDF/XML from rdflib": ("kb.owl", lambda text: by_rdflib(text, "pretty-xml")),
    "RDF/XML with a byte order mark": ("kb.rdf", lambda text: BOM + by_oxigraph(text, ox.RdfFormat.RDF_XML)),
    "RDF/XML in UTF-16": ("kb.rdf", lambda text: by_rdflib(text, "xml").replace("utf-8", "utf-16").encode("utf-16")),
    "RDF/XML in gzip": ("kb.rdf.gz", lambda text: gzip.compress(by_rdflib(text, "xml").encode())),
    "multi-member gzip": ("kb.nt.gz", lambda text: in_pieces(gzip.compress, text)),
    "zstd": ("kb.ttl.zst", lambda text: zstd(by_rdflib(text, "turtle").encode())),
}

QUERY_FILES = {
    "byte order mark": lambda text: BOM + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "one line": lambda text: " ".join(text.splitlines()[1:]),
    "a comment at every line's end": lambda text: text.replace("\n", " # {'é\n").rstrip(),
    "lower case": lambda text: re.sub(r"\b[A-Z]{2,}\b", lambda match: match[0].lower(), text),
    "dollar variables": lambda text: text.replace("?post", "$post", 3),
    "escapes": lambda text: text.replace("dbpedia.org", "dbpedi\\u0061.org"),
    "REGISTER after the prefixes": lambda text: re.sub(r"(REGISTER.*\n)((?:PREFIX.*\n)+)", r"\2\1", text),
    "no REGISTER": lambda text: re.sub(r"REGISTER.*\n", "", text),
}


@dataclass
class Original:
    query: Path
    kb: Path
    stream: Path
    answers: bytes


@pytest.fixture(scope="module")
def original(workload, tmp_path_factory):
    """300 tweets, and the part of the knowledge base that they mention."""
    tweets, kb = workload("tweets", 300), tmp_path_factory.mktemp("saved") / "kb.nt"
    mentioned = set(TERM.findall(text_of(tweets.stream)))
    kb.write_text("".join(line for line in text_of(tweets.kb).splitlines(True) if line.split()[0] in mentioned))
    query = QUERIES / "tweets-enrich.rq"
    return Original(query, kb, tweets.stream, reference_answers(query, "--kb", kb, "--stream", tweets.stream))


def text_of(path):
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize("way", STREAMS)
def test_stream(millrace, write, original, way):
    name, save, *options = STREAMS[way]
    stream = write(name, save(text_of(original.stream)))
    found = millrace.run(original.query, "--kb", original.kb, "--stream", stream, *options)
    assert_same_answers(original.answers, found.out)
    assert (found.stats["events"], found.stats["late"], found.stats["rejected"]) == (300, 0, 0)


@pytest.mark.parametrize(
    ("save", "options"), [(str, ()), (stamps_last, ()), (trig, ("--stream-format", "trig"))], ids=["nq", "last", "trig"]
)
def test_stream_on_standard_input(millrace, original, save, options):
    text = save(text_of(original.stream)).encode()
    found = millrace.run(original.query, "--kb", original.kb, "--stream", "-", *options, stdin=text)
    assert_same_answers(original.answers, found.out)


def test_stream_named_like_a_file_that_is_a_pipe(millrace, original):
    """As a shell's <(command) gives it: it cannot be mapped, and has no size."""
    options = ("--stream", "/dev/stdin", "--stream-format", "nquads")
    found = millrace.run(original.query, "--kb", original.kb, *options, stdin=original.stream.read_bytes())
    assert_same_answers(original.answers, found.out)


@pytest.mark.parametrize("way", ["TriG from rdflib", "sorted lines"])
def test_a_dump_without_sort_is_refused_with_advice(millrace, write, original, way):
    name, save, _ = STREAMS[way]
    stream = write(name, save(text_of(original.stream)))
    assert "--sort" in millrace.run(original.query, "--kb", original.kb, "--stream", stream, status=1).err


@pytest.mark.parametrize("way", KNOWLEDGE_BASES)
def test_knowledge_base(millrace, write, original, way):
    name, save = KNOWLEDGE_BASES[way]
    kb = write(name, save(text_of(original.kb)))
    assert_same_answers(original.answers, millrace.run(original.query, "--kb", kb, "--stream", original.stream).out)


def test_knowledge_base_in_several_files(millrace, write, original):
    lines = text_of(original.kb).splitlines(keepends=True)
    parts = [write("even.nt", "".join(lines[::2])), write("empty.ttl", ""), write("odd.ttl", "".join(lines[1::2]))]
    options = [word for part in parts for word in ("--kb", part)]
    assert_same_answers(original.answers, millrace.run(original.query, *options, "--stream", original.stream).out)


@pytest.mark.parametrize("way", QUERY_FILES)
def test_query(millrace, write, original, way):
    text = text_of(original.query)
    saved = QUERY_FILES[way](text)
    assert saved != text
    found = millrace.run(write("query.sparql", saved), "--kb", original.kb, "--stream", original.stream)
    assert_same_answers(original.answers, found.out)
