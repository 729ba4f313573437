"""UMAP's quality beside umap-learn's, across the range of each keyword that the arguments name."""

import sys
import warnings
from importlib.metadata import version

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial import KDTree
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness

import unbend
from benchmarks import data

DATASETS = "digits", "pca50:2000", "roll:1500"
RANGES = {
    "n_epochs": [5, 11, 20, 30, 50, 100, None],
    "init": ["spectral", "pca", "random", 1e-8, 1e-2, 10.0, 1e3, 1e8],
    "init,n_epochs": [("random", 11), ("random", 20), ("random", 50), ("pca", 11), (1e3, 20)],
    "n_neighbors": [2, 3, 5, 100],
    "min_dist": [0.0, 0.5, 1.0],
    "spread": [0.1, 3.0, 10.0],
    "learning_rate": [0.01, 0.1, 3.0, 10.0],
    "repulsion_strength": [0.0, 0.1, 10.0],
    "negative_sample_rate": [1, 20],
    "local_connectivity": [0.0, 5.0],
    "set_op_mix_ratio": [0.0, 0.25],
    "n_components": [1, 3, 10],
    "densmap": [True],
}
FAR_WORSE = 0.05


def arguments(keyword, value, X):
    """A number for `init` stands for PCA scores whose first axis has that deviation."""
    given = dict(zip(keyword.split(","), value if "," in keyword else [value], strict=True))
    if isinstance(given.get("init"), float):
        scores = PCA(2, svd_solver="full").fit_transform(X)
        given["init"] *= scores / scores[:, 0].std()
    return given | {"random_state": 0}


def peer_map(dataset, keyword, value, X):
    """Kept on disk, since these take most of the time."""
    folder = data.FOLDER / f"umap-learn-{version('umap-learn')}"
    if not (path := folder / f"{dataset}-{keyword}-{value}.npy").exists():
        import umap

        folder.mkdir(exist_ok=True)
        np.save(path, umap.UMAP(**arguments(keyword, value, X)).fit_transform(X))
    return np.load(path)


def scores_of(X, classes, Y):
    """Trustworthiness, and how often the vote of a row's 10 nearest gives its class."""
    if not np.isfinite(Y).all():  # umap-learn gives NaN for a row without edges
        return np.full(2, np.nan)
    votes = [np.bincount(row).argmax() for row in classes[KDTree(Y).query(Y, 11)[1][:, 1:]]]
    return np.array([trustworthiness(X, Y, n_neighbors=10), np.mean(votes == classes)])


def load(dataset):
    """The roll's classes are ten bands along it."""
    X, labels = data.load(dataset)
    if labels.ndim > 1:
        labels = labels[:, 0].argsort().argsort() * 10 // len(labels)
    return X, labels


def compare(keyword):
    values = RANGES[keyword]
    figure = Figure((2.4 * len(values), 4.2 * len(DATASETS)), layout="constrained")
    panels = figure.subplots(2 * len(DATASETS), len(values), squeeze=False)
    for value, column in zip(values, panels.T, strict=True):
        cells = [f"{keyword}={value}"]
        for dataset, axes in zip(DATASETS, column.reshape(-1, 2), strict=True):
            X, classes = load(dataset)
            maps = {
                "unbend": unbend.UMAP(**arguments(keyword, value, X)).fit_transform(X),
                "umap-learn": peer_map(dataset, keyword, value, X),
            }
            ours, theirs = (scores_of(X, classes, Y) for Y in maps.values())
            cell = ", ".join(f"{a:.3f} / {b:.3f}" for a, b in zip(ours, theirs, strict=True))
            cells.append(cell + " **WORSE**" * bool((ours < theirs - FAR_WORSE).any()))
            for ax, (name, Y) in zip(axes, maps.items(), strict=True):
                ax.scatter(
                    Y[:, 0], Y[:, 1] if Y.shape[1] > 1 else classes, 1, classes, cmap="tab10"
                )
                ax.set_title(f"{name}, {value}", size=9)
        print(f"| {' | '.join(cells)} |", flush=True)
    figure.savefig(data.FOLDER / f"keyword-{keyword}.png", dpi=80)


def main(keywords):
    if unknown := set(keywords) - set(RANGES):
        raise SystemExit(f"No range for {', '.join(unknown)}. Choose from {', '.join(RANGES)}.")
    warnings.simplefilter("ignore")
    print("Trustworthiness and label vote, each as unbend / umap-learn.\n")
    print(f"| Setting | {' | '.join(DATASETS)} |\n|{'---|' * (1 + len(DATASETS))}")
    for keyword in keywords or RANGES:
        compare(keyword)
    print(f"\nThe maps are drawn in {data.FOLDER}", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1:])
