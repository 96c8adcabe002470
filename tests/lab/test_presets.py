"""Each preset's sentence is a claim about a computation. These check that it holds."""

import numpy as np
import pytest

from core.lab import embedding, figures, readings
from core.lab.lesson import PRESETS, Lesson, rater_shift
from core.lab.material import sample_material
from core.lab.metrics import error_removed, mae
from core.lab.race import ONE_THRESHOLD, RACERS, Race


def race_of(name):
    lesson = PRESETS[name].lesson
    return Race(sample_material("day" if lesson.data == "days" else "ripeness"), lesson)


def test_noise_has_near_misses_and_gross_errors():
    race = race_of("Noise")
    errors = np.abs(race.given - race.truth)
    assert ((errors > 0) & (errors <= 3)).mean() > 0.5
    assert (errors > 8).mean() > 0.03


def test_memorising():
    race = race_of("Memorising").run()
    plain = race.errors("plain")
    assert plain[-1] > 1.2 * min(plain)
    assert race.distances_from_labels("plain")[-1] < 0.3 * mae(race.given, race.truth)
    assert all(race.errors(method)[-1] < 0.8 * plain[-1] for method in ("sol", "cassor", "both"))
    assert [trace.y for trace in figures.error_figure(race).data] == [tuple(race.errors(m)) for m in RACERS]


def test_near_misses():
    race = race_of("Near misses").run()
    assert race.errors("sol")[-1] < min(race.errors("cassor")[-1], race.errors("plain")[-1])


def test_sorting():
    race = race_of("Sorting").run()
    nearer, wrong = map(int, np.array(readings.embedding_reading(race, "both").split())[[3, 6]])
    assert nearer > 0.6 * wrong
    film = embedding.embedding_film(race, "both")
    assert len(film.frames) == race.lesson.epochs
    assert np.corrcoef(film.data[2].x, race.material.levels)[0, 1] > 0.9


def test_starved_classes():
    race = race_of("Starved classes").run()
    least = {}
    for method in (ONE_THRESHOLD, "cassor"):
        table = readings.selection_table(race, method)
        assert table["images"].sum() == len(race.given)
        least[method] = ((table["right"] + table["wrong"]) / table["images"]).min()
    assert least[ONE_THRESHOLD] < 0.3 <= least["cassor"]


def test_refining():
    race = race_of("Refining").run()
    refined = race.refined("sol")
    assert error_removed(race.given, refined, race.truth) > 0.05
    assert (refined != race.given)[race.given == race.truth].sum() > 30
    for helped in (True, False):
        captions = readings.refined_pictures(race, helped).captions
        assert len(captions) == 4
        for caption in captions:
            noisy, _, after, true = caption.replace("(", "").replace(")", "").split()
            assert (abs(float(after) - float(true)) < abs(float(noisy) - float(true))) == helped


def test_bias_wins():
    race = race_of("Bias wins").run()
    assert all(race.errors(method)[-1] > 0.6 * rater_shift(race.material.scale) for method in RACERS)


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_survives_the_url(name):
    lesson = PRESETS[name].lesson
    assert Lesson.from_query(lesson.to_query()) == lesson


def test_a_preset_keeps_the_users_own_images():
    preset = PRESETS["Starved classes"]
    assert preset.after(Lesson(data="file")).data == "file"
    assert preset.after(Lesson(data="days")) == preset.lesson


def test_damage_under_the_tolerance_is_not_called_wrong_in_one_view_and_absent_in_the_next():
    race = Race(sample_material("day"), Lesson(kappa=0.1))
    damaged = f"{(race.given != race.truth).mean():.0%}"
    assert f"damaged ({damaged})" in readings.noise_reading(race)
    assert " 0 of them are wrong" in readings.noise_reading(race)
    assert readings.embedding_reading(race).startswith(f"{damaged} of the labels are damaged, but none")
