"""`map` and `project` for a table in many files, on a Dask cluster."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from unbend.cli import writing
from unbend.cli.cluster import ClusterOptions
from unbend.cli.reading import ColumnOptions
from unbend.cli.running import Run
from unbend.cli.settings import MethodRequest
from unbend.core.errors import InputError, holding_notices
from unbend.diagnostics.faithfulness import own_score
from unbend.distributed.blocks import Blocks, naming
from unbend.distributed.cluster import LOCAL, connected, least_memory
from unbend.distributed.files.chunks import cut_up, find_files
from unbend.distributed.files.dataset import Dataset, Schema, first_table, prepared_rows
from unbend.distributed.files.folder import Begun, MapFolder
from unbend.distributed.files.projection import place_all
from unbend.distributed.files.survey import Counts, learn, survey
from unbend.distributed.fitting import fit_blocks
from unbend.distributed.sampling import sampling
from unbend.io.inputs import Input
from unbend.io.table import Table, split_headings
from unbend.io.wording import counted
from unbend.methods.catalogue import USUAL_METHOD, name_of
from unbend.methods.settings import Settings
from unbend.neighbors.novelty import NOVEL
from unbend.persistence.models import SavedModel, read_model
from unbend.preprocess.matching import FittedColumns
from unbend.preprocess.preparation import PrepareSettings

Reader = Callable[[Table], tuple[Input, FittedColumns]]


def map_in_parts(
    run: Run,
    source: str,
    output: Path | None,
    cluster: ClusterOptions,
    request: MethodRequest,
    of_columns: ColumnOptions,
    model: Path | None,
) -> None:
    request = replace(request, name=request.name or USUAL_METHOD)
    params = {name: value for name, value in request.params.items() if name != "n_jobs"}
    settings = {"method": request.name, **params, **of_columns.given(), "sample": cluster.sample}
    folder, preparing = _folder(output, settings), of_columns.settings(request.metric)
    writing.check_destinations([source], model=model)

    def read(table: Table) -> tuple[Input, FittedColumns]:
        data = preparing.interpret(table)
        data = data if request.takes_metric else preparing.without_guessed_curves(data)
        excluded = split_headings(of_columns.exclude or [], table.cells)
        return data, FittedColumns.of(data, list(data.roles.features), excluded)

    with sampling(cluster.sample), _opened(run, source, cluster, folder, read) as opened:
        dataset, first, digests = opened
        if (begun := folder.begun(digests)) is None:
            begun = _fit(run, dataset, first, preparing, request.settings_for(first, run)[1])
            folder.begin(digests, begun)
        preparation, fitted = begun.model.split()
        run.say(f"Method: {name_of(fitted.settings)}. {begun.how}")
        if model:
            writing.draft_model(run, preparation, fitted, model)
        _write(run, dataset, begun, folder, with_novelty=False)
    writing.publish_drafts(run)
    if verdict := own_score(fitted):
        run.say(f"Faithfulness, on the fitted rows: {verdict}.")


def project_in_parts(
    run: Run,
    source: str,
    output: Path | None,
    cluster: ClusterOptions,
    model: Path,
    id: str | None,
    color: str | None,
) -> None:
    loaded = read_model(model)
    columns = loaded.split()[0].columns
    digest = hashlib.sha256(model.read_bytes()).hexdigest()
    folder = _folder(output, {"the model": digest, "id": id, "color": color})

    def read(table: Table) -> tuple[Input, FittedColumns]:
        return columns.interpret(table, None, id, color), columns

    with _opened(run, source, cluster, folder, read) as (dataset, first, digests):
        if (begun := folder.begun(digests)) is None:
            begun = Begun(_surveyed(run, dataset, first)[0], loaded, f"Projected on {model.name}.")
            folder.begin(digests, begun)
        n_novel = _write(run, dataset, begun, folder, with_novelty=True)
    run.say(
        f"Novelty: {n_novel:,} of {sum(begun.counts.n_observed):,} rows are above {NOVEL}, which "
        f"about {100 - NOVEL}% would be by chance."
    )


def _folder(output: Path | None, settings: dict[str, Any]) -> MapFolder:
    if output is None or output.suffix.lower() not in ("", ".parquet"):
        raise InputError(
            "A map in parts is a folder of Parquet files. Name it, as in -o map.parquet."
        )
    return MapFolder(output, settings)


@contextmanager
def _opened(
    run: Run, source: str, cluster: ClusterOptions, folder: MapFolder, read: Reader
) -> Iterator[tuple[Dataset, Input, dict[str, str]]]:
    """The input, its first rows and its files' digests, for as long as the cluster runs."""
    files = find_files(source)
    folder.check(list(files.values()))
    address = cluster.address or LOCAL
    with connected(address, cluster.jobs, cluster.worker_memory) as client, run.progress():
        workers = counted(len(client.nthreads()), "worker")
        run.say(
            f"Cluster: {address} (--cluster), with {workers}, for {counted(len(files), 'file')}."
        )
        chunks, digests = cut_up(files, least_memory(client))
        with holding_notices():  # every chunk's come with the survey
            origin, table = first_table(chunks)
        with naming(origin):
            first, columns = read(table)
        yield Dataset(chunks, Schema.of(origin, table, first, columns)), first, digests


def _surveyed(run: Run, dataset: Dataset, first: Input) -> tuple[Counts, Any]:
    counts, telling = survey(dataset)
    run.say(first.summary(sum(counts.n_rows)))
    counts.mention()
    return counts, telling


def _fit(
    run: Run, dataset: Dataset, first: Input, preparing: PrepareSettings, settings: Settings
) -> Begun:
    counts, telling = _surveyed(run, dataset, first)
    preparation = learn(replace(preparing, fill_gaps=not settings.takes_missing), dataset, telling)
    for note in preparation.notes:
        run.say(note)
    names = [chunk.name for chunk in dataset.chunks]
    read = partial(prepared_rows, dataset.schema, preparation)
    fitted, how = fit_blocks(
        settings, Blocks(dataset.chunks, names, read, np.array(counts.n_observed))
    )
    return Begun(counts, SavedModel.of(preparation, fitted), how)


def _write(run: Run, dataset: Dataset, begun: Begun, folder: MapFolder, with_novelty: bool) -> int:
    """Project every row and write its part. Returns the number of novel rows."""
    written = place_all(dataset, begun, folder, with_novelty)
    kept = f", {written.n_kept:,} of them from an earlier run" if written.n_kept else ""
    rows = counted(sum(begun.counts.n_rows), "row")
    run.say(f"Wrote {folder.path}: {rows} in {counted(written.n_parts, 'part')}{kept}.")
    return written.n_novel
