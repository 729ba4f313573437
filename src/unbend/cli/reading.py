"""From INPUT and the column options to a matrix, saying what was decided on the way."""

from dataclasses import replace

from unbend.cli.options import Scaling
from unbend.cli.running import Run
from unbend.core.errors import InputError, notify
from unbend.io.distances import distance_matrix, names_its_columns_after_rows
from unbend.io.gaps import Observed, fill_gaps, refuse_infinity
from unbend.io.roles import Choices, Roles, assign_roles
from unbend.io.scaling import has_like_units, standardize
from unbend.io.table import Table
from unbend.io.wording import counted, listed


def split_columns(run: Run, table: Table, choices: Choices) -> Roles:
    columns, exclude = _headings(choices.columns, table), _headings(choices.exclude, table)
    roles = assign_roles(table, replace(choices, columns=columns, exclude=exclude))
    n_rows, n_features = roles.features.shape
    names = "numbered" if roles.names is None else f"named by {roles.names.name}"
    run.say(
        f"Read {counted(n_rows, 'row')}, {names} (--id); "
        f"{counted(n_features, 'feature')}: {listed(roles.features)} (--columns, --exclude); "
        f"labels: {listed(roles.labels)}."
    )
    return roles


def as_features(run: Run, table: Table, roles: Roles, scale: Scaling) -> Observed:
    if names_its_columns_after_rows(roles):
        notify("Rows and columns have the same names. For distances, add --metric precomputed.")
    observed = fill_gaps(roles.features, table.locate)
    if scale is Scaling.auto:
        is_alike = has_like_units(observed.values)
        scale = Scaling.none if is_alike else Scaling.standard
        units = "one unit" if is_alike else "different units"
        run.say(f"Scale: {scale}, as the columns seem to be in {units} (--scale).")
    else:
        run.say(f"Scale: {scale}.")
    if scale is Scaling.standard:
        return replace(observed, values=standardize(observed.values))
    return observed


def as_distances(run: Run, table: Table, roles: Roles, scale: Scaling) -> Observed:
    if scale is Scaling.standard:
        raise InputError("Precomputed distances cannot be standardised. Leave out --scale.")
    refuse_infinity(roles.features, table.locate)
    run.say("Scale: none, as the values are distances.")
    return Observed(distance_matrix(roles))


def _headings(values: list[str], table: Table) -> list[str]:
    """Split each "A,B" at its commas, unless it is one column's whole name."""
    return [
        heading
        for value in values
        for heading in ([value] if value in table.cells else map(str.strip, value.split(",")))
    ]
