"""Random schemas with cycles, rules and streams, each with what must follow."""

import random
from collections import Counter
from itertools import pairwise

from support.answers import json_lines, time_of
from support.datalog import CONTRADICTIONS, REGIMES, SUB, SUBP, Graph, atoms, broken, closed, rule
from support.readings import EX, START, stamp

PREFIXES = f"""PREFIX : <{EX}> PREFIX owl: <http://www.w3.org/2002/07/owl#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#> PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>
"""
PROPERTIES, CLASSES, NODES = ([f":{kind}{n}" for n in range(count)] for kind, count in (("p", 4), ("C", 5), ("n", 6)))


def with_list(text, stem):
    """The triples of `subject predicate (items)`, with a name for each node of the list."""
    subject, predicate, *items = text.replace("(", "").replace(")", "").split()
    nodes = [*(f"{stem}{n}" for n in range(len(items))), "rdf:nil"]
    firsts = {(nodes[n], "rdf:first", item) for n, item in enumerate(items)}
    return {(subject, predicate, nodes[0]), *firsts, *((node, "rdf:rest", rest) for node, rest in pairwise(nodes))}


def read_answers(output):
    def spelled(term):
        text = term["value"].replace(EX, ":").replace("http://www.w3.org/2002/07/owl#", "owl:")
        return text if term["type"] == "uri" else f'"{text}"'

    return {
        (time_of(table) - START).total_seconds(): Counter(
            frozenset((f"?{name}", spelled(term)) for name, term in row.items()) for row in table["results"]["bindings"]
        )
        for table in json_lines(output)
    }


