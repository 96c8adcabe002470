"""Cards: everything needed to judge one image."""

import math
import re

import numpy as np
import pandas as pd

from core.findings import wording
from core.findings.queue import Purpose
from core.review.axis import bar_heights
from core.review.ladder import LookAlikes, rungs_between
from core.review.tiles import Json, tiles
from core.snapshots.snapshot import Snapshot
from core.support.arrays import Floats, Ints

CELLS_SHOWN = 10
LONGEST_CELL = 600
RELATIVES_SHOWN = 6
MOST_BARRED = 200
"""Relatives are kept off the ladder, unless a group is so large that it is a site rather than a person."""
UNUSUAL = {
    "blank": "It seems to be blank.",
    "noise": "It seems to be noise.",
    "blurred": "It is far more blurred than the others.",
    "off topic": "It doesn't look like what this data set is about.",
}


def trusted_examples(snapshot: Snapshot) -> LookAlikes:
    rows, result = snapshot.rows, snapshot.result
    verified = rows["verified"].to_numpy()
    amiss = (result.unusual_codes >= 0) | rows["clash"].to_numpy() | snapshot.scale.is_stray(rows["label"])
    labels = np.where((verified | rows["undecided"].to_numpy()) & ~amiss, rows["label"], np.nan)
    p_wrong = snapshot.scores.p_label_wrong
    return LookAlikes.of(snapshot.scale, labels, p_wrong, verified, result.centre, result.appearance)


def cards(snapshot: Snapshot, examples: LookAlikes, audit_ids: Ints, purposes: Ints) -> list[Json]:
    """The cards of audited images, each with the `Purpose` for which the queue chose it."""
    heights = bar_heights(snapshot.scale, snapshot.scores, audit_ids).round(4)
    copies = _sharing(pd.Series(snapshot.result.copies), audit_ids, alone=-1)
    group_mates = _sharing(snapshot.rows["group"], audit_ids, alone="")
    made: list[Json] = []
    for tile, purpose, bars, own_copies, mates in zip(
        tiles(snapshot, audit_ids), purposes, heights, copies, group_mates, strict=True
    ):
        relatives = np.concatenate([own_copies, np.setdiff1d(mates, own_copies, assume_unique=True)])
        if purpose == Purpose.SUSPECT:
            card = _suspect_card(snapshot, examples, tile, relatives) | {
                "bars": bars.tolist(),
                "relatives": [
                    {"id": relative, "role": "copy" if place < len(own_copies) else "group"}
                    for place, relative in enumerate(relatives[:RELATIVES_SHOWN].tolist())
                ],
                "moreRelatives": max(0, len(relatives) - RELATIVES_SHOWN),
            }
        else:
            card = _rating_card(snapshot, examples, tile, relatives)
        made.append(card | {"purpose": Purpose(purpose).name.lower()})
    others = ("ladder", "blindLadder", "relatives")
    _label(snapshot, [other for card in made for name in others for other in card.get(name, [])])
    return made


def _suspect_card(snapshot: Snapshot, examples: LookAlikes, tile: Json, relatives: Ints) -> Json:
    scale, audit_id = snapshot.scale, tile["id"]
    given, other = tile["given"]["value"], tile["suggested"]["value"]
    if not tile["changes"]:
        other = float(scale.snap(snapshot.result.centre[audit_id]))
    reason = wording.reason(snapshot.scores, audit_id, scale).removesuffix(f"; labelled {scale.show(given)}")
    if stray := scale.is_stray(given):
        reason += f". The label is far off the scale, which runs {scale.describe()}."

    def ladder(rungs: Floats) -> list[Json]:
        values = rungs.tolist()
        return [
            rung | {"role": _role(values[rung["rung"]], tile)}
            for rung in _ladder(examples, tile, rungs, relatives)
        ]

    between = rungs_between(scale, other if stray else given, other)
    return tile | {
        "ladder": ladder(examples.rungs_across if tile["unusual"] else between),
        # In blind mode the ladder lies around the given label, so that it betrays no suggestion.
        "blindLadder": ladder(examples.rungs_across if stray else rungs_between(scale, given, given)),
        "cells": [] if tile["hasImage"] else _cells(snapshot, audit_id),
        "reason": UNUSUAL.get(tile["unusual"], reason),
        "votes": _votes(snapshot, audit_id),
    }


