"""Measures Millrace on each usable back end, beside other programs, and checks every answer.

It prints a report, and keeps it in --out with the plots and every run's time. Sections that are not run keep their
earlier findings there. Exits 1 where a section that was run gave a wrong answer or missed a target.
A full run takes about 30 minutes on two cores, and 10 GB of scratch space. It builds the program in build/, unless
MILLRACE_BIN names one.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import findings
import machine
import plots
import rivals
from findings import Findings
from jobs import FULL_EVENTS, ROOT, Bench
from record import record
from report import full_text
from sections import (
    Plan,
    instances,
    jelly,
    kb,
    latency,
    links,
    memory,
    network,
    parts,
    peers,
    scenarios,
    sequences,
    server,
    threads,
)

QUICK_EVENTS = 600
SECTIONS: dict[str, Callable[[Plan], Findings]] = {
    "peers": peers.run,
    "threads": threads.run,
    "jelly": jelly.run,
    "parts": parts.run,
    "network": network.run,
    "links": links.run,
    "server": server.run,
    "sequences": sequences.run,
    "instances": instances.run,
    "scenarios": scenarios.run,
    "kb": kb.run,
    "latency": latency.run,
    "memory": memory.run,
}


def say(text: str) -> None:
    print("==", text, file=sys.stderr, flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__, allow_abbrev=False)
    parser.add_argument("--millrace", type=Path, help=argparse.SUPPRESS)  # Without it, only the options are checked.
    parser.add_argument("--only", nargs="*", choices=SECTIONS, default=SECTIONS, help="the sections to run, if any")
    others = parser.add_mutually_exclusive_group()
    others.add_argument("--peers", nargs="+", choices=rivals.NAMES, default=rivals.NAMES, help="default: all")
    others.add_argument("--alone", action="store_true", help="no peers, so that Python is all that it needs")
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--events", type=int, default=FULL_EVENTS, help="targets are judged only at the default, 60000")
    size.add_argument("--quick", action="store_true", help="one small round, which checks the answers")
    parser.add_argument("--out", type=Path, help="the folder for the findings (default: benchmark/ beside the program)")
    parser.add_argument("--scratch", type=Path, help="the folder for the workloads (default: the temporary folder)")
    parser.add_argument("--record", action="store_true", help="write the findings into docs/ and README.md")
    args = parser.parse_args()
    if args.events < QUICK_EVENTS:
        parser.error(f"--events must be at least {QUICK_EVENTS}, or some jobs have no results")
    if args.millrace is None:
        parser.exit()
    args.events = QUICK_EVENTS if args.quick else args.events
    args.out = args.out or args.millrace.with_name("benchmark")
    return args


def run_sections(args: argparse.Namespace, work: Path) -> dict[str, Findings]:
    """Saves each section as it ends, and returns those too that are kept from earlier runs."""
    gpu_problem = machine.why_no_gpu(args.millrace.resolve())
    if gpu_problem:
        say(f"No GPU is measured: {gpu_problem}")
    backends = ("cpu",) if gpu_problem else ("cpu", "gpu")
    chosen = () if args.alone else tuple(args.peers)
    plan = Plan(Bench(args.millrace.resolve(), work), args.events, backends, chosen, args.quick)

    path = args.out / "findings.json"
    sections = findings.load(path)
    for name in (name for name in SECTIONS if name in args.only):
        say(f"Measuring {name}")
        start = time.monotonic()
        found = sections[name] = SECTIONS[name](plan)
        found.machine, found.events = machine.describe(gpu_problem), plan.events
        for target in found.targets if plan.events == FULL_EVENTS else ():
            target.judge()
        findings.save(sections, path)
        for output in work.glob("*.out"):
            output.unlink()  # Or the next section would share the machine with writing them to the disk.
        say(f"That took {time.monotonic() - start:.0f} s")
    return {name: sections[name] for name in SECTIONS if name in sections}


def why_not_recorded(sections: dict[str, Findings]) -> str | None:
    for name in SECTIONS:
        if name not in sections or sections[name].events != FULL_EVENTS:
            return f"the section {name} has not been run at {FULL_EVENTS:,} events"
        if not all(check.passed for check in sections[name].checks):
            return f"the section {name} has a wrong answer"
    return None


def main() -> None:
    args = parse_arguments()
    os.environ.pop("MILLRACE_EXACT_ALLOCATIONS", None)  # A setting for tests, which defeats the device's pool.
    args.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="millrace-bench-", dir=args.scratch) as work:
        sections = run_sections(args, Path(work).resolve())

    report = full_text(sections)
    print(report)
    (args.out / "report.md").write_text(report + "\n", encoding="utf-8")
    plots.write(sections, args.out / "plots")
    say(f"Wrote {args.out}")
    if args.record:
        if reason := why_not_recorded(sections):
            sys.exit(f"error: nothing is recorded, since {reason}")
        record(sections, ROOT)
    sys.exit(0 if all(sections[name].passed for name in args.only) else 1)


if __name__ == "__main__":
    main()
