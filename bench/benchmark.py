"""Checks Millrace's answers, then measures its throughput, latency and memory beside rapper's parse of the same stream.

Exits 1 where an answer is wrong or a target is missed. A full run needs 5 GB of scratch space.
"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import answers
import machine
import targets
from jobs import ENRICH, FULL_EVENTS, JOBS, Bench, Job
from latency import Latency, measure_latency
from report import Report, Row, render
from timing import Sample, Series, interleave, run_job, run_rapper


@dataclass
class Size:
    events: int
    live_events: int
    unrelated: int
    rounds: int
    judged: bool


FULL = Size(events=FULL_EVENTS, live_events=30_000, unrelated=1_300_000, rounds=5, judged=True)
QUICK = Size(events=1_500, live_events=3_000, unrelated=10_000, rounds=1, judged=False)
WORKLOADS = list(dict.fromkeys(job.workload for job in JOBS))


def say(text: str) -> None:
    print("==", text, file=sys.stderr, flush=True)


def output_path(bench: Bench, job: Job, backend: str) -> Path:
    return bench.work / f"{job.name}-{backend}.out"


def time_jobs(bench: Bench, backends: list[str], size: Size) -> dict[str, Series]:
    """The series are named "WORKLOAD rapper" and "JOB BACKEND"."""
    commands: dict[str, Callable[[], Sample]] = {}
    for job in JOBS:
        workload = bench.workload(job.workload, size.events)
        commands[f"{job.workload} rapper"] = partial(run_rapper, bench, workload)
        for backend in backends:
            output = output_path(bench, job, backend)
            commands[f"{job.name} {backend}"] = partial(run_job, bench, job, workload, output, "--backend", backend)
    return interleave(commands, size.rounds)


def make_rows(bench: Bench, backends: list[str], size: Size, timed: dict[str, Series]) -> list[Row]:
    def row(name: str, program: str, quads: int, rapper: Series, latency: Latency | None) -> Row:
        series = timed[f"{name} {program}"]
        seconds, each = series.seconds, [sample.seconds for sample in series.samples]
        return Row(name, program, seconds, each, quads / seconds, rapper.seconds / seconds, series.peak_bytes, latency)

    rows = []
    for name in WORKLOADS:
        with bench.workload(name, size.events).stream.open("rb") as stream:
            quads = sum(1 for _ in stream)
        rapper, live = timed[f"{name} rapper"], bench.workload(name, size.live_events)
        rows.append(row(name, "rapper", quads, rapper, None))
        for job in (job for job in JOBS if job.workload == name):
            rows += [row(job.name, on, quads, rapper, measure_latency(bench, job, live, on)) for on in backends]
    return rows


def run(bench: Bench, size: Size) -> Report:
    gpu_problem = machine.why_no_gpu(bench.millrace)
    backends = ["cpu"] if gpu_problem else ["cpu", "gpu"]

    say("Checking answers against the reference")
    checks = [check for job in JOBS for check in answers.against_reference(bench, job, backends)]
    say("Measuring throughput")
    timed = time_jobs(bench, backends, size)
    for job in JOBS:
        checks += answers.of_timed_runs(bench, job, size.events, {on: output_path(bench, job, on) for on in backends})
    say("Measuring latency")
    rows = make_rows(bench, backends, size, timed)

    say("Measuring a larger knowledge base and a longer stream")
    enrich = timed[f"{ENRICH.name} cpu"]
    # Two short times are compared here, so their medians need more runs.
    unrelated, unchanged = targets.unrelated_facts(bench, size.events, size.unrelated, 3 * size.rounds)
    flat = targets.flat_memory(bench, size.events, enrich, min(size.rounds, 3))
    measured = [*targets.speed_and_size(enrich, timed["tweets rapper"]), flat, unrelated]
    if size.judged:
        for target in measured:
            target.judge()
    return Report(machine.describe(gpu_problem), size.events, size.rounds, rows, [*checks, unchanged], measured)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--millrace", type=Path, required=True, help="the program to measure")
    parser.add_argument("--json", type=Path, help="where the findings go (default: benchmark.json beside the program)")
    parser.add_argument("--scratch", type=Path, help="the folder for the workloads (default: the temporary folder)")
    parser.add_argument("--quick", action="store_true", help="small sizes: checks the answers, and judges no target")
    args = parser.parse_args()

    os.environ.pop("MILLRACE_EXACT_ALLOCATIONS", None)  # A setting for tests, which defeats the device's pool.
    with tempfile.TemporaryDirectory(prefix="millrace-bench-", dir=args.scratch) as work:
        report = run(Bench(args.millrace.resolve(), Path(work)), QUICK if args.quick else FULL)
    print(render(report))
    findings = args.json or args.millrace.with_name("benchmark.json")
    findings.write_text(json.dumps({**asdict(report), "passed": report.passed}, indent=2) + "\n")
    say(f"Wrote {findings}")
    sys.exit(0 if report.passed else 1)


if __name__ == "__main__":
    main()
