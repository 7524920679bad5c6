"""Random JSON-LD documents that are valid, with every kind of term, container and context."""

import random

from support.readings import EX, XSD

REMOTE = EX + "contexts/shared"
CONTEXTS = {REMOTE: {"@context": {"far": EX + "far#", "p1": {"@id": "far:p1", "@type": "@id"}}}}

SCALARS = ["text", "", 'é\n"😀\\', "thing", 0, -7, 2**40, 1.5, -0.001, 1e30, 1.25e-9, True, False]
NAMES = ["a", "../b", "#c", "ex:d", "_:x", "_:y", EX + "e", "urn:f", "p0"]
TYPES = ["Plain", "Scoped", "Other", "ex:Class", EX + "Full", "_:x"]
ALIASES = {"@id": "id", "@type": "type", "@value": "value", "@graph": "graph", "@nest": "nest", "@none": "none"}

# A term's name says what shape its values have, so that a context further in may define it anew.
TERMS = {
    "p0": {},
    "p1": {"@type": "@id"},
    "p2": {"@type": "@vocab"},
    "p3": {"@type": "xsd:date"},
    "p4": {"@language": "fr"},
    "p5": {"@language": None},
    "p6": {"@container": "@set"},
    "list": {"@container": "@list"},
    "list of ids": {"@container": "@list", "@type": "@id"},
    "json": {"@type": "@json"},
    "languages": {"@container": "@language"},
    "indexed": {"@container": "@index"},
    "by property": {"@container": "@index", "@index": "ex:key"},
    "by id": {"@container": "@id"},
    "by type": {"@container": ["@type", "@set"]},
    "graphs": {"@container": "@graph"},
    "graphs by id": {"@container": ["@graph", "@id"]},
    "graphs by index": {"@container": ["@graph", "@index"]},
    "reversed": {},
}


class Documents:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def chance(self, share):
        return self.random.random() < share

    def some(self, make, most=3):
        return [make() for _ in range(self.random.randint(0, most))]

    def one_or_some(self, make):
        return make() if self.chance(0.6) else self.some(make)

    def keyword(self, name):
        return ALIASES[name] if self.chance(0.4) else name

    def term(self, name, depth):
        iri = self.random.choice(["ex:", EX + "v/"]) + name.replace(" ", "-") + self.random.choice(["", "2"])
        term = {"@reverse" if name == "reversed" else "@id": iri, **TERMS[name]}
        if depth > 0 and name in ("p0", "p6", "by id") and self.chance(0.4):
            # PyLD applies it more than once, so it neither defines its own term nor has a relative base.
            term["@context"] = {key: value for key, value in self.changes(0).items() if key != name and value != "d/"}
        return term

    def changes(self, depth):
        context = {name: self.term(name, depth) for name in self.random.sample(list(TERMS), 3)}
        # PyLD fails at a null for a setting that is not set.
        settings = {"@vocab": [EX + "w/", "ex:x/"], "@language": ["en", "de-ch"], "@base": [EX + "b/c/", "d/"]}
        return context | {key: self.random.choice(values) for key, values in settings.items() if self.chance(0.3)}

    def document(self):
        context = {"@version": 1.1, "ex": EX, "xsd": XSD, "@base": EX + "base/doc", "ignored": None}
        context |= {alias: keyword for keyword, alias in ALIASES.items()}
        context |= {name: self.term(name, 2) for name in TERMS} | self.changes(1) | {"@base": EX + "base/doc"}
        context.pop("@vocab", None)
        context |= {"@vocab": EX + "vocab/"} if self.chance(0.5) else {}
        context |= {name: {"@id": "ex:" + name, "@context": self.changes(1)} for name in ("Scoped", "Other")}
        body = self.node(3) if self.chance(0.7) else {"@graph": self.some(lambda: self.node(2))}
        return body | {"@context": [context, REMOTE] if self.chance(0.3) else context}

    def node(self, depth):
        node = self.properties(depth)
        if self.chance(0.6):
            node[self.keyword("@id")] = self.random.choice(NAMES)
        if self.chance(0.5):
            node[self.keyword("@type")] = self.one_or_some(lambda: self.random.choice(TYPES))
        if depth > 0:
            extras = {
                "@context": lambda: self.changes(1),
                self.keyword("@graph"): lambda: self.one_or_some(lambda: self.described(depth - 1)),
                "@included": lambda: self.some(lambda: self.described(depth - 1)),
                "@reverse": lambda: {"ex:back": self.one_or_some(lambda: self.node(depth - 1))},
                self.keyword("@nest"): lambda: self.properties(depth - 1),
            }
            node |= {key: make() for key, make in extras.items() if self.chance(0.12)}
        return dict(self.random.sample(list(node.items()), len(node)))

    def described(self, depth):
        return self.node(depth) | {"ex:mark": 1}

    def properties(self, depth):
        names = self.random.sample(
            [*TERMS, "ex:compact", EX + "full", "unmapped", "ignored"], self.random.randint(0, 4)
        )
        return {name: self.content(name, depth - 1) for name in names if depth > 0 or name in ("p0", "p3", "p4")}

    def content(self, name, depth):
        # PyLD resolves no key of a type map against the base, and misses an alias of @none in an index by property.
        def keyed(keys, make):
            none = "@none" if name == "by property" else self.keyword("@none")
            return {key: self.one_or_some(make) for key in self.random.sample([*keys, none], 2)}

        def node():
            return self.described(depth)

        shapes = {
            "json": lambda: {"b": self.some(self.scalar), "a": None, "😀": {"z": self.scalar()}, "\ufb33": 1e21},
            "languages": lambda: keyed(["en", "pt-br"], lambda: self.random.choice(["one", "two"])),
            "indexed": lambda: keyed(["i", "j"], lambda: self.value(depth)),
            "by property": lambda: keyed(["i", "j"], node),
            "by id": lambda: keyed(NAMES, node),
            "graphs": lambda: self.one_or_some(node),
            "graphs by id": lambda: keyed(NAMES, node),
            "graphs by index": lambda: keyed(["i", "j"], node),
            "reversed": lambda: self.one_or_some(node),
        }
        if name == "by type":  # PyLD lets the context of one key's type reach the later keys.
            return {self.random.choice([*TYPES[1:], self.keyword("@none")]): self.one_or_some(node)}
        if name in shapes:
            return shapes[name]()
        if name in ("p1", "p2", "list of ids"):
            return self.one_or_some(lambda: self.random.choice([*NAMES, 5]))
        if name == "list" and self.chance(0.3):
            return self.some(lambda: self.some(self.scalar))
        return self.one_or_some(lambda: self.value(depth))

    def scalar(self):
        return self.random.choice(SCALARS)

    def value(self, depth):
        makers = [
            self.scalar,
            self.scalar,
            lambda: None,
            lambda: {self.keyword("@value"): self.scalar()},
            lambda: {self.keyword("@value"): self.scalar(), self.keyword("@type"): "ex:unit"},
            lambda: {"@value": self.random.choice([3, 0.1]), "@type": "xsd:double"},
            lambda: {"@value": "word", "@language": "nl"},
            lambda: {self.keyword("@id"): self.random.choice(NAMES)},
        ]
        if depth > 0:
            makers += [lambda: self.node(depth)] * 4
            makers += [lambda: {self.random.choice(["@list", "@set"]): self.some(lambda: self.value(depth - 1))}]
        return self.random.choice(makers)()
