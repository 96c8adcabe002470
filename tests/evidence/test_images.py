"""Rounds on image files: a part of the sample, whose features ship, and whatever each test adds."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

import sample_data
from core import settings as settings_module
from core.dataset.scale import Scale
from core.evidence import stages
from core.evidence.predictor import Predictor
from core.evidence.result import RoundInput, RoundResult
from core.evidence.round import compute_round
from core.evidence.screening import altered_copies
from core.features import network
from core.features.backbone import DEFAULT_MODEL, Backbone
from core.features.encode import open_cache
from core.features.weights import DownloadFailed
from core.findings.inputs import Given, Reviews
from core.findings.scores import score
from core.self_check import self_check
from core.settings import Settings

N = 120
TRUTH = pd.read_csv(sample_data.TRUTH)[:N]
PATHS = [sample_data.FOLDER / path for path in TRUTH["path"]]
DAYS = TRUTH["day"].to_numpy(float)
WRONG = np.arange(N) % 10 == 0
GIVEN = np.where(WRONG, (DAYS + 12) % 27 + 1, DAYS)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    open_cache(folder / "cache", Backbone()).import_from(sample_data.FEATURES)
    return folder


def inputs_of(folder, paths=PATHS, values=GIVEN, **others):
    nobody, groups = np.zeros(len(paths), bool), np.full(len(paths), "", object)
    settings, scale = Settings("standard", backbone=DEFAULT_MODEL), Scale.of_values(DAYS)
    arguments = values, nobody, nobody, np.full(len(paths), np.nan), groups, scale, settings, folder
    return replace(RoundInput(*arguments, np.array(paths, object)), **others)


def saved(folder, name, images):
    for number, image in enumerate(images):
        image.save(folder / f"{name}-{number}.jpg", quality=85)
    return [folder / f"{name}-{number}.jpg" for number in range(len(images))]


def predictor_of(result, inputs, place):
    result.save(place)
    scores = score(result.evidence, Given(inputs.values), Reviews.none(len(inputs.values)), inputs.scale)
    return Predictor(inputs.folder, place, inputs.settings, inputs.scale, scores)


@pytest.fixture(scope="module")
def plain(folder):
    return compute_round(inputs_of(folder))


def test_unusual_images_get_their_reason_here_and_in_predictions_and_are_no_copies(folder, tmp_path):
    rng, page = np.random.default_rng(0), Image.new("RGB", (200, 200), "white")
    ImageDraw.Draw(page).multiline_text((4, 4), "Consent form, page 1 of 2, to be signed\n" * 14, "black")
    odd = {
        "blank": [Image.new("RGB", (200, 200), (grey,) * 3) for grey in (0, 127, 128)],
        "noise": [Image.fromarray(rng.integers(256, size=(200, 200, 3), dtype="u1")) for _ in range(2)],
        "blurred": [Image.open(path).filter(ImageFilter.GaussianBlur(8)) for path in PATHS[:2]],
        "off topic": [page],
    }
    paths = [path for reason, images in odd.items() for path in saved(folder, reason, images)]
    reasons = [reason for reason, images in odd.items() for _ in images]
    inputs = inputs_of(folder, PATHS + paths, np.r_[GIVEN, DAYS[: len(paths)]])
    result = compute_round(inputs)
    assert result.unusual.tolist() == [""] * N + reasons
    assert (result.copies[N : N + 5] == -1).all()
    predicted = predictor_of(result, inputs, tmp_path).of_images([PATHS[3], *paths, folder / "absent.jpg"])
    assert predicted["unusual"].tolist() == ["", *reasons, ""]


def test_altered_copies_share_their_originals_fold_and_look_alikes_stay_apart(folder, plain):
    changes = [
        ImageOps.mirror,
        lambda image: image.rotate(7, Image.Resampling.BILINEAR),
        lambda image: ImageOps.crop(image, image.width // 14),
        lambda image: ImageOps.crop(ImageOps.mirror(image).rotate(-5), image.width // 20),
    ]
    originals = np.flatnonzero(plain.copies == -1)[:12]
    altered = [changes[at % 4](Image.open(PATHS[row])) for at, row in enumerate(originals)]
    result = compute_round(
        inputs_of(folder, PATHS + saved(folder, "altered", altered), np.r_[GIVEN, GIVEN[originals]])
    )
    assert result.copies[N:].tolist() == result.copies[originals].tolist()
    assert len(set(result.copies[N:]) - {-1}) == len(originals)
    assert result.folds[N:].tolist() == result.folds[originals].tolist()
    assert (result.copies >= 0).sum() == (plain.copies >= 0).sum() + 2 * len(originals)


def test_twins_are_proposed_first_in_a_set_too_large_to_compare_whole(monkeypatch):
    monkeypatch.setattr(altered_copies, "MOST_COMPARED", 1000)
    monkeypatch.setattr(altered_copies, "ROWS_PER_CELL", 100)
    rng = np.random.default_rng(0)
    points = rng.normal(size=(4000, 128))
    points[-200:] = points[:200] + rng.normal(0, 0.7, (200, 128))
    points = (points / np.linalg.norm(points, axis=1, keepdims=True)).astype("f4")
    assert (np.ptp(altered_copies.likely_pairs(points)[:200], axis=1) == 3800).mean() > 0.9


def test_a_long_series_is_not_a_family_of_copies():
    links = np.column_stack([np.r_[0:97, 98], np.r_[1:98, 99]])
    families = altered_copies.altered_families(100, links, lambda pairs: np.ones(len(pairs)), lambda *_: None)
    assert len(set(families)) == 99 and families[98] == families[99]


def offered(kind, labels, spread):
    rng = np.random.default_rng(1)
    seen = rng.normal(labels, spread)
    if kind == "predictions":
        return {"predictions": np.where(np.arange(N) == 7, np.nan, seen / 2 + 5)}  # Biased, and one is blank.
    return {kind: np.outer(seen, rng.normal(size=8)) + rng.normal(0, 0.3, (N, 8))}


@pytest.mark.parametrize("kind", ["predictions", "extra_vectors"])
def test_the_users_own_model_sharpens_the_evidence_unless_it_memorised_the_labels(folder, plain, kind):
    honest = compute_round(inputs_of(folder, **offered(kind, DAYS, 0.3)))
    assert len(honest.source_names) == 4 and not honest.notes
    assert np.abs(honest.centre - DAYS).mean() < 0.9 * np.abs(plain.centre - DAYS).mean()
    leaky = compute_round(inputs_of(folder, **offered(kind, GIVEN, 1.0)))
    assert "trained on these labels" in leaky.notes[0]
    np.testing.assert_allclose(leaky.centre, plain.centre)


def test_embeddings_that_memorised_the_labels_give_way_to_the_images(folder, plain, monkeypatch):
    monkeypatch.setattr(settings_module, "QUICK_PIXELS", 224)  # The features that ship.
    inputs = inputs_of(folder, **offered("vectors", GIVEN, 1.0))
    result = compute_round(inputs)
    np.testing.assert_allclose(result.centre, plain.centre)
    assert result.backbones and self_check(inputs).summary().startswith("Your embeddings repeat the labels")
    few_wrong = np.where(np.arange(N) % 20 == 0, GIVEN, DAYS)
    honest = compute_round(inputs_of(folder, values=few_wrong, **offered("vectors", DAYS, 1.0)))
    assert np.corrcoef(honest.centre, few_wrong)[0, 1] > 0.85 and not honest.backbones  # Checked, and kept.
    unchecked = compute_round(replace(inputs, paths=np.full(N, folder / "absent.jpg")))
    assert "could not be encoded to check them" in unchecked.notes[0]


@pytest.fixture
def two_looks(folder, monkeypatch):
    """The default's two backbones, each at a size that takes no time."""
    monkeypatch.setattr(settings_module, "QUICK_PIXELS", 56)
    monkeypatch.setattr(stages, "FAST_ROWS", 50)
    return inputs_of(folder, settings=Settings("standard"))


