"""A table in each form that spreadsheets save it in."""

import csv
import io
import re
from datetime import datetime

NUMBER = re.compile(r"-?\d+(\.\d+)?")
TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?")


def saved(rows, separator=",", *, end="\r\n", quoting=csv.QUOTE_MINIMAL, cell=str, above="", encoding="utf-8"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting).writerows(map(cell, row) for row in rows)
    return (above + text.getvalue()).encode(encoding)


def local(dates=None, mark="."):
    """Writes times by a strftime pattern, in which %f is the fraction with its mark if there is one."""

    def cell(text):
        if dates and (time := TIME.fullmatch(text)):
            return datetime.fromisoformat(text).strftime(dates.replace("%f", (time[1] or "").replace(".", mark)))
        return text.replace(".", mark) if NUMBER.fullmatch(text) else text

    return cell


def with_gaps(rows):
    empty = [""] * (len(rows[0]) + 2)
    return [empty, *(line for row in rows for line in ([*row, "", ""], empty)), []]


FORMS = {
    "unix": lambda rows: saved(rows, end="\n").rstrip(b"\n"),
    "old mac": lambda rows: saved(rows, end="\r"),
    "byte order mark": lambda rows: saved(rows, encoding="utf-8-sig"),
    "all quoted": lambda rows: saved(rows, quoting=csv.QUOTE_ALL),
    "unicode text": lambda rows: saved(rows, "\t", encoding="utf-16"),
    "stated separator": lambda rows: saved(rows, ";", above="sep=;\r\n"),
    "title": lambda rows: saved(rows, above='"Århus, August",,\r\nExported by: me\r\n\r\n', encoding="cp1252"),
    "empty rows and columns": lambda rows: saved(with_gaps(rows)),
    "german": lambda rows: saved(rows, ";", cell=local("%d.%m.%Y %H:%M:%S%f", ",")),
    "french, with commas": lambda rows: saved(rows, cell=local("%d/%m/%Y %H:%M:%S%f", ",")),
    "american": lambda rows: saved(rows, cell=local("%-m/%-d/%Y %-I:%M:%S%f %p")),
    "months by name": lambda rows: saved(rows, cell=local("%d-%b-%y %H:%M:%S%f")),
}
