"""The benchmark's findings, as data and as Markdown tables."""

from dataclasses import astuple, dataclass

from answers import Check
from latency import EVENTS_PER_SECOND, Latency
from targets import Target, megabytes


@dataclass
class Row:
    job: str
    program: str  # "rapper", or one of Millrace's back ends.
    seconds: float
    all_seconds: list[float]
    quads_per_second: float
    times_rapper: float
    peak_bytes: int
    latency_ms: Latency | None


@dataclass
class Report:
    hardware: dict[str, object]
    events: int
    rounds: int
    rows: list[Row]
    checks: list[Check]
    targets: list[Target]

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks) and all(t.passed is not False for t in self.targets)


VERDICTS = {True: "pass", False: "FAIL", None: "not judged"}


def table(header: list[str], rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def row_cells(row: Row) -> list[str]:
    speed = [f"{row.seconds:.3f}", f"{row.quads_per_second / 1e6:.2f}", f"{row.times_rapper:.1f}"]
    latency = ["", ""]
    if row.latency_ms:
        windows, *percentiles = astuple(row.latency_ms)
        latency = [" / ".join(f"{ms:.1f}" for ms in percentiles), str(windows)]
    return [row.job, row.program, *speed, megabytes(row.peak_bytes), *latency]


def target_cells(target: Target) -> list[str]:
    allowed = f"{target.least} to {target.most}" if target.least else f"at most {target.most}"
    return [target.name, target.detail, f"{target.ratio:.3f}", allowed, VERDICTS[target.passed]]


def check_table(checks: list[Check]) -> str:
    rows = [[check.job, check.against, check.detail, VERDICTS[check.passed]] for check in checks]
    return table(["job", "answers checked against", "outcome", "verdict"], rows)


def target_table(targets: list[Target]) -> str:
    return table(["target", "measured", "ratio", "allowed", "verdict"], [target_cells(target) for target in targets])


def render(report: Report) -> str:
    columns = ["job", "on", "seconds", "M quads/s", "x rapper", "peak", "latency p50 / p90 / p99 / max, ms", "windows"]
    sections = [
        "CPU: {cpu}, {cores} cores. GPU: {gpu}. rapper {rapper}.".format_map(report.hardware),
        f"{report.events:,} events; medians of {report.rounds} interleaved runs, from start to exit.\n"
        f"Latency is seen by a client, on a live feed of {EVENTS_PER_SECOND:,} events a second over loopback.",
        table(columns, [row_cells(row) for row in report.rows]),
        check_table(report.checks),
        target_table(report.targets),
    ]
    return "\n\n".join(sections)
