#!/usr/bin/env python3
"""Sends posts to a node that runs genres.rq, one event a message, from a plain ZeroMQ PUSH socket."""

import argparse
import itertools
import time
from datetime import UTC, datetime

import zmq

ARTISTS = ["MilesDavis", "NinaSimone", "Cartola", "ArethaFranklin"]
EVENT = """\
@prefix ex: <http://example.org/> .
@prefix prov: <http://www.w3.org/ns/prov#> .
@prefix schema: <http://schema.org/> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .

ex:event{n} prov:generatedAtTime "{now}"^^xsd:dateTime .
ex:event{n} {{ ex:post{n} schema:mentions ex:{artist} ; ex:likes {likes} . }}
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("endpoint", help="the node's --stream, such as tcp://127.0.0.1:5555")
    parser.add_argument("--posts", type=int, default=60, help="how many to send")
    parser.add_argument("--pause", type=float, default=0.5, help="seconds between two posts")
    args = parser.parse_args()

    # Leaving the context waits until every queued message has been sent.
    with zmq.Context() as context, context.socket(zmq.PUSH) as socket:
        socket.connect(args.endpoint)
        for n, artist in zip(range(args.posts), itertools.cycle(ARTISTS)):
            now = datetime.now(UTC).isoformat(timespec="milliseconds")
            socket.send_string(EVENT.format(n=n, now=now, artist=artist, likes=n % 10))
            time.sleep(args.pause)
        socket.send_string("#end")


if __name__ == "__main__":
    main()
