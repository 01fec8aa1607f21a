import io

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw
from sklearn.datasets import load_digits

from suite.core.errors import SuiteError
from suite.core.files import digest
from suite.core.io.prepared import RawData, prepare
from suite.verification.data.copies.candidates import close_pairs
from suite.verification.data.copies.search import read_with_originals
from suite.verification.data.user.data_set import UserImages
from suite.verification.io.decoding import Preprocessing
from tests.verification.pictures import encoded, portrait, signature, write_folder

PHOTO, INK = Preprocessing((32, 32), colour=True), Preprocessing((24, 48), ink=True)


def resized(image, factor, *filters):
    return image.resize((round(image.width * factor), round(image.height * factor)), *filters)


COPIES = {
    "quality 70": lambda image: encoded(image, quality=70),
    "quality 20": lambda image: encoded(image, quality=20),
    "webp": lambda image: encoded(image, "WEBP", quality=60),
    "compressed, then an array": lambda image: np.asarray(Image.open(io.BytesIO(encoded(image, quality=75)))),
    "half": lambda image: resized(image, 0.5),
    "a third, compressed": lambda image: encoded(resized(image, 1 / 3, Image.Resampling.LANCZOS), quality=70),
    "stretched": lambda image: image.resize((80, 64)),
}


def originals(images, preprocessing):
    return read_with_originals(images, preprocessing)[1].tolist()


@pytest.mark.parametrize("copy", COPIES)
@pytest.mark.parametrize(("draw", "preprocessing"), [(portrait, PHOTO), (signature, INK)])
def test_a_copy_counts_as_its_original_and_two_images_of_an_identity_do_not(draw, preprocessing, copy):
    images = [draw(*key) for key in np.ndindex(3, 5)]
    assert originals([*images, *map(COPIES[copy], images)], preprocessing) == [*range(15)] * 2


def test_the_best_of_many_copies_stands_for_them():
    image = portrait(0, 0)
    copies = [encoded(resized(image, factor), quality=quality) for factor in (0.5, 1) for quality in (40, 41, 42, 43)]
    assert originals([*copies, image, portrait(0, 1)], PHOTO) == [8] * 9 + [9]


def test_a_shared_form_does_not_hide_what_is_written_on_it():
    pages = []
    for number in range(6):
        page = Image.new("L", (900, 600), 245)
        ImageDraw.Draw(page).rectangle((10, 10, 890, 590), outline=0, width=40)
        page.paste(signature(0, number, ink=170), (500, 400))
        pages.append(encoded(page, quality=85))
    assert originals(pages, INK) == [*range(6)]


def test_the_same_shape_in_another_colour_is_another_picture():
    grey, *chroma = portrait(0, 0).convert("YCbCr").split()
    tinted = Image.merge("YCbCr", [grey, chroma[0].point(lambda value: value + 20), chroma[1]]).convert("RGB")
    assert originals([portrait(0, 0), tinted], PHOTO) == [0, 1]


@pytest.mark.parametrize("grain", [4, 8])
def test_two_shots_that_differ_only_in_their_grain_are_two_images_and_their_copies_are_not(grain):
    still, rng = np.asarray(portrait(0, 0)), np.random.default_rng(0)
    shots = [Image.fromarray(rng.normal(still, grain).clip(0, 255).astype(np.uint8)) for _ in range(4)]
    assert originals(shots, PHOTO) == [*range(4)]
    for copy in COPIES["quality 70"], COPIES["compressed, then an array"]:
        assert originals([shots[0], copy(shots[0])], PHOTO) == [0, 0]


def test_tiny_digits_stay_apart():
    digits = load_digits().images[:600] / 16
    assert originals(list(digits), Preprocessing((8, 8))) == [*range(600)]


def test_the_trees_find_the_close_pairs_among_thousands():
    generator = torch.Generator().manual_seed(0)
    points = torch.randn(3000, 64, generator=generator) / 8
    sketches = torch.cat([points, points[:500] + torch.randn(500, 64, generator=generator) * 0.05 / 8])
    assert close_pairs(sketches, np.full(3500, 200)).tolist() == [[row, 3000 + row] for row in range(500)]


@pytest.fixture
def doubled(tmp_path):
    root = write_folder(tmp_path / "doubled", portrait, 6, 3)
    for path in list(root.glob("*/*.png")):
        Image.open(path).save(path.with_name(f"{path.stem} (1).jpg"), quality=70)
    return root


def test_a_run_counts_the_copies_and_uses_the_images_of_the_clean_folder(tmp_path, doubled):
    roots = write_folder(tmp_path / "clean", portrait, 6, 3), doubled
    clean, data = (UserImages(root=root, cache=tmp_path) for root in roots)
    assert data.facts()["duplicates"] == 18 and data.inventory()[-1].endswith("count as their originals: 18")
    assert torch.equal(data.split.training.images, clean.split.training.images)


def test_a_file_that_was_prepared_without_the_search_does_not_serve(tmp_path, doubled):
    data = UserImages(root=doubled, cache=tmp_path)
    raw = data.locate()
    stale = RawData(raw.files, lambda: raw.read() | {"originals": np.arange(36)}, raw.facts)
    released = {"size": None, "colour": None, "ink": False, "names": digest([data.files.names, []])}
    prepare(tmp_path, "userimages", released, lambda: stale, data.obtain)
    assert data.sides.duplicates == 18


def test_an_image_and_its_copy_are_no_test_pair(tmp_path, doubled):
    (table := tmp_path / "test.csv").write_text("first,second,same\n0/0.png,0/0 (1).jpg,1\n")
    with pytest.raises(SuiteError, match="an image and a copy of it"):
        UserImages(root=doubled, cache=tmp_path, test_pairs=table).fingerprint()
    table.write_text(table.read_text() + "0/0.png,0/1 (1).jpg,1\n0/0.png,1/0.png,0\n")
    data = UserImages(root=doubled, cache=tmp_path, test_pairs=table)
    assert data.split.evaluation.names.tolist() == [["0/0.png", "0/1.png"], ["0/0.png", "1/0.png"]]
    assert "  test pairs of an image and its own copy, left out: 1" in data.inventory()
