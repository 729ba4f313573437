"""A job that cannot fit is refused with the estimate, before it has taken what is free.

The machine is simulated: it has so many bytes, less those that `tracemalloc` sees in use.
"""

import re
import tracemalloc
from functools import cache, partial

import numpy as np
import pytest
import scipy.sparse
from scipy.spatial.distance import cdist
from sklearn.neighbors import kneighbors_graph

from tests.contract.test_repeatable import quick
from tests.measures import swiss_roll
from unbend import (
    MDS,
    PCA,
    SNE,
    SOM,
    TSNE,
    UMAP,
    ClassicalMDS,
    Isomap,
    LocallyLinearEmbedding,
    dissimilarity,
    from_similarity,
    intrinsic_dimension,
    nearest_neighbors,
    score,
)
from unbend.core import memory, validation

MB = 10**6


@pytest.fixture
def run_within(monkeypatch):
    """Gives a job's peak, and the megabytes that it asked for if it was refused."""

    def run(n_bytes, job):
        monkeypatch.setattr(
            validation, "free_memory", lambda: n_bytes - tracemalloc.get_traced_memory()[0]
        )
        asked = None
        tracemalloc.start()
        try:
            job()
        except ValueError as error:
            size, unit = re.search(r"about ([\d,.]+) (.)B of memory.* free", str(error)).groups()
            asked = float(size.replace(",", "")) * {"M": 1, "G": 1000}[unit]
        finally:
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        return peak, asked

    return run


def refusal(run_within, job, free=12 * MB):
    """The bytes that the job asked for."""
    peak, asked = run_within(free, job)
    assert asked is not None
    assert peak < free
    return asked * MB


@cache
def roll(n_rows):
    return swiss_roll(n_rows)[0]


@cache
def wide(n_rows, n_features):
    return scipy.sparse.random(n_rows, n_features, 0.002, "csr", float, np.random.default_rng(0))


@cache
def matrix(kind, n_rows=1000):
    if kind == "graph":
        return kneighbors_graph(roll(n_rows), 20, mode="distance")
    distances = cdist(*[roll(n_rows)[np.arange(n_rows) // (1 + (kind == "copies"))]] * 2)
    if kind == "gaps":
        distances[0, 1] = distances[1, 0] = np.nan
    return distances + np.triu(distances) if kind == "asymmetric" else distances


def test_too_many_rows_to_place_or_to_fit_are_refused(make, run_within):
    X, model = roll(1_000_000), quick(make(n_jobs=1)).fit(roll(60))
    assert refusal(run_within, lambda: model.transform(X))
    assert refusal(run_within, lambda: model.fit(X))


def test_so_is_a_sparse_table_that_would_be_made_dense(make, run_within):
    X, model = wide(600, 100_000), make(n_jobs=1)
    if "metric" in model.get_params():  # under some others, it stays sparse
        model.set_params(metric="correlation")
    assert refusal(run_within, lambda: model.fit(X))


def test_so_are_bytes_that_would_be_made_floats(make, run_within):
    X, model = np.zeros((10_000, 1000), np.uint8), make(n_jobs=1)
    assert refusal(run_within, lambda: model.fit(X))


@pytest.mark.takes("metric")
def test_so_is_a_matrix_that_would_be_copied(make, run_within):
    distances, model = matrix("asymmetric"), make(metric="precomputed", n_jobs=1)
    assert refusal(run_within, lambda: model.fit(distances))


def of_matrix(estimator, kind, **params):
    return partial(estimator(metric="precomputed", n_jobs=1, **params).fit, matrix(kind))


JOBS = {
    "umap": lambda: partial(UMAP(n_epochs=1, n_jobs=1).fit, roll(25_000)),
    "umap of wide rows": lambda: partial(
        UMAP(n_epochs=1, metric="correlation", n_jobs=1).fit, wide(300, 5000)
    ),
    "umap of sparse rows": lambda: partial(
        UMAP(n_epochs=1, metric="cosine", n_jobs=1).fit, wide(2000, 100_000)
    ),
    "tsne": lambda: partial(TSNE(max_iter=1, n_jobs=1).fit, roll(5000)),
    "sne": lambda: partial(SNE(max_iter=1, n_jobs=1).fit, roll(4000)),
    "pca": lambda: partial(PCA(20, n_jobs=1).fit, wide(300, 30_000)),
    "isomap": lambda: partial(Isomap(8, n_jobs=1).fit, roll(6000)),
    "lle": lambda: partial(LocallyLinearEmbedding(20, n_jobs=1).fit, roll(2000)),
    "cmds": lambda: partial(ClassicalMDS(metric="manhattan", n_jobs=1).fit, roll(700)),
    "score with gaps": lambda: partial(
        score, matrix("gaps", 1500), roll(1500), 5, "precomputed", n_jobs=1
    ),
    "mds": lambda: partial(MDS(max_iter=1, n_jobs=1).fit, roll(1000)),
    "mds with copies": lambda: of_matrix(MDS, "copies", max_iter=1),
    "mds of a graph": lambda: of_matrix(MDS, "graph", max_iter=1),
    "nmds": lambda: of_matrix(MDS, "plain", loss="nonmetric", max_iter=1),
    "som of many cells": lambda: partial(SOM((30, 30), n_epochs=1, n_jobs=1).fit, roll(1000)),
    "som of wide rows": lambda: partial(SOM((20, 10), n_epochs=1, n_jobs=1).fit, wide(200, 3000)),
    "relational som": lambda: of_matrix(SOM, "plain", n_epochs=1),
    "dissimilarity": lambda: partial(dissimilarity, roll(2000), n_jobs=1),
    "hamming": lambda: partial(dissimilarity, wide(400, 800), "hamming", n_jobs=1),
    "nearest_neighbors": lambda: partial(nearest_neighbors, roll(8000), 150, n_jobs=1),
    "score": lambda: partial(score, wide(100, 12_000), roll(100), 10, "correlation", n_jobs=1),
    "from_similarity": lambda: partial(from_similarity, np.exp(-matrix("plain")), "exp"),
    "from a network": lambda: partial(from_similarity, matrix("graph")),
    "dimension": lambda: partial(intrinsic_dimension, wide(100, 12_000), "mle", n_jobs=1),
}


@pytest.mark.parametrize("name", JOBS)
@pytest.mark.slow
def test_the_estimate_is_close_to_what_the_job_takes(name, run_within):
    job = JOBS[name]()
    job()  # compiling takes memory too
    peak, _ = run_within(10**12, job)
    assert refusal(run_within, job, free=0.75 * peak) < 3 * peak


@pytest.mark.parametrize(
    ("line", "mount", "limit", "use", "prefix", "none"),
    [
        ("0::/jobs/7", "", "memory.max", "memory.current", "", "max"),
        (
            "4:memory:/jobs/7",
            "memory",
            "memory.limit_in_bytes",
            "memory.usage_in_bytes",
            "total_",
            2**63 - 4096,
        ),
    ],
)
def test_a_containers_limit_counts(tmp_path, line, mount, limit, use, prefix, none):
    group = tmp_path / "sys/fs/cgroup" / mount / "jobs"
    files = {
        tmp_path / "proc/self/cgroup": f"9:name=systemd:/\n{line}",
        group / "7" / limit: none,
        group / limit: 1000,
        group / use: 700,
        group / "memory.stat": f"anon 550\n{prefix}active_file 100\n{prefix}inactive_file 50",
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
    assert memory.room_in_groups(tmp_path) == [450]
    assert memory.room_in_groups(tmp_path / "no_such_system") == []
