"""A home's sensors, the activities that they show, and who does them."""

from pathlib import Path

from world import Row

from home import expect, generate


def prepare(data: Path, events: int, seed: int) -> dict[str, list[Row]]:
    readings = generate.readings(events, seed)
    generate.write(readings, data)
    activities = expect.activities(readings)
    return {"activities": expect.activity_rows(activities), "diary": expect.diary(activities)}
