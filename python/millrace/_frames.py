"""To and from pandas. It is imported only when it is needed."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from decimal import Decimal
from json.encoder import encode_basestring
from typing import Any

import numpy
import pandas

from millrace import _engine
from millrace._records import RECORDS_PER_MESSAGE, spell
from millrace._values import Value, make_value

_NULLABLE = {"integer": "Int64", "boolean": "boolean"}


def _make_cell(kind: int, text: str, datatype: str, language: str) -> Value:
    value = make_value(kind, text, datatype, language)
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, datetime) and 1 < value.year < 9999:
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
    return str(value) if isinstance(value, str) else value


# Left to itself, pandas makes floats of integers that have gaps, and so rounds large ones.
def _column(values: list[Any]) -> Any:
    dtype = _NULLABLE.get(pandas.api.types.infer_dtype(values, skipna=True)) if None in values else None
    try:
        return pandas.Series(values, dtype=dtype)
    except (OverflowError, TypeError):
        return pandas.Series(values, dtype=object)


def _free_name(name: str, taken: Iterable[str]) -> str:
    return _free_name("_" + name, taken) if name in taken else name


def make_frame(results: Iterable[_engine.Result], with_time: bool, with_query: bool = False) -> pandas.DataFrame:
    columns: dict[str, list[Any]] = {}
    times, queries, counts, total = [], [], [], 0
    for result in results:
        names, cells = result.columns, result.cells(_make_cell, str)
        for at, name in enumerate(names):
            column = columns.setdefault(name, [])
            column += [None] * (total - len(column))
            column += cells[at :: len(names)]
        times.append(result.time_ns)
        queries.append(result.query)
        counts.append(result.rows)
        total += result.rows
    table: dict[str, Any] = {}
    if with_time:
        nanoseconds = numpy.repeat(numpy.array(times, dtype="int64"), counts)
        table[_free_name("time", columns)] = pandas.to_datetime(nanoseconds, unit="ns", utc=True)
    if with_query:
        table[_free_name("query", columns)] = numpy.repeat(numpy.array(queries, dtype=object), counts)
    table |= {name: _column(column + [None] * (total - len(column))) for name, column in columns.items()}
    return pandas.DataFrame(table, index=pandas.RangeIndex(total))


# A column at a time is several times as fast as a row at a time, and to_json() would round the floats.
def _spell_column(column: "pandas.Series[Any]") -> Iterable[str]:
    kind = column.dtype.kind
    if not column.hasnans:
        if kind in "iu" or (kind == "f" and numpy.isfinite(column).all()):
            return map(repr, column.tolist()) if column.dtype != "float32" else column.to_numpy().astype(str).tolist()
        if kind == "M":
            has_zone = column.dt.tz is not None
            times = (column.dt.tz_convert(None) if has_zone else column).to_numpy()
            return map(('"{}Z"' if has_zone else '"{}"').format, numpy.datetime_as_string(times).tolist())
    return [encode_basestring(value) if type(value) is str else spell(value) for value in column.tolist()]


# One gap makes pandas turn a column of integers into floats, and 101.0 would give another IRI than 101.
def _with_whole_numbers(column: "pandas.Series[Any]") -> "pandas.Series[Any]":
    if column.dtype != "float64" or not column.hasnans:
        return column
    known = column.dropna()
    return column.astype("Int64") if (known.abs() < 2**53).all() and (known % 1 == 0).all() else column


def messages_of_frame(frame: pandas.DataFrame) -> Iterator[str]:
    """As JSON lines. The levels of its index that have names are fields too."""
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    if frame.columns.has_duplicates:
        raise ValueError(f"the frame has the column {frame.columns[frame.columns.duplicated()][0]!r} twice")
    whole = [_with_whole_numbers(column) for _, column in frame.items()]
    line = "{" + ",".join(encode_basestring(str(name)).replace("%", "%%") + ":%s" for name in frame.columns) + "}"
    step = 16 * RECORDS_PER_MESSAGE
    for start in range(0, len(frame), step):
        columns = [_spell_column(column.iloc[start : start + step]) for column in whole]
        lines = [line % row for row in zip(*columns, strict=True)]
        for first in range(0, len(lines), RECORDS_PER_MESSAGE):
            yield "\n".join(lines[first : first + RECORDS_PER_MESSAGE])
