"""A user's labels, with the user's own test pairs or test folder taken out of them."""

from dataclasses import dataclass, replace

import numpy as np

from suite.core.errors import SuiteError
from suite.verification.data.user.contents import UserFiles
from suite.verification.data.user.labels import (
    Catalogue,
    Labels,
    identities_in,
    labels_from_folders,
    labels_from_table,
    no_pairs,
    with_hard_negatives,
)
from suite.verification.data.user.plan import FEWEST_IDENTITIES, MOST_EVALUATED, Side, drawn_pairs, require_enough


@dataclass(frozen=True)
class Sides:
    found: Labels  # before the test pairs were taken out
    labels: Labels
    duplicates: int
    conflicts: list[list[str]]  # files that are one image in the folders of several identities
    test: Side | None = None
    seen_identities: int = 0  # of the test's, those that are known to be trained on


def sides_of(files: UserFiles, originals: np.ndarray) -> Sides:
    catalogue = Catalogue(files.folders, originals)
    if files.pairs is None:
        labels, conflicts = labels_from_folders(catalogue, files.imitated)
    else:
        labels, conflicts = labels_from_table(catalogue, files.pairs), []
    labels = with_hard_negatives(labels, catalogue, files.imitated, files.hard_pairs)
    sides = Sides(labels, labels, int((~catalogue.distinct).sum()), conflicts)
    in_test_part = [image for name, image in catalogue.image_of.items() if files.parts.is_tested(name)]
    if files.test_pairs is None and not in_test_part:
        return sides

    require_enough(labels)
    tested = np.isin(np.arange(len(originals)), in_test_part)
    if files.test_pairs is None:
        source, pairs, identities = files.parts.tested_title, _pairs_among(labels, tested), labels.identities
        if not len(pairs):
            return replace(sides, labels=labels.without(tested))
    else:
        source, listed = str(files.test_pairs.path), catalogue.pairs_of(files.test_pairs)
        tested[listed] = True
        # An image and its own copy are no test.
        is_copy = (listed[:, 0] == listed[:, 1]) & [first != second for first, second in files.test_pairs.files]
        pairs, identities = listed[~is_copy], identities_in(files.test_pairs, catalogue)
        if not len(pairs):
            raise SuiteError(f"Every pair of {source} is an image and a copy of it, which tests nothing.")
    of_tested_identity = (labels.identities >= 0) & np.isin(labels.identities, labels.identities[tested])
    # Whole identities go if most others remain. If the test is about the training identities, only its images go.
    remaining = len(labels.without(tested | of_tested_identity).matched_identities())
    whole = remaining >= max(FEWEST_IDENTITIES, len(labels.without(tested).matched_identities()) / 2)
    gone = tested | of_tested_identity if whole else tested
    hard = labels.hard[gone[labels.hard[:, 0]]]
    rest = labels.without(gone).without(hard.ravel())
    try:
        require_enough(rest)
    except SuiteError as error:
        raise SuiteError(
            f"No image of {source} may be trained on, and that leaves too little. {error} "
            f"Test on other images{', or leave data.test_pairs out' if files.test_pairs else ''}."
        ) from error
    seen = len(np.unique(labels.identities[of_tested_identity & rest.usable]))
    test = Side(pairs, identities[pairs], hard)
    return replace(sides, labels=rest, test=test, seen_identities=seen)


def _pairs_among(labels: Labels, tested: np.ndarray) -> np.ndarray:
    """None unless two identities have two images each."""
    if len(labels.without(~tested).matched_identities()) < 2:
        return no_pairs()
    return drawn_pairs(labels, tested & (labels.identities >= 0), MOST_EVALUATED, np.random.default_rng(0))
