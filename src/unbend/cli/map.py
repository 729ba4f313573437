"""`unbend map`: a file in, coordinates and a picture out."""

from unbend.cli import options
from unbend.cli.estimators import MethodRequest, gather_params
from unbend.cli.running import Run, supervise
from unbend.core.progress import task


def map_command(
    source: options.Source,
    method: options.MethodName = None,
    params: options.Params = None,
    output: options.Output = None,
    plot: options.Plot = None,
    kind: options.Kind = None,
    similarity: options.Similarity = None,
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
    """Map a table, a matrix, a network or curves, so that similar rows lie close together."""
    shorthands = {
        "metric": metric,
        "n_components": dims,
        "random_state": seed,
        "n_jobs": jobs,
        "device": device,
    }

    def work(run: Run) -> None:
        # These are slow to import, so they wait until `--help` is past and Ctrl-C is handled.
        from sklearn.utils import get_tags

        from unbend.cli import writing
        from unbend.cli.preparing import prepare_rows
        from unbend.cli.reading import read_input
        from unbend.io.coordinates import coordinate_frame, restore_empty_rows
        from unbend.io.roles import Choices

        writing.check_destinations(source, output, plot)
        request = MethodRequest(method, gather_params(params or [], shorthands))
        request.check(kind)

        with run.progress():
            with task("Reading"):
                choices = Choices(id, color, columns or [], exclude or [])
                data = read_input(run, source, choices, kind, request.metric, similarity)
            title, estimator = request.estimator_for(data, run)
            observed = prepare_rows(run, data, scale, get_tags(estimator).input_tags.allow_nan)
            with data.naming_rows(observed.rows):
                embedding = estimator.fit_transform(observed.values)
            positions = restore_empty_rows(embedding, observed.rows, len(data.roles.features))
            if plot:
                from unbend.cli.drawing import draw_map, label_axes

                draw_map(run, plot, positions, data, label_axes(title, estimator))
        writing.publish(run, coordinate_frame(positions, data.roles, observed.counts), output)

    supervise(work, quiet)
