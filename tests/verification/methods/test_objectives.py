"""How each method puts the losses together, against pair-by-pair float64 versions."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from sklearn.decomposition import PCA

from suite.verification.data.pairs import Batch, TrainingSplit
from suite.verification.encoders import ConvEncoder
from suite.verification.methods.ae_siamese import AutoencoderSiamese
from suite.verification.methods.ddml import Ddml
from suite.verification.methods.pca import Pca
from suite.verification.methods.pseudo_label import PseudoLabel, guess_labels
from suite.verification.methods.seven import Seven
from suite.verification.methods.siamese import Siamese
from suite.verification.methods.vervat import VerVat
from suite.verification.vat import vat_loss

IMAGES = torch.randint(256, (40, 1, 8, 8), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
PAIRS = torch.arange(40).view(2, 20).T
SPLIT = TrainingSplit(IMAGES, PAIRS[:8], torch.arange(8) % 2 == 0, PAIRS[8:], positive_share=0.5)
BATCH = Batch(IMAGES, SPLIT.labeled, SPLIT.same, SPLIT.unlabeled.flip(0), torch.arange(12).flip(0))


def method_in_epoch(kind, epoch=0, **options):
    """In evaluation mode, so that an image's embedding does not depend on its batch."""
    torch.manual_seed(0)
    method = kind(encoder=ConvEncoder((1, 8, 8), [4], dim=3, unit_length=False), **options).eval()
    method.trainer = SimpleNamespace(max_epochs=10, max_steps=-1, current_epoch=epoch)
    return method


def gap(method, pair):
    return math.dist(*(method.encoder(IMAGES[image][None] / 255)[0].tolist() for image in pair))


def contrastive(method, pairs, labels):
    terms = [
        gap(method, pair) ** 2 if same else max(0, 1 - gap(method, pair)) ** 2
        for pair, same in zip(pairs, labels, strict=True)
    ]
    return sum(terms) / len(terms)


def reconstruction_errors(method):
    pixels = IMAGES[:, None] / 255
    return [math.dist(method.decoder(method.encoder(x)).flatten().tolist(), x.flatten().tolist()) for x in pixels]


def test_the_control_is_eq_4_and_equals_vervat_at_alpha_zero():
    control = method_in_epoch(Siamese)
    expected = pytest.approx(contrastive(control, SPLIT.labeled, SPLIT.same), rel=1e-5)
    assert control.loss(BATCH).item() == expected
    assert method_in_epoch(VerVat, alpha=0.0, epsilon=1.0).loss(BATCH).item() == expected


def test_vervat_weighs_eq_4_on_labelled_pairs_against_vat_on_all_images():
    method = method_in_epoch(VerVat, alpha=0.3, epsilon=0.8)
    images = IMAGES[torch.cat([BATCH.labeled, BATCH.unlabeled]).flatten()] / 255
    torch.manual_seed(1)
    smoothness = vat_loss(method.encoder, images, method.encoder(images), 0.8).item()
    torch.manual_seed(1)
    expected = 0.7 * contrastive(method, SPLIT.labeled, SPLIT.same) + 0.3 * smoothness
    assert method.loss(BATCH).item() == pytest.approx(expected, rel=1e-5)


def test_ddml_uses_the_labelled_pairs_alone():
    method = method_in_epoch(Ddml, tau=1.5, sharpness=2.0)
    z = [1 - (-1) ** row * (1.5 - gap(method, pair) ** 2) for row, pair in enumerate(SPLIT.labeled)]
    assert method.loss(BATCH).item() == pytest.approx(np.mean(np.log1p(np.exp(2 * np.array(z))) / 4), rel=1e-5)


def test_seven_adds_both_reconstruction_errors_of_every_pair():
    method = method_in_epoch(Seven, alpha=0.2)
    p = [1 - math.tanh(gap(method, pair)) for pair in SPLIT.labeled]
    entropy = -np.mean([math.log(p if same else 1 - p) for p, same in zip(p, SPLIT.same, strict=True)])
    assert method.loss(BATCH).item() == pytest.approx(entropy + 0.2 * sum(reconstruction_errors(method)) / 20, rel=1e-5)


def test_the_autoencoder_reconstructs_for_six_epochs_of_ten_and_then_compares():
    before, after = (method_in_epoch(AutoencoderSiamese, epoch) for epoch in (5, 6))
    assert before.loss(BATCH).item() == pytest.approx(np.mean(reconstruction_errors(before)), rel=1e-5)
    assert after.loss(BATCH).item() == pytest.approx(contrastive(after, SPLIT.labeled, SPLIT.same), rel=1e-5)


@pytest.mark.parametrize(("epoch", "joining"), [(5, 0), (6, 2)])
def test_pseudo_label_adds_the_closest_and_farthest_pairs_after_pretraining(epoch, joining):
    method = method_in_epoch(PseudoLabel, epoch, training_split=SPLIT, confident_share=0.3)
    method.on_train_epoch_start()
    ranked = sorted(SPLIT.unlabeled, key=lambda pair: gap(method, pair))
    pairs = [*SPLIT.labeled, *ranked[:joining], *ranked[::-1][:joining]]
    expected = contrastive(method, pairs, [*SPLIT.same, *[True] * joining, *[False] * joining])
    assert method.loss(BATCH).item() == pytest.approx(expected, rel=1e-5)


def test_confident_guesses_keep_the_balance_of_the_boundary():
    same, confident = guess_labels(torch.tensor([5.0, 0, 4, 1, 3, 2]), boundary=1.5, confident_share=0.5)
    assert (same.int().tolist(), confident.int().tolist()) == ([0, 1, 0, 1, 0, 0], [1, 1, 1, 0, 0, 0])


@pytest.mark.parametrize("whiten", [False, True])
def test_pca_gives_scikit_learns_distances(whiten):
    method = Pca((1, 8, 8), components=15, whitening=float(whiten))
    method.fit(SPLIT)
    expected = torch.from_numpy(PCA(15, whiten=whiten).fit_transform(IMAGES.flatten(1).double().numpy() / 255))
    ours = torch.pdist(method(IMAGES / 255)).double()
    torch.testing.assert_close(ours, torch.pdist(expected / expected.norm(dim=1, keepdim=True)), atol=1e-3, rtol=0)
