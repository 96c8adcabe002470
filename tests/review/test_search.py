"""The gallery's filters and orders, against the same thing said in pandas."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from core import Decision
from core.errors import AuditError
from core.review import subsets
from core.review.offers import offered_labels
from core.review.search import Column, Query, Searcher, views
from core.review.service import ReviewService
from core.review.tiles import tiles


@pytest.fixture
def snapshot(audit):
    audit.decide([Decision(0, "set", "33"), Decision(1, "exclude"), Decision(2, "reject")])
    audit.decide(Decision(10, "set", "34"), bulk=True)
    return audit.snapshot()


def test_filters_keep_what_they_say(snapshot):
    rows = snapshot.rows.assign(
        shift=offered_labels(snapshot) - snapshot.rows["value"], site=snapshot.table["site"]
    )
    cases = {
        "suspect and action == ''": Query(),
        "action != ''": Query("decided"),
        "audit_id in (0, 10)": Query("changed"),
        "audit_id == 10": Query("bulk"),
        "audit_id == 1": Query("exclude"),
        "10 <= value <= 20": Query("all", given_from=10, given_to=20),
        "shift > 0 and action == ''": Query("undecided", direction="up"),
        "shift <= -25": Query("all", direction="down", least_error=25),
        "150 <= audit_id < 160 or audit_id == 15": Query("all", name="00015"),
        "site == 'north'": Query("all", column="site", cell="NOR"),
        "value > 55": Query("all", column="age", cell="> 55"),
    }
    for condition, query in cases.items():
        found = Searcher(snapshot).find(snapshot, query)
        assert len(found) and sorted(found) == rows.query(condition).index.tolist(), condition


def test_sols_rule_is_a_view_only_where_sol_ran(snapshot):
    refined = np.where(np.arange(200) == 7, 12.34, snapshot.scores.given)
    ran = replace(
        snapshot, result=replace(snapshot.result, sol_refined=refined, sol_outlier=refined == 12.34)
    )
    assert "sol" in views(ran) and Searcher(ran).find(ran, Query("sol")).tolist() == [7]
    assert [tile["solRule"] for tile in tiles(ran, np.array([7, 8]))] == [
        f"{snapshot.scores.given[7]:g} → 12.3",
        None,
    ]
    without = replace(ran, result=replace(ran.result, sol_refined=np.full(200, np.nan)))
    assert "sol" not in views(without)


def test_orders(snapshot):
    shift = offered_labels(snapshot) - snapshot.scores.given
    keys = {
        "error": -np.abs(shift),
        "direction": shift,
        "given": snapshot.scores.given,
        "name": np.arange(200),
    }
    for sort, key in (keys | {"column:age": snapshot.scores.given}).items():
        for reverse in (False, True):
            found = Searcher(snapshot).find(snapshot, Query("all", sort=sort, reverse=reverse))
            assert len(found) == 200 and (np.diff(key[found]) * (-1 if reverse else 1) >= 0).all()
    assert set(Searcher(snapshot).find(snapshot, Query("all"))[-4:]) == {0, 1, 2, 10}
    assert set(Searcher(snapshot).find(snapshot, Query("all", sort="decision"))[:4]) == {0, 1, 2, 10}


def test_cells_match_whole_before_in_part_and_numbers_by_size():
    column = Column(pd.Series(["male", "female", "10", "9", "", "-1.5", "a.*"]))
    matches = {"male": [0], "MAL": [0, 1], ">=9": [2, 3], "-2..9": [3, 5], ".*": [6], "<-7": []}
    for text, expected in matches.items():
        assert np.flatnonzero(column.matching(text)).tolist() == expected
    assert column.choices() == ["-1.5", "9", "10", "", "a.*", "female", "male"]


def test_a_subset_belongs_to_its_workspace(audit):
    name = subsets.remember(audit.uid, [5, 7, 9], "Lasso")
    reply = ReviewService(audit).answer(
        "search", {"query": {"show": "all", "sort": "name"}, "subset": name, "count": 2}
    )
    assert (reply["total"], [tile["id"] for tile in reply["tiles"]]) == (3, [5, 7])
    with pytest.raises(AuditError, match="expired"):
        subsets.recall("another workspace", name)


def test_rows_set_aside_can_be_labelled_and_removed_rows_are_gone(toy):
    table = toy.table()
    table.loc[4, "age"] = ""
    toy.save(table[:-1])
    np.save(toy.embeddings, np.load(toy.embeddings)[:-1])
    service = ReviewService(toy.create())
    reply = service.answer("search", {"query": {"show": "all", "sort": "name"}, "count": 200})
    json.dumps(reply, allow_nan=False)
    assert reply["total"] == 199 and reply["tiles"][4]["suggested"] is None and reply["tiles"][4]["problem"]
    service.answer(
        "save", {"operations": [{"id": "a", "auditId": 4, "action": "set", "value": "30", "session": ""}]}
    )
    (tile,) = service.answer("tiles", {"auditIds": [4], "count": 1})["tiles"]
    json.dumps(tile, allow_nan=False)
    assert tile["decision"]["text"] == "30"
