"""An outside operator: gives each window's activities to clingo, and answers with what holds in every best model."""

import re
import sys
from datetime import datetime
from pathlib import Path

import clingo

EX = "http://example.org/"
PROGRAM = Path(__file__).with_suffix(".lp").read_text(encoding="utf-8")
# Millrace writes N-Quads in one spelling, so two patterns are parser enough.
TIME = re.compile(r'(\S+) <http://www.w3.org/ns/prov#generatedAtTime> "(.*?)"')
HOSTS = re.compile(rf"<{EX}(\w+)> <{EX}hosts> <{EX}(\w+)> (\S+) \.")


def facts_of(window: str) -> str:
    minutes = {name: int(datetime.fromisoformat(time).timestamp()) // 60 for name, time in TIME.findall(window)}
    return "".join(f'hosts("{room}", "{what}", {minutes[name]}).' for room, what, name in HOSTS.findall(window))


def certain(facts: str) -> list[clingo.Symbol]:
    control = clingo.Control(["--opt-mode=optN", "--enum-mode=cautious", "--models=0"])
    control.add(PROGRAM + facts)
    control.ground()
    atoms: list[clingo.Symbol] = []
    with control.solve(yield_=True) as models:
        for model in models:  # Each one narrows down the last.
            atoms = list(model.symbols(shown=True))
    return atoms


def main() -> None:
    lines: list[str] = []
    for line in sys.stdin:
        if line != "#end\n":
            lines.append(line)
            continue
        for atom in certain(facts_of("".join(lines))):
            person, room, activity = (part.string for part in atom.arguments[:3])
            print(f"[] <{EX}by> <{EX}{person}> ; <{EX}in> <{EX}{room}> ; <{EX}of> <{EX}{activity}> .")
        print("#end", flush=True)
        lines.clear()


if __name__ == "__main__":
    main()
