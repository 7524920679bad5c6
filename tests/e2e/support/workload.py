"""A generated stream and knowledge base."""

from dataclasses import dataclass
from pathlib import Path

from support.program import QUERIES


@dataclass(frozen=True)
class Workload:
    kb: Path
    stream: Path

    def job(self, query):
        """The arguments that run one of the benchmark's queries."""
        return (QUERIES / f"{query}.rq", "--kb", self.kb, "--stream", self.stream)

    def events(self):
        """Each event's lines of N-Quads, its timestamp first."""
        events = []
        for line in self.stream.read_bytes().decode().splitlines(keepends=True):
            if "#generatedAtTime>" in line:
                events.append([])
            events[-1].append(line)
        return events
