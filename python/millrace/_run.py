"""Continuous queries, and plain ones."""

import os
import sys
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from datetime import date
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from millrace import _engine
from millrace._errors import Error, UsageError
from millrace._records import messages_of_records
from millrace._results import Result
from millrace._settings import Settings, Source, read_query

if TYPE_CHECKING:
    import pandas

Events: TypeAlias = "str | bytes | bytearray | memoryview | Mapping[str, Any] | Iterable[Any] | pandas.DataFrame"


def _abandon(own: _engine.Run, settings: Settings, process: int) -> None:
    if os.getpid() != process:  # A child of fork() has none of its threads.
        return
    with closing(settings), suppress(Error):
        own.stop()


class Run:
    """Continuous queries, which run on threads of their own. Any threads may use a run at once.

    Each query is its text or its file. `options` are those of `millrace run`, with `_` for `-`. The streams that
    neither `stream` nor a query supplies are to be pushed. It returns once the KB is loaded.
    """

    def __init__(self, query: Source, /, *queries: Source, **options: object) -> None:
        settings = Settings(options)
        with ExitStack() as on_failure:
            on_failure.callback(settings.close)
            self._own = _engine.Run([read_query(each) for each in (query, *queries)], settings.pairs)
            on_failure.pop_all()
        self._release = weakref.finalize(self, _abandon, self._own, settings, os.getpid())
        self._has_mapping = bool(options.get("mapping"))
        self._has_several = bool(queries)
        self._has_raised = False

    def push(self, events: Events, /, time: date | int | float | str | None = None, *, stream: str = "") -> None:
        """Adds events to a stream, which must be named if there are several.

        They are a document as text or bytes; an rdflib graph or its triples, with their `time`; or, for a `mapping`, a
        dict, many dicts or a data frame. It waits while the run is behind, but not for results to be read.
        """
        if isinstance(events, os.PathLike):
            raise TypeError("push takes events, not a path: give it read_bytes(), or give the run `stream=`")
        for message in self._messages(events, time):
            self._call(self._own.push, message.encode() if isinstance(message, str) else message, str(stream))

    def finish(self) -> None:
        """Ends the pushed streams, which closes their last windows, and waits until the run has ended."""
        self._call(self._own.finish)

    def results(self, *, wait: bool = False) -> Iterator[Result]:
        """The results that have not been read, until the run ends or all that was pushed has had its effect.

        With `wait` only the end of the run ends them. That is for a thread that reads while another pushes.
        """
        return map(Result, self._own_results(wait))

    def frame(self) -> "pandas.DataFrame":
        """The rows of all results(), after a column `time`, and a column `query` if there are several."""
        from millrace._frames import make_frame

        return make_frame(self._own_results(False), with_time=True, with_query=self._has_several)

    def close(self) -> None:
        """Ends the run, and discards its open windows. It raises a failure that no call has raised yet."""
        has_raised = self._has_raised
        try:
            self._call(self._own.stop)
        except Error:
            if not has_raised:
                self._release()
                raise
        self._release()

    def __iter__(self) -> Iterator[Result]:
        return self.results()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None) -> None:
        self._has_raised |= kind is not None
        self.close()

    def _call(self, method: Any, *arguments: object) -> Any:
        try:
            return method(*arguments)
        except Error as error:
            self._has_raised |= not isinstance(error, UsageError)
            raise

    def _own_results(self, wait: bool) -> Iterator[_engine.Result]:
        take = self._own.wait if wait else self._own.next
        while (result := self._call(take)) is not None:
            yield result

    def _messages(self, events: Any, time: date | int | float | str | None) -> Iterable[str | bytes]:
        if isinstance(events, str | bytes | bytearray | memoryview):
            if time is not None:
                raise TypeError("a document has its own times; `time` is for a graph")
            return [events if isinstance(events, str) else bytes(events)]
        pandas, rdflib = sys.modules.get("pandas"), sys.modules.get("rdflib")
        is_frame = pandas and isinstance(events, pandas.DataFrame)
        if time is not None:
            if is_frame or isinstance(events, Mapping):
                raise TypeError("a record's time is one of its fields, which `time_field` names")
            from millrace._rdflib import spell_event

            return [spell_event(events, time)]
        if rdflib and isinstance(events, rdflib.Graph):
            raise TypeError("a graph needs its time, as in push(graph, time=…)")
        if not self._has_mapping:
            raise TypeError(f"cannot push a {type(events).__name__}: records need a `mapping`, and triples a `time`")
        if is_frame:
            from millrace._frames import messages_of_frame

            return messages_of_frame(events)
        return messages_of_records([events] if isinstance(events, Mapping) else events)


def query(query: Source, /, **options: object) -> Result:
    """Runs a plain SPARQL query, given as its text or its file. `options` are those of `millrace query`."""
    with closing(Settings(options)) as settings:
        return Result(_engine.query(read_query(query), settings.pairs))
