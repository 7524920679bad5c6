"""The right answers, from what each post was written to say. No text is searched and no window is cut."""

from bisect import bisect_left, bisect_right
from collections import defaultdict

from world import EX, Row, clock, closing, metres

from traffic.generate import City, Place

MOST_SECONDS = 900
MOST_METRES = 500


def witnesses(city: City) -> list[Row]:
    called: dict[str, list[Place]] = defaultdict(list)
    for place in city.places:
        for name in place.names:
            called[name].append(place)
    seconds = [incident.second for incident in city.incidents]

    rows: list[Row] = []
    for number, post in enumerate(city.posts):
        if not post.name or not post.kind:
            continue
        first, end = bisect_left(seconds, post.second - MOST_SECONDS), bisect_right(seconds, post.second + MOST_SECONDS)
        for which, (second, kind, point) in enumerate(city.incidents[first:end], first):
            for place in called[post.name] if kind == post.kind else ():
                if (distance := metres(point, place.point)) <= MOST_METRES:
                    time = clock(closing(max(second, post.second), 60))
                    pair = f"{EX}incident{which}", f"{EX}{kind}", f"{EX}post{number}"
                    rows.append((time, *pair, place.names[0], round(distance), post.text))
    return rows
