"""Numbers, ranges and words, and the labels that are none of them."""

import pytest

from core.errors import AuditError, Question


@pytest.mark.parametrize(
    "ordered",
    [
        ["0-2", "3-9", "10-19", "20-29", "more than 70"],
        ["(0, 2)", "(4, 6)", "(8, 12)", "13", "(15, 20)", "(25, 32)", "35", "(38, 43)", "(60, 100)"],
        ["<18", "18–24", "25 to 34", "100+"],
        ["under 5", "5-10 years", "10-15 years", "15 and over"],
        ["0", "1-2", "3", "4-10", ">10"],
        ["0", "1", "2", "3+"],
        ["0", "1+", "2+", "3+"],
        ["[0, 0.5)", "[0.5, 1)", "[1, 10)"],
        ["Grade 1", "Grade 2", "Grade 10"],
        ["0 - none", "1 - mild", "2 - severe"],
        ["1 star", "2 stars", "5 stars"],
        ["1/5", "2/5", "4/5"],
        ["no", "yes"],
    ],
)
def test_labels_that_carry_their_order_need_no_question(folder, ordered):
    dataset = folder.labelled(sorted(ordered) * 2)
    assert dataset.scale.words == tuple(ordered)
    assert dataset.scale.format_all(dataset.rows["value"]).tolist() == sorted(ordered) * 2


def test_a_stray_number_does_not_move_the_ranges_apart(folder):
    scale = folder.labelled(["(25, 32)", "(38, 43)", "(25,32)", "35", "29"]).scale
    assert scale.parse("(38, 43)") - scale.parse("(25, 32)") == 1
    assert scale.parse("(25, 32)") < scale.parse("29") < scale.parse("35") < scale.parse("(38, 43)")


@pytest.mark.parametrize(
    ("label", "reason"),
    [
        ("03-Sep", "from the range 3-9"),
        ("Oct-19", "from the range 10-19"),
        ("2019-10-01", "is a date"),
        ("9/3/2021", "is a date"),
        ("43739", "made a date"),
        ("(25, 23)", "backwards"),
        ("-1", "far off"),
        ("999", "far off"),
        ("None", "not a range"),
    ],
)
def test_damaged_ranges_are_set_aside(folder, label, reason):
    dataset = folder.labelled(["0-2", "20-29", "30-39", label])
    assert dataset.scale.words == ("0-2", "20-29", "30-39")
    assert reason in dataset.rows["problem"][3]
    assert dataset.rows["given"][3] == label


@pytest.mark.parametrize("body", [[0, 1, 2, 3, 4], list(range(1, 90, 3)), [step / 40 for step in range(41)]])
@pytest.mark.parametrize(
    "odd", [["-1"] * 9, ["999", "-1", "9999"], ["-99"], ["", "NA", "?"], ["1987", "inf", "see note"]]
)
def test_no_stand_in_for_a_label_stretches_the_scale(folder, body, odd):
    body = body * 3
    dataset = folder.labelled([*body, *odd])
    assert (dataset.scale.low, dataset.scale.high) == (body[0], body[-1])
    assert dataset.usable.tolist() == [True] * len(body) + [text == "1987" for text in odd]


@pytest.mark.parametrize(
    "labels",
    [
        [-1, 0, 1],
        [-1, 1],
        [-2, -1, 0, 1, 2],
        [*range(20, 90), 99],
        [1, 2, 3, 7],
        [0, 1, 2, 10],
        [0, 255],
    ],
)
def test_real_labels_are_not_taken_for_sentinels(folder, labels):
    assert folder.labelled(labels).usable.all()


def test_the_user_has_the_last_word_on_sentinels(folder):
    assert "Taken to mean no label: '-1'" in folder.labelled([-1, 0, 1, 2]).notes[0]
    assert folder.labelled([-1, 0, 1, 2], missing="nothing").usable.all()
    assert folder.labelled([-1, 0, 1, 2], missing="0").usable.tolist() == [True, False, True, True]


@pytest.mark.parametrize(
    ("labels", "values"),
    [
        (["1,5", "2,250", "3"], [1.5, 2.25, 3]),
        (["1.234,5", "2.000", "900,25"], [1234.5, 2000, 900.25]),
        (["1,234.5", "2,000", "900"], [1234.5, 2000, 900]),
        (["−2", " +1 ", "'3", "4.0", "１"], [-2, 1, 3, 4, 1]),
        ([f"{age} years" for age in range(2, 30)] + ["1 year"], [*range(2, 30), 1]),
        ([*range(60, 90), "90+"], list(range(60, 91))),
    ],
)
def test_spellings_of_numbers(folder, labels, values):
    assert folder.labelled(labels).rows["value"].tolist() == values


@pytest.mark.parametrize(
    ("labels", "thousands"), [(["1,250", "2,500"], "point"), (["1.250", "2.500", "900"], "comma")]
)
def test_a_mark_that_could_be_either_is_a_question(folder, labels, thousands):
    with pytest.raises(Question) as asked:
        folder.labelled(labels)
    assert asked.value.option == "decimal"
    assert folder.labelled(labels, decimal=thousands).rows["value"][0] == 1250


def test_words_need_an_order_and_none_is_a_grade(folder):
    labels = ["Severe", "None", "mild", "Mild ", "Mild", "Moderate", "N/A", "Mlid"]
    with pytest.raises(Question) as asked:
        folder.labelled(labels[:-1])
    assert (asked.value.option, asked.value.choices) == ("order", ("None", "Mild", "Moderate", "Severe"))
    dataset = folder.labelled(labels, order="none,mild,moderate,marked,severe")
    assert dataset.rows["value"].tolist()[:6] == [4, 0, 1, 1, 1, 2]
    assert dataset.rows["given"].tolist() == [
        "Severe",
        "None",
        "Mild",
        "Mild",
        "Mild",
        "Moderate",
        "N/A",
        "Mlid",
    ]
    assert dataset.usable.tolist() == [True] * 6 + [False] * 2


