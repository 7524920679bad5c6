"""A stream simple enough to answer by eye: each event is one reading, and the query lists each window's values."""

from datetime import UTC, datetime, timedelta

from support.answers import json_lines, time_of

EX = "http://example.org/"
XSD = "http://www.w3.org/2001/XMLSchema#"
GENERATED_AT = "http://www.w3.org/ns/prov#generatedAtTime"
START = datetime(2024, 1, 1, tzinfo=UTC)


def query(form="SELECT ?v", where="?s :value ?v", window="RANGE PT10S STEP PT10S"):
    return f"PREFIX : <{EX}>\n{form}\nFROM NAMED WINDOW :w ON :s [{window}]\nWHERE {{ WINDOW :w {{ {where} }} }}\n"


def stamp(name, second):
    time = (START + timedelta(seconds=second)).isoformat()
    return f'<{EX}event/{name}> <{GENERATED_AT}> "{time}"^^<{XSD}dateTime> .\n'


def quad(name, term):
    return f"<{EX}reading/{name}> <{EX}value> {term} <{EX}event/{name}> .\n"


def event(second, term=None, name=None):
    """Two lines of N-Quads. The value and the name are the second, unless they are given."""
    name = second if name is None else name
    return stamp(name, second) + quad(name, term or f'"{second}"^^<{XSD}integer>')


def events(*seconds):
    return "".join(map(event, seconds))


def windows(output):
    """{an evaluation's second: its values, in order}. Whole numbers become int."""
    found = {}
    for table in json_lines(output):
        second = (time_of(table) - START).total_seconds()
        assert all(earlier < second for earlier in found), "evaluations are out of order"
        values = [row["v"]["value"] for row in table["results"]["bindings"]]
        found[second] = sorted(int(value) if value.isdigit() else value for value in values)
    return found
