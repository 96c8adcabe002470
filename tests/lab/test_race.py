import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from core import Audit, AuditError, Decision, Source
from core.lab import embedding, figures, material, readings
from core.lab.lesson import Lesson
from core.lab.material import audit_material, dataset_material, sample_material
from core.lab.race import RACERS, Race

SHORT = Lesson(gross=0.2, epochs=3)


def embedded(folder, labels, groups=None, **options):
    rng = np.random.default_rng(0)
    positions = pd.factorize(np.asarray(labels), sort=True)[0]
    np.save(
        folder / "vectors.npy", np.outer(positions, rng.normal(size=8)) + rng.normal(size=(len(labels), 8))
    )
    frame = pd.DataFrame({"label": labels} | ({} if groups is None else {"patient": groups}))
    return Audit.preview(Source(label_column="label", embeddings=folder / "vectors.npy", **options), frame)


def test_a_mistyped_link_still_gives_a_lesson():
    query = {
        "kappa": "7",
        "rho": "nan",
        "gross": "x",
        "epochs": "-1e9",
        "view": "<b>",
        "seed": "3.7",
        "a": "1",
    }
    assert Lesson.from_query(query) == Lesson(kappa=1.0, epochs=10, seed=3)


def test_no_noise_damages_nothing_and_more_noise_keeps_the_earlier_damage():
    sample = sample_material()
    truth = sample.truth[: sample.n_taught]
    assert np.array_equal(Lesson().damage(sample), truth)
    less, more = (Lesson(rho=rho).damage(sample) != truth for rho in (0.1, 0.3))
    assert more[less].all()
    assert more.sum() > less.sum() > 0


def test_the_held_out_truth_never_reaches_training():
    sample = sample_material()
    secret = np.concatenate([sample.truth[: sample.n_taught], sample.truth[sample.n_taught :][::-1]])
    first, second = Race(sample, SHORT).run(), Race(replace(sample, truth=secret), SHORT).run()
    for method in RACERS:
        assert np.array_equal(first.epochs[-1][method].predicted, second.epochs[-1][method].predicted)
        assert first.errors(method) != second.errors(method)


def test_a_cancelled_race_stops():
    race = Race(sample_material(), SHORT)
    race.cancel()
    assert not race.run().finished


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (["no", "yes"] * 30, {"order": "no,yes"}),
        (["<b>a</b>", "b", "c"] * 20, {"order": "<b>a</b>,b,c"}),
        ([0, 10, 50, 100] * 15, {}),
        (np.linspace(0, 1, 60).round(3), {}),
    ],
    ids=["two words", "markup", "gaps", "continuous"],
)
@pytest.mark.parametrize("noise", [0.0, 0.3])
def test_every_view_draws_on_any_scale(tmp_path, labels, options, noise):
    lesson = Lesson(kappa=noise, rho=noise, bias=noise, fives=noise, sigma=noise, epochs=2)
    race = Race(dataset_material(embedded(tmp_path, labels, **options)), lesson)
    drawn = [figures.transition_figure(race), figures.error_figure(race), figures.memorising_figure(race)]
    race.run()
    scale = race.material.scale
    drawn += [embedding.embedding_film(race), figures.weights_figure(scale, noise)]
    drawn += [figures.selection_figure(race, True), figures.label_error_figure(race)]
    assert not any("<b>a" in str(figure.to_dict()) for figure in drawn)
    assert "<b>" not in readings.damaged_pictures(race).__html__()
    tellers = (readings.race_reading, readings.selection_reading, readings.refined_reading)
    for teller in (*tellers, readings.noise_reading, readings.embedding_reading):
        assert "nan" not in teller(race)
    assert np.isin(race.given, race.material.levels).all()


def test_a_large_set_is_subsampled_and_no_group_is_split(tmp_path, monkeypatch):
    monkeypatch.setattr(material, "MOST_IMAGES", 100)
    labels = np.arange(400) % 40
    chosen = dataset_material(embedded(tmp_path, labels, groups=labels, group_column="patient"))
    assert (len(chosen.truth), chosen.available, chosen.subsampled) == (100, 400, True)
    assert not set(chosen.truth[: chosen.n_taught]) & set(chosen.truth[chosen.n_taught :])


def test_a_set_of_one_group_is_refused(tmp_path):
    with pytest.raises(AuditError, match="can't split"):
        dataset_material(embedded(tmp_path, np.arange(40) % 4, groups=["a"] * 40, group_column="patient"))


def test_the_lab_uses_a_workspaces_reviewed_labels_and_leaves_it_as_it_was(audit):
    audit.decide([Decision(row, "set", 1) for row in range(50)] + [Decision(50, "exclude")])
    audit.snapshot()

    def contents():
        files = [
            path for path in audit.folder.rglob("*") if path.is_file() and not path.name.endswith("-shm")
        ]
        return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}

    before = contents()
    race = Race(audit_material(audit), SHORT).run()
    assert len(race.material.truth) == 199
    assert (race.material.truth == 1).sum() >= 50
    assert contents() == before
