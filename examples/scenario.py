#!/usr/bin/env python3
"""Runs a worked scenario: generates its data, has Millrace answer, and compares that with Python's own answers.

It runs the program that MILLRACE_BIN names, or else the one in build/, or else the one on the path.
"""

import argparse
import csv
import importlib.util
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import home
import plates
import traffic

EXAMPLES = Path(__file__).resolve().parent
SCENARIOS = {"traffic": traffic.prepare, "plates": plates.prepare, "home": home.prepare}
ROWS_SHOWN = 3


def prepare(name: str, folder: Path, events: int, seed: int) -> None:
    if not (folder.exists() and folder.samefile(EXAMPLES / name)):
        if folder.exists() and any(folder.iterdir()):
            sys.exit(f"error: {folder} is not empty")
        shutil.copytree(EXAMPLES / name, folder, ignore=shutil.ignore_patterns("data", "__*"), dirs_exist_ok=True)
    for part in ("expected", "results"):
        (folder / "data" / part).mkdir(parents=True, exist_ok=True)
    for table, rows in SCENARIOS[name](folder / "data", events, seed).items():
        with (folder / "data/expected" / f"{table}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    print(f"Generated {events:,} events in {os.path.relpath(folder / 'data')}")


def run(folder: Path) -> None:
    built = EXAMPLES.parent / "build/millrace"
    program = shutil.which(os.environ.get("MILLRACE_BIN") or (built if built.exists() else "millrace"))
    if not program:
        sys.exit("error: Millrace was not found. Build it with scripts/demo, or set MILLRACE_BIN")
    files = sorted(path.name for path in folder.glob("*.toml"))
    print("$ millrace node", *files, flush=True)
    # An outside operator gets this Python, and so its packages.
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    done = subprocess.run([Path(program).absolute(), "node", *files], cwd=folder, env=os.environ | {"PATH": path})
    if done.returncode != 0:
        sys.exit(1)


def read_rows(table: Path) -> list[tuple[str, ...]]:
    with table.open(encoding="utf-8", newline="") as file:
        return [tuple(row) for row in csv.reader(file) if row[0] != "time"]


def agrees(expected: Path, results: Path) -> bool:
    wanted, found = Counter(read_rows(expected)), Counter(read_rows(results))
    print(f"\n{results.name}: {found.total():,} rows,", "as expected" if found == wanted else "NOT as expected")
    differences = [("missing: ", wanted - found), ("extra: ", found - wanted)]
    for label, rows in [("", found)] if found == wanted else differences:
        for row in list(rows)[:ROWS_SHOWN]:
            print(f"  {label}" + "  ".join(cell.rpartition("/")[2] for cell in row))
    return found == wanted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("scenario", choices=SCENARIOS)
    parser.add_argument("--events", type=int, default=100_000, help="how many to generate (default: 100000)")
    parser.add_argument("--seed", type=int, default=1, help="another one gives other data")
    parser.add_argument("--folder", type=Path, help="work in a copy of the scenario's folder, which is made there")
    parser.add_argument("--step", choices=("generate", "run"), help="only generate, or only run and compare")
    args = parser.parse_args()
    folder = args.folder or EXAMPLES / args.scenario
    if args.events < 1:
        parser.error("--events must be at least 1")
    if args.scenario == "home" and args.step != "generate" and not importlib.util.find_spec("clingo"):
        sys.exit(f"error: {sys.executable} has no clingo. See {EXAMPLES / 'home/README.md'}")

    if args.step != "run":
        prepare(args.scenario, folder, args.events, args.seed)
    if args.step != "generate":
        tables = sorted(folder.glob("data/expected/*.csv"))
        if not tables:
            sys.exit(f"error: no data has been generated in {folder}")
        run(folder)
        verdicts = [agrees(table, folder / "data/results" / table.name) for table in tables]
        sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"error: {error}")
