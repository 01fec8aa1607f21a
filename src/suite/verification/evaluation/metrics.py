"""A verifier's figures of merit. A pair is accepted when its distance is at most the threshold."""

import numpy as np
from scipy.stats import binomtest
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torchmetrics.functional.classification import (
    binary_accuracy,
    binary_auroc,
    binary_calibration_error,
    binary_eer,
)

from suite.verification.scored_pairs import ScoredPairs

CALIBRATION_BINS = 10
FALSE_ACCEPT_PERCENTS = (1, 10)
FEWEST_IDENTITIES = 10
FEWEST_PAIRS = 20
RESAMPLES = 1000

Figures = dict[str, float | None]  # None where there is not enough data


def verification_metrics(scored: ScoredPairs, threshold: float, identities: Tensor | None) -> Figures:
    """`identities`, [pairs, 2], is given where they are unseen in training, and the interval then resamples them."""
    accepted = scored.distances <= threshold
    low, high = accuracy_interval((accepted == scored.same).numpy(), identities) or (None, None)
    figures: Figures = {
        "accuracy": binary_accuracy(accepted.long(), scored.same.long()).item(),
        "accuracy_low": low,
        "accuracy_high": high,
    }
    return figures | ranking_metrics(scored)


def ranking_metrics(scored: ScoredPairs) -> Figures:
    """The figures that need no threshold."""
    positives, negatives = int(scored.same.sum()), int((~scored.same).sum())
    rates = {f"tar_at_far_{percent}": percent for percent in FALSE_ACCEPT_PERCENTS}
    figures: Figures = dict.fromkeys(["auc", "eer", *rates, "oracle_accuracy"])
    if not positives or not negatives:
        return figures
    false_accepts, true_accepts = scored.roc()
    figures["auc"] = float(binary_auroc(scored.scores, scored.same.long()))
    figures["eer"] = float(binary_eer(scored.scores, scored.same.long()))
    for name, percent in rates.items():
        # With fewer negatives, one false accept is already more than the rate.
        if allowed := negatives * percent // 100:
            figures[name] = float(true_accepts[(false_accepts * negatives).round() <= allowed].max())
    correct = true_accepts * positives + (1 - false_accepts) * negatives
    figures["oracle_accuracy"] = float(correct.max().round()) / (positives + negatives)
    return figures


def probability_metrics(log_odds: Tensor, same: Tensor) -> Figures:
    """Cross-entropy in nats, and the mean gap between probability and frequency over ten equal bins."""
    gap = binary_calibration_error(log_odds.sigmoid(), same.long(), n_bins=CALIBRATION_BINS)
    return {
        "log_loss": binary_cross_entropy_with_logits(log_odds, same.to(log_odds.dtype)).item(),
        "calibration_error": gap.item() if len(same) >= FEWEST_PAIRS else None,
    }


def forgery_metrics(genuine: ScoredPairs, forgery_distances: Tensor, threshold: float) -> Figures:
    """How the threshold, which was set against other writers, fares against skilled forgeries."""
    ranking = ranking_metrics(genuine.with_negatives(forgery_distances))
    accepted = (forgery_distances <= threshold).double().mean().item()
    return {"forgery_far": accepted, "forgery_auc": ranking["auc"], "forgery_eer": ranking["eer"]}


def accuracy_interval(correct: np.ndarray, identities: Tensor | None) -> tuple[float, float] | None:
    """95%. Wilson's interval over pairs, widened to a bootstrap over identities where those are given."""
    if len(correct) < FEWEST_PAIRS:
        return None
    low, high = binomtest(int(correct.sum()), len(correct)).proportion_ci(0.95, method="wilson")
    if identities is None:
        return float(low), float(high)
    names, numbered = np.unique(identities.numpy(), return_inverse=True)
    if len(names) < FEWEST_IDENTITIES:
        return None
    first, second = numbered.reshape(-1, 2).T
    rng, accuracies = np.random.default_rng(0), []
    for _ in range(RESAMPLES):
        drawn = np.bincount(rng.integers(len(names), size=len(names)), minlength=len(names))
        weights = drawn[first] * np.where(first == second, 1, drawn[second])
        if weights.any():
            accuracies.append(np.average(correct, weights=weights))
    resampled_low, resampled_high = np.quantile(accuracies, [0.025, 0.975])
    return float(min(low, resampled_low)), float(max(high, resampled_high))
