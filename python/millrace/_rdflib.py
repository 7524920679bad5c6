"""To and from rdflib. It is imported only when it is needed."""

import re
from collections.abc import Iterable
from datetime import date, datetime
from itertools import count
from typing import Any

from rdflib import BNode, Graph, Literal, URIRef
from rdflib.term import Identifier

from millrace._values import BLANK_NODE_KIND, IRI_KIND, XSD

_IN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\]')
_IN_LITERAL = re.compile(r'["\\\n\r]')
_LABEL = re.compile(r"(?!hex_)[A-Za-z0-9_]+")
_event_numbers = count(1)


def make_term(kind: int, text: str, datatype: str, language: str) -> Identifier:
    if kind == IRI_KIND:
        return URIRef(text)
    if kind == BLANK_NODE_KIND:
        return BNode(text)
    return Literal(text, language or None, datatype or None, normalize=False)


def make_graph(rows: Iterable[Any]) -> Graph:
    graph = Graph()
    for row in rows:
        graph.add(row[:3])
    return graph


def _escape(found: re.Match[str]) -> str:
    return f"\\u{ord(found[0]):04X}"


def _iri(text: str) -> str:
    return "<" + _IN_IRI.sub(_escape, text) + ">"


def _literal(text: str) -> str:
    return '"' + _IN_LITERAL.sub(_escape, text) + '"'


# rdflib's n3() writes Turtle, and respells some numbers.
def _spell(term: object) -> str:
    kind = type(term)
    if kind is URIRef or (kind is not Literal and isinstance(term, URIRef)):
        return _iri(str(term))
    if isinstance(term, Literal):
        mark = f"@{term.language}" if term.language else f"^^{_iri(str(term.datatype))}" if term.datatype else ""
        return _literal(str(term)) + mark
    if isinstance(term, BNode):
        return "_:" + (str(term) if _LABEL.fullmatch(term) else "hex_" + term.encode().hex())
    raise TypeError(f"a triple holds rdflib's URIRef, BNode and Literal, not {term!r}")


def _lines(triples: Iterable[Any], end: str) -> str:
    return "".join([f"{_spell(s)} {_spell(p)} {_spell(o)} {end}\n" for s, p, o in triples])


def spell_graph(graph: Any) -> str:
    """As N-Quads. A dataset's graphs keep their names."""
    if not getattr(graph, "context_aware", False):
        return _lines(graph, ".")
    default = graph.default_graph.identifier
    return "".join(
        _lines([(s, p, o)], "." if name in (None, default) else _spell(name) + " .") for s, p, o, name in graph.quads()
    )


def spell_event(triples: Any, time: date | int | float | str) -> str:
    """As a message of N-Quads. All have one scope, as a BNode is the same node wherever it is."""
    own = getattr(triples, "identifier", None)
    name = _iri(str(own) if isinstance(own, URIRef) else f"urn:millrace:event:{next(_event_numbers)}")
    if getattr(triples, "context_aware", False):
        raise TypeError("an event is one graph; push each graph of the dataset with its time")
    stamp = _literal(time.isoformat() if isinstance(time, date) else str(time))
    if isinstance(time, datetime):
        stamp += f"^^<{XSD}dateTime>"
    return f"#scope rdflib\n{name} <http://www.w3.org/ns/prov#generatedAtTime> {stamp} .\n" + _lines(
        triples, name + " ."
    )
