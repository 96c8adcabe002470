"""Cards: everything needed to judge one image."""

import math

import numpy as np
import pandas as pd

from core.findings import wording
from core.review.axis import bar_heights
from core.review.ladder import LookAlikes, rungs_between
from core.review.tiles import Json, tiles
from core.snapshots.snapshot import Snapshot
from core.support.arrays import Bools, Ints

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
    may_serve = (verified | rows["undecided"].to_numpy()) & (result.unusual_codes < 0)
    labels = np.where(may_serve, rows["label"], np.nan)
    p_wrong = rows["p_wrong"].to_numpy()
    return LookAlikes.of(snapshot.scale, labels, p_wrong, verified, result.centre, result.appearance)


def cards(snapshot: Snapshot, examples: LookAlikes, audit_ids: Ints, checks: Bools) -> list[Json]:
    """The cards of audited images. `checks` marks those that the queue drew at random."""
    scale, looks = snapshot.scale, snapshot.result.centre
    heights = bar_heights(scale, snapshot.scores, audit_ids).round(4)
    copies = _sharing(pd.Series(snapshot.result.copies), audit_ids, alone=-1)
    group_mates = _sharing(snapshot.rows["group"], audit_ids, alone="")
    made = tiles(snapshot, audit_ids)
    for card, check, bars, own_copies, mates in zip(made, checks, heights, copies, group_mates, strict=True):
        audit_id, given = card["id"], card["given"]["value"]
        relatives = np.concatenate([own_copies, np.setdiff1d(mates, own_copies, assume_unique=True)])
        other = card["suggested"]["value"]
        if not card["changes"] and not card["unusual"]:
            other = float(scale.snap(looks[audit_id]))
        # A blind card's ladder lies around the given label, so that it betrays no suggestion.
        for name, toward in (("ladder", other), ("blindLadder", given)):
            rungs = rungs_between(scale, given, toward)
            chosen = (
                examples.like(audit_id, rungs, barred=relatives[:MOST_BARRED]) if card["hasImage"] else []
            )
            card[name] = [
                {"id": example, "role": _role(rung, card), "rung": place, "spare": example != on_rung[0]}
                for place, (rung, on_rung) in enumerate(zip(rungs.tolist(), chosen, strict=False))
                for example in on_rung
            ]
        card |= {
            "check": bool(check),
            "cells": [] if card["hasImage"] else _cells(snapshot, audit_id),
            "reason": UNUSUAL.get(card["unusual"]) or wording.reason(snapshot.scores, audit_id, scale),
            "bars": bars.tolist(),
            "votes": _votes(snapshot, audit_id),
            "relatives": [
                {"id": relative, "role": "copy" if place < len(own_copies) else "group"}
                for place, relative in enumerate(relatives[:RELATIVES_SHOWN].tolist())
            ],
            "moreRelatives": max(0, len(relatives) - RELATIVES_SHOWN),
        }
    _label(
        snapshot,
        [other for card in made for other in card["ladder"] + card["blindLadder"] + card["relatives"]],
    )
    return made


def _cells(snapshot: Snapshot, audit_id: int) -> list[tuple[str, str]]:
    """Her own row, which is all there is to look at when embeddings stand in for the images."""
    row = snapshot.table.iloc[audit_id, :CELLS_SHOWN]
    return [(str(column), str(cell)[:LONGEST_CELL]) for column, cell in row.items()]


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
