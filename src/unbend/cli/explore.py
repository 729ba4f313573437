"""`unbend explore`: a file in, an interactive report out."""

from pathlib import Path
from typing import Any

from unbend.cli import options
from unbend.cli.reading import ColumnOptions, read_tables
from unbend.cli.running import Run, supervise
from unbend.core.errors import InputError, keeping_notices
from unbend.io.catalogue import EXAMPLE_PREFIX
from unbend.methods.catalogue import METHODS


def explore_command(
    source: options.Source,
    output: options.ReportFile = None,
    kind: options.Kind = None,
    similarity: options.Similarity = None,
    id: options.Id = None,
    color: options.Color = None,
    columns: options.Columns = None,
    exclude: options.Exclude = None,
    labels: options.Labels = None,
    transform: options.Transform = None,
    scale: options.Scale = None,
    metric: options.Metric = None,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    device: options.Device = None,
    quiet: options.Quiet = False,
) -> None:
    """Write a report: what shape the data has, which map shows it best, and where that misleads."""
    of_columns = ColumnOptions(kind, similarity, id, color, columns, exclude, transform, scale)
    given = of_columns.given() | ({"metric": metric} if metric else {})
    settings: dict[str, Any] = {
        "random_state": seed or 0,
        "n_jobs": -1 if jobs is None else jobs,
        "device": device or "cpu",
    }

    def work(run: Run) -> None:
        from unbend.cli import writing
        from unbend.report.exploration import Report
        from unbend.report.subject import Request, Subject, interpret

        path = _destination(output, source)
        writing.check_destinations([source, labels], plot=None, report=path)
        METHODS["umap"].settings(metric=metric or "euclidean", **settings).check()
        request = Request(source, labels, given, settings, is_command=True)
        with run.progress():
            with keeping_notices() as notices:
                data, guess = interpret(request, *read_tables(source, labels))
                run.say(data.summary())
                subject = Subject.of(request, data, guess)
            for line in [*([guess.notice] if guess else []), *subject.decisions]:
                run.say(line)
            report = Report.of(subject, notices)
            with run.outputs.open(path) as file:
                report.write(file)
        run.say(f"\n{report.summary}\n")
        writing.publish_drafts(run)

    supervise(work, quiet)


def _destination(output: Path | None, source: str) -> Path:
    if output is None:
        stem = Path(source.removeprefix(EXAMPLE_PREFIX)).name.split(".")[0].strip("-")
        return Path(f"{stem or 'data'}.report.html")
    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so the name {output} must end in .html.")
    return output
