"""The benchmark checks answers and reports every figure. Its speeds are not judged here."""

import json
import shlex
import subprocess
import sys

from support.program import ROOT, TIMEOUT

JOBS = {"tweets-artists", "tweets-enrich", "tweets-genres", "sensors-rooms"}


def quick_benchmark(program, folder):
    findings = folder / "findings.json"
    options = ["--quick", "--millrace", program, "--json", findings, "--scratch", folder]
    command = [sys.executable, ROOT / "bench/benchmark.py", *options]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=2 * TIMEOUT)
    return done, json.loads(findings.read_text())


def test_a_quick_run_reports_everything(binary, tmp_path):
    done, findings = quick_benchmark(binary, tmp_path)
    assert done.returncode == 0, done.stdout
    assert findings["hardware"]["cpu"] in done.stdout
    assert {check["job"] for check in findings["checks"] if "Oxigraph" in check["against"]} == JOBS
    assert all(check["passed"] for check in findings["checks"])

    assert {row["job"] for row in findings["rows"] if row["program"] == "rapper"} == {"tweets", "sensors"}
    ours = [row for row in findings["rows"] if row["program"] == "cpu"]
    assert {row["job"] for row in ours} == JOBS
    for row in ours:
        assert min(row["seconds"], row["quads_per_second"], row["peak_bytes"]) > 0
        latency = row["latency_ms"]
        assert 0 < latency["p50"] <= latency["p90"] <= latency["p99"] <= latency["max"]
    assert [target["passed"] for target in findings["targets"]] == [None] * 4
    assert all(target["name"] in done.stdout for target in findings["targets"])


def test_wrong_answers_fail_it(binary, tmp_path):
    wrong = tmp_path / "wrong"
    wrong.write_text(
        f'#!/bin/sh\n[ "$1" != run ] || set -- "$@" --window-closed left\nexec {shlex.quote(str(binary))} "$@"\n'
    )
    wrong.chmod(0o755)
    done, findings = quick_benchmark(wrong, tmp_path)
    assert done.returncode == 1
    assert "sensors-rooms" in {check["job"] for check in findings["checks"] if not check["passed"]}
    assert "FAIL" in done.stdout


def test_a_quick_run_on_sliding_windows_reports_every_target(binary, tmp_path):
    command = [sys.executable, ROOT / "bench/sliding.py", "--quick", "--millrace", binary, "--scratch", tmp_path]
    report = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=TIMEOUT, check=True).stdout
    assert (report.count("same bytes"), report.count("not judged")) == (2, 10)
