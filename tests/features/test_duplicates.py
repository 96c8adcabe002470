import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw

import sample_data
from core.dataset.images.copies import NO_COPY, crossing_copies, disagreeing_copies, find_copies, fingerprint
from core.dataset.images.decode import load_image


def families(ids) -> set[frozenset[int]]:
    members = pd.Series(range(len(ids))).groupby(np.asarray(ids))
    return {frozenset(rows) for name, rows in members if name != NO_COPY and len(rows) > 1}


def saved_again(image: Image.Image, scale: float, quality: int) -> Image.Image:
    buffer = io.BytesIO()
    image.resize((int(image.width * scale), int(image.height * scale))).save(buffer, "JPEG", quality=quality)
    return Image.open(buffer)


def test_the_samples_copies_are_found_and_its_look_alikes_are_not():
    paths = sorted(sample_data.FOLDER.glob("images/*"))
    images = [load_image(path) for path in paths]
    origins = pd.factorize(pd.Series([path.read_bytes() for path in paths]))[0].tolist()
    for row, (scale, quality) in enumerate([(1, 90), (1, 30), (0.5, 75), (0.33, 60), (2, 85)] * 6):
        images.append(saved_again(images[row], scale, quality))
        origins.append(origins[row])
    assert families(find_copies(np.array([fingerprint(image) for image in images]))) == families(origins)


def test_a_continuum_of_plain_pictures_is_not_chained_together():
    prints = []
    for radius in np.linspace(30, 100, 200):
        image = Image.new("RGB", (256, 256))
        ImageDraw.Draw(image).circle((128, 128), radius, fill=(0, int(radius * 2), 90))
        prints.append(fingerprint(image))
    distinct = np.unique(prints, axis=0)
    assert (find_copies(distinct) == NO_COPY).all()


@pytest.mark.parametrize("dtype", [np.float16, np.float64])
def test_copies_among_clustered_embeddings_in_any_order(dtype):
    rng = np.random.default_rng(0)
    originals = (
        100 + 10 * rng.normal(size=(20, 200))[rng.integers(20, size=3000)] + rng.normal(size=(3000, 200))
    )
    origins = np.r_[np.arange(3000), rng.integers(100, size=200)]
    vectors = originals[origins]
    vectors[3100:] += rng.normal(0, 0.05, (100, 200))
    for order in (np.arange(len(origins)), rng.permutation(len(origins))):
        assert families(find_copies(vectors[order].astype(dtype))) == families(origins[order])


@pytest.mark.parametrize("width", [1, 2, 4, 16])
def test_chance_neighbours_in_few_dimensions_are_not_copies(width):
    copies = find_copies(np.random.default_rng(width).normal(size=(4000, width)))
    assert (copies != NO_COPY).mean() < 0.003


def test_rows_without_an_image_match_nothing():
    vectors = np.array([[0, 0], [0, 0], [np.nan, 1], [np.nan, 1], [1, 2], [1, 2], [1, 3]])
    assert families(find_copies(vectors)) == {frozenset({4, 5})}
    assert find_copies(vectors[:1]).tolist() == [NO_COPY]
    assert find_copies(vectors[:0]).tolist() == []


def test_disagreeing_copies():
    copies = np.array([0, 0, 1, 1, 2, 2, 3, 3, NO_COPY, NO_COPY])
    values = np.array([5, 5, 0.1, 0.3, 5, 5.1, 5, np.nan, 1, 9])
    assert np.flatnonzero(disagreeing_copies(copies, values)).tolist() == [2, 3, 4, 5]
    assert np.flatnonzero(disagreeing_copies(copies, values, tolerance=0.2)).tolist() == [2, 3]


def test_crossing_copies():
    copies = np.array([0, 0, 1, 1, 2, 2, NO_COPY, NO_COPY])
    splits = np.array(["train", "test", "train", "Train ", "train", "", "train", "test"])
    assert np.flatnonzero(crossing_copies(copies, splits)).tolist() == [0, 1]
