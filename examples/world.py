"""What the scenarios share: a clock in whole seconds, and a made-up city."""

import functools
import math
import random
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

Row = tuple[str | int, ...]

EX = "http://example.org/"
START = datetime(2025, 6, 2, 6, tzinfo=UTC)  # Second 0.
EARTH_RADIUS_METRES = 6_371_008.8
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
XSD = "http://www.w3.org/2001/XMLSchema#"

HEADS = (
    "Ash Bar Black Brad Brook Cald Clay Cold Crow Dun East Elm Fair Fen Glen Green Hart Haw Hazel High Holly Ken "
    "Kings Lang Lark Long Mar Mill Moor New North Oak Pen Queens Red Rose Rush Sand Shep South Stan Thorn West Wil"
)
TAILS = "borne bury by combe cote croft dale den field ford gate ham hill hurst ley low mere stead stone ton well wick"
WAYS = "Road Street Lane Avenue Bridge Square Park Cross Market Station"


class Point(NamedTuple):
    longitude: float
    latitude: float

    @property
    def literal(self) -> str:
        return f'"POINT({self.longitude} {self.latitude})"^^<http://www.opengis.net/ont/geosparql#wktLiteral>'

    def moved(self, east: float, north: float) -> "Point":
        """By so many metres, to within a tenth of one over short distances."""
        latitude = self.latitude + math.degrees(north / EARTH_RADIUS_METRES)
        longitude = self.longitude + math.degrees(east / EARTH_RADIUS_METRES) / math.cos(math.radians(latitude))
        return Point(round(longitude, 6), round(latitude, 6))

    def away(self, distance: float, draw: random.Random) -> "Point":
        bearing = draw.uniform(0, math.tau)
        return self.moved(distance * math.sin(bearing), distance * math.cos(bearing))


CENTRE = Point(-1.9, 52.48)


@functools.cache
def on_unit_sphere(point: Point) -> tuple[float, float, float]:
    longitude, latitude = map(math.radians, point)
    return math.cos(latitude) * math.cos(longitude), math.cos(latitude) * math.sin(longitude), math.sin(latitude)


def metres(a: Point, b: Point) -> float:
    """The arc over the straight line between two points."""
    return 2 * EARTH_RADIUS_METRES * math.asin(math.dist(on_unit_sphere(a), on_unit_sphere(b)) / 2)


def place_name(draw: random.Random) -> str:
    head, tail, way = (draw.choice(words.split()) for words in (HEADS, TAILS, WAYS))
    return f"{head}{tail} {way}"


@functools.lru_cache(maxsize=1024)
def clock(second: int) -> str:
    return f"{START + timedelta(seconds=second):%Y-%m-%dT%H:%M:%SZ}"


def closing(second: int, step: int) -> int:
    """When the first window with that step closes that holds this second."""
    return second + -second % step


def event(name: str, second: int, *statements: str) -> str:
    """As N-Quads. Each statement is a predicate and an object, and has the event as its subject."""
    time = f'<{name}> <http://www.w3.org/ns/prov#generatedAtTime> "{clock(second)}"^^<{XSD}dateTime> .\n'
    return time + "".join(f"<{name}> {statement} <{name}> .\n" for statement in statements)
