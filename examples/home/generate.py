"""Days in the life of two people, their visitors and a cat, as the sensors of house.ttl see them."""

import itertools
import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from world import EX, TYPE, XSD, event

SOSA = "http://www.w3.org/ns/sosa/"
SECONDS_BETWEEN_READINGS = 10

Levels = dict[str, tuple[float, float]]  # The least and the most that each sensor reads.
IDLE: Levels = {
    **dict.fromkeys(["hobMeter", "ovenMeter", "televisionMeter", "projectorMeter", "computerMeter"], (0.2, 6)),
    **dict.fromkeys(["sofaMat", "beanbagMat", "chairMat", "adasMat", "bensMat", "adasLux", "bensLux"], (0, 2)),
    "fridgeMeter": (2, 120),
    "showerFlow": (0, 0),
    "bathroomHumidity": (45, 60),
}


class Reading(NamedTuple):
    second: int
    sensor: str
    value: float | bool


class Pastime(NamedTuple):
    room: str
    levels: Levels
    moves: float = 0.1  # The chance that the motion sensor fires in ten seconds.
    minutes: tuple[int, int] = (5, 30)


WEIGHT = (55, 80)
DOWNSTAIRS = [
    Pastime("kitchen", {"hobMeter": (150, 1800)}, 0.7),
    Pastime("kitchen", {"ovenMeter": (100, 2200)}, 0.5),
    Pastime("bathroom", {"showerFlow": (6, 10), "bathroomHumidity": (72, 95)}, 0.6, (4, 12)),
    Pastime("lounge", {"televisionMeter": (60, 110), "sofaMat": WEIGHT}),
    Pastime("hall", {}, 0.5),
]
UPSTAIRS = [
    Pastime("study", {"computerMeter": (40, 150), "chairMat": WEIGHT}, 0.3, (15, 60)),
    Pastime("attic", {"projectorMeter": (180, 240), "beanbagMat": WEIGHT}),
]
# Each is all but an activity, or only just one.
NEAR_MISSES = [
    Pastime("lounge", {"televisionMeter": (60, 110), "sofaMat": (4, 24.9)}),  # The cat, on a pile of books.
    Pastime("lounge", {"televisionMeter": (30, 30), "sofaMat": (25, 25)}),
    Pastime("attic", {"projectorMeter": (49.9, 49.9), "beanbagMat": WEIGHT}),
    Pastime("bathroom", {"showerFlow": (6, 10), "bathroomHumidity": (70, 74.9)}),  # It is being cleaned.
    Pastime("kitchen", {"hobMeter": (800, 900)}, 0),  # Left on.
    Pastime("kitchen", {"ovenMeter": (800, 900)}, 0),  # An oven may be.
    Pastime("study", {"computerMeter": (40, 150), "sofaMat": WEIGHT}),  # The seat is in another room.
]


def life(draw: random.Random, choices: list[Pastime], name: str | None = None) -> Iterator[Pastime | None]:
    """What somebody does in each ten seconds, from six in the morning. Only residents have a name, and a bed."""
    ticks = 0
    for pastime in itertools.chain.from_iterable(draw.sample(choices, len(choices)) for _ in itertools.count()):
        pause = draw.randint(18, 36 if name else 150)
        if name and (ticks // 360 % 24 >= 17 or draw.random() < 0.15):
            light = {f"{name}Lux": (80, 200)} if draw.random() < 0.2 else {}
            pastime = Pastime(f"{name}Room", {f"{name}Mat": WEIGHT, **light}, 0.02, (20, 90))
        length = draw.randint(*pastime.minutes) * 6
        yield from [pastime] * length + [None] * pause
        ticks += length + pause


def all_readings(draw: random.Random) -> Iterator[Reading]:
    lives = [
        life(draw, DOWNSTAIRS, "adas"),
        life(draw, DOWNSTAIRS + UPSTAIRS, "bens"),
        life(draw, DOWNSTAIRS + NEAR_MISSES),
    ]
    for start in itertools.count(0, SECONDS_BETWEEN_READINGS):
        levels, found = dict(IDLE), []
        for pastime in filter(None, map(next, lives)):
            levels |= pastime.levels
            if draw.random() < pastime.moves:
                second = start + draw.randrange(5)
                found += [Reading(second + 5 * (not on), f"{pastime.room}Motion", on) for on in (True, False)]
        for number, (sensor, (least, most)) in enumerate(levels.items()):
            if draw.random() < 0.98:  # Radios lose the rest.
                found.append(Reading(start + number % 10, sensor, round(draw.uniform(least, most), 1)))
        yield from sorted(found)


def readings(events: int, seed: int) -> list[Reading]:
    return list(itertools.islice(all_readings(random.Random(seed)), events))


def write(readings: list[Reading], data: Path) -> None:
    with (data / "readings.nq").open("w", encoding="utf-8") as out:
        for number, (second, sensor, value) in enumerate(readings):
            literal = f'"{str(value).lower()}"^^<{XSD}{"boolean" if isinstance(value, bool) else "decimal"}>'
            made = f"<{SOSA}madeBySensor> <{EX}{sensor}>", f"<{SOSA}hasSimpleResult> {literal}"
            out.write(event(f"{EX}reading{number}", second, f"{TYPE} <{SOSA}Observation>", *made))
