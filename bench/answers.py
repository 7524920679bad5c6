"""Checks that what is being timed is right."""

import filecmp
import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from jobs import FULL_EVENTS, Bench, Job
from timing import run_job

TOOLS = Path(__file__).resolve().parent.parent / "tools"
REFERENCE_EVENTS = 1_500


@dataclass
class Check:
    job: str
    against: str
    passed: bool
    detail: str


def count_results(output: Path) -> int:
    """Rows of JSON Lines, or triples of N-Quads less the events' timestamps."""
    with output.open("rb") as file:
        if file.peek(1).startswith(b"{"):
            return sum(len(json.loads(line)["results"]["bindings"]) for line in file)
        return sum(b"<http://www.w3.org/ns/prov#generatedAtTime>" not in line for line in file)


def against_reference(bench: Bench, job: Job, backends: list[str]) -> Iterator[Check]:
    workload = bench.workload(job.workload, REFERENCE_EVENTS)
    expected, found = bench.work / "expected.out", bench.work / "found.out"
    with expected.open("wb") as out:
        subprocess.run([sys.executable, TOOLS / "reference.py", job.query, *workload.options], stdout=out, check=True)
    for backend in backends:
        run_job(bench, job, workload, found, "--backend", backend)
        verdict = subprocess.run(
            [sys.executable, TOOLS / "compare.py", expected, found], capture_output=True, text=True
        )
        against = f"Oxigraph on {REFERENCE_EVENTS:,} events ({backend})"
        yield Check(job.name, against, verdict.returncode == 0, (verdict.stdout + verdict.stderr).strip())


def same_bytes(job: Job, against: str, expected: Path, found: Path) -> Check:
    same = filecmp.cmp(expected, found, shallow=False)
    return Check(job.name, against, same, "same bytes" if same else "the outputs differ")


def of_timed_runs(bench: Bench, job: Job, events: int, outputs: dict[str, Path]) -> Iterator[Check]:
    """`outputs` holds each back end's results on `events` events."""
    single = bench.work / "single.out"
    run_job(bench, job, bench.workload(job.workload, events), single, "--backend", "cpu", "--threads", "1")
    for backend, output in outputs.items():
        yield same_bytes(job, f"one CPU thread on {events:,} events ({backend})", single, output)
    if events == FULL_EVENTS and job.full_size_results is not None:
        found = count_results(single)
        detail = f"{found:,} results, {job.full_size_results:,} expected"
        yield Check(job.name, "another engine's count", found == job.full_size_results, detail)
