"""`unbend map` on 20,000,000 x 50 float32 in Parquet, with local workers capped at 1 GB each.

Arguments name the methods to run; by default, all.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from matplotlib.figure import Figure

from benchmarks import data, quality
from benchmarks.__main__ import judge
from benchmarks.measure import environment
from unbend import plot

FOLDER = data.FOLDER / "parts"
N_FILES, ROWS_PER_FILE = 100, 200_000
METHODS = {"pca": [], "som": ["-p", "shape=20,20", "-p", "n_epochs=10"], "umap": []}
MAX_SLOWDOWN, MIN_SPEEDUP, MIN_ACCURACY = 1.3, 1.6, 0.755


def make_files():
    FOLDER.mkdir(parents=True, exist_ok=True)
    for number in range(N_FILES):
        if not (path := FOLDER / f"{number:03}.parquet").exists():
            rows, _ = data.curved_groups(ROWS_PER_FILE, part=number + 1)
            ids = number * ROWS_PER_FILE + np.arange(ROWS_PER_FILE)
            table = pa.table({"id": ids} | {f"x{i}": column for i, column in enumerate(rows.T)})
            pq.write_table(table, path, use_dictionary=False)


def run(method, files, n_workers):
    """The whole command's seconds and rows, and the peak GB of itself and of any worker."""
    with tempfile.TemporaryDirectory() as folder:
        words = ["map", f"{FOLDER}/{files}.parquet", "-m", method, *METHODS[method], "-q"]
        words += ["--cluster", "local", "--jobs", str(n_workers), "--worker-memory", "1GB"]
        began, own, workers = time.perf_counter(), 0, {}
        command = psutil.Popen(
            [sys.executable, "-m", "unbend", *words, "-o", folder], env=environment()
        )
        while command.poll() is None:
            with suppress(psutil.Error):
                own = max(own, command.memory_info().rss)
                for child in command.children():
                    workers[child.pid] = max(workers.get(child.pid, 0), child.memory_info().rss)
            with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                command.wait(0.25)
        seconds = time.perf_counter() - began
        ids = pq.read_table(folder, columns=["id"])["id"].to_numpy()
    n_started = sum(peak > 1e8 for peak in workers.values())
    if (ids != np.arange(len(ids))).any() or n_started > n_workers:
        raise SystemExit(f"{method}: rows are out of order, or a worker was restarted.")
    cells = method, f"{len(ids):,}", n_workers, f"{seconds:.1f}", f"{1e6 * seconds / len(ids):.2f}"
    peaks = f"{max(workers.values()) / 1e9:.2f}", f"{own / 1e9:.2f}"
    print(f"| {' | '.join(map(str, cells + peaks))} |", flush=True)
    return seconds / len(ids)


def fashion():
    """UMAP's quality, from seven parts of pca50."""
    rows, labels = data.load("pca50")
    figure = Figure((12, 6), layout="constrained")
    with tempfile.TemporaryDirectory() as folder:
        for number, part in enumerate(np.array_split(rows, 7)):
            table = pa.table({f"x{i}": column for i, column in enumerate(part.T)})
            pq.write_table(table, f"{folder}/{number}.parquet")
        for size, ax in zip((100_000, 20_000), figure.subplots(1, 2), strict=True):
            words = ["map", f"{folder}/?.parquet", "--sample", str(size), "-o", f"{folder}/{size}"]
            subprocess.run([sys.executable, "-m", "unbend", *words, "-q"], check=True)
            Y = np.column_stack(pq.read_table(words[-1], columns=["axis_1", "axis_2"]).columns)
            accuracy = quality.of_map("pca50", Y)["accuracy"]
            verdict = judge({"accuracy": accuracy >= MIN_ACCURACY})
            print(f"umap on pca50, --sample {size}: accuracy {accuracy:.3f}{verdict}")
            plot.scatter(Y, color=labels, ax=ax, title=f"--sample {size}")
    figure.savefig(data.FOLDER / "cluster-pca50.png", dpi=110)


def main(methods):
    fashion()
    make_files()
    print("| Method | Rows | Workers | Seconds | µs a row | Worker's GB | Command's GB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    verdicts = []
    for method in methods or METHODS:
        run(method, "000", 2)  # compiles
        tenth, whole, alone = run(method, "00?", 2), run(method, "*", 2), run(method, "*", 1)
        checks = {"size": whole / tenth <= MAX_SLOWDOWN, "workers": alone / whole >= MIN_SPEEDUP}
        verdicts.append(
            f"{method}: a row takes {whole / tenth:.2f} times as long as in a tenth of the rows, "
            f"and two workers are {alone / whole:.2f} times as fast as one{judge(checks)}"
        )
    print("", *verdicts, sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
