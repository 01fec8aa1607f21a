import io
import struct
import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from suite.core.errors import SuiteError
from suite.verification.io.decoding import Preprocessing, read_images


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


def on_grey_with_a_white_margin():
    pixels = np.array(signature(paper=190)).clip(min=120)
    pixels[:, 320:] = 255
    return Image.fromarray(pixels)


def with_grain(image):
    return Image.fromarray((image + np.random.default_rng(0).normal(0, 4, image.size[::-1])).clip(0, 255).astype("u1"))


def on_glass():
    return Image.merge("LA", [Image.new("L", (400, 200), 0), ImageOps.invert(signature())])


@pytest.mark.parametrize(
    "page",
    [
        signature(),
        signature(paper=90),
        with_grain(signature(paper=220)),
        on_grey_with_a_white_margin(),
        ImageOps.colorize(signature(), "navy", "wheat"),
        signature().convert("1", dither=Image.Dither.NONE),
        on_glass(),
    ],
)
def test_light_ink_on_a_dark_ground_gives_the_pixels_of_its_negative(page):
    if page.mode == "LA":
        negative = Image.merge("LA", [ImageOps.invert(page.getchannel("L")), page.getchannel("A")])
    else:
        negative = ImageOps.invert(page)
    clean, dark, light = read_images([signature(), page, negative], Preprocessing((20, 20), ink=True)).astype(int)
    assert np.array_equal(dark, light) and np.abs(clean - dark).mean() < 10


def dense_writing():
    """On grey paper, with narrow gaps between its strokes."""
    pixels = np.full((100, 300), 180.0)
    pixels[20:80, 30:270][:, np.arange(240) % 12 < 2] = 110
    return pixels


@pytest.mark.parametrize(
    "page",
    [
        np.pad(dense_writing(), 12, constant_values=255),
        np.asarray(Image.fromarray(dense_writing().astype("u1")).rotate(4, fillcolor=255)),
        np.where(np.indices((100, 300))[1] > 180, dense_writing(), 180) * np.linspace(0.6, 1.4, 300),
    ],
    ids=["white margin", "straightened", "lit from one side"],
)
def test_a_margin_or_uneven_light_is_no_ink(page):
    image = Image.fromarray(page.astype("u1"))
    for given in (image, ImageOps.invert(image)):
        assert np.array_equal(Preprocessing((20, 20), ink=True).page(given), image)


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


def picture():
    """Smooth, so that lossy formats keep it, and with no symmetry."""
    colours = np.random.default_rng(0).integers(0, 256, (3, 4, 3), dtype=np.uint8)
    return Image.fromarray(colours).resize((64, 48), Image.Resampling.BILINEAR)


def save_heic(image, path, exif=None):
    pytest.importorskip("pillow_heif").from_pillow(image).save(path, quality=90, exif=exif and exif.tobytes())


def turned(path, save=Image.Image.save):
    exif = Image.Exif()
    exif[0x0112] = 6
    save(picture().transpose(Image.Transpose.ROTATE_90), path, exif=exif)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        *((name, lambda path: picture().save(path)) for name in ("a.JPG", "a.tiff", "a.bmp", "a.webp", "a.gif")),
        *((name, lambda path: picture().save(path)) for name in ("a.avif", "a.jp2")),
        ("a.heic", lambda path: save_heic(picture(), path)),
        ("turned.heic", lambda path: turned(path, save_heic)),
        ("no extension", lambda path: picture().save(path, "PNG")),
        ("misnamed.png", lambda path: picture().save(path, "JPEG")),
        ("larger.png", lambda path: picture().resize((300, 200)).save(path)),
        ("palette.png", lambda path: picture().quantize().save(path)),
        ("cmyk.jpg", lambda path: picture().convert("CMYK").save(path)),
        ("cmyk.tif", lambda path: picture().convert("CMYK").save(path)),
        *((name, turned) for name in ("turned.jpg", "turned.png", "turned.tif", "turned.webp", "turned.avif")),
    ],
)
def test_a_picture_reads_the_same_however_it_was_saved(tmp_path, name, save):
    save(tmp_path / name)
    clean, saved = read_images([picture(), tmp_path / name], Preprocessing((12, 16), colour=True)).astype(int)
    assert np.abs(clean - saved).mean() < 3 < np.abs(clean[0] - clean[2]).mean()


