"""A grid of junctions with two cameras each, everyday traffic, and the vehicles of a watchlist."""

import random
import string
from pathlib import Path
from typing import NamedTuple

from world import CENTRE, EX, Point, clock, place_name

GRID = 32  # Junctions to a side.
READS_A_SECOND = 10
SECONDS_BETWEEN_OUTINGS = 60
CASES = 250
VEHICLES_A_CASE = 4
LONGEST_UPLOAD_SECONDS = 25


class Camera(NamedTuple):
    name: str
    point: Point


class Case(NamedTuple):
    plates: list[str]
    # Each is None where its cell is left empty.
    confidence: int | None
    metres: int | None
    minutes: int | None


class Read(NamedTuple):
    second: int
    camera: int
    plate: str
    confidence: int


class Roads:
    def __init__(self, events: int, seed: int) -> None:
        self.draw = draw = random.Random(seed)
        self.cameras: list[Camera] = []  # Those of a junction are numbered 2n and 2n + 1.
        for junction in range(GRID * GRID):
            east, north = ((side - GRID / 2) * 900 + draw.uniform(-150, 150) for side in divmod(junction, GRID))
            point = CENTRE.moved(east, north)
            other = point.away(draw.choice([40, 299, 301, 499, 501]), draw)
            self.cameras += [Camera(place_name(draw), point), Camera(place_name(draw), other)]

        plates = list(dict.fromkeys(self.plate() for _ in range(CASES * VEHICLES_A_CASE + 20_000)))
        self.cases = [
            Case(
                [plates.pop() for _ in range(VEHICLES_A_CASE)],
                *(draw.choice([None, None, limit]) for limit in (90, 500, 10)),
            )
            for _ in range(CASES)
        ]
        self.reads: list[Read] = []
        self.busy_until: dict[str, int] = {}
        seconds = events // READS_A_SECOND
        for second in range(0, seconds, SECONDS_BETWEEN_OUTINGS):
            self.outing(second)
        while len(self.reads) < events:
            self.drive(draw.choice(plates), draw.randrange(len(self.cameras)), draw.randint(0, seconds), 1)
        del self.reads[events:]
        self.reads.sort()

    def plate(self) -> str:
        letters = "".join(self.draw.choices(string.ascii_uppercase, k=5))
        return f"{letters[:2]}{self.draw.randrange(100):02}{letters[2:]}"

    def drive(self, plate: str, camera: int, second: int, direction: int) -> int:
        """From a camera onwards, or with a direction of -1 towards it. Returns the time at the other end."""
        draw = self.draw
        self.reads.append(Read(second, camera, plate, draw.randint(90, 99)))
        for _ in range(draw.randint(1, 9)):
            junction = camera // 2 + draw.choice([-1, 1, -GRID, GRID])
            camera = junction % GRID**2 * 2 + draw.getrandbits(1)
            second += direction * (draw.choice([600, 601]) if draw.random() < 0.02 else draw.randint(50, 130))
            confidence = draw.choice([60, 79, 80, 89]) if draw.random() < 0.1 else draw.randint(90, 99)
            # A misread plate is some other vehicle's.
            spelled = plate[:3] + "O" + plate[4:] if draw.random() < 0.02 else plate
            self.reads.append(Read(second, camera, spelled, confidence))
        return second

    def outing(self, second: int) -> None:
        """Two vehicles stop at one junction. Often they are of two cases, or overlap just too little."""
        draw = self.draw
        case = draw.choice(self.cases)
        one, other = draw.sample(case.plates, 2)
        other = draw.choice(draw.choice(self.cases).plates) if draw.random() < 0.2 else other
        if one == other or any(self.busy_until.get(plate, -3600) > second - 3600 for plate in (one, other)):
            return
        camera = draw.randrange(len(self.cameras))
        least = 60 * (case.minutes or 5)
        overlap = draw.choice([least - 1, least, draw.randint(least, 1800)])
        second_arrival = second + draw.randint(400, 900)
        first_departure = second_arrival + overlap
        for plate, near, arrival, departure in (
            (one, camera, second, first_departure),
            (other, camera ^ (draw.random() < 0.8), second_arrival, first_departure + draw.randint(0, 1200)),
        ):
            self.drive(plate, near, arrival, -1)
            self.busy_until[plate] = self.drive(plate, near, departure, 1)

    def write(self, data: Path) -> None:
        with (data / "cameras.ttl").open("w", encoding="utf-8") as out:
            out.write(f"PREFIX : <{EX}>\nPREFIX geo: <http://www.opengis.net/ont/geosparql#>\n")
            out.write("PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>\n")
            for number, (name, point) in enumerate(self.cameras):
                out.write(f':camera{number} rdfs:label "{name}" ; geo:asWKT {point.literal} .\n')
        with (data / "watchlist.csv").open("w", encoding="utf-8") as out:
            out.write("plate,case,confidence\n")
            for number, case in enumerate(self.cases, 1):
                out.writelines(f"{plate},:case{number},{case.confidence or ''}\n" for plate in case.plates)
        with (data / "cases.csv").open("w", encoding="utf-8") as out:
            out.write("case,metres,together\n")
            for number, case in enumerate(self.cases, 1):
                out.write(f":case{number},{case.metres or ''},{f'{case.minutes}m' if case.minutes else ''}\n")
        with (data / "reads.csv").open("w", encoding="utf-8") as out:
            out.write("time,camera,lane,plate,confidence\n")
            # Some cameras take longer than others to upload, so the rows are not in order of time.
            for read in sorted(self.reads, key=lambda read: read.second + read.camera % LONGEST_UPLOAD_SECONDS):
                area, rest = read.plate[:4], read.plate[4:]
                spelled = (read.plate, f"{area} {rest}", f"{area}-{rest}".lower())[read.camera % 3]
                lane = self.draw.getrandbits(1) + 1
                out.write(f"{clock(read.second)},{read.camera},{lane},{spelled},{read.confidence}\n")
