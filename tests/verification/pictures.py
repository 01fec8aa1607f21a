"""Generated pictures of several subjects, large enough to be compressed and resized."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFilter


def signature(writer, number, size=(256, 96), ink=20):
    points = np.random.default_rng(writer).uniform(0.1, 0.9, (12, 2))
    points += np.random.default_rng([writer, number]).normal(0, 0.012, points.shape)
    page = Image.new("L", size, 245)
    ImageDraw.Draw(page).line((points * size).ravel().tolist(), fill=ink, width=2)
    return page


def portrait(person, number):
    own, rng = np.random.default_rng(person), np.random.default_rng([person, number])
    image = Image.fromarray(rng.integers(20, 140, (3, 3, 3), dtype=np.uint8)).resize((96, 96))
    draw = ImageDraw.Draw(image)
    shapes = [(22, 12, 74, 86), (32, 36, 43, 44), (53, 36, 64, 44), (38, 62, 58, 72)]
    for shape, tones in zip(shapes, [(170, 240), (0, 70), (0, 70), (60, 120)], strict=True):
        corners = shape + own.uniform(-2, 2, 4) + rng.uniform(-1.5, 1.5, 4)
        draw.ellipse(corners.tolist(), fill=tuple(own.integers(*tones, 3).tolist()))
    return image.filter(ImageFilter.GaussianBlur(1))


def encoded(image, kind="JPEG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def write_folder(root, draw, identities, count):
    for identity, number in np.ndindex(identities, count):
        (root / str(identity)).mkdir(parents=True, exist_ok=True)
        draw(identity, number).save(root / f"{identity}/{number}.png")
    return root
