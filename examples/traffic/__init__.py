"""Traffic incidents, and the posts that are near them."""

from pathlib import Path

from world import Row

from traffic import expect, generate


def prepare(data: Path, events: int, seed: int) -> dict[str, list[Row]]:
    city = generate.City(events, seed)
    city.write(data)
    return {"witnesses": expect.witnesses(city)}
