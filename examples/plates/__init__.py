"""Number plate cameras: vehicles of interest, their routes, and their possible meetings."""

from pathlib import Path

from world import Row

from plates import expect, generate


def prepare(data: Path, events: int, seed: int) -> dict[str, list[Row]]:
    roads = generate.Roads(events, seed)
    roads.write(data)
    return {"routes": expect.routes(roads), "meetings": expect.meetings(roads)}
