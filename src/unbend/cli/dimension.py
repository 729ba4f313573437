"""`unbend dimension`: how many dimensions the data has."""

from typing import TYPE_CHECKING, Any

from unbend.cli import options
from unbend.cli.reading import ColumnOptions, prepare_rows, read_tables
from unbend.cli.running import Run, supervise
from unbend.cli.settings import arguments_for, gather_params

if TYPE_CHECKING:
    from unbend.diagnostics.dimension.result import Dimension


def dimension_command(
    source: options.Source,
    method: options.DimensionMethod = None,
    params: options.Params = None,
    json: options.Json = False,
    plot: options.Plot = None,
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
    """Estimate the intrinsic dimension: how many axes a faithful map would need."""
    shorthands = {"method": method, "metric": metric, "random_state": seed, "n_jobs": jobs}
    of_columns = ColumnOptions(kind, similarity, id, color, columns, exclude, transform, scale)

    def work(run: Run) -> None:
        from unbend.cli import writing
        from unbend.diagnostics.dimension.estimate import intrinsic_dimension

        writing.check_destinations([source, labels], plot=plot)
        given = gather_params(params or [], shorthands | {"device": device})
        with run.progress():
            preparing = of_columns.settings(given.get("metric"))
            data = preparing.interpret(*read_tables(source, labels))
            run.say(data.summary())
            arguments = arguments_for(intrinsic_dimension, data.metric, given)
            _, observed = prepare_rows(run, preparing, data)
            with data.naming_rows(observed.rows):
                found = intrinsic_dimension(observed.values, **arguments)
            if plot:
                from unbend.cli.drawing import draw
                from unbend.plot import dimension

                draw(run, plot, lambda: dimension(found))
        writing.print_result(run, _for_people(found), _for_programs(found), json)

    supervise(work, quiet)


def _for_people(found: "Dimension") -> str:
    def source(estimate: "Dimension") -> str:
        low, high = estimate.fit_range
        return f"{estimate.curve.columns[0]} from {low:.3g} to {high:.3g}"

    if found.interval is None:
        return f"Dimension: {found.dimension:.2f}, by {found.method}, over {source(found)}."
    low, high = found.interval
    lines = [
        f"  {name:<12}{estimate.dimension:6.2f}   {source(estimate)}"
        for name, estimate in found.estimates.items()
    ]
    return "\n".join(
        [
            f"Dimension: {found.dimension:.1f}, likely between {low:.1f} and {high:.1f}.",
            "Each estimator alone, before allowing for the size of the sample:",
            *lines,
        ]
    )


def _for_programs(found: "Dimension") -> dict[str, Any]:
    return {
        "dimension": found.dimension,
        "method": found.method,
        "interval": found.interval,
        "notes": found.notes,
        "fit_range": found.fit_range,
        "curve": found.curve.to_dict("list"),
        "estimates": {name: _for_programs(one) for name, one in found.estimates.items()},
    }
