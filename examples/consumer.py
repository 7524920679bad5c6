#!/usr/bin/env python3
"""Prints the rows of a SELECT query as a node publishes them, from a plain ZeroMQ SUB socket."""

import argparse
import json

import zmq


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("endpoint", help="the node's --out, such as tcp://127.0.0.1:5556")
    args = parser.parse_args()

    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.subscribe(b"")
        socket.connect(args.endpoint)
        # Each message is one evaluation: SPARQL's JSON results, with the time.
        while (message := socket.recv()) != b"#end":
            evaluation = json.loads(message)
            for row in evaluation["results"]["bindings"]:
                cells = [f"{name}={row[name]['value']}" for name in evaluation["head"]["vars"] if name in row]
                print(evaluation["time"], *cells, flush=True)


if __name__ == "__main__":
    main()
