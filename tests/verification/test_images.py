import numpy as np
import pytest
from PIL import Image, ImageDraw

from suite.core.errors import SuiteError
from suite.verification.images import Preprocessing, read_images


def signature(offset=(0, 0), paper=255, dust=False):
    image = Image.new("L", (400, 200), paper)
    points = np.array([(20, 20), (60, 80), (100, 25), (150, 70), (30, 60)]) + offset
    ImageDraw.Draw(image).line(points.ravel().tolist(), fill=10, width=4)
    if dust:
        image.putpixel((399, 199), 0)
    return image


@pytest.mark.parametrize("change", [{"offset": (200, 90)}, {"paper": 200}, {"dust": True}])
def test_ink_looks_the_same_wherever_and_on_whatever_it_is_written(change):
    preprocess = Preprocessing((20, 20), ink=True)
    clean, changed = preprocess(signature()).astype(int), preprocess(signature(**change))
    assert clean.max() == 255 and np.median(clean) < 30
    assert np.abs(clean - changed).mean() < 4


def test_a_crop_keeps_the_centre_at_the_asked_size():
    pixels = np.zeros((100, 200), dtype=np.uint8)
    pixels[20:80, 70:130] = 200
    assert np.array_equal(Preprocessing((25, 10), crop=(0.5, 0.25))(Image.fromarray(pixels)), np.full((1, 25, 10), 200))


def test_every_unreadable_image_is_named_at_once(tmp_path):
    for name in ("good.jpg", "cut.jpg"):
        signature().save(tmp_path / name)
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "cut.jpg").read_bytes()[:900])
    with pytest.raises(SuiteError, match=r"(?s)2 of 3 images.*cut\.jpg.*truncated.*gone\.jpg"):
        read_images([tmp_path / name for name in ("good.jpg", "cut.jpg", "gone.jpg")], Preprocessing((8, 8)))
