"""Metrics for classes and for scores. Each takes what `predict` returned, and the truth."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from postureops.tables import Floats
from postureops.vocabulary import BANDS, to_band

_BINS = 10


def to_bands(scores: Floats) -> NDArray[np.object_]:
    return np.array([to_band(score) for score in scores.tolist()], object)


def compute_confusion(labels: pd.Series, truth: pd.Series) -> pd.DataFrame:
    """Counts, with the true class down the side."""
    found = {*labels, *truth}
    classes = sorted(found, key=BANDS.index if found <= set(BANDS) else None)
    counts = pd.crosstab(truth.to_numpy(), labels.to_numpy())
    return counts.reindex(index=classes, columns=classes, fill_value=0)


def compute_per_class(labels: pd.Series, truth: pd.Series) -> pd.DataFrame:
    counts = compute_confusion(labels, truth)
    hits, said, support = np.diag(counts), counts.sum(axis=0), counts.sum(axis=1)
    rates = {"precision": hits / said, "recall": hits / support, "f1": 2 * hits / (said + support)}
    return pd.DataFrame(rates).fillna(0).assign(support=support)


def compute_reliability(confidence: pd.Series, right: pd.Series) -> pd.DataFrame:
    """Mean `confidence`, `accuracy` and `share` of the rows, in each tenth of confidence."""
    rows = pd.DataFrame({"confidence": confidence, "accuracy": right})
    bins = rows.groupby(np.minimum(confidence * _BINS, _BINS - 1).astype(int))
    return bins.mean().assign(share=bins.size() / len(rows))


def compute_risk_curve(doubt: pd.Series, errors: pd.Series) -> pd.Series:
    """The mean error of the surest rows, by the share of rows kept."""
    kept = np.arange(1, len(doubt) + 1)
    ordered = errors.to_numpy(float)[np.argsort(doubt.to_numpy(), kind="stable")]
    return pd.Series(ordered.cumsum() / kept, kept / len(kept))


def compute_class_metrics(out: pd.DataFrame, truth: pd.Series) -> dict[str, float]:
    right = out["label"] == truth
    chances = out.filter(regex="^p_").rename(columns=lambda name: name[2:])
    actual = pd.get_dummies(truth.astype(str), dtype=float)
    entropy = -(chances * np.log(chances.clip(lower=1e-300))).sum(axis=1)
    bins = compute_reliability(out["confidence"], right)
    macro = compute_per_class(out["label"], truth).mean()
    return _drop_undefined(
        accuracy=right.mean(),
        precision=macro["precision"],
        recall=macro["recall"],
        f1=macro["f1"],
        ece=((bins["confidence"] - bins["accuracy"]).abs() * bins["share"]).sum(),
        brier=(chances.sub(actual, fill_value=0) ** 2).sum(axis=1).mean(),
        entropy_right=entropy[right].mean(),
        entropy_wrong=entropy[~right].mean(),
        abstained=out["abstain"].mean(),
        accuracy_accepted=right[~out["abstain"]].mean(),
    )


def compute_score_metrics(out: pd.DataFrame, truth: pd.Series) -> dict[str, float]:
    error = (out["score"] - truth).abs()
    bands = pd.Series(to_bands(truth.to_numpy(float)), truth.index)
    macro = compute_per_class(out["band"], bands).mean()
    varies = error.nunique() > 1 and out["sigma"].nunique() > 1
    return _drop_undefined(
        mae=error.mean(),
        rmse=(error**2).mean() ** 0.5,
        r2=1 - (error**2).mean() / (float(np.var(truth)) or np.nan),
        band_accuracy=(out["band"] == bands).mean(),
        band_precision=macro["precision"],
        band_f1=macro["f1"],
        coverage=truth.between(out["low"], out["high"]).where(out["low"].notna()).mean(),
        width=(out["high"] - out["low"]).mean(),
        error_sigma_correlation=error.corr(out["sigma"]) if varies else np.nan,
        abstained=out["abstain"].mean(),
        mae_accepted=error[~out["abstain"]].mean(),
    )


def compute_metrics(out: pd.DataFrame, truth: pd.Series) -> dict[str, float]:
    return (compute_score_metrics if truth.name == "score" else compute_class_metrics)(out, truth)


def _drop_undefined(**metrics: float) -> dict[str, float]:
    return {name: float(value) for name, value in metrics.items() if np.isfinite(value)}
