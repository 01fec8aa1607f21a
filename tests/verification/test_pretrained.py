import json
import shutil

import pytest
import torch
from safetensors.torch import save_file

import suite
from suite.core.errors import SuiteError
from suite.core.report.results_csv import portable, write_results
from suite.verification.pretrained import PretrainedSource

transformers = pytest.importorskip("transformers")
RUN = ["data=digits", "data.labeled=160", "trainer.max_epochs=1", "data.batch_pairs=256", "encoder=pretrained"]
TINY = {
    "dinov2": {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "patch_size": 8, "image_size": 16},
    "resnet": {"embedding_size": 8, "hidden_sizes": [12], "depths": [1]},
}


def write_model(folder, architecture="dinov2"):
    torch.manual_seed(0)
    network = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(architecture, **TINY[architecture]))
    network.save_pretrained(folder)
    return network.eval()


@pytest.mark.parametrize("method", ["pca", "vervat", "seven", "fusion"])
def test_a_result_is_marked_and_its_model_holds_the_unchanged_weights(train, no_figures, tmp_path, method):
    original = write_model(tmp_path / "tiny")
    short = ["trainer.limit_train_batches=2", "encoder.size=16", "encoder.dim=16"]
    folder, record = train(*RUN, *short, f"method={method}", f"encoder.model='{tmp_path / 'tiny'}'")
    assert record.facts["outside_data"] == "tiny" and "tiny" in dict(record.summary)["Outside data"]
    assert record.metrics["test/auc"] > 0.6
    shutil.rmtree(tmp_path / "tiny")
    saved = [module for module in suite.load(folder).modules() if isinstance(module, type(original))]
    torch.testing.assert_close(saved[0].state_dict(), original.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("architecture", TINY)
def test_features_are_the_models_own_whether_remembered_or_not(tmp_path, architecture):
    network = write_model(tmp_path, architecture)
    (tmp_path / "preprocessor_config.json").write_text(json.dumps({"image_mean": [0.5] * 3, "image_std": [0.25] * 3}))
    encoder = PretrainedSource((1, 16, 16), str(tmp_path), size=16).load().train()
    pixels = torch.randint(256, (11, 1, 16, 16)) / 255
    hidden = network((pixels.expand(-1, 3, -1, -1) - 0.5) / 0.25).last_hidden_state
    expected = hidden.mean((2, 3)) if architecture == "resnet" else torch.cat([hidden[:, 0], hidden.mean(1)], 1)
    for rows in ([3, 3, 1], list(range(11))):
        torch.testing.assert_close(encoder.features(pixels[rows]), expected[rows], atol=1e-5, rtol=1e-4)
    assert len(encoder.backbone.remembered) == 11 and encoder.feature_dim == expected.shape[1]
    assert torch.autograd.grad(encoder.features(pixels.requires_grad_())[:, 0].sum(), pixels)[0].any()


def test_a_folder_without_a_model_is_named(attempt, tmp_path):
    outcome = attempt(*RUN, "method=siamese", f"encoder.model='{tmp_path}'")
    assert outcome.message.startswith(f"Cannot load encoder.model={tmp_path}")


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("PretrainedSource", {"image_shape": [1, 8, 8], "model": "."}, "not one of the suite's portable modules"),
        ("Backbone", {"config": {"model_type": "detr"}, "size": 16, "image_mean": [], "image_std": []}, "supported"),
    ],
)
def test_a_saved_model_can_name_nothing_that_downloads(tmp_path, name, values, message):
    module = {"class": f"suite.verification.pretrained:{name}", "values": values, "parts": {}}
    save_file({}, tmp_path / "model.safetensors", {"suite": json.dumps({"format": 1, "module": module})})
    with pytest.raises(SuiteError, match=message):
        suite.load(tmp_path)


def test_a_folder_counts_by_its_weights_and_its_path_is_in_no_result(train, attempt, no_figures, tmp_path):
    run = [*RUN, "method=pca", "encoder.size=16"]
    network = write_model(tmp_path / "private/tiny")
    folder, record = train(*run, f"encoder.model='{tmp_path}/private/tiny'")
    write_results([portable(record)], tmp_path / "results.csv")
    assert "private" not in (tmp_path / "results.csv").read_text() + str(record.settings) + str(record.facts)
    assert b"private" not in (folder / "model.safetensors").read_bytes()

    moved = shutil.move(tmp_path / "private", tmp_path / "moved") / "tiny"
    assert attempt(*run, f"encoder.model='{moved}'").status == "skipped"
    train(*run, f"encoder.model='{moved}'", "overwrite=true")
    network.layernorm.weight.data.uniform_()
    network.save_pretrained(moved)
    other, retrained = train(*run, f"encoder.model='{moved}'")
    assert other != folder and retrained.metrics != record.metrics
