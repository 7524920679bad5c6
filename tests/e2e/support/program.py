"""Runs the program under test, to its end or in the background."""

import json
import os
import shlex
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
QUERIES = ROOT / "bench" / "queries"
TIMEOUT = int(os.environ.get("MILLRACE_TEST_TIMEOUT", "300"))  # Seconds. It only ends a test that hangs.


def unavailable(reason, required_by):
    """Skips the test, or fails it where the environment variable `required_by` is 1."""
    if os.environ.get(required_by) == "1":
        pytest.fail(f"{reason}, and {required_by} is set")
    pytest.skip(reason)


def wait_until(condition, what):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)


def proc_value(process, file, key):
    return next(
        int(line.split()[1])
        for line in Path(f"/proc/{process.pid}/{file}").read_text().splitlines()
        if line.startswith(key)
    )


@dataclass
class Outcome:
    out: bytes
    err: str
    stats: dict | None = None


@dataclass
class Background:
    process: subprocess.Popen
    folder: Path

    @property
    def out(self):
        return (self.folder / "stdout").read_bytes()

    @property
    def err(self):
        return (self.folder / "stderr").read_text(errors="replace")

    def wait_until(self, condition, what):
        def reached():
            running = self.process.poll() is None
            met = condition()
            assert met or running, f"the program ended before {what}:\n{self.err}"
            return met

        wait_until(reached, what)

    def finish(self, status=0):
        assert self.process.wait(TIMEOUT) == status, self.err
        return Outcome(self.out, self.err)


@dataclass(frozen=True)
class Program:
    binary: Path
    folder: Path  # The working folder.
    backend: str = "cpu"
    prefix: tuple = ()
    exact_allocations: bool = True  # Keeps the device's pool from hiding an overrun.

    def command(self, *args):
        return [str(word) for word in (*self.prefix, self.binary, *args)]

    @property
    def environment(self):
        environment = {name: value for name, value in os.environ.items() if name != "MILLRACE_EXACT_ALLOCATIONS"}
        return environment | ({"MILLRACE_EXACT_ALLOCATIONS": "1"} if self.exact_allocations else {})

    def launched_with(self, setting, value):
        """Adds the launcher's flag for "seed", "report", "memory" or "devices"; without one the test skips."""
        variable = f"MILLRACE_TEST_LAUNCHER_{setting.upper()}"
        if not self.prefix or variable not in os.environ:
            pytest.skip(f"needs MILLRACE_TEST_LAUNCHER and {variable}")
        flags = [word.replace("{}", str(value)) for word in shlex.split(os.environ[variable])]
        return replace(self, prefix=(*self.prefix, *flags))

    def seeded(self, seed):
        """Shuffles the device's order of work, where the launcher can."""
        can = self.prefix and "MILLRACE_TEST_LAUNCHER_SEED" in os.environ
        return self.launched_with("seed", seed) if can else self

    def call(self, *args, status=0, stdin=b"", stdout=subprocess.PIPE, cwd=None):
        command = self.command(*args)
        done = subprocess.run(
            command,
            input=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            cwd=cwd or self.folder,
            env=self.environment,
            timeout=TIMEOUT,
        )
        err = done.stderr.decode(errors="replace")
        assert done.returncode == status, f"{shlex.join(command)}\nexited {done.returncode}, not {status}:\n{err}"
        return Outcome(done.stdout, err)

    def run(self, *args, status=0, **options):
        """`millrace run` on this back end. A run that succeeds comes with its statistics."""
        stats = self.folder / "stats.json"
        stats.unlink(missing_ok=True)
        outcome = self.call("run", *args, "--backend", self.backend, "--stats", stats, status=status, **options)
        if status == 0:
            outcome.stats = json.loads(stats.read_text())
        return outcome

    def query(self, *args, **options):
        """`millrace query` on this back end."""
        return self.call("query", *args, "--backend", self.backend, **options)

    @contextmanager
    def start(self, *args, name="background", **streams):
        """The program in the background, with its output in files. It does not outlive the block."""
        folder = self.folder / name
        folder.mkdir(exist_ok=True)
        with (folder / "stdout").open("wb") as out, (folder / "stderr").open("wb") as err:
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err, **streams}
            process = subprocess.Popen(self.command(*args), cwd=self.folder, env=self.environment, **streams)
        background = Background(process, folder)
        with process:
            try:
                yield background
            finally:
                process.kill()
                print(f"{name} said: {background.err}")

    def start_node(self, *args, **options):
        return self.start("run", *args, "--backend", self.backend, **{"name": "node", **options})
