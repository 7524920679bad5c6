"""The right answers, with no rules or solver: each window's highest readings, and every way to share out an hour."""

import itertools
from collections import Counter, defaultdict
from typing import NamedTuple

from world import EX, Row, clock, closing

from home.generate import Reading

Activities = dict[int, list[tuple[str, str]]]  # For each minute, rooms and what goes on in them.
HOB_LEFT_ON = "HobLeftOn"
ROOMS_OF = {
    "Ada": {"kitchen", "bathroom", "lounge", "adasRoom"},
    "Ben": {"kitchen", "bathroom", "lounge", "attic", "study", "bensRoom"},
}


class Episode(NamedTuple):
    room: str
    activity: str
    minutes: set[int]


def shown_by(most: dict[str, float]) -> list[tuple[str, str]]:
    hob, moves = most["hobMeter"] >= 200, most["kitchenMotion"] > 0
    holds = {
        ("kitchen", "Cooking"): moves and (hob or most["ovenMeter"] >= 300),
        ("kitchen", HOB_LEFT_ON): hob and not moves,
        ("bathroom", "Showering"): most["showerFlow"] >= 4 and most["bathroomHumidity"] >= 75,
        ("lounge", "Watching"): most["televisionMeter"] >= 30 and most["sofaMat"] >= 25,
        ("attic", "Watching"): most["projectorMeter"] >= 50 and most["beanbagMat"] >= 25,
        ("study", "Working"): most["computerMeter"] >= 35 and most["chairMat"] >= 25,
        ("adasRoom", "Reading" if most["adasLux"] >= 20 else "Sleeping"): most["adasMat"] >= 25,
        ("bensRoom", "Reading" if most["bensLux"] >= 20 else "Sleeping"): most["bensMat"] >= 25,
    }
    return [what for what, is_so in holds.items() if is_so]


def activities(readings: list[Reading]) -> Activities:
    highest: dict[int, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for second, sensor, value in readings:
        first = closing(second, 60) // 60
        for most in highest[first], highest[first + 1], highest[first + 2]:
            if value > most[sensor]:
                most[sensor] = value
    return {minute: shown_by(most) for minute, most in sorted(highest.items())}


def activity_rows(found: Activities) -> list[Row]:
    return [
        (clock(minute * 60), EX + room, EX + ("warns" if what == HOB_LEFT_ON else "hosts"), EX + what)
        for minute, shown in found.items()
        for room, what in shown
    ]


def certain_people(episodes: list[Episode]) -> list[tuple[str, Episode]]:
    """Those who have the same episode in all the ways that need visitors for the fewest minutes."""
    ways: list[tuple[str, ...]] = [()]
    for room, _, minutes in episodes:
        people = [person for person, rooms in ROOMS_OF.items() if room in rooms]
        clashes = [other.room != room and bool(other.minutes & minutes) for other in episodes]
        ways = [
            (*way, person)
            for way in ways
            for person in (*people, "Visitor")
            if person == "Visitor" or person not in itertools.compress(way, clashes)
        ]
    costs = [sum(len(e.minutes) for who, e in zip(way, episodes, strict=True) if who == "Visitor") for way in ways]
    least = min(costs)
    best = [way for way, cost in zip(ways, costs, strict=True) if cost == least]
    return [(people[0], e) for e, *people in zip(episodes, *best, strict=True) if len(set(people)) == 1]


def diary(found: Activities) -> list[Row]:
    rows: list[Row] = []
    for hour, minutes in itertools.groupby(found, lambda minute: closing(minute, 60)):
        episodes: list[Episode] = []
        for minute in minutes:
            for what in (what for what in found[minute] if what[1] != HOB_LEFT_ON):
                if going_on := [e for e in episodes if e[:2] == what and minute - 1 in e.minutes]:
                    going_on[0].minutes.add(minute)
                else:
                    episodes.append(Episode(*what, {minute}))
        totals: Counter[tuple[str, str]] = Counter()
        for person, episode in certain_people(episodes):
            totals[person, episode.activity] += len(episode.minutes)
        rows += [(clock(hour * 60), EX + person, EX + what, total) for (person, what), total in totals.items()]
    return rows
