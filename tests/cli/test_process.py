"""What only a real process shows: imports, signals and pipes."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

import unbend

LIST_IMPORTS = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from unbend.cli import main
main()
"""

# The key derivation stands for any native call that lasts far longer than the test.
HANG_WHILE_WRITING = """
import hashlib, pathlib
from unbend.cli.running import supervise

def work(run):
    with run.outputs.open(pathlib.Path("plants.csv")) as file:
        file.write(b"half")
        print("writing", flush=True)
        hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)

supervise(work, quiet=False)
"""


def start(*args):
    return subprocess.Popen(
        [sys.executable, *args], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


@pytest.mark.parametrize(
    ("args", "shown", "unwanted"),
    [
        ("--version", unbend.__version__, "numpy rich"),
        ("map --help", "Map a table", "numpy pandas pyarrow sklearn numba matplotlib"),
        ("map plants.csv -m pca", "axis_1", "matplotlib"),
    ],
)
def test_only_what_is_needed_is_imported(plants, args, shown, unwanted):
    stdout, imported = start("-c", LIST_IMPORTS, *args.split()).communicate()
    assert shown in stdout
    assert set(imported.split()).isdisjoint(unwanted.split())


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_stops_a_native_call_and_leaves_no_trace(plants, number, status):
    before = Path("plants.csv").read_bytes()
    with start("-c", HANG_WHILE_WRITING) as process:
        try:
            assert process.stdout.readline() == "writing\n"
            process.send_signal(number)
            _, stderr = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, stderr) == (status, "Interrupted.\n")
    assert [path.read_bytes() for path in Path().iterdir()] == [before]


def test_a_closed_pipe_is_quiet(plants):
    with start("-m", "unbend", "map", "plants.csv", "-m", "pca", "--quiet") as process:
        process.stdout.close()
        assert process.stderr.read() == ""
    assert process.returncode == 0
