"""Telling users what was found in their folder, and what their result does and does not show."""

from collections import Counter
from typing import Any

import numpy as np

from suite.verification.data.user.contents import LIKE_A_FORGERY, UserFiles
from suite.verification.data.user.labels import Labels
from suite.verification.data.user.plan import Plan
from suite.verification.data.user.sides import Sides
from suite.verification.io.decoding import Preprocessing
from suite.verification.io.listing import counted

# Times the median identity's images. A folder of unsorted images under another name looks like this.
OUTSIZED = 10


def inventory(files: UserFiles, sides: Sides, preprocessing: Preprocessing) -> list[str]:
    found, (height, width) = sides.found, preprocessing.size
    kind = "cropped to the ink" if preprocessing.ink else "in colour" if preprocessing.colour else "in grey"
    labeled = found.labeled_images()
    items = [f"{len(labeled):,} labelled images of {len(np.unique(found.identities[labeled])):,} identities"]
    if found.pairs is not None:
        positives = int(found.same(found.pairs).sum())
        items = [
            f"{len(labeled):,} images in {positives:,} positive and {len(found.pairs) - positives:,} negative distinct "
            f"pairs, and {len(found.unknown):,} pairs without a label"
        ]
    else:
        items += _doubtful_folders(files)
    items.append(f"{_unlabeled(found):,} unlabelled images")
    if len(found.hard):
        items.append(f"{len(found.hard):,} hard negatives, which are kept from any fit that scores them")
    if files.strays:
        items.append(f"hard negatives, left out for imitating no identity's folder: {counted(files.strays)}")
    items += _test_side(files, sides)
    if sides.duplicates:
        items.append(
            f"duplicates, exact or recompressed or resized, which count as their originals: {sides.duplicates:,}"
        )
    if sides.conflicts:
        named = counted([" = ".join(names) for names in sides.conflicts])
        items.append(f"contradictory labels, left out for lying in two identities: {named}")
    if files.others:
        items.append(f"other files, passed over: {counted(files.others)}")
    head = f"Found {len(files.names):,} images in {files.root}, read {kind} at {height}x{width} (height x width):"
    return [head, *(f"  {item}" for item in items)]


def describe(files: UserFiles, sides: Sides, plan: Plan) -> dict[str, Any]:
    """Facts for the result. They go to W&B, and so name no file."""
    cross_validated = not len(plan.final.evaluation.pairs)
    listed = files.pairs is not None or (files.test_pairs is not None and not cross_validated)
    negatives = "the pairs that your table marks as different" if listed else "random pairs of two identities"
    hard = len(sides.found.hard)
    if not hard:
        negatives += ". Forgeries and look-alikes can pass far more often: measure that with data.hard_negatives"
    if cross_validated:
        evaluation = (
            f"grouped cross-validation in {len(plan.folds)} folds, as the labels are few; "
            "the saved model is fitted on all of them"
        )
    elif plan.final.evaluation is sides.test:
        evaluation = (
            f"your test {'pairs' if files.test_pairs else 'folder'}; no test image, nor a copy of one, was trained on"
        )
    else:
        evaluation = "a fifth of the identities, held out of training"
    doubts = []
    if sides.seen_identities:
        doubts.append(f"{sides.seen_identities} of the test's identities have other images in training")
    if listed:
        doubts.append("a table of pairs does not tell which other images show the same identity")
    if unlabeled := _unlabeled(plan.labels):
        doubts.append(f"the {unlabeled:,} unlabelled images may show the evaluated identities")
    return {
        "negatives": negatives,
        "hard_pairs": hard,
        "duplicates": sides.duplicates,
        "cross_validated": cross_validated,
        "evaluation": evaluation,
        "unseen_guaranteed": not doubts,
        "unlabeled_images": unlabeled,
        "unseen_identities": f"unseen identities cannot be guaranteed: {'; '.join(doubts)}"
        if doubts
        else "unseen in training",
    }


def _test_side(files: UserFiles, sides: Sides) -> list[str]:
    lost, part = int(sides.found.usable.sum() - sides.labels.usable.sum()), files.parts.tested_title
    if sides.test is None:
        reason = "it gives no test, which takes two identities' subfolders with two images each"
        return [f"{lost:,} images in {part} are left out: {reason}"] if part else []
    pairs = f"{len(sides.test.pairs):,} test pairs{'' if files.test_pairs else f' drawn from {part}'}"
    items = [f"{pairs}, for which {lost:,} images are kept out of training"]
    if files.test_pairs and (copies := len(files.test_pairs.files) - len(sides.test.pairs)):
        items.append(f"test pairs of an image and its own copy, left out: {copies:,}")
    return items


def _doubtful_folders(files: UserFiles) -> list[str]:
    """What a folder's layout labels as one identity, and probably should not."""
    sizes, doubts = Counter(files.folders[name] for name in files.genuine()), []
    ((folder, most),) = sizes.most_common(1)
    if most >= OUTSIZED * np.median(list(sizes.values())):
        doubts.append(f"{folder}/ counts as one identity with {most:,} images; if they are unsorted, name it unlabeled")
    if forged := list(filter(LIKE_A_FORGERY.search, files.genuine())):
        doubts.append(
            f"named like forgeries, but taken as genuine unless data.hard_negatives declares them: {counted(forged)}"
        )
    return doubts


def _unlabeled(labels: Labels) -> int:
    return int((labels.usable & (labels.identities < 0)).sum())
