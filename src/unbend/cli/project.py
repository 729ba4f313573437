"""`unbend project`: new rows on a saved map."""

from typing import TYPE_CHECKING

from unbend.cli import options
from unbend.cli.reading import read_tables
from unbend.cli.running import Run, supervise
from unbend.core.progress import task

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd


def project_command(
    model: options.SavedModel,
    source: options.NewSource,
    output: options.Output = None,
    plot: options.Plot = None,
    id: options.Id = None,
    color: options.Color = None,
    labels: options.Labels = None,
    jobs: options.Jobs = None,
    device: options.Device = None,
    quiet: options.Quiet = False,
) -> None:
    """Place new rows on a map that --model saved, and say how novel each is."""

    def work(run: Run) -> None:
        from unbend.cli import writing
        from unbend.io.coordinates import row_names
        from unbend.io.models.files import load, split_model

        writing.check_destinations([source, model, labels], plot=plot, coordinates=output)
        with run.progress():
            preparer, estimator = split_model(load(model))
            estimator.set_params(n_jobs=jobs if jobs is not None else -1, device=device or "cpu")
            estimator.set_params(verbose=False).set_output(transform="default")
            data = preparer.columns_.interpret(*read_tables(source, labels, preparer), id, color)
            run.say(data.summary())
            writing.check_room(output, data)
            observed = preparer.apply(data, is_new=True)
            rows = observed.values
            if not hasattr(estimator, "feature_names_in_"):
                rows = rows.to_numpy()
            with task("Placing"), data.naming_rows(observed.rows):
                placed = estimator.transform(rows)
                extras = {"cell": estimator.predict(rows)} if hasattr(estimator, "grid_") else {}
                extras["novelty"] = estimator.novelty(rows).round(1)
            if plot:
                from unbend.cli.drawing import draw_projection

                draw_projection(
                    run,
                    plot,
                    data,
                    observed,
                    estimator,
                    placed,
                    extras["novelty"],
                    preparer.signposts_,
                )
        writing.publish_map(run, source, output, data, observed, placed, extras)
        run.say(_novel_rows(extras["novelty"], observed.among(row_names(data.roles))))

    supervise(work, quiet)


def _novel_rows(novelty: "np.ndarray", names: "pd.Series") -> str:
    from unbend.io.wording import listed
    from unbend.stages.novelty import NOVEL

    if not (is_novel := novelty > NOVEL).any():
        return f"Novelty: no row is above {NOVEL}, so none is unlike the fitted rows."
    return (
        f"Novelty: {is_novel.sum():,} of {len(novelty):,} rows are above {NOVEL}, which about "
        f"{100 - NOVEL}% would be by chance: {listed(names[is_novel])}. They are unlike the fitted "
        "rows, so their places mean little."
    )