def test_an_order_that_leaves_out_a_class_is_a_question(folder):
    labels = ["low", "mid", "high"] * 5
    with pytest.raises(Question, match="leaves out 'high'"):
        folder.labelled(labels, order="low,mid,hgih")
    assert folder.labelled(labels, order="low,mid", missing="high").usable.sum() == 10


@pytest.mark.parametrize(
    "labels", [["T1a", "T1b", "T2a"], ["6 months", "2 years"], ["6-12 months", "1-2 years"]]
)
def test_numbers_that_do_not_settle_the_order_are_words(folder, labels):
    with pytest.raises(Question, match="order"):
        folder.labelled(labels)


@pytest.mark.parametrize(("labels", "order"), [([3, 3, ""], ""), (["a", "a"], ""), (["a", "a"], "a,b")])
def test_a_single_rank_is_refused(folder, labels, order):
    with pytest.raises(AuditError, match="at least two"):
        folder.labelled(labels, order=order)


@pytest.mark.parametrize(
    "ordered",
    [
        ["3 mo", "6 mo", "1 yr"],
        ["2 wk", "6m", "2y"],
        ["5 mm", "1 cm", "1 m"],
        ["500 ms", "30 s", "5m", "1h"],
        ["500", "1k", "2k", "1M"],
        ["800 g", "1 kg", "1.5 kg"],
        ["<1 mo", "1-11 mo", "1-2 yrs", "3+ yrs"],
        ["1-5 mm", "1-2 cm"],
        ["day 7", "day 14", "week 3", "month 2"],
        ["D7", "W2", "M3"],
        ["6-month", "1-year"],
        ["6_mo", "1_yr"],
        ["500 B", "1 KB"],
        ["1/100", "1/4", "1/2", "1"],
        ["A1", "A2", "B1"],
        ["II", "IIIa", "IIIb", "IV"],
        ["3", "4a", "4b", "5"],
        ["0", "1", "2", "3", "4A", "4B", "4C", "5", "6"],
        ["1", "2-", "2", "2+", "3"],
        ["1", "2", "2+", "3"],
        ["T1a", "T1b", "T2", "T10"],
    ],
)
def test_units_and_subgrades_are_a_question_that_offers_the_true_order(folder, ordered):
    labels = sorted(ordered) * 3
    with pytest.raises(Question) as asked:
        folder.labelled(labels)
    assert (asked.value.option, asked.value.choices) == ("order", tuple(ordered))
    assert folder.labelled(labels, order=asked.value.choices).usable.all()


@pytest.mark.parametrize(
    "labels",
    [
        ["3 Monate", "6 Monate", "1 Jahr"],
        ["6 mois", "1 an"],
        ["Tag 7", "Woche 3", "Monat 2"],
        ["1", "2", "3", "6 mo", "9 mo"],
        ["6-12 Monate", "1-2 Jahre"],
        ["0", "trace", "1", "2"],
    ],
)
def test_units_and_grades_that_are_not_known_are_a_question_too(folder, labels):
    with pytest.raises(Question, match="order"):
        folder.labelled(labels * 3)


@pytest.mark.parametrize(
    "ordered",
    [
        ["1st", "2nd", "3rd", "4th", "5th"],
        ["0 none", "1 mild", "2 severe"],
        ["none 0", "mild 1", "severe 2"],
        ["0_none", "1_mild", "4_severe"],
        ["T1", "T2", "T4"],
        ["1 very poor", "2 poor", "3 good", "4 very good"],
        ["1 Stern", "3 Sterne", "5 Sterne"],
    ],
)
def test_names_that_leave_the_order_alone(folder, ordered):
    assert folder.labelled(sorted(ordered) * 3).scale.words == tuple(ordered)


def test_many_quantities_are_converted_to_their_usual_unit(folder):
    ages = folder.labelled([*(f"{age} years" for age in range(2, 40)), "6 mo", "18 months"])
    assert ages.rows["value"].tolist() == [*range(2, 40), 0.5, 1.5]
    likes = folder.labelled([*range(100, 1000, 20), "1.2k", "2K"])
    assert likes.rows["value"].tolist()[-3:] == [980, 1200, 2000]


@pytest.mark.parametrize("rows", [1, 3, 30])
@pytest.mark.parametrize("between", ["2-3", "2 – 3", "2/3", "2 or 3", "3-2"])
def test_a_label_between_two_grades_is_halfway_on_the_same_scale(folder, between, rows):
    grades = [0, 1, 2, 3, 4] * 20
    dataset = folder.labelled([*grades, *[between] * rows])
    assert dataset.scale == folder.labelled(grades).scale
    assert dataset.rows["value"].tolist() == [*grades, *[2.5] * rows]


def test_a_few_half_grades_make_no_finer_scale(folder):
    grades = [0, 1, 2, 3, 4] * 20
    assert folder.labelled([*grades, 2.5, 2.5]).scale == folder.labelled(grades).scale
    assert folder.labelled([*grades, *[2.5] * 20]).scale.tolerance == 0.5


def test_one_slip_among_grades_is_set_aside(folder):
    assert folder.labelled([*[1, 2, 3] * 9, "2x"]).usable.tolist() == [True] * 27 + [False]
