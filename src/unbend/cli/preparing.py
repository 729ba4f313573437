"""From rows that have roles to what an estimator is given: gaps and scaling."""

from dataclasses import replace

from unbend.cli.options import Scaling
from unbend.cli.reading import Input
from unbend.cli.running import Run
from unbend.core.errors import InputError
from unbend.io.categories import with_indicators
from unbend.io.gaps import Observed, fill_gaps, set_aside_empty
from unbend.io.scaling import has_like_units, standardize
from unbend.stages.dissimilarities.catalogue import METRICS


def prepare_rows(run: Run, data: Input, scale: Scaling, keeps_gaps: bool) -> Observed:
    measure = METRICS.get(data.metric)
    if scale is Scaling.standard and not (measure and measure.takes_scaling):
        what = f"The metric {data.metric!r} needs" if measure else "Distances need"
        raise InputError(f"{what} the values as they are. Leave out --scale.")
    if measure is None:
        return Observed(data.distances)

    features = data.roles.features if measure.reads_text else with_indicators(data.roles.features)
    observed = set_aside_empty(features, data.table.locate)
    if not (keeps_gaps or measure.reads_text):
        observed = replace(observed, values=fill_gaps(observed.values))
    if not measure.takes_scaling:
        run.say(f"Metric: {data.metric} (--metric), on the values as they are.")
    elif _choose_scale(run, observed, scale) is Scaling.standard:
        observed = replace(observed, values=standardize(observed.values))
    return observed


def _choose_scale(run: Run, observed: Observed, scale: Scaling) -> Scaling:
    if scale is not Scaling.auto:
        run.say(f"Scale: {scale}.")
        return scale
    is_alike = has_like_units(observed.values.to_numpy())
    scale = Scaling.none if is_alike else Scaling.standard
    units = "one unit" if is_alike else "different units"
    run.say(f"Scale: {scale}, as the columns seem to be in {units} (--scale).")
    return scale
