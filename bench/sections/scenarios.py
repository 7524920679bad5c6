"""The worked scenarios of examples/, on longer streams. The step that clingo makes is timed by itself."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

from answers import same_rows
from findings import Findings, Table, Target
from jobs import FULL_EVENTS, ROOT, write_back
from report import megabytes, rounded
from sections import Commands, Plan
from timing import Sample, measure

ROUNDS = 3
EVENTS = 500_000
FEWEST_EVENTS = 20_000  # A shorter stream may have no meeting, and nothing that anybody certainly did.
WANTED_A_SECOND = 100_000


class Part(NamedTuple):
    title: str
    file: str
    tables: tuple[str, ...]
    is_clingo: bool = False


SCENARIOS = {
    "traffic": [Part("`traffic`", "network.toml", ("witnesses",))],
    "plates": [Part("`plates`", "network.toml", ("routes", "meetings"))],
    "home": [
        Part("`home`, readings to activities", "activities.toml", ("activities",)),
        Part("`home`, activities through clingo", "diary.toml", ("diary",), is_clingo=True),
    ],
}


def generate(name: str, folder: Path, events: int) -> None:
    command = [sys.executable, str(ROOT / "examples/scenario.py"), name, "--step=generate", f"--events={events}"]
    subprocess.run([*command, "--folder", folder], check=True, stdout=subprocess.DEVNULL)
    write_back(folder / "data")


def run_part(plan: Plan, folder: Path, part: Part, backend: str) -> Sample:
    stats = plan.bench.work / "stats.json"
    command: list[str | Path] = [plan.bench.millrace, "node", folder / part.file, f"--backend={backend}"]
    if part.is_clingo:
        path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
        recorded = f"--stream=:activities={folder / 'data/results/activities.nq'}"
        command = ["/usr/bin/env", f"PATH={path}", *command, recorded]
    sample = measure(plan.bench, [*command, "--stats", stats], plan.output(("scenario",)))
    sample.stats = json.loads(stats.read_text())
    sample.peak_bytes = sample.peak_bytes or sample.stats["peak_memory_bytes"]
    return sample


def time_part(plan: Plan, folder: Path, part: Part, backend: str, findings: Findings) -> None:
    name = (part.title, backend)
    commands: Commands = {name: partial(run_part, plan, folder, part, backend)}
    series = plan.time(commands, ROUNDS, findings)[name]
    events = series.samples[0].stats["events"]
    rate = events / series.seconds
    times = [rounded(series.seconds), rounded(series.cpu_seconds), f"{float(f'{rate:.3g}'):,.0f}"]
    findings.tables[0].rows.append([part.title, backend.upper(), f"{events:,}", *times, megabytes(series.peak_bytes)])
    for table in part.tables:
        expected, found = (folder / "data" / kind / f"{table}.csv" for kind in ("expected", "results"))
        findings.checks.append(same_rows(f"{folder.name}: {table}", f"plain Python ({backend})", expected, found))
    if backend == "cpu" and not part.is_clingo:
        title, sides = f"{part.title}: events a second over {WANTED_A_SECOND:,}", f"{events:,} in {times[0]} s"
        findings.targets.append(Target(title, sides, rate / WANTED_A_SECOND, least=1))


def run(plan: Plan) -> Findings:
    table = Table(["Scenario", "Back end", "Events", "Seconds", "CPU seconds", "Events a second", "Peak memory"])
    findings = Findings([table])
    for name, parts in SCENARIOS.items():
        folder = plan.bench.work / name
        generate(name, folder, max(plan.events * EVENTS // FULL_EVENTS, FEWEST_EVENTS))
        for part in parts:
            if part.is_clingo and not importlib.util.find_spec("clingo"):
                findings.notes.append(f"Skipped {part.title}: Python has no clingo.")
                continue
            for backend in plan.backends:
                time_part(plan, folder, part, backend, findings)
        shutil.rmtree(folder)
    return findings
