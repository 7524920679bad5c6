"""Reads what --why prints, and checks each step of a derivation against the standard's rule or the user's."""

import re
from dataclasses import dataclass, field
from datetime import datetime

from support.datalog import OWL, SUB, SUBP, Graph, filled, rule
from support.readings import EX, START

# These add only to the schema, so the closures that tests compute can do without them.
ABOUT_SCHEMA = [
    rule(f"?c {SUB} ?d . ?d {SUB} ?c => ?c owl:equivalentClass ?d", name="scm-eqc2"),
    rule(f"?p {SUBP} ?q . ?q {SUBP} ?p => ?p owl:equivalentProperty ?q", name="scm-eqp2"),
    rule(f"?p rdfs:domain ?c . ?c {SUB} ?d => ?p rdfs:domain ?d", name="scm-dom1"),
    rule(f"?q rdfs:domain ?c . ?p {SUBP} ?q => ?p rdfs:domain ?c", name="scm-dom2"),
    rule(f"?p rdfs:range ?c . ?c {SUB} ?d => ?p rdfs:range ?d", name="scm-rng1"),
    rule(f"?q rdfs:range ?c . ?p {SUBP} ?q => ?p rdfs:range ?c", name="scm-rng2"),
]


def with_lists(length):
    """The standard's rules that read a list, for lists of one length."""

    def each(text):
        return " . ".join(text.format(n=n, next=n + 1) for n in range(length))

    items = each("?l{n} rdf:first ?e{n} . ?l{n} rdf:rest ?l{next}").replace(f"?l{length}", "rdf:nil")
    keys = each("?x ?e{n} ?k{n} . ?y ?e{n} ?k{n}")
    return [
        rule(f"?c owl:{axiom} ?l0 . {items} . {text}", name=name)
        for name, axiom, text in (
            ("cls-int1", "intersectionOf", each("?x a ?e{n}") + " => ?x a ?c"),
            ("scm-int", "intersectionOf", " => " + each(f"?c {SUB} ?e{{n}}")),
            ("scm-uni", "unionOf", " => " + each(f"?e{{n}} {SUB} ?c")),
            ("cls-oo", "oneOf", " => " + each("?e{n} a ?c")),
            ("prp-spo2", "propertyChainAxiom", each("?u{n} ?e{n} ?u{next}") + f" => ?u0 ?c ?u{length}"),
            ("prp-key", "hasKey", f"?x a ?c . ?y a ?c . {keys} => ?x owl:sameAs ?y"),
        )
    ]


STANDARD = [*OWL, *ABOUT_SCHEMA, *(each for length in (1, 2, 3) for each in with_lists(length))]


@dataclass
class Line:
    text: str
    remark: str = ""
    below: list = field(default_factory=list)

    @property
    def fact(self):
        return tuple(self.text.split())

    @property
    def is_fact(self):
        return self.remark.startswith(("by ", "stated in "))

    def lines(self):
        yield self
        for line in self.below:
            yield from line.lines()


def second_of(time):
    return (datetime.fromisoformat(time) - START).total_seconds()


def read_answers(err):
    """A tree for each answer. Its root has the heading, from the pattern on."""
    answers, path = [], []
    for text in err.splitlines():
        if heading := re.fullmatch(r"\S+: why (.*)", text):
            answers.append(Line(heading[1]))
            path = answers[-1:]
        elif path and (line := re.fullmatch(r"((?:  )+)(.*?)(?:  \[(.*)\])?", text)):
            depth = len(line[1]) // 2
            path[depth:] = [Line(line[2], line[3] or "")]
            path[depth - 1].below.append(path[depth])
        else:
            path = []
    return answers


@dataclass
class Checker:
    """For one derivation."""

    kb: set  # As it is stated.
    events: dict = field(default_factory=dict)  # Those of the window: {number: (second, facts)}
    rules: dict = field(default_factory=dict)  # The user's, by line.
    closure: set = field(default_factory=set)  # Of the KB and the window, for negations.
    proved: dict = field(default_factory=dict)  # {(fact, rule): whether it rests on an event}

    def check(self, line):
        """Tells whether it rests on an event."""
        if line.remark.startswith("stated in "):
            assert not line.below
            return self.check_leaf(line)
        name = line.remark.removeprefix("by ").removesuffix(", as above")
        if line.remark.endswith(", as above"):
            assert not line.below
            return self.proved[line.fact, name]
        premises = [each for each in line.below if each.is_fact]
        has_event = [self.check(premise) for premise in premises]
        self.check_step(line, name, {premise.fact for premise in premises})
        self.proved[line.fact, name] = any(has_event) or self.proved.get((line.fact, name), False)
        return any(has_event)

    def check_leaf(self, line):
        if line.remark == "stated in the KB":
            assert line.fact in self.kb
            return False
        number, time = re.fullmatch(rf"stated in the event <{EX}event/(\d+)> at (\S+)", line.remark).groups()
        second, facts = self.events[int(number)]
        assert second == second_of(time)
        assert line.fact in facts
        return True

    def check_step(self, line, name, premises):
        _, _, number = name.partition(".n3:")
        rules = [self.rules[int(number)]] if number else [each for each in STANDARD if each.name == name]
        shown = {
            terms_in(each.text): set(re.findall(r"(\?\w+) = ([^,]+)", each.remark))
            for each in line.below
            if not each.is_fact
        }
        fitting = [
            conditions_of(each, values) if number else {}
            for each in rules
            for values in each.instances(Graph(premises))
            if filled(each.body, values) == premises and line.fact in filled(each.head, values)
            if not (each.negated and any(True for _ in Graph(self.closure).matches(each.negated, values)))
        ]
        assert fitting, f"{line.text} does not follow by {name} from {premises}"
        assert shown in fitting


def terms_in(text):
    return frozenset(re.findall(r"[?:]\w+|NOT EXISTS|!sameTerm", text))


def conditions_of(written, values):
    """For each, what it must name, and the values that it must show."""
    parts = {"": written.given, "!sameTerm": written.different, "NOT EXISTS": written.negated}
    named = [terms_in(f"{keyword} {terms}") for keyword, terms in parts.items() if terms]
    return {terms: {each for each in values.items() if each[0] in terms} for terms in named}
