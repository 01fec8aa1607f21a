import pytest
import torch

from suite.verification import encoders
from suite.verification.encoders import ConvEncoder, Decoder


def test_convolving_in_pieces_changes_neither_embeddings_nor_gradients(monkeypatch):
    torch.manual_seed(0)
    encoder, images = ConvEncoder((3, 12, 10), [4, 6], dim=5), torch.rand(11, 3, 12, 10)

    def forward_and_backward():
        embeddings = encoder(images)
        return embeddings, torch.autograd.grad(embeddings[:, 0].sum(), list(encoder.parameters()))

    whole = forward_and_backward()
    monkeypatch.setattr(encoders, "CACHED_VALUES", 1000)
    torch.testing.assert_close(forward_and_backward(), whole, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("shape", [(1, 16, 16), (3, 18, 13)])
def test_the_decoder_returns_images_of_the_encoders_shape(shape):
    encoder = ConvEncoder(shape, [4, 6], dim=5)
    assert Decoder(encoder)(encoder(torch.rand(2, *shape))).shape == (2, *shape)
