"""From Python's arguments to the queries and settings of the C++ API."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from tempfile import mkdtemp
from typing import TypeAlias

Source: TypeAlias = str | os.PathLike[str]

_MAY_BE_TEXT = ("mapping", "rules")


def is_text(source: Source) -> bool:
    """Whether it is a query itself, and not the name of a file."""
    if not isinstance(source, str):
        return False
    return not os.path.exists(source) and (len(source.split()) > 1 or "{" in source or not source.strip())


def read_query(source: Source) -> tuple[bytes, bytes]:
    return (str(source).encode(), b"") if is_text(source) else (b"", os.fsencode(source))


class Settings:
    """The engine reads files, so texts and graphs go into temporary ones, which last until close()."""

    def __init__(self, options: Mapping[str, object]) -> None:
        self._folder = ""
        self._files = 0
        try:
            self.pairs = [
                (name.replace("_", "-").encode(), os.fsencode(text))
                for name, value in options.items()
                for text in self._texts(name, value)
            ]
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _texts(self, name: str, value: object) -> Iterator[str]:
        if isinstance(value, list | tuple):
            for item in value:
                yield from self._texts(name, item)
        elif isinstance(value, Mapping):
            yield from (f"{key}={text}" for key, item in value.items() for text in self._texts(name, item))
        elif value is not None:
            yield self._text(name, value)

    def _text(self, name: str, value: object) -> str:
        if isinstance(value, bool):
            return "true" if value else "false"
        if isinstance(value, str) and name in _MAY_BE_TEXT and is_text(value):
            return self._save(name, value)
        if isinstance(value, str | int | float | Decimal):
            return str(value)
        if isinstance(value, os.PathLike):
            return os.fsdecode(value)
        if isinstance(value, timedelta):
            return f"PT{Decimal(value // timedelta(microseconds=1)).scaleb(-6).normalize():f}S"
        if isinstance(value, date):
            return value.isoformat()
        if (rdflib := sys.modules.get("rdflib")) and isinstance(value, rdflib.Graph):
            from millrace._rdflib import spell_graph

            return self._save(f"{name}.nq", spell_graph(value))
        raise TypeError(f"{name} cannot be {value!r}")

    def _save(self, name: str, text: str) -> str:
        self._folder = self._folder or mkdtemp(prefix="millrace-")
        self._files += 1
        path = Path(self._folder, f"{self._files}-{name}")
        path.write_bytes(text.encode())
        return str(path)
