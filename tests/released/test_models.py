import pytest

import suite
from tests.released.models import MODELS, scores, write_model


@pytest.mark.parametrize("kind", MODELS)
def test_a_released_model_scores_as_it_did(tmp_path, kind):
    if "pretrained" in kind:
        pytest.importorskip("transformers")
    write_model(tmp_path, MODELS[kind])
    assert scores(suite.load(tmp_path)) == pytest.approx(MODELS[kind]["scores"], abs=2e-4)
