"""The project's targets on the CPU back end."""

from dataclasses import dataclass
from functools import partial

from answers import Check, same_bytes
from jobs import ENRICH, Bench
from timing import Series, interleave, run_job


@dataclass
class Target:
    name: str
    detail: str
    ratio: float
    least: float
    most: float
    passed: bool | None = None  # None where the run was too small to judge.

    def judge(self) -> None:
        self.passed = self.least <= self.ratio <= self.most


def megabytes(count: float) -> str:
    return f"{count / 1e6:,.0f} MB"


def speed_and_size(enrich: Series, rapper: Series) -> list[Target]:
    times = f"{enrich.seconds:.3f} s against {rapper.seconds:.3f} s"
    return [
        Target("whole job in a fifth of rapper's parse", times, enrich.seconds / rapper.seconds, 0, 0.2),
        Target("peak memory under 300 MB", megabytes(enrich.peak_bytes), enrich.peak_bytes / 300e6, 0, 1),
    ]


def flat_memory(bench: Bench, events: int, enrich: Series, rounds: int) -> Target:
    workload = bench.workload("tweets", 10 * events)
    run = partial(run_job, bench, ENRICH, workload, bench.work / "long.out", "--backend", "cpu")
    long = Series([run() for _ in range(rounds)])
    workload.stream.unlink()
    detail = f"{megabytes(long.peak_bytes)} against {megabytes(enrich.peak_bytes)}"
    return Target("peak memory on ten times the stream", detail, long.peak_bytes / enrich.peak_bytes, 0, 1.1)


def unrelated_facts(bench: Bench, events: int, unrelated: int, rounds: int) -> tuple[Target, Check]:
    workloads = {"plain": bench.workload("tweets", events), "padded": bench.workload("tweets", events, unrelated)}
    commands = {
        name: partial(run_job, bench, ENRICH, workload, bench.work / f"{name}.out", "--backend", "cpu")
        for name, workload in workloads.items()
    }
    plain, padded = (series.seconds_after_loading for series in interleave(commands, rounds).values())
    facts = f"{unrelated:,} unrelated facts"
    return (
        Target(f"time after loading, with {facts}", f"{padded:.3f} s against {plain:.3f} s", padded / plain, 0.9, 1.1),
        same_bytes(ENRICH, f"itself with {facts}", bench.work / "plain.out", bench.work / "padded.out"),
    )
