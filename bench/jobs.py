"""The benchmark's queries, and the generated workloads that they run on."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

QUERIES = Path(__file__).resolve().parent / "queries"
FULL_EVENTS = 60_000


@dataclass(frozen=True)
class Job:
    name: str
    workload: str
    # The results on FULL_EVENTS events with seed 1, as another engine counts them.
    full_size_results: int | None = None
    # The n of [RANGE TRIPLES n]; None for a time window.
    window_triples: int | None = None

    @property
    def query(self) -> Path:
        return QUERIES / f"{self.name}.rq"


ENRICH = Job("tweets-enrich", "tweets", full_size_results=220_391, window_triples=1000)  # Apache Jena
ROOMS = Job("sensors-rooms", "sensors")
JOBS = [
    ENRICH,
    Job("tweets-artists", "tweets", full_size_results=60_078, window_triples=1000),  # Apache Jena
    Job("tweets-genres", "tweets", full_size_results=8_070),  # DuckDB
    ROOMS,
]


@dataclass(frozen=True)
class Workload:
    kb: Path
    stream: Path

    @property
    def options(self) -> list[str | Path]:
        return ["--kb", self.kb, "--stream", self.stream]


@dataclass(frozen=True)
class Bench:
    """The program under test, and a scratch folder."""

    millrace: Path
    work: Path

    def workload(self, name: str, events: int, unrelated: int = 0) -> Workload:
        folder = self.work / f"{name}-{events}-{unrelated}"
        if not folder.exists():
            options = ["--events", str(events), "--unrelated", str(unrelated), "--seed", "1"]
            subprocess.run([self.millrace, "generate", name, folder, *options], check=True, stdout=subprocess.DEVNULL)
        return Workload(folder / "kb.nt", folder / "stream.nq")
