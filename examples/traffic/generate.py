"""A gazetteer, a feed of incidents, and posts. Each post remembers what it was written to say."""

import itertools
import random
from pathlib import Path
from typing import NamedTuple

from world import CENTRE, EX, TYPE, Point, event, place_name

PLACES = 10_000
POSTS_A_SECOND = 5
SECONDS_BETWEEN_INCIDENTS = 20
WORDS = {
    "Accident": ["crash", "collision", "accident", "pile up", "ambulance", "smash"],
    "Congestion": ["jam", "gridlock", "queue", "tailback", "standstill", "crawling"],
    "Roadworks": ["roadworks", "diversion", "cones", "digging", "resurfacing", "lane closed"],
    "Flood": ["flood", "flooding", "burst main", "under water", "puddle", "sandbags"],
    "Fire": ["fire", "smoke", "flames", "blaze", "burning", "fire engine"],
}
LOOKALIKES = {
    "Accident": "crashpad",
    "Congestion": "pyjamas",
    "Roadworks": "scones",
    "Flood": "floodlights",
    "Fire": "fireworks",
}
KINDS = list(WORDS)
OTHER_WORDS = ["coffee", "sunshine", "lunch", "music", "a dog", "the match", "crème brûlée", *LOOKALIKES.values()]
OPENINGS = ["", "Wow, ", "Ugh. ", "Heads up: ", "Just saw this, ", "Look @sam, ", "Not again!! ", "So much for today… "]
ENDINGS = ["", "!", ", can't believe it", ". Who else is here?", " right now #citylife", " 😬", ", will be home late"]
SHORT = {"Road": "Rd", "Street": "St", "Avenue": "Ave", "Square": "Sq"}


class Place(NamedTuple):
    names: tuple[str, ...]  # The first is the preferred one.
    point: Point


class Incident(NamedTuple):
    second: int
    kind: str
    point: Point


class Post(NamedTuple):
    second: int
    text: str
    name: str | None
    kind: str | None


class City:
    def __init__(self, events: int, seed: int) -> None:
        self.draw = draw = random.Random(seed)
        self.places = [self.place() for _ in range(PLACES)]
        self.incidents: list[Incident] = []
        self.posts: list[Post] = []
        seconds = events // POSTS_A_SECOND + 1
        fame = list(itertools.accumulate(rank**-0.5 for rank in range(1, PLACES + 1)))
        for place in draw.choices(self.places, cum_weights=fame, k=seconds // SECONDS_BETWEEN_INCIDENTS):
            self.happen(draw.randrange(seconds), place)

        # Half of the chatter names a place, and a quarter has one of the words.
        for place in draw.choices(self.places, cum_weights=fame, k=events - len(self.incidents) - len(self.posts)):
            kind = draw.choice(KINDS) if draw.random() < 0.25 else None
            self.post(draw.randrange(seconds), place if draw.random() < 0.5 else None, kind)
        self.incidents.sort()
        self.posts.sort(key=lambda post: post.second)

    def place(self) -> Place:
        name = place_name(self.draw)
        stem, way = name.split()
        point = CENTRE.moved(self.draw.gauss(0, 5000), self.draw.gauss(0, 5000))
        return Place((name, f"{stem} {SHORT[way]}") if way in SHORT else (name,), point)

    def post(self, second: int, place: Place | None, kind: str | None, word: str | None = None) -> None:
        choice = self.draw.choice
        word = word or choice(WORDS[kind] if kind else OTHER_WORDS)
        word = choice([word, word, word, word.upper(), f"#{word}"])
        name = choice(place.names) if place else None
        where = f"{choice(['at', 'on', 'near'])} {name or choice(['the corner', 'my way in', 'Monday'])}"
        self.posts.append(Post(second, f"{choice(OPENINGS)}{word} {where}{choice(ENDINGS)}", name, kind))

    def happen(self, second: int, place: Place) -> None:
        """An incident, its witnesses, and one pair of posts on either side of a limit."""
        draw = self.draw
        kind, other_kind = draw.sample(KINDS, 2)
        distance = draw.choice([499, 501]) if draw.random() < 0.2 else draw.uniform(0, 400)
        self.incidents.append(Incident(second, kind, place.point.away(distance, draw)))
        for _ in range(draw.randrange(6)):
            self.post(second + round(draw.triangular(-600, 900, 60)), place, kind)
        match draw.choice(["late", "early", "other kind", "part of a word"]):
            case "late":
                self.post(second + 900, place, kind)
                self.post(second + 901, place, kind)
            case "early":
                self.post(second - 900, place, kind)
                self.post(second - 901, place, kind)
            case "other kind":
                self.post(second, place, kind)
                self.post(second, place, other_kind)
            case "part of a word":
                self.post(second, place, kind)
                self.post(second, place, None, LOOKALIKES[kind])

    def write(self, data: Path) -> None:
        wkt = "<http://www.opengis.net/ont/geosparql#asWKT>"
        with (data / "words.ttl").open("w", encoding="utf-8") as out:
            out.write(f"PREFIX : <{EX}>\n")
            out.writelines(f':{kind} :word "{word}" .\n' for kind in KINDS for word in WORDS[kind])
        with (data / "gazetteer.ttl").open("w", encoding="utf-8") as out:
            out.write(f"PREFIX : <{EX}>\nPREFIX skos: <http://www.w3.org/2004/02/skos/core#>\n")
            for number, ((name, *others), point) in enumerate(self.places):
                labels = "".join(f' ; skos:altLabel "{other}"' for other in others)
                out.write(f':place{number} skos:prefLabel "{name}"{labels} ; {wkt} {point.literal} .\n')
        with (data / "incidents.nq").open("w", encoding="utf-8") as out:
            for number, (second, kind, point) in enumerate(self.incidents):
                out.write(event(f"{EX}incident{number}", second, f"{TYPE} <{EX}{kind}>", f"{wkt} {point.literal}"))
        with (data / "posts.nq").open("w", encoding="utf-8") as out:
            for number, post in enumerate(self.posts):
                author = f"<http://rdfs.org/sioc/ns#has_creator> <{EX}user{self.draw.getrandbits(16)}>"
                content = f'<http://rdfs.org/sioc/ns#content> "{post.text}"'
                out.write(event(f"{EX}post{number}", post.second, author, content))
