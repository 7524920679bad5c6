"""The right answers, from a list of each watched vehicle's reads."""

import itertools
from typing import NamedTuple

from world import EX, Row, clock, metres

from plates.generate import Read, Roads

PAUSE_SECONDS = 600
LONGEST_STOP_SECONDS = 7200


class Stop(NamedTuple):
    plate: str
    camera: int
    since: int
    until: int


def sightings(roads: Roads) -> dict[str, list[Read]]:
    least = {plate: case.confidence or 80 for case in roads.cases for plate in case.plates}
    seen: dict[str, list[Read]] = {plate: [] for plate in least}
    for read in roads.reads:
        if read.plate in least and read.confidence >= least[read.plate]:
            seen[read.plate].append(read)
    return seen


def routes(roads: Roads) -> list[Row]:
    seen = sightings(roads)
    rows: list[Row] = []
    for number, case in enumerate(roads.cases, 1):
        for plate in case.plates:
            trips: list[list[Read]] = []
            for read in seen[plate]:
                if not trips or read.second - trips[-1][-1].second > PAUSE_SECONDS:
                    trips.append([])
                trips[-1].append(read)
            for trip in trips:
                passed = sorted((read.second, roads.cameras[read.camera].name) for read in trip)
                since, end = clock(trip[0].second), clock(trip[-1].second + PAUSE_SECONDS)
                rows.append((end, f"{EX}case{number}", plate, since, " > ".join(name for _, name in passed)))
    return rows


def stops(reads: list[Read]) -> list[Stop]:
    return [
        Stop(last.plate, last.camera, last.second, following.second)
        for last, following in itertools.pairwise(reads)
        if PAUSE_SECONDS < following.second - last.second <= LONGEST_STOP_SECONDS
    ]


def meetings(roads: Roads) -> list[Row]:
    seen = sightings(roads)
    rows: list[Row] = []
    for number, case in enumerate(roads.cases, 1):
        for a, b in itertools.combinations([stop for plate in sorted(case.plates) for stop in stops(seen[plate])], 2):
            here, there = roads.cameras[a.camera], roads.cameras[b.camera]
            since, until = max(a.since, b.since), min(a.until, b.until)
            if until - since >= 60 * (case.minutes or 5) and metres(here.point, there.point) <= (case.metres or 300):
                pair = f"{EX}case{number}", a.plate, b.plate
                rows.append((clock(max(a.until, b.until)), number, *pair, here.name, clock(since), clock(until)))
    return rows