def test_a_fast_look_comes_first_with_the_same_lottery(two_looks, monkeypatch, tmp_path):
    monkeypatch.setattr(settings_module, "CLOSER_LOOK", Backbone(pixels=70, grid=2))
    monkeypatch.setattr(stages, "CLEAR_LEAD", np.inf)
    previews = []
    whole = compute_round(two_looks, on_preview=previews.append)
    (fast,), backbones = previews, two_looks.settings.backbones()
    assert (fast.backbones, whole.backbones) == (backbones[:1], backbones)
    seen = np.isfinite(fast.centre)
    assert 50 <= seen.sum() < 60 and seen[np.argsort(whole.lottery)[:30]].all()
    np.testing.assert_array_equal(fast.lottery[seen], whole.lottery[seen])

    predicted = predictor_of(whole, two_looks, tmp_path).of_images(PATHS)["predicted"]
    assert RoundResult.load(tmp_path).backbones == backbones
    assert np.abs(predicted - DAYS).mean() < 3
    assert stages.first_part(two_looks, lambda *_: None) is None, "everything is encoded now"


@pytest.mark.parametrize(
    ("lead", "before", "after"), [(9, False, True), (2, False, False), (-2, True, True), (-9, True, False)]
)
def test_the_closer_look_changes_only_on_a_clear_lead(two_looks, monkeypatch, lead, before, after):
    monkeypatch.setattr(stages, "_lead_of_detail", lambda *_: lead)
    inputs = replace(two_looks, last_backbones=two_looks.settings.backbones(before))
    assert stages.closer_backbones(inputs, lambda *_: None) == inputs.settings.backbones(after)


def test_a_round_goes_on_without_a_backbone_that_cannot_be_downloaded(two_looks, plain, monkeypatch):
    def fetch_part(*unused):
        raise DownloadFailed("SigLIP 2 could not be downloaded.")

    monkeypatch.setattr(network, "fetch_part", fetch_part)
    monkeypatch.setattr(stages, "CLEAR_LEAD", np.inf)
    result = compute_round(two_looks)
    assert "could not be downloaded. This round used DINOv2-S at 224 px alone" in result.notes[0]
    np.testing.assert_allclose(result.centre, plain.centre)
