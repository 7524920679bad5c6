"""RDF terms as Python's values."""

import re
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import Self, TypeAlias

XSD = "http://www.w3.org/2001/XMLSchema#"
IRI_KIND, BLANK_NODE_KIND = 1, 2  # As in millrace.hpp.


class IRI(str):
    __slots__ = ()

    def __repr__(self) -> str:
        return f"IRI({str(self)!r})"


class BlankNode(str):
    """Its text is the label."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"BlankNode({str(self)!r})"


class Literal(str):
    """A literal with a language, or one that no type of Python's can hold. Its text is the lexical form."""

    datatype: str
    language: str

    def __new__(cls, lexical: str, datatype: str = "", language: str = "") -> Self:
        made = super().__new__(cls, lexical)
        made.datatype, made.language = datatype, language
        return made

    def __repr__(self) -> str:
        mark = f"language={self.language!r}" if self.language else f"datatype={self.datatype!r}"
        return f"Literal({str(self)!r}, {mark})"


Value: TypeAlias = str | int | float | Decimal | bool | datetime | date | None

_DECIMAL = r"[+-]?(\d+\.?\d*|\.\d+)"
_DATE = r"\d{4}-\d\d-\d\d"
_INTEGERS = "integer long int short byte unsignedLong unsignedInt unsignedShort unsignedByte"
_SIGNED = "positiveInteger negativeInteger nonPositiveInteger nonNegativeInteger"

# Python reads more than XSD allows, such as 1_000, so the form is checked first.
_FORMS: list[tuple[str, str, Callable[[str], Value]]] = [
    (f"{_INTEGERS} {_SIGNED}", r"[+-]?\d+", int),
    ("decimal", _DECIMAL, Decimal),
    ("double float", rf"{_DECIMAL}([eE][+-]?\d+)?|[+-]?INF|NaN", float),
    ("boolean", "true|false|1|0", lambda lexical: lexical in ("true", "1")),
    ("dateTime dateTimeStamp", rf"{_DATE}T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?", datetime.fromisoformat),
    ("date", _DATE, date.fromisoformat),
]
_READERS = {
    XSD + name: (re.compile(form, re.ASCII).fullmatch, read) for names, form, read in _FORMS for name in names.split()
}


def make_value(kind: int, text: str, datatype: str, language: str) -> Value:
    if kind == BLANK_NODE_KIND:
        return BlankNode(text)
    reader = _READERS.get(datatype)
    if reader and reader[0](text):
        try:
            return reader[1](text)
        except ValueError:  # Such as February 30.
            pass
    return Literal(text, datatype, language)