class Job(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.regime = self.choice(["none", "rdfs", "owl-rl", "owl-rl", "owl-rl"])
        self.equates = self.regime == "owl-rl" and self.random() < 0.7  # Equalities are then common.
        self.stream_schema = self.regime != "none" and self.random() < 0.15
        self.lists, self.list_rules = set(), []
        self.kb = {t for _ in range(self.randint(1, 7)) for t in self.axiom()} | self.facts(self.randint(0, 6))
        self.kb |= self.equalities() if self.equates else set()
        self.positive = [self.positive_rule() for _ in range(self.randint(self.regime == "none", 2))]
        self.negating = self.negating_rules() if self.random() < 0.35 and not self.stream_schema else []
        self.checks = [self.check()] if self.random() < 0.3 else []
        self.events = [(self.randint(1, 9), self.facts(self.randint(1, 3))) for _ in range(self.randint(1, 8))]
        if self.stream_schema:
            self.events.append((self.randint(1, 9), set(atoms(self.plain_axiom()))))
        self.events.sort(key=lambda event: event[0])
        self.range, self.step = self.choice([(1, 1), (3, 3), (3, 1), (6, 1), (5, 2)])
        self.operator = self.choice(["RSTREAM", "ISTREAM", "DSTREAM"])
        self.merged = self.random() < 0.3
        wanted = [self.atom("?x", "?y"), self.atom("?x", "?y"), "?x a ?y", self.atom("?x", "?y") + " . ?x a ?z"]
        if self.equates:
            one = self.choice(NODES)
            wanted += [f"{one} {self.choice(PROPERTIES)} ?y", f"{self.atom('?x', one)} . {self.atom('?x', '?y')}"]
            wanted.append(self.choice(["?x owl:sameAs ?y", f"{one} owl:sameAs ?y"]))
        if self.equates and not self.negating and self.random() < 0.1:
            c, d = self.choices(CLASSES, k=2)
            self.positive.append(rule(f"?x a {c} . ?y a {d} . ?x ?p ?y => ?x :by ?p"))
            wanted = ["?x :by ?y"]
        self.pattern = self.choice(["?x :lacks ?y", "?x a :Lacking"] if self.negating else wanted)

    def atom(self, subject, other):
        return self.choice([f"{subject} a {self.choice(CLASSES)}", f"{subject} {self.choice(PROPERTIES)} {other}"])

    def facts(self, count):
        def fact():
            if self.random() < (0.15 if self.equates else 0.04):
                return f"{self.choice(NODES)} owl:sameAs {self.choice(NODES)}"
            return self.atom(self.choice(NODES), self.choice([*NODES, *NODES, '"text"', '"more"']))

        return {atoms(fact())[0] for _ in range(count)}

    def equalities(self):
        (a, b), (c, d), p = self.sample(NODES, 2), self.sample(CLASSES, 2), self.choice(PROPERTIES)
        triples = [
            *(" owl:sameAs ".join(self.sample(NODES, 2)) for _ in range(4)),
            *(f"{p} a owl:{kind}Property" for kind in ("Functional", "InverseFunctional", "Irreflexive")),
            *(f"{a} owl:differentFrom {b}", f"{c} owl:disjointWith {d}", f'{a} owl:sameAs "text"'),
        ]
        return {atoms(triple)[0] for triple in self.sample(triples, self.randint(1, 3))}

    def plain_axiom(self):
        (p, q), (c, d) = self.sample(PROPERTIES, 2), self.sample(CLASSES, 2)
        kind = self.choice(["Transitive", "Transitive", "Symmetric", "Functional", "InverseFunctional"])
        return self.choice(
            [
                *(f"{c} {SUB} {d}", f"{c} {SUB} {d}", f"{c} owl:equivalentClass {d}", f"{c} owl:sameAs {d}"),
                *(f"{p} {SUBP} {q}", f"{p} owl:inverseOf {q}", f"{p} owl:equivalentProperty {q}"),
                *(f"{p} rdfs:domain {c}", f"{p} rdfs:range {c}", f"{p} a owl:{kind}Property", f"{p} owl:sameAs {q}"),
                *(f"{c} owl:onProperty {p} . {c} owl:{how}ValuesFrom {d}" for how in ("some", "all")),
                f"{c} owl:onProperty {p} . {c} owl:hasValue {self.choice(NODES)}",
            ]
        )

    def axiom(self):
        p, q, r = self.choices(PROPERTIES, k=3)
        c, d, e = self.sample(CLASSES, 3)
        if self.random() < 0.03 and not self.stream_schema:
            return atoms(f"{c} owl:onProperty {p} . {c} owl:maxCardinality 1")
        if self.random() < 0.8:
            return atoms(self.plain_axiom())
        text, rules = self.choice(
            [
                (f"{p} owl:propertyChainAxiom ({q} {r})", [rule(f"?x {q} ?y . ?y {r} ?z => ?x {p} ?z")]),
                (f"{c} owl:intersectionOf ({d} {e})", [rule(f"?x a {d} . ?x a {e} => ?x a {c}")]),
                (f"{c} owl:unionOf ({d} {e})", []),
                (
                    f"{c} owl:hasKey ({p})",
                    [rule(f"?x a {c} . ?x {p} ?k . ?y {p} ?k . ?y a {c} => ?x owl:sameAs ?y", different="?x ?y")],
                ),
            ]
        )
        self.lists |= with_list(text, f":list{len(self.lists)}_")
        self.list_rules += rules * (self.regime == "owl-rl")
        implied = {"intersectionOf": f"{c} {SUB} {d} . {c} {SUB} {e}", "unionOf": f"{d} {SUB} {c} . {e} {SUB} {c}"}
        self.list_rules += [
            rule(f" => {facts}") for kind, facts in implied.items() if kind in text and self.regime == "owl-rl"
        ]
        return ()

    def positive_rule(self):
        p, q = self.choices(PROPERTIES, k=2)
        second = self.choice([f"?y {q} ?z", f"?z {q} ?x", f"?x {q} ?z . {self.atom('?z', '?y')}"])
        head = self.atom(*self.sample(["?x", "?y", "?z"], 2))
        if self.equates:
            head = self.choice([head, head, head, "?x owl:sameAs ?z"])
            second = self.choice([*[second] * 7, "?y owl:sameAs ?z"])
        return rule(f"?x {p} ?y . {second} => {head}", **self.condition("?x", "?y", "?z"))

    def condition(self, *variables):
        """Each can tell terms apart that are the same."""
        one, other = self.sample(variables, 2)
        node = self.choice(NODES)
        different = [{"different": f"{one} {term}"} for term in (other, node)]
        return self.choice([{}, {}, {}, *different, {"given": f"{one} {node}"}])

    def check(self):
        body = f"?x {self.choice(PROPERTIES)} ?y . {self.atom('?y', '?x')}"
        return rule(f"{body} => ", name="rules.n3", **self.condition("?x", "?y"))

    def negating_rules(self):
        """One stratum each."""
        first = rule(f"?x {self.choice(PROPERTIES)} ?y => ?x :lacks ?y", self.atom("?y", self.choice(["?x", "?any"])))
        second = rule(f"{self.atom('?x', '?y')} => ?x a :Lacking", "?x :lacks ?any")
        return [first, self.choice([second, rule("?x :lacks ?y => ?y a :Lacking")])]

    def written_rules(self):
        """Each has a line of its file, after the prefixes."""
        return [*self.negating, *self.positive, *self.checks]

    def arguments(self, write):
        def turtle(triples):
            return "".join(" ".join(triple) + " .\n" for triple in sorted(triples))

        where = self.pattern if self.merged else f"WINDOW :w {{ {self.pattern} }}"
        window = f"FROM NAMED WINDOW :w ON :s [RANGE {self.range}s STEP {self.step}s]"
        stream = "".join(
            f"{stamp(n, second)}<{EX}event/{n}> {{ {turtle(facts)} }}\n"
            for n, (second, facts) in enumerate(self.events)
        )
        rules = "\n".join(each.text(n % 2) for n, each in enumerate(self.written_rules()))
        return (
            write("q.rq", f"{PREFIXES} SELECT {self.operator} * {window} {{ {where} }}"),
            *("--stream", write("s.trig", PREFIXES + stream)),
            *("--kb", write("kb.ttl", PREFIXES + turtle(self.kb | self.lists))),
            *("--entail", self.regime, "--rules", write("rules.n3", PREFIXES + rules)),
            *["--stream-schema"] * self.stream_schema,
        )

    def closures(self):
        """The closed KB, and each evaluation's second with its closed window."""
        rules = [*REGIMES[self.regime], *self.list_rules, *self.positive]
        kb = closed(self.kb, rules, of_kb_too=rules)
        windows = {}
        for now in range(0, 20, self.step):
            facts = {fact for second, facts in self.events if now - self.range < second <= now for fact in facts}
            if facts:
                facts = closed(facts, rules, kb)
                for each in self.negating:
                    facts = closed(facts, [*rules, each], kb, [each])
            windows[now] = facts
        return kb, windows

    def contradictions(self, kb, windows):
        checks = [*self.checks, *CONTRADICTIONS * (self.regime == "owl-rl")]
        return broken(checks, kb), set().union(*(broken(checks, facts, kb) for facts in windows.values()))

    def answers(self, kb, windows):
        results, before = {}, Counter()
        for now, facts in windows.items():
            rows = Counter()
            if facts:
                legal = Graph(t for t in (facts | kb if self.merged else facts) if t[0][0] != '"')
                rows.update(frozenset(values.items()) for values in legal.matches(atoms(self.pattern), {}))
            results[now] = {"RSTREAM": rows, "ISTREAM": rows - before, "DSTREAM": before - rows}[self.operator]
            before = rows
        return {second: rows for second, rows in results.items() if rows}
