import re
import shutil
from itertools import combinations, product

import numpy as np
import pytest
from PIL import Image

from suite.core.errors import SuiteError
from suite.verification.data.user.data_set import UserImages
from suite.verification.data.user.sizing import choose_preprocessing


@pytest.fixture
def root(tmp_path):
    return tmp_path / "photos"


@pytest.fixture
def load(root, tmp_path):
    return lambda **options: UserImages(**{"root": root, "cache": tmp_path / "cache"} | options)


def pixels(side):
    return {image.numpy().tobytes() for image in side.images}


def test_subfolders_are_identities_and_clutter_is_passed_over(root, load, write_people):
    people = write_people(root, 5, 3)
    write_people(root, 2, 2, "Unlabeled/deep {}", first=50)
    write_people(root, 1, 2, ".", first=60)
    clean = load().fingerprint()
    for name in (
        "Thumbs.db",
        "person 1/.DS_Store",
        "person 1/._1-0.png",
        "__MACOSX/a.png",
        "notes.txt",
        "run/pending.json",
    ):
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text("no image")
    shutil.copy(root / people[0][0], root / "run/roc.png")
    (root / "person 2/loop").symlink_to(root)
    (root / people[0][0]).rename(root / people[0][0].removesuffix(".png"))
    data = load()
    assert data.fingerprint() == clean
    assert data.inventory()[1:] == [
        "  15 labelled images of 5 identities",
        "  6 unlabelled images",
        "  other files, passed over: 1 (notes.txt)",
    ]


def test_moving_an_image_to_another_identity_is_other_data(root, load, write_people):
    people = write_people(root, 5, 3)
    before = load().fingerprint()
    (root / people[0][2]).rename(root / "person 1/0-2.png")
    assert load().fingerprint() != before


@pytest.mark.parametrize(
    ("sizes", "mode", "shape"),
    [
        ([(12, 16)], "RGB", (3, 16, 12)),
        ([(12, 16)], "L", (1, 16, 12)),
        ([(300, 400), (600, 800), (50, 50)], "RGB", (3, 121, 91)),
        ([(1000, 200)], "L", (1, 74, 148)),
    ],
)
def test_size_and_colour_follow_the_images(root, load, write_people, sizes, mode, shape):
    for number, name in enumerate(np.ravel(write_people(root, 4, 3))):
        Image.open(root / name).convert(mode).convert("RGB").resize(sizes[number % len(sizes)]).save(
            root / name, "JPEG"
        )
    assert load().split.training.images.shape[1:] == shape


def test_many_images_are_made_smaller(root, write_people):
    path = root / write_people(root, 1, 1)[0][0]
    Image.open(path).resize((200, 200)).save(path)
    assert choose_preprocessing([path], 100_000, None, False, None).size == (58, 58)


def test_all_unreadable_images_are_named_at_once(root, load, write_people):
    broken = [own[0] for own in write_people(root, 12, 3)]
    for name in broken:
        (root / name).write_bytes((root / name).read_bytes()[:80])
    with pytest.raises(SuiteError, match="Cannot read 12 of 36 images") as error:
        load().fingerprint()
    assert all(name in str(error.value) for name in broken)


@pytest.mark.parametrize("name", ["IMG_1.HEIC", "IMG_1.jpg", "IMG_1"])
def test_a_damaged_heic_photo_is_named_whatever_it_is_called(root, load, write_people, name):
    write_people(root, 4, 3)
    (root / "person 1" / name).write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")
    with pytest.raises(SuiteError, match=f"person 1.{name}: .*HEIC"):
        load().fingerprint()


def test_empty_pages_are_named_as_no_ink(root, load):
    root.mkdir()
    Image.new("L", (16, 16), 240).save(root / "empty.png")
    with pytest.raises(SuiteError, match="No image holds any ink"):
        load(ink=True).fingerprint()


