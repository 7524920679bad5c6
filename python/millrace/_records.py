"""Dicts as JSON lines, for a mapping."""

import json
import math
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date, time
from decimal import Decimal
from itertools import islice
from typing import Any
from uuid import UUID

RECORDS_PER_MESSAGE = 2048


def _plain(value: Any) -> Any:
    """What JSON has for a value that `json` does not know."""
    pandas, numpy = sys.modules.get("pandas"), sys.modules.get("numpy")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal):
        raise ValueError("only spell() can write it as a number")
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if numpy and isinstance(value, numpy.datetime64):
        return None if numpy.isnat(value) else str(value)
    if numpy and isinstance(value, numpy.generic | numpy.ndarray):
        return value.tolist()
    raise TypeError(f"a record cannot hold {value!r}: JSON has no {type(value).__name__}")


_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain).encode


def spell(value: Any) -> str:
    """As JSON. NaN is a missing value, as it is in pandas, and the infinities are text."""
    try:
        return _encode(value)
    except ValueError:
        if isinstance(value, Mapping):
            return "{" + ",".join(f"{_encode(str(key))}:{spell(item)}" for key, item in value.items()) + "}"
        if isinstance(value, list | tuple):
            return "[" + ",".join(map(spell, value)) + "]"
        if isinstance(value, Decimal) and value.is_finite():
            return f"{value:f}"
        if isinstance(value, float | Decimal):
            return "null" if math.isnan(value) else '"INF"' if value > 0 else '"-INF"'
        return spell(_plain(value))


def _lines(records: list[object]) -> str:
    for record in records:
        if not isinstance(record, dict | Mapping):
            raise TypeError(f"a record is a dict, not {type(record).__name__}; triples need a `time`")
    # One call for all is three times as fast, if only the ends of records look like them.
    with suppress(ValueError):
        text = _encode(records)
        if text.count("},{") == len(records) - 1:
            return text[1:-1].replace("},{", "}\n{")
    return "\n".join(map(spell, records))


def messages_of_records(records: Iterable[object]) -> Iterator[str]:
    rest = iter(records)
    while some := list(islice(rest, RECORDS_PER_MESSAGE)):
        yield _lines(some)
