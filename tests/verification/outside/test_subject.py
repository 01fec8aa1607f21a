"""Blank images, noise and other subjects, through a run and its saved model."""

import copy
import csv
import io

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw

import suite
from suite.core.errors import SuiteError
from suite.predict import main
from suite.verification import pipeline
from tests.released.models import MODELS, write_model
from tests.verification.method_names import METHODS
from tests.verification.pictures import encoded, portrait, signature, write_folder


def page(tone=0.0, grain=0.0, size=(300, 400)):
    return np.random.default_rng(0).normal(tone, grain, size).clip(0, 255).astype(np.uint8)


def dusty():
    image = Image.fromarray(page(250))
    for x, y in np.random.default_rng(0).integers(10, 290, (6, 2)):
        ImageDraw.Draw(image).rectangle((x, y, x + 1, y + 1), fill=60)
    return image


BLANKS = {
    "white": page(255),
    "black": page(0),
    "coloured": Image.new("RGB", (50, 40), "teal"),
    "transparent": Image.new("RGBA", (50, 40)),
    "grainy": page(235, 5),
    "small and grainy": page(200, 3, (32, 64)),
    "compressed": encoded(Image.fromarray(page(230, 6)), quality=30),
    "unevenly lit": page(np.linspace(190, 240, 400), 2),
}
NOISE = [np.random.default_rng(side).integers(0, 256, (side, side, 3), dtype=np.uint8) for side in (40, 96, 300)]
SUBJECTS = {"signatures": (signature, portrait, "true"), "portraits": (portrait, signature, "false")}


def trained(folder, subject, *overrides, identities=14):
    draw, _, ink = SUBJECTS[subject]
    root = write_folder(folder / "images", draw, identities, 8)
    settings = [f"data.root='{root}'", f"data.ink={ink}", f"paths.runs='{folder}'", "trainer.accelerator=cpu"]
    return suite.train("experiment=images", *settings, *overrides)


@pytest.fixture(scope="module", params=SUBJECTS)
def run(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("_plots", "picture_sheets"):
            patch.setattr(pipeline, name, lambda *_: {})
        return trained(tmp_path_factory.mktemp("run"), request.param, "method=pca"), *SUBJECTS[request.param][:2]


def test_images_without_the_subject_match_nothing_not_even_themselves(run):
    finished, own, other = run
    strange = [*BLANKS.values(), *NOISE, *(other(identity, 0) for identity in range(10))]
    for partner in (strange, own(0, 0)):
        comparison = finished.model.compare(partner, strange)
        distance, probability, same = comparison
        assert comparison.outside.all() and probability.isnan().all() and not same.any() and distance.isfinite().all()
    pixels = finished.model.preprocess(*strange)
    assert not finished.model.same(pixels, pixels).any()
    assert copy.deepcopy(comparison).outside.all()


def test_new_identities_of_the_subject_are_not_outside(run):
    finished, own, _ = run
    new = [own(identity, 0) for identity in range(100, 300)]
    smaller = [encoded(image.resize((image.width * 3 // 4, image.height * 3 // 4)), quality=70) for image in new[:50]]
    assert finished.model.examine([*new, *smaller])[1].sum() <= 2


def test_predict_marks_such_pairs_and_names_such_files(run, tmp_path, capsys):
    finished, own, _ = run
    (folder := tmp_path / "new").mkdir()
    own(0, 0).save(folder / "a.png")
    Image.fromarray(BLANKS["grainy"]).save(folder / "empty.png")
    (table := tmp_path / "pairs.csv").write_text("first,second\nnew/a.png,new/a.png\nnew/empty.png,new/empty.png\n")
    main([str(finished.folder), str(table)])
    printed = capsys.readouterr()
    header, genuine, empty = csv.reader(io.StringIO(printed.out))
    assert header[-3:] == ["probability", "same", "outside"] and empty[-3:] == ["", "0", "1"]
    assert genuine[-2:] == ["1", "0"] and "1 of 2 pairs hold an image that is blank" in printed.err
    main([str(finished.folder), str(folder), "-o", str(tmp_path / "embeddings.csv")])
    assert "mean nothing: 1 (empty.png)" in capsys.readouterr().err


def test_an_array_of_grey_images_is_a_list_of_them(run):
    finished, own, _ = run
    model, stack = finished.model, np.stack([own(0, number).convert("L") for number in range(5)])
    for count in (1, 2, 4, 5):
        for given in (stack[:count], torch.from_numpy(stack[:count])):
            assert torch.equal(model.embed(given), model.embed(list(stack[:count])))
    assert len(model.compare(stack[0], stack).same) == len(model.preprocess(stack)) == 5
    if not model.preprocessing.colour:
        with pytest.raises(SuiteError, match="three grey images or one in colour"):
            model.embed(stack[:3])
    content = encoded(own(0, 0), "PNG")
    assert model.compare(content, io.BytesIO(content)).distance.tolist() == [0]


@pytest.mark.parametrize("method", [name for name in METHODS if name != "pca"])
def test_every_method_keeps_its_subject(tmp_path, no_figures, method):
    short = ["trainer.max_epochs=1", "trainer.limit_train_batches=1", "encoder.dim=16", "data.size=[24,24]"]
    model = trained(tmp_path, "portraits", f"method={method}", *short, identities=6).model
    assert model.examine([portrait(50, 0), signature(0, 0), NOISE[0]])[1].tolist() == [False, True, True]


@pytest.mark.parametrize("ink", [False, True])
@pytest.mark.parametrize("blank", BLANKS)
def test_a_released_model_flags_blank_images_and_no_faint_ones(tmp_path, ink, blank):
    entry = copy.deepcopy(next(entry for kind, entry in MODELS.items() if "pca" in kind))
    entry["description"]["module"]["values"]["preprocessing"]["ink"] = ink
    write_model(tmp_path, entry)
    faint = signature(0, 0, (64, 32), ink=190) if ink else np.asarray(portrait(0, 0)) // 8
    images = [BLANKS[blank], dusty() if ink else BLANKS["white"], faint]
    comparison = suite.load(tmp_path).compare(images, images)
    assert comparison.outside.tolist() == [True, True, False] and comparison.same.tolist() == [False, False, True]
