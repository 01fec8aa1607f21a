import pytest

from suite.verification.io.listing import list_images

IMAGES = ["anna/1.png", "bob/1.png", "cy/1.png"]


@pytest.fixture
def root(tmp_path):
    for name in [*(f"photos/{name}" for name in IMAGES), "elsewhere/dee/1.png", "elsewhere/eve/1.png"]:
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    return tmp_path / "photos"


def link(root, links):
    for name, target in links.items():
        (root / name).symlink_to(root / target)
    return list_images(root)


@pytest.mark.parametrize("links", [{"a": "b", "b": "a"}, {"anna/x.png": "bob/y.png", "bob/y.png": "anna/x.png"}])
def test_links_that_end_in_each_other_are_passed_over_and_named(root, links):
    listing = link(root, links)
    assert (listing.images, listing.others) == (IMAGES, sorted(links))


@pytest.mark.parametrize(
    "links",
    [
        {"anna/friend": "bob", "bob/friend": "anna"},
        {"anna/next": "bob", "bob/next": "cy", "cy/next": "anna"},
        {"anna/up": "..", "bob/home": ".", "cy/own": "cy"},
    ],
)
def test_folders_that_link_in_a_circle_keep_their_own_images(root, links):
    assert link(root, links).images == IMAGES


def test_other_links_are_followed(root):
    links = {"dee": "../elsewhere/dee", "eve": "../elsewhere/eve", "anna/more": "cy"}
    circles = {"dee/friend": "../elsewhere/eve", "eve/friend": "../elsewhere/dee", "eve/home": "."}
    assert link(root, links | circles).images == sorted([*IMAGES, "anna/more/1.png", "dee/1.png", "eve/1.png"])
