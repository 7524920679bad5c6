"""Rules over triples, applied from scratch by nested loops: what reasoning is checked against.

A term is its Turtle text, and an atom is three of them. The OWL rules are those of the tables in OWL 2 Profiles, 4.3.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import compress


def atoms(text):
    return tuple(tuple(atom.split()) for atom in text.split(" . ") if atom)


@dataclass(frozen=True)
class Rule:
    body: tuple
    head: tuple  # Empty in a contradiction.
    negated: tuple = ()
    different: tuple = ()  # Two terms.
    given: tuple = ()  # A variable and its value.
    test: object = None  # A further condition on the values, in a standard's rule.
    name: str = ""

    def text(self, as_n3):
        body, head, negated = (" . ".join(map(" ".join, part)) for part in (self.body, self.head, self.negated))
        if self.given:
            variable, value = self.given
            body = (f"VALUES {variable} {{ {value} }} " if as_n3 else f"BIND({value} AS {variable}) ") + body
        body += f" FILTER NOT EXISTS {{ {negated} }}" if negated else ""
        body += f" FILTER(!sameTerm({', '.join(self.different)}))" if self.different else ""
        if not head:
            return f"{{ {body} }} => false ."
        return f"{{ {body} }} => {{ {head} }} ." if as_n3 else f"CONSTRUCT {{ {head} }} WHERE {{ {body} }}"

    def instances(self, graph):
        """The values for which it fires."""
        for values in graph.matches(self.body, dict([self.given] if self.given else [])):
            if self.different and len({values.get(term, term) for term in self.different}) == 1:
                continue
            if self.negated and any(True for _ in graph.matches(self.negated, values)):
                continue
            if not self.test or self.test(values):
                yield values


def rule(text, negated="", different="", given="", **more):
    body, head = text.split(" => ")
    return Rule(atoms(body), atoms(head), atoms(negated), tuple(different.split()), tuple(given.split()), **more)


def two_literals(values):
    return values["?y"][0] == values["?z"][0] == '"'


SUB, SUBP = "rdfs:subClassOf", "rdfs:subPropertyOf"
RDFS = [
    rule("?p rdfs:domain ?c . ?x ?p ?y => ?x a ?c", name="prp-dom"),
    rule("?p rdfs:range ?c . ?x ?p ?y => ?y a ?c", name="prp-rng"),
    rule(f"?p {SUBP} ?q . ?x ?p ?y => ?x ?q ?y", name="prp-spo1"),
    rule(f"?p {SUBP} ?q . ?q {SUBP} ?r => ?p {SUBP} ?r", name="scm-spo"),
    rule(f"?c {SUB} ?d . ?x a ?c => ?x a ?d", name="cax-sco"),
    rule(f"?c {SUB} ?d . ?d {SUB} ?e => ?c {SUB} ?e", name="scm-sco"),
]
OWL = [
    *RDFS,
    rule("?x owl:sameAs ?y => ?y owl:sameAs ?x", name="eq-sym"),
    rule("?x owl:sameAs ?y . ?y owl:sameAs ?z => ?x owl:sameAs ?z", name="eq-trans"),
    rule("?s owl:sameAs ?t . ?s ?p ?o => ?t ?p ?o", name="eq-rep-s"),
    rule("?p owl:sameAs ?t . ?s ?p ?o => ?s ?t ?o", name="eq-rep-p"),
    rule("?y owl:sameAs ?z . ?s ?p ?y => ?s ?p ?z", test=lambda values: not two_literals(values), name="eq-rep-o"),
    rule("?p a owl:FunctionalProperty . ?x ?p ?y . ?x ?p ?z => ?y owl:sameAs ?z", different="?y ?z", name="prp-fp"),
    rule(
        "?p a owl:InverseFunctionalProperty . ?y ?p ?x . ?z ?p ?x => ?y owl:sameAs ?z",
        different="?y ?z",
        name="prp-ifp",
    ),
    rule("?p a owl:SymmetricProperty . ?x ?p ?y => ?y ?p ?x", name="prp-symp"),
    rule("?p a owl:TransitiveProperty . ?x ?p ?y . ?y ?p ?z => ?x ?p ?z", name="prp-trp"),
    rule("?p owl:inverseOf ?q . ?x ?p ?y => ?y ?q ?x", name="prp-inv1"),
    rule("?p owl:inverseOf ?q . ?x ?q ?y => ?y ?p ?x", name="prp-inv2"),
    rule("?p owl:equivalentProperty ?q . ?x ?p ?y => ?x ?q ?y", name="prp-eqp1"),
    rule("?p owl:equivalentProperty ?q . ?x ?q ?y => ?x ?p ?y", name="prp-eqp2"),
    rule("?c owl:equivalentClass ?d . ?x a ?c => ?x a ?d", name="cax-eqc1"),
    rule("?c owl:equivalentClass ?d . ?x a ?d => ?x a ?c", name="cax-eqc2"),
    rule(f"?c owl:equivalentClass ?d => ?c {SUB} ?d . ?d {SUB} ?c", name="scm-eqc1"),
    rule(f"?p owl:equivalentProperty ?q => ?p {SUBP} ?q . ?q {SUBP} ?p", name="scm-eqp1"),
    rule("?r owl:someValuesFrom ?c . ?r owl:onProperty ?p . ?u ?p ?v . ?v a ?c => ?u a ?r", name="cls-svf1"),
    rule("?r owl:allValuesFrom ?c . ?r owl:onProperty ?p . ?u a ?r . ?u ?p ?v => ?v a ?c", name="cls-avf"),
    rule("?r owl:hasValue ?v . ?r owl:onProperty ?p . ?u a ?r => ?u ?p ?v", name="cls-hv1"),
    rule("?r owl:hasValue ?v . ?r owl:onProperty ?p . ?u ?p ?v => ?u a ?r", name="cls-hv2"),
    rule(
        "?r owl:maxCardinality 1 . ?r owl:onProperty ?p . ?u a ?r . ?u ?p ?y . ?u ?p ?z => ?y owl:sameAs ?z",
        different="?y ?z",
        name="cls-maxc2",
    ),
    *(
        rule(
            f"?r {kind} ?c . ?r owl:onProperty ?p . ?s {kind} ?d . ?s owl:onProperty ?p . ?c {SUB} ?d => ?r {SUB} ?s",
            name=name,
        )
        for name, kind in (("scm-svf1", "owl:someValuesFrom"), ("scm-avf1", "owl:allValuesFrom"))
    ),
    *(
        rule(
            f"?r {kind} ?c . ?r owl:onProperty ?p . ?s {kind} ?c . ?s owl:onProperty ?q . ?p {SUBP} ?q => {head}",
            name=name,
        )
        for name, kind, head in (
            ("scm-svf2", "owl:someValuesFrom", f"?r {SUB} ?s"),
            ("scm-hv", "owl:hasValue", f"?r {SUB} ?s"),
            ("scm-avf2", "owl:allValuesFrom", f"?s {SUB} ?r"),
        )
    ),
]
CONTRADICTIONS = [
    rule("?x owl:sameAs ?y . ?x owl:differentFrom ?y => ", name="eq-diff1"),
    rule("?x owl:differentFrom ?x => ", name="eq-diff1"),
    rule("?y owl:sameAs ?z => ", different="?y ?z", test=two_literals, name="dt-diff"),
    rule("?p a owl:FunctionalProperty . ?x ?p ?y . ?x ?p ?z => ", different="?y ?z", test=two_literals, name="prp-fp"),
    rule("?p a owl:IrreflexiveProperty . ?x ?p ?x => ", name="prp-irp"),
    rule("?c owl:disjointWith ?d . ?x a ?c . ?x a ?d => ", name="cax-dw"),
]
REGIMES = {"none": [], "rdfs": RDFS, "owl-rl": OWL}


class Graph:
    def __init__(self, triples):
        self.triples, self.indexes = list(triples), {}

    def find(self, atom):
        known = tuple(term[0] != "?" for term in atom)
        if known not in self.indexes:
            index = self.indexes[known] = defaultdict(list)
            for triple in self.triples:
                index[tuple(compress(triple, known))].append(triple)
        return self.indexes[known].get(tuple(compress(atom, known)), ())

    def matches(self, pattern, values):
        if not pattern:
            yield values
            return
        atom = [values.get(term, term) for term in pattern[0]]
        for triple in self.find(atom):
            more = dict(values)
            if all((more.setdefault(a, t) if a[0] == "?" else a) == t for a, t in zip(atom, triple, strict=True)):
                yield from self.matches(pattern[1:], more)


def filled(pattern, values):
    return {tuple(values.get(term, term) for term in atom) for atom in pattern}


def closed(facts, rules, kb=frozenset(), of_kb_too=()):
    """Adds what follows from at least one of the facts, or by a rule in `of_kb_too` from the KB alone."""
    while True:
        graph, found = Graph(facts | kb), set()
        for each in rules:
            for values in each.instances(graph):
                if each in of_kb_too or filled(each.body, values) & facts:
                    found |= filled(each.head, values)
        if found <= facts:
            return facts
        facts = facts | found


def broken(checks, facts, kb=frozenset()):
    """The names of the contradictions that have a premise among the facts."""
    graph = Graph(facts | kb)
    return {each.name for each in checks for values in each.instances(graph) if filled(each.body, values) & facts}