def _rating_card(snapshot: Snapshot, examples: LookAlikes, tile: Json, relatives: Ints) -> Json:
    """Only what is named here reaches the browser: no label, finding, relative or file name."""
    cells = [] if tile["hasImage"] else _cells(snapshot, tile["id"])
    return {name: tile[name] for name in ("id", "hasImage", "revision", "unusual")} | {
        "rating": True,
        "reason": UNUSUAL.get(tile["unusual"], ""),
        "ladder": _ladder(examples, tile, examples.rungs_across, relatives),
        "relatives": [],
        "cells": [(column, cell) for column, cell in cells if not _betrays(snapshot, column, cell, tile)],
    }


def _ladder(examples: LookAlikes, tile: Json, rungs: Floats, relatives: Ints) -> list[Json]:
    chosen = examples.like(tile["id"], rungs, barred=relatives[:MOST_BARRED]) if tile["hasImage"] else []
    return [
        {"id": example, "rung": place, "spare": example != on_rung[0]}
        for place, on_rung in enumerate(chosen)
        for example in on_rung
    ]


def _cells(snapshot: Snapshot, audit_id: int) -> list[tuple[str, str]]:
    """Her own row, which is all there is to look at when embeddings stand in for the images."""
    row = snapshot.table.iloc[audit_id, :CELLS_SHOWN]
    return [(str(column), str(cell)[:LONGEST_CELL]) for column, cell in row.items()]


def _betrays(snapshot: Snapshot, column: str, cell: str, tile: Json) -> bool:
    """Whether a cell may hold the label, a vote, a prediction or an earlier audit's finding."""
    source = snapshot.source
    if column in (source.label_column, source.predictions_column) or column.startswith("audit_"):
        return True
    if snapshot.votes is not None and column != source.path_column:
        return True
    label = rf"(?<![^\W_])0*{re.escape(tile['given']['text'])}(?![^\W_])"
    return re.search(label, cell, re.IGNORECASE) is not None


def _role(rung: float, card: Json) -> str:
    return next(
        (role for role in ("given", "suggested") if math.isclose(rung, card[role]["value"], abs_tol=1e-12)),
        "",
    )


def _votes(snapshot: Snapshot, audit_id: int) -> Json | None:
    """`tally` is empty for a table that was stored without the votes themselves."""
    if snapshot.votes is None:
        return None
    scale, votes = snapshot.scale, snapshot.votes.images.iloc[audit_id]
    pairs = [pair.split(":") for pair in votes.get("tally", "").split()]
    return {
        "count": int(votes["votes"]),
        "spread": f"{votes['spread']:.2g}" if votes["spread"] > 0 else "",
        "tally": [
            {"value": float(value), "text": scale.show(float(value)), "count": float(count)}
            for value, count in pairs
        ],
    }


def _sharing(keys: pd.Series, audit_ids: Ints, alone: object) -> list[Ints]:
    """For each image, the others that have its key. One pass over the table serves them all."""
    own = keys.take(audit_ids)
    related = keys[keys.isin(own[own != alone])]
    members = {
        key: related.index.to_numpy()[places] for key, places in related.groupby(related).indices.items()
    }
    found = [members.get(key, np.zeros(0, int)) for key in own]
    return [ids[ids != audit_id] for ids, audit_id in zip(found, audit_ids, strict=True)]


def _label(snapshot: Snapshot, others: list[Json]) -> None:
    """Add its present label to each rung and relative."""
    rows = snapshot.rows.take([other["id"] for other in others])
    texts = {value: snapshot.scale.show(value) for value in rows["label"].dropna().unique()}
    columns = (rows[name].tolist() for name in ("label", "verified", "path", "problem"))
    for other, value, verified, path, problem in zip(others, *columns, strict=True):
        other["value"] = value if value in texts else None
        other |= {"text": texts.get(value, "none"), "verified": verified, "name": path}
        other["hasImage"] = bool(path) and not problem
