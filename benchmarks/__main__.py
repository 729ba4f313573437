"""Run the jobs whose names contain any of the arguments, or all, and print a Markdown table."""

import sys
from dataclasses import replace

from matplotlib.figure import Figure

import unbend
from benchmarks import data, quality
from benchmarks.jobs import JOBS, Scaling
from benchmarks.measure import warm_call, whole_process


def compare(job):
    _, labels = data.load(job.dataset)
    runs = [
        whole_process(entry, job.dataset, job.process == "first")
        if job.process
        else warm_call(entry, job.dataset)
        for entry in job.entries
    ]
    for entry, run in zip(job.entries, runs, strict=True):
        scores = job.score(job.dataset, run.result)
        verdict = ""
        if run is runs[0]:
            speedup = runs[1].seconds / run.seconds
            checks = {name: scores[name] >= floor for name, floor in job.floors.items()}
            verdict = f"**{speedup:.1f}x** {job.entries[1].name}"
            if job.speedup:
                verdict += f"; goal {job.speedup}x" + judge(
                    {"speed": speedup >= job.speedup, **checks}
                )
        print_row(job.name, entry.name, run, scores, verdict)
    if job.score is quality.of_map and not job.process:
        draw(job, runs, labels)


def scale(job):
    data.load(job.dataset)
    tenth = f"{job.dataset}:{job.n_rows // 10}"
    before, large, after = (warm_call(job.entry, rows) for rows in (tenth, job.dataset, tenth))
    small = replace(before, seconds=(before.seconds + after.seconds) / 2)  # in case the host drifts
    ratio = large.seconds / small.seconds
    checks = {"time": ratio <= job.max_ratio, "memory": large.gigabytes < job.max_gigabytes}
    scores = {}
    if job.search:
        found = quality.of_neighbors(job.dataset, warm_call(job.search, job.dataset).result)
        scores["neighbours found"], checks["search"] = found["recall"], found["recall"] >= 0.9
    goal = f"goal {job.max_ratio}x and {job.max_gigabytes} GB"
    print_row(job.name, f"{job.n_rows // 10:,} rows", small, {}, "")
    verdict = f"**{ratio:.1f}x** as long; {goal}{judge(checks)}"
    print_row(job.name, f"{job.n_rows:,} rows", large, scores, verdict)


def judge(checks):
    missed = [name for name, met in checks.items() if not met]
    return f": MISSED {', '.join(missed)}" if missed else ": met"


def print_row(job, entry, run, scores, verdict):
    figures = ", ".join(f"{name} {value:.3f}" for name, value in scores.items())
    cells = [job, entry, f"{run.seconds:.3g}", f"{run.gigabytes:.2f}", figures, verdict]
    print(f"| {' | '.join(cells)} |", flush=True)


def draw(job, runs, labels):
    """Scores can hide a bad map, so every job leaves its maps side by side."""
    figure = Figure((6 * len(runs), 6), layout="constrained")
    for ax, entry, run in zip(figure.subplots(1, len(runs)), job.entries, runs, strict=True):
        unbend.plot.scatter(
            run.result, color=labels, ax=ax, title=f"{entry.name}, {run.seconds:.3g} s"
        )
    figure.savefig(data.FOLDER / f"{job.name}.png", dpi=110)


def main(wanted):
    jobs = [job for job in JOBS if not wanted or any(part in job.name for part in wanted)]
    if not jobs:
        raise SystemExit(f"No such job. There are: {', '.join(job.name for job in JOBS)}")
    print("| Job | Entry | Seconds | Peak GB | Quality | Result |\n|---|---|--:|--:|---|---|")
    for job in jobs:
        (scale if isinstance(job, Scaling) else compare)(job)
    print(f"\nThe maps are drawn in {data.FOLDER}", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1:])
