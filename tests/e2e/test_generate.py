"""`millrace generate` writes the bytes of tools/workloads.py."""

import subprocess
import sys

import pytest

from support.answers import assert_same_bytes
from support.program import ROOT, TIMEOUT


@pytest.mark.parametrize(
    "args",
    [
        "tweets --events 2000",
        "tweets --events 50 --unrelated 1000 --seed 5000000000",
        "sensors --events 5000 --seed 2",
        "posts --events 5000 --unrelated 7 --seed 0",
    ],
)
def test_same_bytes_as_the_python_generator(millrace, args):
    name, *options = args.split()
    python, native = millrace.folder / "python", millrace.folder / "new" / "folder"
    subprocess.run([sys.executable, ROOT / "tools/workloads.py", name, python, *options], check=True, timeout=TIMEOUT)
    millrace.call("generate", name, native, *options)
    for file in ("kb.nt", "stream.nq"):
        assert_same_bytes((python / file).read_bytes(), (native / file).read_bytes())


@pytest.mark.parametrize("file", ["kb.nt", "stream.nq"])
def test_a_full_disk_is_an_error(millrace, file):
    (millrace.folder / file).symlink_to("/dev/full")
    failure = millrace.call("generate", "sensors", ".", "--events", 1, status=1)
    assert f"{file}: No space left" in failure.err


def test_a_folder_that_cannot_be_made_is_an_error(millrace, write):
    assert "taken" in millrace.call("generate", "sensors", write("taken", ""), status=1).err
