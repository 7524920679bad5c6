"""Runs a job in brief slices, so that checkpoints and signals fall inside work that takes only milliseconds."""

import os
import shutil
import signal
import time

import pytest

from support.program import TIMEOUT, proc_value

SLICE_SECONDS, PAUSE_SECONDS = 0.0002, 0.003

# A checkpoint that a pause has drawn out puts the next one off by many times as long. This outlasts that.
REST_SECONDS = 0.25


def start(program, job):
    """At a low priority, or on a busy machine the job would run on while the test waits for a core."""
    return program.start_node(*job, "--checkpoint-every", "1ms", preexec_fn=lambda: os.nice(10))


def freeze(process):
    """Says whether it was still running."""
    process.send_signal(signal.SIGSTOP)
    changes = os.WSTOPPED | os.WEXITED | os.WNOWAIT
    return process.returncode is None and os.waitid(os.P_PID, process.pid, changes).si_code == os.CLD_STOPPED


def run_slices(node, condition=lambda: False):
    """Says whether the condition came to hold before the process ended. If so, the process is left frozen."""
    deadline = time.monotonic() + TIMEOUT
    while freeze(node.process):
        time.sleep(PAUSE_SECONDS)
        if condition():
            return True
        assert time.monotonic() < deadline, f"the job does not end:\n{node.err}"
        node.process.send_signal(signal.SIGCONT)
        time.sleep(SLICE_SECONDS)
    return False


def run_slowly(program, *job, status=0):
    with start(program, job) as node:
        run_slices(node)
        return node.finish(status)


def run_to_checkpoint(node, checkpoint):
    before = checkpoint.exists() and checkpoint.read_bytes()
    return run_slices(node, lambda: checkpoint.exists() and checkpoint.read_bytes() != before)


def run_through(node, size):
    """Until the process has read so many more bytes."""
    goal = proc_value(node.process, "io", "rchar") + size
    return run_slices(node, lambda: proc_value(node.process, "io", "rchar") >= goal)


def interrupt(program, job, signal_number):
    """Sends the signal a tenth of the stream further on. Says whether the job lasted till then."""
    tenth = (program.folder / job[job.index("--stream") + 1]).stat().st_size // 10
    checkpoint = program.folder / "state/checkpoint"
    with start(program, job) as node:
        # What is read before the run's first checkpoint is not the stream.
        is_midway = run_to_checkpoint(node, checkpoint) and run_through(node, tenth)
        if is_midway and signal_number == signal.SIGKILL:  # A stop takes a checkpoint of its own.
            time.sleep(REST_SECONDS)
            is_midway = run_to_checkpoint(node, checkpoint)
        if is_midway:
            node.process.send_signal(signal_number)
            node.process.send_signal(signal.SIGCONT)
        assert node.process.wait(TIMEOUT) in (0, -signal.SIGKILL), node.err
        return node.process.returncode != 0 or "stopped" in node.err


def attempts(program):
    """A job can outrun the slices while a thread of it waits for a busy disk. It is then run afresh."""
    for _ in range(20):
        shutil.rmtree(program.folder / "state", ignore_errors=True)
        yield
    pytest.fail("the job was never resumed midway")


def interrupted_runs(program, *job, out, events, signal_number=signal.SIGKILL):
    """Interrupts a job over so many events twice, runs it to its end, and yields for its files to be checked."""
    job = (*job, "--out", out, "--state", "state", "--threads", 2)  # More threads read further ahead.
    output = program.folder / out
    for _ in attempts(program):
        was_interrupted = all(interrupt(program, job, signal_number) for _ in range(2))
        written = output.read_bytes()
        if is_torn := was_interrupted and signal_number == signal.SIGKILL:
            output.write_bytes(written + b"half of a result that no checkpoint has")
        last = program.run(*job)
        if is_torn and "has finished already" in last.err:  # A finished job does not cut its file back.
            output.write_bytes(written)
        yield
        if was_interrupted and 0 < last.stats["events"] < events:
            return
