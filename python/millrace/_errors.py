"""The engine's errors and messages. The numbers of kinds and levels are those of millrace.hpp."""

import logging
import sys


class Error(Exception):
    """Its text has all of it, as the command line prints it."""

    cause: str = ""
    help: str = ""
    source: str = ""
    """A file, a query, or a stream with the number of the push. It may be empty."""
    line: int = 0
    """This and `column` count from 1, and are 0 if unknown."""
    column: int = 0


class ParseError(Error):
    """A query or data breaks its grammar."""


class QueryError(Error):
    """A query parses, but cannot be run."""


class LimitError(Error):
    """A limit was passed. `help` names the option that raises it."""


class IoError(Error):
    """A file or an endpoint failed."""


class DeviceError(Error):
    """The GPU failed, or there is none."""


class UsageError(Error):
    """Options or calls do not fit together."""


_KINDS = (Error, ParseError, QueryError, LimitError, IoError, DeviceError, UsageError)
for _kind in _KINDS:
    _kind.__module__ = "millrace"


def make(kind: int, text: str, cause: str, help: str, source: str, line: int, column: int) -> Error:
    error = _KINDS[kind](text.removeprefix("millrace: error: "))
    error.cause, error.help, error.source, error.line, error.column = cause, help, source, line, column
    return error


def log(level: int, text: str) -> None:
    if level == 2:
        print(text, file=sys.stderr)
    else:
        logging.getLogger("millrace").log((logging.INFO, logging.WARNING)[level], "%s", text)
