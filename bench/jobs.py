"""The benchmark's queries, and the workloads that they run on."""

import importlib.util
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import orders
import payments

ROOT = Path(__file__).resolve().parent.parent
QUERIES = ROOT / "bench" / "queries"
PEERS = ROOT / "bench" / "peers"
FULL_EVENTS = 60_000
CITY_SERVICES = "http://www.insight-centre.org/dataset/SampleEventService#"
CITY_REPOSITORY = "http://127.0.0.1:9000/WebGlCity/RDF/SensorRepository.rdf"  # Only a name: nothing is fetched.
CITY_SENSORS = ("AarhusTrafficData182955", "AarhusTrafficData158505")


@dataclass(frozen=True)
class Window:
    """What a query's window clause says, for the programs that cannot read it: a number of triples, or two times."""

    triples: int = 0
    range_ms: int = 0
    step_ms: int = 0


@dataclass(frozen=True)
class Job:
    name: str
    workload: str
    window: Window = Window()
    options: tuple[str, ...] = ()
    constructs: bool = False

    @property
    def query(self) -> Path:
        if self.workload == "citybench":
            return city_data() / "csparql_query" / f"{self.name.removeprefix('citybench-').upper()}.txt"
        return QUERIES / f"{self.name}.rq"


ENRICH = Job("tweets-enrich", "tweets", Window(triples=1000), constructs=True)
ARTISTS = Job("tweets-artists", "tweets", Window(triples=1000), constructs=True)
GENRES = Job("tweets-genres", "tweets", Window(range_ms=10_000, step_ms=10_000))
ROOMS = Job("sensors-rooms", "sensors", Window(range_ms=60_000, step_ms=1000))
IMPACT = Job("posts-impact", "posts", Window(range_ms=100_000, step_ms=2000), ("--entail", "owl-rl"))
TRAFFIC = Job("citybench-q1", "citybench", Window(range_ms=3000, step_ms=1000))
RINGS = Job("payments-rings", "payments", Window(range_ms=10_000, step_ms=10_000))
JOBS = [ENRICH, ARTISTS, GENRES, ROOMS, IMPACT, TRAFFIC, RINGS]


def city_data() -> Path:
    return Path(os.environ["MILLRACE_DATA"], "citybench").resolve()


def why_not(job: Job) -> str | None:
    """The reason that this job's workload cannot be made here."""
    if job.workload != "citybench":
        return None
    if "MILLRACE_DATA" not in os.environ or not city_data().is_dir():
        return "MILLRACE_DATA does not name a folder that has citybench/"
    return None if importlib.util.find_spec("pyoxigraph") else "converting its data needs pyoxigraph"


@dataclass(frozen=True)
class Workload:
    kb: Path
    streams: tuple[Path, ...]

    @property
    def options(self) -> list[str | Path]:
        return ["--kb", self.kb, "--stream", *self.streams]

    @cached_property
    def quads(self) -> int:
        count = 0
        for stream in self.streams:
            with stream.open("rb") as file:
                while block := file.read(1 << 20):
                    count += block.count(b"\n")
        return count


class CityWorkload(Workload):
    """CityBench's queries name their KB and their streams."""

    @property
    def options(self) -> list[str | Path]:
        streams = [f"--stream={CITY_SERVICES}{stream.stem}={stream}" for stream in self.streams]
        return ["--graph", f"{CITY_REPOSITORY}={self.kb}", *streams]


@dataclass(frozen=True)
class Bench:
    """The program under test, and a scratch folder."""

    millrace: Path
    work: Path

    def workload(self, name: str, events: int, unrelated: int = 0) -> Workload:
        folder = self.work / f"{name}-{events}-{unrelated}"
        if not folder.exists():
            self._generate(name, folder, events, unrelated)
            write_back(folder)
        if name == "citybench":
            return CityWorkload(folder / "kb.nt", tuple(folder / f"{sensor}.nq" for sensor in CITY_SENSORS))
        return Workload(folder / "kb.nt", (folder / "stream.nq",))

    def _generate(self, name: str, folder: Path, events: int, unrelated: int) -> None:
        if name == "payments":
            payments.generate(folder, events)
        elif name == "orders":
            orders.generate(folder, events)
        elif name == "citybench":
            options = ["--rows", str(events // len(CITY_SENSORS)), "--loop", "--kb", "--sensors", *CITY_SENSORS]
            subprocess.run([sys.executable, ROOT / "tools/citybench.py", city_data(), folder, *options], check=True)
        else:
            options = ["--events", str(events), "--unrelated", str(unrelated), "--seed", "1"]
            subprocess.run([self.millrace, "generate", name, folder, *options], check=True, stdout=subprocess.DEVNULL)


def write_back(folder: Path) -> None:
    """Waits for new files to reach the disk, or the first timed runs would share the machine with that."""
    for path in filter(Path.is_file, folder.iterdir()):
        with path.open("rb") as file:
            os.fsync(file.fileno())
