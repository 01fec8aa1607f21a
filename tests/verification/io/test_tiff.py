import io
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from suite.core.errors import SuiteError
from suite.verification.io.decoding import Preprocessing, read_images

pytest.importorskip("imagecodecs")

COLOUR = np.random.default_rng(0).integers(0, 256, (10, 16, 3), dtype=np.uint8)
GREY = COLOUR[..., 0]
DEPTHS = {
    "8": ("u1", 255, {}),
    "10": ("u2", 1023, {"bitspersample": 10}),
    "12": ("u2", 4095, {"bitspersample": 12}),
    "12 in 16": ("u2", 4095, {"extratags": [(281, "H", 1, 4095)]}),
    "16": ("u2", 65_535, {}),
    "16 signed": ("i2", 255, {}),
    "32": ("u4", 2**32 - 1, {}),
    "half": ("f2", 1, {}),
    "float": ("f4", 1, {}),
    "double": ("f8", 1, {}),
    "double to 255": ("f8", 255, {}),
}
# How a file with each orientation stores an upright picture.
STORED = {
    1: lambda picture: picture,
    2: np.fliplr,
    3: lambda picture: np.rot90(picture, 2),
    4: np.flipud,
    5: np.transpose,
    6: np.rot90,
    7: lambda picture: np.rot90(picture, 2).T,
    8: lambda picture: np.rot90(picture, -1),
}


def written(picture, depth, **options):
    dtype, white, declared = DEPTHS[depth]
    values, file = picture / 255 * white, io.BytesIO()
    values = (values if dtype[0] == "f" else values.round()).astype(dtype)
    if "bitspersample" in declared and options.get("byteorder") == ">":
        # Packed bits have no byte order, and tifffile would swap them before it packs them.
        values = values.byteswap()
    tifffile.imwrite(file, values, **declared, **options)
    return file.getvalue()


def read(image, colour=False):
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(content := image, bytes):
            (image := Path(folder, "image.tif")).write_bytes(content)
        return read_images([image], Preprocessing(GREY.shape, colour=colour))[0].transpose(1, 2, 0).squeeze()


@pytest.mark.parametrize("depth", DEPTHS)
def test_every_depth_gives_the_picture_in_either_polarity_and_byte_order(depth):
    for order in "<>":
        for compression in [None] if "bitspersample" in DEPTHS[depth][2] else [None, "lzw", "zlib"]:
            for photometric, picture in (("minisblack", GREY), ("miniswhite", ~GREY)):
                file = written(picture, depth, photometric=photometric, byteorder=order, compression=compression)
                assert np.array_equal(read(file), GREY), (order, compression, photometric)


@pytest.mark.parametrize("depth", DEPTHS)
def test_every_depth_gives_its_colours_also_from_separate_planes(depth):
    for compression in [None] if "bitspersample" in DEPTHS[depth][2] else [None, "zlib"]:
        for layout, picture in (("contig", COLOUR), ("separate", COLOUR.transpose(2, 0, 1))):
            file = written(picture, depth, photometric="rgb", planarconfig=layout, compression=compression)
            assert np.array_equal(read(file, colour=True), COLOUR), (compression, layout)


@pytest.mark.parametrize("depth", ["8", "16", "double"])
def test_white_is_zero_does_not_turn_the_alpha_round(depth):
    alpha = np.where(GREY > 128, 0, 255)
    file = written(np.dstack([~GREY, alpha]), depth, photometric="miniswhite", extrasamples=["unassalpha"])
    assert np.array_equal(read(file), np.where(alpha, GREY, 255))


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("depth", ["8", "16", "float"])
def test_a_turned_tiff_is_upright_however_it_is_given(tmp_path, orientation, depth):
    options = {
        "photometric": "miniswhite" if depth == "16" else "minisblack",
        "extratags": [(274, "H", 1, orientation)],
    }
    stored = STORED[orientation](~GREY if depth == "16" else GREY)
    (path := tmp_path / "turned.tif").write_bytes(written(stored, depth, **options))
    with Image.open(path) as lazy, Image.open(path) as loaded, Image.open(io.BytesIO(path.read_bytes())) as nameless:
        loaded.load()
        for given in (path, lazy, lazy, loaded, nameless, nameless, written(stored, "double", **options)):
            assert np.array_equal(read(given), GREY)


def test_an_opened_tiff_keeps_its_frame_and_what_was_drawn_on_it(tmp_path):
    tifffile.imwrite(tmp_path / "two.tif", np.stack([~GREY, GREY]), photometric="minisblack")
    with Image.open(tmp_path / "two.tif") as image:
        image.seek(1)
        assert np.array_equal(read(image), GREY)
        image.paste(7, (0, 0, 16, 1))
        assert np.array_equal(read(image), np.vstack([np.full(16, 7), GREY[1:]]))


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (written(GREY, "double")[:40], "TIFF cannot be read"),
        (written(GREY, "double")[:-200], "TIFF cannot be read"),
        (written(GREY - 128.0, "double to 255"), "values run from -1"),
        (written(np.dstack([GREY] * 6), "double", photometric="minisblack", planarconfig="contig"), "no grey, RGB"),
    ],
    ids=["header", "pixels", "range", "channels"],
)
def test_a_tiff_that_is_no_picture_is_refused_with_the_cause(file, cause):
    with pytest.raises(SuiteError, match=cause):
        read(file)


def test_without_imagecodecs_plain_tiffs_are_read_and_the_others_name_it(tmp_path):
    files = [written(GREY, "double"), written(GREY, "12"), written(GREY, "16", compression="lzw")]
    for number, file in enumerate([*files, written(GREY, "double", compression="lzw"), written(GREY, "10")]):
        (tmp_path / str(number)).write_bytes(file)
    program = (
        "import sys; sys.modules['imagecodecs'] = None\n"
        "from suite.verification.io.decoding import Preprocessing, read_images\n"
        "read_images(list('01234'), Preprocessing((8, 8)))"
    )
    said = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "Cannot read 2 of 5" in said.stderr and said.stderr.count("pip install imagecodecs\n") >= 2