@pytest.mark.parametrize("mode", ["L", "P", "RGBA", "CMYK"])
def test_a_turned_tiff_is_upright_in_every_mode(tmp_path, mode):
    image = picture().convert(mode)
    image.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.tif", tiffinfo={0x0112: 6})
    upright, saved = read_images([image, tmp_path / "turned.tif"], Preprocessing((12, 16)))
    assert np.array_equal(upright, saved)


def test_heic_without_its_decoder_is_refused_with_the_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(SuiteError, match=r"image 1: HEIC needs .* pip install pillow-heif"):
        read_images([b"\0\0\0\x18ftypheic\0\0\0\0mif1heic"], Preprocessing((8, 8)))


def test_bytes_and_open_files_read_like_their_path_however_often(tmp_path):
    turned(path := tmp_path / "a.jpg")
    content = path.read_bytes()
    with path.open("rb") as file, path.open() as text:
        file.read(5)
        forms = [path, content, bytearray(content), memoryview(content), io.BytesIO(content), *[file] * 20]
        first, *others = read_images(forms, Preprocessing((12, 16)))
        assert all(np.array_equal(first, other) for other in others) and file.tell() == 5
        with pytest.raises(SuiteError, match='open it with "rb"'):
            read_images([text], Preprocessing((12, 16)))


def test_a_dark_pgm_of_sixteen_bits_stays_dark():
    assert read_images([b"P5 2 1 65535 \0\0\0\xff"], Preprocessing((1, 2))).ravel().tolist() == [0, 1]


def test_odd_metadata_does_not_make_a_picture_unreadable(tmp_path):
    turn, resolution_as_text = struct.pack("<HHII", 0x0112, 3, 1, 6), struct.pack("<HHI4s", 0x011A, 2, 3, b"72")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + turn + resolution_as_text + bytes(4)
    picture().transpose(Image.Transpose.ROTATE_90).save(tmp_path / "odd.png", exif=exif)
    picture().save(tmp_path / "junk.png", exif=b"no metadata")
    clean, *saved = read_images([picture(), tmp_path / "odd.png", tmp_path / "junk.png"], Preprocessing((12, 16)))
    assert all(np.array_equal(clean, image) for image in saved)


def test_the_transparent_value_of_sixteen_bits_is_white(tmp_path):
    Image.fromarray(np.array([[0, 257, 514]], dtype=np.uint16)).save(tmp_path / "deep.png", transparency=257)
    assert read_images([tmp_path / "deep.png"], Preprocessing((1, 3))).ravel().tolist() == [0, 255, 2]


@pytest.mark.parametrize("name", ["deep.png", "deep.tif", "deep.pgm"])
def test_sixteen_bits_are_scaled_and_not_clipped(tmp_path, name):
    grey = np.asarray(picture().convert("L"))
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / name)
    assert np.array_equal(read_images([tmp_path / name], Preprocessing(grey.shape))[0, 0], grey)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_transparency_is_white_whatever_colour_it_hides(tmp_path, mode):
    on_paper = np.asarray(signature())
    alpha = np.where(on_paper < 255, 255, 0).astype(np.uint8)
    image = Image.fromarray(np.dstack([np.full_like(alpha, 10)] * 3 + [alpha]))
    (image.quantize() if mode == "P" else image.convert(mode)).save(tmp_path / "ink.png")
    assert np.array_equal(read_images([tmp_path / "ink.png"], Preprocessing(on_paper.shape))[0, 0], on_paper)


@pytest.mark.parametrize(
    "convert",
    [
        lambda values: values,
        lambda values: values / 255,
        lambda values: values.astype(np.float32),
        lambda values: values.astype(np.int64),
        lambda values: values.astype(np.uint16) * 257,
        lambda values: values.transpose(2, 0, 1),
    ],
)
def test_an_array_reads_like_its_image(convert):
    image, array = read_images([picture(), convert(np.asarray(picture()))], Preprocessing((12, 16), colour=True))
    assert np.array_equal(image, array)


def test_an_array_of_standardised_values_is_refused():
    with pytest.raises(SuiteError, match="values run from -1 to 1"):
        read_images([np.linspace(-1, 1, 64).reshape(8, 8)], Preprocessing((8, 8)))


@pytest.mark.parametrize("side", [8001, 10_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header_alone(tmp_path, side, recwarn):
    (tmp_path / "huge.pgm").write_bytes(f"P5 {side} {side} 255 ".encode())
    with pytest.raises(SuiteError, match=r"huge\.pgm: .* past the limit of 64 million pixels"):
        read_images([tmp_path / "huge.pgm"], Preprocessing((8, 8)))
    assert not recwarn
