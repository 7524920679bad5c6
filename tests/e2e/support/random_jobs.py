"""Random small queries, with streams full of ties, repeats and gaps.

They stay where SPARQL has one answer and Oxigraph keeps spellings. So a variable holds one kind of term, numbers are
spelled canonically and divide exactly, there are no doubles, and MIN and MAX meet neither errors nor equal values.
"""

import random
from dataclasses import dataclass

from support.readings import EX, XSD, stamp

VARIABLES = {"node": ["?a", "?b", "?c"], "number": ["?x", "?y", "?z"], "text": ["?s", "?t"]}
CONSTANTS = {"node": [":n0", ":n1", ":n2"], "number": ["0", "1", "2", "-3", "0.5", "1.5"], "text": ['""', '"a"', '"B"']}
PREDICATES = {":p": "node", ":q": "node", ":v": "number", ":w": "number", ":name": "text"}


@dataclass
class Job:
    query: str
    kb: str
    stream: str
    options: tuple


def n_triples_term(text):
    if text[0] == ":":
        return f"<{EX}{text[1:]}>"
    return text if text[0] in '"_' else f'"{text}"^^<{XSD}{"decimal" if "." in text else "integer"}>'


class Generator(random.Random):
    """`bound` is always the set of variables that are in scope so far; patterns add to it."""

    def chance(self, probability):
        return self.random() < probability

    def triple(self):
        nodes = [*CONSTANTS["node"], "_:blank"]
        predicate, kind = self.choice(list(PREDICATES.items()))
        terms = self.choice(nodes), predicate, self.choice(nodes if kind == "node" else CONSTANTS[kind])
        return " ".join(map(n_triples_term, terms))

    def stream(self):
        text, second = "", 0
        for name in range(self.randint(4, 14)):
            second += self.choice([0, 0, 0.5, 1, 1, 1, 2, 3, 20])
            size = self.choice([0, 1, 2, 4, 6, 9])
            text += stamp(name, second) + "".join(f"{self.triple()} <{EX}event/{name}> .\n" for _ in range(size))
        return text

    def variable(self, kind, bound):
        """Usually one in scope."""
        known = [name for name in VARIABLES[kind] if name in bound]
        return self.choice(known if known and self.chance(0.9) else VARIABLES[kind])

    def kind(self, bound):
        return self.choice([kind for kind, names in VARIABLES.items() for name in names if name in bound] or ["node"])

    def value(self, kind, bound, depth=2):
        if depth == 0 or self.chance(0.55):
            return self.variable(kind, bound) if self.chance(0.75) else self.choice(CONSTANTS[kind])
        left, right = self.value(kind, bound, depth - 1), self.value(kind, bound, depth - 1)
        forms = [f"COALESCE({left}, {right})", f"IF({self.condition(bound, depth - 1)}, {left}, {right})"]
        if kind == "number":
            forms += [f"({left} + {right})", f"({left} - {right})", f"(- {left})"]
            forms += [f"({left} * {self.choice('23')})", f"({left} / {self.choice('0224')})"]
        return self.choice(forms)

    def condition(self, bound, depth=2):
        if depth and self.chance(0.35):
            left, right = self.condition(bound, depth - 1), self.condition(bound, depth - 1)
            return self.choice([f"({left} || {right})", f"({left} || {right})", f"({left} && {right})", f"(!{left})"])
        kind = self.kind(bound)
        variable, other = self.variable(kind, bound), self.value(kind, bound, max(depth - 1, 0))
        if other == variable:
            other = self.choice(CONSTANTS[kind])
        operator = self.choice(["=", "!=", "!="] + ([] if kind == "node" else ["<", "<=", ">", ">="]))
        anything = self.choice([*sorted(bound), variable])
        return self.choice(
            [
                *[f"({variable} {operator} {other})"] * 4,
                f"({variable} {self.choice(['IN', 'NOT IN'])} ({other}, {self.choice(CONSTANTS[kind])}))",
                f"sameTerm({variable}, {other})",
                f"BOUND({anything})",
                f"(!BOUND({anything}))",
                f"{self.choice(['isIRI', 'isBlank', 'isLiteral', 'isNumeric'])}({anything})",
            ]
        )

    def pattern(self, bound):
        def term(kind):
            return self.choice(VARIABLES[kind] if self.chance(0.88) else CONSTANTS[kind])

        predicate, kind = self.choice(list(PREDICATES.items()))
        terms = [term("node"), predicate, term(kind)]
        if self.chance(0.12):
            terms[1:] = "?p", self.choice(["?o", "?o", self.choice(CONSTANTS[kind])])
        bound.update(name for name in terms if name[0] == "?")
        return " ".join(terms) + " ."

    def group(self, bound, depth, blocks):
        """With `blocks`, patterns here match the KB, and most parts are put into WINDOW blocks."""
        scope, parts = set(), []
        for position in range(self.randint(1, 3)):
            forms = ["pattern", "OPTIONAL", "UNION", "group", "BIND", "FILTER"]
            weights = [5, 3 * bool(depth), 1.5 * bool(depth), 0.7 * bool(depth), 1.5, 2]
            (form,) = self.choices(forms, weights) if position or self.chance(0.25) else ["pattern"]
            if blocks and form in ("pattern", "group") and self.chance(0.75):
                inner = self.group(scope, depth - 1, False) if depth else f"{{ {self.pattern(scope)} }}"
                parts.append(f"WINDOW :window {inner}")
            elif form == "pattern":
                parts.append(self.pattern(scope))
            elif form == "UNION":
                parts.append(f"{self.group(scope, depth - 1, blocks)} UNION {self.group(scope, depth - 1, blocks)}")
            elif form in ("OPTIONAL", "group"):
                parts.append(form.replace("group", "") + " " + self.group(scope, depth - 1, blocks))
            elif form == "FILTER":
                parts.append(f"FILTER({self.condition(scope | bound)})")
            else:
                kind = self.choice(["number", "number", "node", "text"])
                if free := [name for name in VARIABLES[kind] if name not in scope]:
                    parts.append(f"BIND({self.value(kind, scope)} AS {(target := self.choice(free))})")
                    scope.add(target)
        bound.update(scope)
        return "{ " + " ".join(parts) + " }"

    def aggregate(self, bound):
        distinct, number = self.choice(["", "", "DISTINCT "]), self.value("number", bound, 1)
        extreme = self.choice(["MIN", "MAX"])
        return self.choice(
            [
                f"COUNT({distinct}*)",
                f"COUNT({distinct}{self.variable(self.kind(bound), bound)})",
                f"{self.choice(['SUM', 'AVG'])}({distinct}{number})",
                f"{self.choice(['SUM', 'AVG'])}({distinct}COALESCE({number}, 1))",
                f"{extreme}(COALESCE({number}, 0) + 0.25)",
                f'{extreme}(COALESCE({self.variable("text", bound)}, "none"))',
            ]
        )

    def form(self, bound):
        """What goes before the pattern, and what goes after."""
        names = sorted(bound) or ["?a"]
        some = " ".join(self.sample(names, self.randint(1, len(names))))
        choice = self.random()
        if choice < 0.15:
            terms = [*names, *names, ":n0", "_:new"]
            template = (f"{self.choice(terms)} {self.choice([':r', ':r', *names])} {self.choice(terms)}" for _ in "12")
            return f"CONSTRUCT {{ {' . '.join(template)} }}", ""
        if choice < 0.6:
            return f"SELECT {self.choice(['', '', 'DISTINCT '])}{self.choice([some, ' '.join(names)])}", ""
        keys = " ".join(self.sample(names, self.randint(0, min(2, len(names)))))
        results = " ".join(f"({self.aggregate(bound)} AS ?r{n})" for n in range(self.randint(1, 3)))
        having = f" HAVING (COUNT(*) {self.choice('<>')} 2)" if self.chance(0.25) else ""
        return f"SELECT {keys} {results}", (f"GROUP BY {keys}" if keys else "") + having

    def window(self, unit):
        size, step = unit.format(self.randint(1, 8)), unit.format(self.randint(1, 5))
        shapes = [f"RANGE {size} STEP {step}"] * 3 + [f"RANGE {size} STEP {size}"]
        return self.choice([*shapes, f"RANGE TRIPLES {self.randint(1, 15)}"])

    def query(self):
        bound, rspql = set(), self.chance(0.5)
        where = self.group(bound, 2, rspql)
        before, after = self.form(bound)
        source = "NAMED WINDOW :window ON" if rspql else "STREAM"
        window = self.window("PT{}S" if rspql else "{}s")
        return f"PREFIX : <{EX}>\n{before}\nFROM {source} :stream [{window}]\nWHERE {where}\n{after}\n"


def random_job(seed):
    generator = Generator(seed)
    kb = "".join(f"{generator.triple()} .\n" for _ in range(generator.choice([0, 4, 10, 16])))
    return Job(generator.query(), kb, generator.stream(), ("--window-closed", generator.choice(["right", "left"])))
