"""What a fitted method can say of its own map, at no further cost."""

from typing import Any


def own_score(model: Any) -> str | None:
    """As a clause. UMAP, t-SNE and their like have none that a reader could use."""
    if hasattr(model, "explained_variance_ratio_"):
        return f"the map keeps {model.explained_variance_ratio_.sum():.1%} of the variance"
    if hasattr(model, "goodness_of_fit_"):
        return f"the axes hold {model.goodness_of_fit_[0]:.1%} of the eigenvalues' total size"
    if hasattr(model, "normalized_stress_"):
        return f"stress {model.normalized_stress_:.3f}, where 0 is perfect and 0.2 is poor"
    if hasattr(model, "residual_variance_"):
        residual = model.residual_variance_[model.embedding_.shape[1] - 1]
        return f"the map explains {1 - residual:.1%} of the distances along the data"
    if hasattr(model, "quantization_error_"):
        return (
            f"on {' x '.join(map(str, model.shape_))} cells, a row is "
            f"{model.quantization_error_:.3g} from its code on average, and the two best cells "
            f"of {model.topographic_error_:.0%} of the rows do not touch"
        )
    return None
