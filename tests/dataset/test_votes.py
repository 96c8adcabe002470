import numpy as np
import pandas as pd
import pytest

from core.dataset.votes.consensus import Ballots, find_consensus
from core.errors import Question


def panel(seed, n_images=400, n_raters=25, each=3):
    rng = np.random.default_rng(seed)
    truth, bias, noise = rng.normal(5, 1.5, n_images), rng.normal(0, 1, n_raters), np.full(n_raters, 0.6)
    noise[0] = 3
    image = np.repeat(np.arange(n_images), each)
    rater = np.concatenate([rng.choice(n_raters, each, replace=False) for _ in range(n_images)])
    value = truth[image] + bias[rater] + rng.normal(0, noise[rater])
    names = tuple(f"r{index}" for index in range(n_raters))
    return (
        truth + bias[rater].mean(),
        bias,
        Ballots(n_images, image, value, np.ones(len(image)), rater, names),
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_consensus_beats_the_mean_and_knows_its_own_error(seed):
    truth, bias, ballots = panel(seed)
    consensus = find_consensus(ballots, tolerance=1)
    raters, error = consensus.votes.raters, consensus.value - truth
    assert np.abs(error).mean() < 0.7 * np.abs(consensus.votes.images["mean"] - truth).mean()
    assert np.corrcoef(raters["bias"], bias)[0, 1] > 0.95
    assert raters["weight"].idxmin() == raters["agreement"].idxmin() == 0
    assert 0.8 < np.mean(np.abs(error) < 1.645 * consensus.standard_error) < 0.97


def test_a_rater_who_saw_only_high_images_is_not_called_generous():
    rng = np.random.default_rng(0)
    truth = np.sort(rng.normal(5, 2, 300))
    image = np.repeat(np.arange(300), 3)
    rater = np.column_stack([np.zeros(300, int), np.ones(300, int), 2 + (truth > 6)]).ravel()
    ballots = Ballots(300, image, truth[image] + rng.normal(0, 0.5, 900), np.ones(900), rater, tuple("abcd"))
    assert find_consensus(ballots, 1).votes.raters["bias"].abs().max() < 0.15


def test_disputed_is_told_from_merely_few_votes(folder):
    votes = {f"{row}.jpg": [row % 7, row % 7 + 1] * 3 for row in range(20)}
    votes |= {"split.jpg": [0, 7] * 3, "lone.jpg": [4]}
    folder.images(votes)
    dataset = folder.read(
        "path,score\n" + "".join(f"{name},{vote}\n" for name in votes for vote in votes[name])
    )
    images = dataset.votes.images.set_axis(dataset.rows["path"])
    assert dataset.rows["value"].tolist() == [np.mean(each) for each in votes.values()]
    assert images.index[images["disputed"]].tolist() == ["split.jpg"]
    assert images["need"].nlargest(2).index.tolist() == ["lone.jpg", "split.jpg"]
    assert dataset.rows["label_sd"][20] > 2 * dataset.rows["label_sd"][0]
    assert dataset.votes.raters.empty


def test_votes_give_one_row_per_image_in_any_order(folder, tmp_path):
    _, _, ballots = panel(0, n_images=30, n_raters=5)
    votes = pd.DataFrame({"path": [f"{image}.jpg" for image in ballots.image], "worker_id": ballots.rater})
    votes = votes.assign(site="north", worker_age=20 + ballots.rater, vote=ballots.value.round())
    folder.images(votes["path"])
    np.save(tmp_path / "vectors.npy", np.zeros((90, 2)))
    dataset = folder.read(votes.to_csv(index=False), embeddings=tmp_path / "vectors.npy")
    assert dataset.table.iloc[0].tolist() == ["0.jpg", "", "north", "", dataset.rows["given"][0]]
    assert dataset.rows["vector"].tolist() == list(range(0, 90, 3))
    assert len(dataset.votes.raters) == 5
    shuffled = folder.read(votes.sample(frac=1, random_state=0).to_csv(index=False))
    first, second = (
        each.rows.set_index("key").sort_index()[["value", "label_sd"]] for each in (dataset, shuffled)
    )
    pd.testing.assert_frame_equal(first, second)


def test_word_votes_give_a_word(abc):
    text = "path,grade\na.jpg,low\na.jpg,low\na.jpg,mid\nb.jpg,high\nb.jpg,high\nc.jpg,?\n"
    dataset = abc.read(text, order="low,mid,high")
    assert dataset.rows["given"].tolist() == ["low", "high", ""]
    assert dataset.rows["problem"][2] == "the image has no usable vote"


def test_some_repeated_rows_are_a_question(abc):
    text = "path,age\na.jpg,1\nb.jpg,2\nc.jpg,3\na.jpg,4\n"
    with pytest.raises(Question) as asked:
        abc.read(text)
    assert [len(abc.read(text, votes=choice).rows) for choice in asked.value.choices] == [3, 4]


def test_one_row_entered_twice_does_not_turn_labels_into_votes(folder):
    names = [f"{row}.jpg" for row in range(30)] + ["0.jpg"]
    folder.images(names)
    rows = "".join(f"{name},r{row % 2},{row % 4}\n" for row, name in enumerate(names))
    assert len(folder.read("path,annotator,grade\n" + rows).rows) == 31


def histogram(folder, names, shares=False):
    rng = np.random.default_rng(0)
    counts = np.array(
        [np.bincount(rng.binomial(4, chance, 40), minlength=5) for chance in rng.uniform(0.1, 0.9, 30)]
    )
    table = pd.DataFrame(counts / 40 if shares else counts, columns=names)
    table.insert(0, "image_id", range(700, 730))
    folder.images(f"{number}.jpg" for number in table["image_id"])
    return table, counts @ np.arange(5) / 40


@pytest.mark.parametrize(("first", "lowest"), [(0, 0), (1, 1), (2, 1)])
@pytest.mark.parametrize("shares", [False, True])
def test_a_histogram_gives_its_mean(folder, first, lowest, shares):
    table, means = histogram(folder, [f"score{first + index}" for index in range(5)], shares)
    dataset = folder.read(
        table.assign(tag1=table.index % 5, tag2=table.index % 3, tag3=7).to_csv(index=False)
    )
    assert dataset.rows["value"].to_numpy() == pytest.approx(means + lowest)
    assert (dataset.rows["label_sd"] > 0).all()


def test_a_histogram_with_odd_numbers_is_a_question(folder):
    table, means = histogram(folder, [f"c{number}" for number in range(4, 9)])
    with pytest.raises(Question) as asked:
        folder.read(table.to_csv(index=False))
    assert asked.value.choices == ("4..8", "1..5")
    assert folder.read(table.to_csv(index=False), vote_values="4..8").rows["value"][0] == pytest.approx(
        means[0] + 4
    )


def test_a_histogram_without_a_header_is_offered(folder):
    rng = np.random.default_rng(0)
    votes = rng.normal(rng.normal(4.4, 0.7, (60, 1)), 1.5, (60, 200)).round().clip(0, 9).astype(int)
    table = pd.DataFrame([np.bincount(row, minlength=10) for row in votes])
    table = table.assign(tag=rng.integers(0, 60, 60)).set_axis(range(700, 760))
    folder.images(f"{number}.jpg" for number in table.index)
    text = table.to_csv(header=False, sep=" ")
    with pytest.raises(Question) as asked:
        folder.read(text)
    assert asked.value.choices[0] == "column 2..column 11"
    dataset = folder.read(text, label_column="2..11")
    assert dataset.rows["value"].to_numpy() == pytest.approx(votes.mean(axis=1) + 1)


def test_numbered_columns_are_told_apart_by_their_numbers(folder):
    rng = np.random.default_rng(0)
    truth = rng.uniform(0, 4, 80)
    shapes = {
        "raters": rng.normal(truth[:, None], 0.6, (80, 5)).round().clip(0, 4),
        "counts": [
            np.bincount(rng.binomial(4, each / 4, rng.integers(5, 500)), minlength=5) for each in truth
        ],
        "unrelated": rng.integers(0, 4, (80, 5)),
    }
    folder.images(f"{row}.jpg" for row in range(80))
    texts = {
        name: pd.DataFrame(numbers, columns=[f"s{column}" for column in range(5)]).to_csv(index_label="id")
        for name, numbers in shapes.items()
    }
    assert len(folder.read(texts["raters"]).votes.raters) == 5
    assert folder.read(texts["counts"]).rows["value"].to_numpy() == pytest.approx(truth, abs=0.8)
    with pytest.raises(Question, match="Which column"):
        folder.read(texts["unrelated"])


def test_a_published_mean_keeps_its_value_and_takes_noise_from_its_histogram(folder):
    table, means = histogram(folder, [f"c{number}" for number in range(1, 6)], shares=True)
    alone = folder.read(table.assign(c_total=40).to_csv(index=False))
    dataset = folder.read(table.assign(c_total=40, MOS=means * 25).to_csv(index=False))
    assert dataset.rows["value"].to_numpy() == pytest.approx(means * 25)
    assert dataset.rows["label_sd"].to_numpy() == pytest.approx(alone.rows["label_sd"].to_numpy() * 25)


def test_one_column_per_rater(abc):
    dataset = abc.read("path,reader_a,reader_b\na.jpg,0,1\nb.jpg,2,3\nc.jpg,3,\n")
    assert dataset.votes.raters["rater"].tolist() == ["reader_a", "reader_b"]
    assert dataset.rows["value"].to_numpy() == pytest.approx([0.5, 2.5, 3], abs=0.45)
    assert dataset.votes.images["votes"].tolist() == [2, 2, 1]


@pytest.mark.parametrize(
    ("parts", "labelled_by", "prompts"),
    [
        (3, None, True),
        (7, None, True),
        (3, "records", False),
        *((parts, None, False) for parts in (1, 4, 12, 100)),
    ],
)
def test_means_of_a_few_votes_prompt_the_question_but_steps_of_a_scale_do_not(
    folder, parts, labelled_by, prompts
):
    labels = np.random.default_rng(0).integers(parts, 9 * parts, 100) / parts
    dataset = folder.labelled(labels.round(2), labelled_by=labelled_by)
    assert ("means of a few votes" in " ".join(dataset.notes)) == prompts
    assert dataset.source.labelled_by == labelled_by
