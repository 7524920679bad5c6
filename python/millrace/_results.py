"""The results of an evaluation, in the forms that they can be taken in."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import repeat
from operator import itemgetter
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from millrace import _engine
from millrace._errors import UsageError
from millrace._values import IRI, Value, make_value

if TYPE_CHECKING:
    import pandas
    import rdflib

_T = TypeVar("_T")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Row(tuple[Value, ...]):
    """A tuple that also has each variable as an attribute. An unbound one is None."""

    __slots__ = ()
    _columns: ClassVar[tuple[str, ...]] = ()

    def _asdict(self) -> dict[str, Value]:
        return dict(zip(self._columns, self, strict=True))

    def __repr__(self) -> str:
        return "Row(" + ", ".join(f"{name}={value!r}" for name, value in self._asdict().items()) + ")"

    def __reduce__(self) -> tuple[Any, ...]:
        return _make_row, (self._columns, tuple(self))

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


@lru_cache(maxsize=256)
def _row_type(columns: tuple[str, ...]) -> type[Row]:
    fields = {name: property(itemgetter(at)) for at, name in enumerate(columns) if not name.startswith("_")}
    return type("Row", (Row,), {"__slots__": (), "_columns": columns, **fields})


def _make_row(columns: tuple[str, ...], values: Sequence[Value]) -> Row:
    return _row_type(columns)(values)


class Result:
    """One evaluation of one query. Its length is its number of rows, and iterating gives them.

    An ASK has the column `boolean`. A graph has `subject`, `predicate` and `object`, and `graph` too if its template
    has GRAPH.
    """

    __slots__ = ("_own",)

    def __init__(self, own: _engine.Result) -> None:
        self._own = own

    @property
    def query(self) -> str:
        """The IRI that the query registers, or else its file."""
        return self._own.query

    @property
    def time(self) -> datetime:
        """In UTC, cut to microseconds."""
        return _EPOCH + timedelta(microseconds=self._own.time_ns // 1000)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self._own.columns)

    def rows(self) -> list[Row]:
        """With Python's values."""
        return list(self)

    def terms(self) -> "list[tuple[rdflib.term.Identifier | None, ...]]":
        """The rows with rdflib's terms, each spelled exactly as it is in the engine."""
        from millrace._rdflib import make_term

        return list(self._in_rows(self._own.cells(make_term, None)))

    def graph(self) -> "rdflib.Graph":
        """The triples of a CONSTRUCT or DESCRIBE."""
        from millrace._rdflib import make_graph

        if self.columns[:3] != ("subject", "predicate", "object"):
            raise UsageError(f"{self.query} gives no graph; terms() has its rows")
        return make_graph(self.terms())

    def frame(self) -> "pandas.DataFrame":
        """A column for each variable."""
        from millrace._frames import make_frame

        return make_frame([self._own], with_time=False)

    def _in_rows(self, cells: list[_T]) -> Iterator[tuple[_T, ...]]:
        if not cells:
            return repeat((), len(self))
        return zip(*[iter(cells)] * (len(cells) // len(self)), strict=True)

    def __iter__(self) -> Iterator[Row]:
        return map(_row_type(self.columns), self._in_rows(self._own.cells(make_value, IRI)))

    def __len__(self) -> int:
        return self._own.rows

    def __bool__(self) -> bool:
        """The answer of an ASK, or else whether there are rows."""
        if self._own.is_answer:
            return any(row[0] for row in self)
        return len(self) > 0

    def __repr__(self) -> str:
        return f"<millrace.Result of {self.query} at {self.time.isoformat()}: {len(self)} x {self.columns}>"
