"""CityBench's CSV files, through the mappings of examples/citybench."""

import csv
import re
from collections import defaultdict
from datetime import UTC, datetime, timedelta

import pyoxigraph as ox
import pytest

import citybench
from oracle.events import GENERATED_AT, time_literal
from support.answers import assert_same_answers, assert_same_bytes
from support.program import ROOT
from support.sheets import FORMS

MAPPINGS = ROOT / "examples" / "citybench"
SENSORS = {
    "AarhusTrafficData158505": "traffic",
    "AarhusTrafficData182955": "traffic",
    "AarhusParkingDataKALKVAERKSVEJ": "parking",
    "AarhusParkingDataSKOLEBAKKEN": "parking",
    "AarhusPollutionData184892": "pollution",
    "AarhusPollutionData197626": "pollution",
    "AarhusPollutionData201399": "pollution",
    "AarhusWeatherData0": "weather",
    "UserLocationService": "location",
}
COLUMNS = ("--columns", "who,longitude")


@pytest.fixture(scope="module")
def data(public_data):
    return public_data("citybench")


def recording(data, sensor):
    return data / "streams" / f"{sensor}.stream"


@pytest.fixture(scope="module")
def scripted(data, tmp_path_factory):
    """The streams that tools/citybench.py makes, but at the times that the rows state."""
    folder = tmp_path_factory.mktemp("scripted")
    citybench.convert(data, folder)
    for sensor in SENSORS:
        times = []
        for number, row in enumerate(citybench.read_rows(data, recording(data, sensor))):
            stated = row.get("TIMESTAMP") or row.get("timestamp") or row.get("updatetime")
            time = datetime.fromisoformat(stated) if stated else datetime(2014, 8, 11) + timedelta(seconds=number)
            times.append(time_literal(round(time.replace(tzinfo=UTC).timestamp() * 1000)))
        path = folder / f"{sensor}.nq"
        parts = re.split(f"(?<={re.escape(str(GENERATED_AT))} )\\S+", path.read_text())
        path.write_text("".join(f"{part}{time}" for part, time in zip(parts, [*times, ""], strict=True)))
    return folder


def events_in(nquads):
    """Each event's time and triples, with numbers by value and without the labels of blank nodes."""

    def value(term):
        if isinstance(term, ox.Literal):
            return float(term.value), term.datatype
        return None if isinstance(term, ox.BlankNode) else term

    times, graphs = {}, defaultdict(set)
    for quad in ox.parse(nquads, ox.RdfFormat.N_QUADS):
        if quad.graph_name == ox.DefaultGraph():
            times[quad.subject] = datetime.fromisoformat(quad.object.value)
        else:
            graphs[quad.graph_name].add(tuple(map(value, quad.triple)))
    return [(time, graphs[name]) for name, time in times.items()]


def mapped(millrace, sensor, path):
    columns = COLUMNS if sensor == "UserLocationService" else ()
    return millrace.call("convert", path, "-", "--mapping", MAPPINGS / f"{SENSORS[sensor]}.rq", *columns).out


@pytest.mark.parametrize("sensor", SENSORS)
def test_the_events_are_those_of_the_script(millrace, data, scripted, sensor):
    expected = events_in((scripted / f"{sensor}.nq").read_bytes())
    assert len(expected) > 100
    assert events_in(mapped(millrace, sensor, recording(data, sensor))) == expected


@pytest.mark.parametrize("sensor", {kind: sensor for sensor, kind in SENSORS.items()}.values())
def test_each_form_that_a_spreadsheet_saves_gives_the_same(millrace, write, data, sensor):
    expected = mapped(millrace, sensor, recording(data, sensor))
    rows = list(csv.reader(recording(data, sensor).read_text().splitlines()))
    if sensor == "UserLocationService":
        rows.insert(0, COLUMNS[1].split(","))  # Only a header tells a title from a row.
    for name, save in FORMS.items():
        if name != "title" or sensor != "UserLocationService":
            assert_same_bytes(expected, mapped(millrace, sensor, write(f"{name}.csv", save(rows))))


@pytest.mark.parametrize("name", ["Q1", "Q10"])
def test_a_query_of_the_benchmark(millrace, data, scripted, name):
    query = data / "csparql_query" / f"{name}.txt"
    with_script = citybench.inputs(data, scripted, query)
    direct = []
    for option, value in zip(with_script[::2], with_script[1::2], strict=True):
        if option == "--stream":
            iri = value.split("=")[0]
            sensor = iri.removeprefix(citybench.SERVICES)
            direct += [
                option,
                f"{iri}={recording(data, sensor)}",
                "--mapping",
                f"{iri}={MAPPINGS / SENSORS[sensor]}.rq",
            ]
        else:
            direct += [option, value]
    found = millrace.run(query, *direct).out
    assert_same_answers(millrace.run(query, *with_script).out, found)
