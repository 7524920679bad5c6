#!/usr/bin/env python3
"""Takes the README's picture of the console: a small network on a real server, which is fed as the browser watches.

It needs Debian's chromium and chromium-driver, and looks best with fonts-inter and fonts-jetbrains-mono.
"""

import argparse
import math
import random
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from http.client import HTTPConnection
from pathlib import Path

import browser

ROOT = Path(__file__).resolve().parents[1]
PREFIXES = "PREFIX : <http://example.org/>\n"
ROOMS = {"lab": 23, "hall": 19, "attic": 26}
READINGS_A_SECOND = 120
SECONDS_BEFORE = 120
SECONDS_WATCHED = 7
QUERIES = {
    "warmth": """
SELECT ?room (AVG(?degrees) AS ?mean)
             (MAX(?degrees) AS ?peak)
FROM NAMED WINDOW :recent
  ON <readings> [RANGE PT5S STEP PT1S]
WHERE {
  WINDOW :recent { ?room :degrees ?degrees }
}
GROUP BY ?room
ORDER BY DESC(?mean)""",
    "too-warm": """REGISTER STREAM <alerts> AS
CONSTRUCT { ?room :degrees ?degrees } FROM STREAM <readings> [ITEM 1]
WHERE { ?room :degrees ?degrees FILTER (?degrees > 25) }""",
    "locked-in": """SELECT DISTINCT ?room
FROM STREAM <alerts> [RANGE 5s STEP 1s] FROM STREAM <doors> [RANGE 5s STEP 1s]
WHERE { ?room :degrees ?degrees ; :door :locked }""",
}


@contextmanager
def server(binary: Path) -> Iterator[str]:
    """Gives its host and port."""
    with subprocess.Popen([binary, "serve", "--http", "127.0.0.1:0"], stderr=subprocess.PIPE, text=True) as process:
        try:
            addresses = (re.search(r"listening at http://([^/\s]+)", line) for line in process.stderr or ())
            yield next(found[1] for found in addresses if found)
        finally:
            process.terminate()


def send(connection: HTTPConnection, method: str, path: str, body: str = "") -> None:
    kind = "application/trig" if method == "POST" else "application/sparql-query"
    connection.request(method, path, body and PREFIXES + body, {"Content-Type": kind})
    response = connection.getresponse()
    reply = response.read().decode()
    if response.status >= 300:
        raise SystemExit(f"{method} {path}: {reply}")


def event(moment: float, triple: str) -> str:
    stamp = datetime.fromtimestamp(moment, UTC).isoformat()
    name = f"<urn:example:{stamp}>"
    return f'{name} <http://www.w3.org/ns/prov#generatedAtTime> "{stamp}" . {name} {{ {triple} }}\n'


def feed(connection: HTTPConnection, start: int, second: int) -> None:
    """Posts one second of both streams."""
    chance = random.Random(second)
    readings, doors = "", ""
    for i in range(READINGS_A_SECOND):
        room, usual = chance.choice(list(ROOMS.items()))
        degrees = usual + 1.5 * math.sin(second / usual * 2 + usual) + chance.gauss(0, 1)
        readings += event(start + second + i / READINGS_A_SECOND, f":{room} :degrees {degrees:.1f}")
    for i, room in enumerate(ROOMS):
        doors += event(start + second + i / len(ROOMS), f":{room} :door :{chance.choice(['locked', 'open'])}")
    send(connection, "POST", "/streams/readings", readings)
    send(connection, "POST", "/streams/doors", doors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "build" / "millrace")
    parser.add_argument("--out", type=Path, default=ROOT / "docs" / "plots" / "console.png")
    arguments = parser.parse_args()

    with server(arguments.binary) as address, browser.chromium() as driver:
        connection = HTTPConnection(address)
        for stream in ("readings", "doors"):
            send(connection, "PUT", f"/streams/{stream}")
        for name, text in QUERIES.items():
            send(connection, "PUT", f"/queries/{name}", text)
        start = int(time.time()) - SECONDS_BEFORE
        for second in range(SECONDS_BEFORE):
            feed(connection, start, second)

        browser.set_screen(driver, 1120, 900, scale=1.25)
        driver.execute_cdp_cmd("Emulation.setScrollbarsHidden", {"hidden": True})
        driver.get(f"http://{address}/#/query/warmth")
        for second in range(SECONDS_BEFORE, SECONDS_BEFORE + SECONDS_WATCHED):
            feed(connection, start, second)
            time.sleep(1)
        browser.set_screen(driver, 1120, int(driver.find_element("tag name", "body").rect["height"]), scale=1.25)
        arguments.out.write_bytes(driver.get_screenshot_as_png())


if __name__ == "__main__":
    main()
