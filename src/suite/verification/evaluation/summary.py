"""What a verification run prints."""

from typing import Any

from suite.core.runs.record import NOT_ENOUGH_DATA
from suite.verification.evaluation.evidence import Evidence
from suite.verification.evaluation.metrics import Figures

Lines = list[tuple[str, str]]
# Shares of positives that lie further apart give accuracies that cannot be compared.
OTHER_SHARE = 0.1


def percent(value: float | None) -> str:
    return NOT_ENOUGH_DATA if value is None else f"{value:.1%}"


def threshold_origin(evidence: Evidence, cross_fitted: bool) -> str:
    if evidence.unlabeled is not None:
        return "the unlabelled"
    if evidence.labeled is None:
        return "the cross-validated"
    return f"{len(evidence.labeled.same)} {'out-of-fold' if cross_fitted else 'held-out'} labelled"


def summary(method: str, facts: dict[str, Any], figures: Figures, side: str, origin: str) -> Lines:
    shown = {name: percent(value) for name, value in figures.items()}
    variant = f", {facts['variant']}" if "variant" in facts else ""
    low, high = shown["accuracy_low"], shown["accuracy_high"]
    interval = NOT_ENOUGH_DATA if figures["accuracy_low"] is None else f"{low} to {high}"
    cross_validated = facts.get("cross_validated")
    scored = "scored in cross-validation" if cross_validated else side
    # A user's unlabelled images are mostly paired at random, so the number of those pairs would say nothing.
    loose = f"; {facts['unlabeled_images']} unlabelled images" if "unlabeled_images" in facts else ""
    unlabeled = "" if loose else f"{facts['unlabeled_pairs']} unlabelled, "
    used = facts.get("labeled_pairs_used", facts["labeled_pairs"])
    labeled = f"{facts['labeled_pairs']} labelled" + f" ({used} of them used)" * (used < facts["labeled_pairs"])
    lines = [
        ("Run", f"{method} on {facts['data']}{variant}"),
        ("Pairs", f"{labeled}, {unlabeled}{facts['evaluation_pairs']} {scored}{loose}"),
        (
            "Accuracy" if cross_validated else f"{side.capitalize()} accuracy",
            f"{shown['accuracy']} (95% interval: {interval})",
        ),
        *([("Errors", _errors(facts))] if "false_accepts" in facts else []),
        ("AUC, EER", f"{shown['auc']}, {shown['eer']}"),
        ("True accepts", f"{shown['tar_at_far_1']} at 1% false accepts, {shown['tar_at_far_10']} at 10%"),
        ("Threshold", f"{facts['threshold']:.3f}, from {origin} pairs"),
        (
            "Probabilities",
            f"assume that {100 * facts['positive_share']:.3g}% of pairs match (see predict --positive-share); "
            f"calibration error {shown['calibration_error']}",
        ),
        ("Negatives", facts["negatives"]),
    ]
    if "forgery_far" in figures:
        count = f" of {facts['hard_pairs_scored']}" if "hard_pairs_scored" in facts else ""
        text = f"{shown['forgery_far']}{count} accepted, EER {shown['forgery_eer']}"
        if "hard_threshold_far" in figures:
            text += (
                f". With predict --against hard: {shown['hard_threshold_far']} accepted, and "
                f"{shown['hard_threshold_frr']} of true matches rejected"
            )
        lines.append(("Hard negatives" if "hard_pairs" in facts else "Skilled forgeries", text))
    elif facts.get("hard_pairs"):
        lines.append(("Hard negatives", "not measured: none belongs to an evaluated identity"))
    if facts.get("duplicates"):
        lines.append(("Duplicates", f"{facts['duplicates']:,} images are copies, and count as their originals"))
    if facts.get("flagged_share"):
        flagged = f"{facts['flagged_share']:.1%} of the evaluated images are blank or unlike the training images"
        lines.append(("Outside", f"{flagged}. They are scored here, and predict rejects their pairs"))
    if "views" in facts:
        weights = sorted(facts["views"].items(), key=lambda view: -view[1])
        lines.append(("Views", ", ".join(f"{name} {weight:.2f}" for name, weight in weights)))
    named = {"evaluation": "Evaluation", "unseen_identities": "Identities"}
    lines += [(label, facts[name]) for name, label in named.items() if name in facts]
    if "outside_data" in facts:
        lines.append(("Outside data", f"this result uses the pretrained model {facts['outside_data']}"))
    return lines


def _errors(facts: dict[str, Any]) -> str:
    pairs, positives = facts["evaluation_pairs"], facts["evaluation_positives"]
    share = positives / pairs
    text = (
        f"{facts['false_accepts']} of {pairs - positives} negative pairs accepted, "
        f"{facts['false_rejects']} of {positives} positive pairs rejected"
    )
    if abs(share - 0.5) > OTHER_SHARE:
        text += f". {'Accepting' if share > 0.5 else 'Rejecting'} every pair would score {max(share, 1 - share):.1%}"
    if abs(share - facts["positive_share"]) > OTHER_SHARE:
        text += (
            f". {share:.0%} of these pairs match, unlike the share that the threshold assumes, which worsens the "
            "accuracy and the calibration error"
        )
    return text