def test_a_duplicate_never_stands_on_the_other_side(root, load, write_people):
    people = write_people(root, 6, 3)
    (root / "unlabeled").mkdir()
    for number, own in enumerate(people):
        Image.open(root / own[0]).save(root / f"unlabeled/{number}.bmp")
    shutil.copy(root / people[0][1], root / "person 1/misfiled.png")
    data = load()
    assert f"{people[0][1]} = person 1/misfiled.png" in data.inventory()[-1]
    folds = [fold.split for fold in data.folds(False)]
    assert [len(fold.training.images) + len(fold.evaluation.images) for fold in folds] == [17, 17, 17]
    assert not any(pixels(fold.training) & pixels(fold.evaluation) for fold in folds)


@pytest.mark.parametrize(("tested", "trained", "seen"), [(3, 54, False), (12, 24, True)])
def test_test_pairs_take_their_images_and_if_possible_their_identities_out_of_training(
    root, load, write_people, write_pairs, tested, trained, seen
):
    people = write_people(root)
    shutil.copy(root / people[0][0], root / "loose copy.png")
    data = load(test_pairs=write_pairs(root / "test.csv", people[:tested]))
    assert len(data.split.training.images) == trained and len(data.split.evaluation.pairs) == 4 * tested
    assert not pixels(data.split.training) & pixels(data.split.evaluation)
    assert ("12 of the test's identities have other images in training" in data.facts()["unseen_identities"]) == seen


def test_unseen_identities_are_promised_only_without_unlabelled_images(root, load, write_people):
    write_people(root, 5, 3)
    assert load().facts()["unseen_guaranteed"]
    write_people(root, 1, 2, "unlabeled", first=50)
    assert "cannot be guaranteed: the 2 unlabelled images" in load().facts()["unseen_identities"]


@pytest.mark.parametrize(
    ("folder", "pattern"), [("person {}_forg", "auto"), ("person {}/Forgery", "auto"), ("fakes/person {}", "fakes/*")]
)
def test_hard_negatives_are_scored_beside_their_identity_and_never_trained_on(
    root, load, write_people, folder, pattern
):
    write_people(root, 6, 3)
    write_people(root, 6, 2, folder, wobble=50)
    data = load(hard_negatives=pattern)
    assert len(data.split.training.images) == 18
    for fold in data.folds(False):
        names = fold.split.forgeries.names
        assert len(names) == 4 and not fold.split.forgeries.same.any()
        assert all(fake.startswith(folder.format(genuine[7])) for genuine, fake in names)
        assert not pixels(fold.split.training) & pixels(fold.split.forgeries)


def test_images_that_the_layout_may_mislabel_are_pointed_out(root, load, write_people):
    write_people(root, 6, 2)
    write_people(root, 1, 2, "nobody_forg", first=40)
    write_people(root, 10, 2, "unsorted", first=50)
    write_people(root, 1, 1, "person 1/2020/forged", first=70)
    lines = "\n".join(load().inventory())
    assert "imitating no identity's folder: 2 (nobody_forg/40-0.png, nobody_forg/40-1.png)" in lines
    assert "unsorted/ counts as one identity with 20 images" in lines
    assert "declares them: 1 (person 1/2020/forged/70-0.png)" in lines


@pytest.mark.parametrize(
    ("name", "pattern"),
    [("H-S-1-F-01.png", "*/*-F-*"), ("forgeries_1.png", "*/*forg*"), ("a/Fakes/1.png", "*/*/*Fake*")],
)
def test_forgeries_among_the_genuine_images_are_not_learnt_as_matches(root, load, write_people, name, pattern):
    write_people(root, 6, 3)
    for person, (own,) in enumerate(write_people(root, 6, 1, wobble=50, folder="loose")):
        (path := root / f"person {person}" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / own).rename(path)
    with pytest.raises(SuiteError, match=re.escape(f'Declare them with "data.hard_negatives={pattern}"')):
        load().fingerprint()
    assert [len(load(hard_negatives=given).split.training.images) for given in (pattern, None)] == [18, 24]


def test_surnames_are_not_taken_for_forgeries(root, load, write_people):
    for own in write_people(root, 6, 3, "Laforge {}"):
        for name in own:
            (root / name).rename((root / name).with_stem(f"Laforge {(root / name).stem}"))
    assert len(load().split.training.images) == 18


