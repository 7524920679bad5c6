"""Continuous SPARQL queries over streams of RDF, CSV or JSON, run in this process.

>>> with millrace.Run("genres.rq", kb="music.ttl") as run:
...     run.push(trig_text)
...     run.finish()
...     for result in run:
...         print(result.time, result.rows())
"""

from millrace import _engine
from millrace._errors import DeviceError, Error, IoError, LimitError, ParseError, QueryError, UsageError
from millrace._results import Result, Row
from millrace._run import Run, query
from millrace._values import IRI, BlankNode, Literal, Value

__version__: str = _engine.version

__all__ = [
    "IRI",
    "BlankNode",
    "DeviceError",
    "Error",
    "IoError",
    "LimitError",
    "Literal",
    "ParseError",
    "QueryError",
    "Result",
    "Row",
    "Run",
    "UsageError",
    "Value",
    "query",
]
