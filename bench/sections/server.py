"""Jobs posted to `millrace serve`, beside the same ones run from a file."""

from functools import partial

from answers import same_answers, same_bytes
from findings import Findings, Table
from jobs import ENRICH, ROOMS
from report import rounded
from sections import Plan
from served import posts_of, through_server

ROUNDS = 3
WAYS = {"posts": (), "posts, with `--state`": ("--state=state",)}


def run(plan: Plan) -> Findings:
    table = Table(["Job", "From", "Seconds", "Events a second"])
    findings = Findings([table])
    for job in (ENRICH, ROOMS):
        workload = plan.workload(job)
        posts = list(posts_of(*workload.streams))
        from_file = (job.name, "a file")
        commands = plan.command(from_file, job, workload, "--backend=cpu")
        for way, options in WAYS.items():
            output = plan.output((job.name, way))
            commands[job.name, way] = partial(
                through_server, plan.bench, job, workload, posts, output, "--backend=cpu", *options
            )
        timed = plan.time(commands, ROUNDS, findings)
        events = timed[from_file].samples[0].stats["events"]
        for name, series in timed.items():
            rate = float(f"{events / series.seconds:.3g}")
            table.rows.append([f"`{job.name}`", name[1], rounded(series.seconds), f"{rate:,.0f}"])
            if name == from_file:
                continue
            # The server gives the blank nodes of each post labels of their own.
            compared = (f"itself from {name[1]}", plan.output(from_file), plan.output(name))
            findings.checks.append(same_answers(job, *compared) if job.constructs else same_bytes(job.name, *compared))
    return findings