@pytest.mark.parametrize(("folder", "pairs", "share"), [("person {}_forg", 180, None), ("all_forg", 360, 0.5)])
def test_a_declared_share_is_not_applied_to_what_remains_without_the_forgeries(
    root, load, write_people, write_pairs, folder, pairs, share
):
    people, forged = write_people(root, 12, 10), write_people(root, 12, 3, folder, wobble=50)
    unknown = [(*pair, "") for own in people for pair in combinations(own[4:], 2)]
    unknown += [(*pair, "") for own, fakes in zip(people, forged, strict=True) for pair in product(own[5:], fakes)]
    split = load(pairs=write_pairs(root / "pairs.csv", people, unknown), positive_share=0.5).split
    assert (len(split.training.unlabeled), split.training.positive_share) == (pairs, share)


def test_listed_look_alikes_are_kept_from_the_fit_that_scores_them(root, load, write_people):
    people = write_people(root, 6, 3)
    (root / "hard.csv").write_text("first,second\n" + "".join(f"{people[0][0]},{own[0]}\n" for own in people[1:]))
    scored = [fold.split for fold in load(hard_pairs=root / "hard.csv").folds(False) if fold.split.forgeries]
    assert [len(split.forgeries.pairs) for split in scored] == [5]
    assert not pixels(scored[0].training) & pixels(scored[0].forgeries)


def test_the_order_of_a_tables_rows_and_repeats_change_nothing(root, load, write_people, write_pairs):
    people = write_people(root)
    path = write_pairs(root / "pairs.csv", people)
    clean, (header, *rows) = load(pairs=path).fingerprint(), path.read_text().splitlines()
    path.write_text("\n".join([header, *rows[::-1], *rows[:5]]))
    assert load(pairs=path).fingerprint() == clean
    path.write_text("\n".join([header, *rows[1:]]))
    assert load(pairs=path).fingerprint() != clean


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (lambda own: [(own[1], own[0], 0)], "row 50 says that .* differ, but row 2 says"),
        (lambda own: [(own[1], own[2], 1), (own[0], own[3], 0)], "row 51 says .* but rows 2, 3, 50 make them the same"),
        (lambda own: [(own[0], "copy.png", 0)], "row 50 says that .* but they are the same image"),
    ],
)
def test_contradictory_labels_name_their_rows(root, load, write_people, write_pairs, more, message):
    people = write_people(root)
    shutil.copy(root / people[0][0], root / "copy.png")
    with pytest.raises(SuiteError, match=f"Contradictory labels.*{message}"):
        load(pairs=write_pairs(root / "pairs.csv", people, more(people[0]))).fingerprint()


def test_test_pairs_that_take_the_training_images_are_named_as_the_cause(root, load, write_people, write_pairs):
    path = write_pairs(root / "pairs.csv", write_people(root))
    with pytest.raises(SuiteError, match=r"No image of .*pairs\.csv may be trained on.*0 positive and 0 negative"):
        load(pairs=path, test_pairs=path).fingerprint()


def test_data_that_cannot_serve_is_refused_with_the_cause(root, load, write_people, write_pairs):
    def refusal(**options):
        with pytest.raises(SuiteError) as error:
            load(**options).fingerprint()
        return str(error.value)

    assert "Say where the images are" in refusal(root=None)
    assert "There is no folder" in refusal()
    root.mkdir()
    assert "Found no images" in refusal()
    people = write_people(root, 3)
    assert "Too few identities: 3" in refusal()
    assert "matches nothing" in refusal(hard_negatives="*_fake")
    path = write_pairs(root / "pairs.csv", people)
    assert "Too few labels: there are 6 positive and 6 negative" in refusal(pairs=path)
    path.write_text("".join(line for line in path.read_text().splitlines(True) if not line.endswith("0\n")))
    assert "one kind only" in refusal(pairs=path)
    assert "row 14: `same` is empty" in refusal(test_pairs=write_pairs(path, people, [(*people[0][:2], "")]))
