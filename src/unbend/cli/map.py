"""`unbend map`: a table in, coordinates and a picture out."""

from unbend.cli import options
from unbend.cli.estimators import MethodRequest, gather_params
from unbend.cli.running import Run, supervise
from unbend.core.progress import task
from unbend.io.catalogue import read_table


def map_command(
    source: options.Source,
    method: options.MethodName = None,
    params: options.Params = None,
    output: options.Output = None,
    plot: options.Plot = None,
    id: options.Id = None,
    color: options.Color = None,
    columns: options.Columns = None,
    exclude: options.Exclude = None,
    scale: options.Scale = options.Scaling.auto,
    metric: options.Metric = None,
    dims: options.Dims = None,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    device: options.Device = None,
    quiet: options.Quiet = False,
) -> None:
    """Map the rows of a table, so that similar rows lie close together."""
    shorthands = {
        "metric": metric,
        "n_components": dims,
        "random_state": seed,
        "n_jobs": jobs,
        "device": device,
    }

    def work(run: Run) -> None:
        # These are slow to import, so they wait until `--help` is past and Ctrl-C is handled.
        from unbend.cli import reading, writing
        from unbend.io.coordinates import coordinate_frame, restore_empty_rows
        from unbend.io.roles import Choices

        writing.check_destinations(source, output, plot)
        request = MethodRequest(method, gather_params(params or [], shorthands))
        request.check()

        with run.progress():
            with task("Reading"):
                table = read_table(source)
                choices = Choices(id, color, columns or [], exclude or [])
                roles = reading.split_columns(run, table, choices)
                as_matrix = reading.as_distances if request.is_precomputed else reading.as_features
                observed = as_matrix(run, table, roles, scale)
            title, estimator = request.estimator_for(len(observed.values), run)
            embedding = estimator.fit_transform(observed.values)
            positions = restore_empty_rows(embedding, observed.counts)
            if plot:
                from unbend.cli.drawing import draw_map, label_axes

                draw_map(run, plot, positions, table, roles, label_axes(title, estimator))
        writing.publish(run, coordinate_frame(positions, roles, observed.counts), output)

    supervise(work, quiet)
