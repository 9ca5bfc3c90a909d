"""How well raters agree."""

import numpy as np
import pandas as pd

_MIN_TARGETS = 3


def compute_icc(ratings: np.ndarray) -> float:
    """ICC(2,1) of (targets, raters): two-way random effects, absolute agreement, a single rater."""
    targets, raters = ratings.shape
    centred = ratings - ratings.mean()
    between_targets = raters * np.square(centred.mean(1)).sum() / (targets - 1)
    between_raters = targets * np.square(centred.mean(0)).sum() / (raters - 1)
    residuals = centred - centred.mean(1, keepdims=True) - centred.mean(0)
    error = np.square(residuals).sum() / ((targets - 1) * (raters - 1))
    total = between_targets + (raters - 1) * error + raters * (between_raters - error) / targets
    return float((between_targets - error) / total) if total > 0 else np.nan


def measure_agreement(ratings: pd.DataFrame) -> dict[str, float] | None:
    """`ratings` has a column for each rater. The panel that rated most together counts."""
    present = ratings.notna()
    panels = present[present.sum(axis=1) > 1].drop_duplicates().to_numpy()[:100]
    blocks = [ratings.loc[:, panel].dropna().to_numpy(float) for panel in panels]
    block = max(blocks, key=np.size, default=np.empty((0, 0)))
    if len(block) < _MIN_TARGETS or np.isnan(icc := compute_icc(block)):
        return None
    return {"icc": round(icc, 3), "assessments": len(block), "raters": len(block.T)}
