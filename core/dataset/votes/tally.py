"""Labels made from votes: one row a vote, one column a rater, or a histogram."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from core.dataset.dataset import Votes
from core.dataset.formats.table import sample_of
from core.dataset.labels.parse import KnownLabels, ParsedLabels, read_labels
from core.dataset.names import words_of
from core.dataset.scale import Scale
from core.dataset.source import Source
from core.dataset.votes.columns import (
    columns_of_run,
    find_runs,
    kind_of_run,
    listed_numbers,
    scores_counted,
    stacked,
    vote_counts,
)
from core.dataset.votes.consensus import Ballots, find_consensus
from core.errors import AuditError, Question
from core.support.limits import MAX_VOTE_COLUMNS

_FEW_SECOND_VOTES = 0.2
_NO_VOTE = "the image has no usable vote"
_PARTS_OF_AN_IMAGE = frozenset(["x", "xmin", "bbox", "box", "left", "face"])


@dataclass(frozen=True)
class Tally:
    """One label for each image, with its standard error and the votes behind it if there were any."""

    labels: ParsedLabels
    standard_error: NDArray[np.float64] | float = math.nan
    votes: Votes | None = None


def rows_are_votes(cells: pd.DataFrame, names: pd.Series, source: Source, of_tasks: bool) -> bool:
    """Whether several rows for one image are votes on it, rather than the same image listed twice."""
    if source.votes:
        return source.votes == "rows"
    rows_per_image = names[names != ""].value_counts()
    repeated = (rows_per_image > 1).mean() if len(rows_per_image) else 0
    if repeated and (of_tasks or (source.rater_column and "annotation_id" in cells)):  # Label Studio's CSV.
        return True
    named_so = source.rater_column or "vote" in words_of(source.label_column or "")
    if repeated < (0.05 if named_so else 0.2):
        return False
    of_parts = any(_PARTS_OF_AN_IMAGE.intersection(words_of(name)) for name in cells.columns)
    ever_differ = cells[source.label_column].groupby(names).nunique().max() > 1
    if repeated >= 0.2 if named_so else repeated > 0.6 and ever_differ and not of_parts:
        return True
    raise Question(
        f"{repeated:.0%} of the images have more than one row, such as {rows_per_image.index[0][:60]!r}. "
        "Are those votes on one image, or separate items?",
        "votes",
        {"rows": "each row is one vote", "no": "each row is a separate item"},
    )


def tally_rows(
    cells: pd.DataFrame,
    image: NDArray[np.intp],
    in_use: NDArray[np.bool_],
    source: Source,
    known: KnownLabels | None,
) -> Tally:
    raters = cells[source.rater_column].str.strip() if source.rater_column else None
    return _tally_votes(cells[source.label_column], image, raters, in_use, source, known)


def tally_columns(
    cells: pd.DataFrame,
    names: list[str],
    in_use: NDArray[np.bool_],
    source: Source,
    known: KnownLabels | None,
) -> Tally:
    if kind_of_run(cells[names], source) == "raters":
        image = np.tile(np.arange(len(cells)), len(names))
        raters = pd.Series(names, dtype="str").repeat(len(cells))
        return _tally_votes(stacked(cells[names]), image, raters, in_use[image], source, known)
    scores = scores_counted(names, list(cells.columns), source.vote_values)
    note = f"Each label is the mean of {source.label_column}, as votes for {scores[0]:g} to {scores[-1]:g}."
    ballots = _histogram_ballots(cells, names, scores, source)
    return _tally(ballots, Scale.of_values(scores, source.tolerance), (note,))


def tally_lists(
    cells: pd.DataFrame, in_use: NDArray[np.bool_], source: Source, known: KnownLabels | None
) -> tuple[Source, Tally]:
    """A list in each cell: a histogram, or the votes themselves. The source says which it was."""
    items = listed_numbers(cells[source.label_column])
    lengths = items[items != ""].groupby(level=0).size()
    if source.votes == "counts" or (lengths.nunique() == 1 and lengths.iloc[0] <= MAX_VOTE_COLUMNS):
        wide = items.set_axis([items.index, items.groupby(level=0).cumcount() + 1]).unstack(fill_value="")
        wide = wide.rename(columns=lambda place: f"item {place}").astype("str")
        if kind_of_run(wide, source) == "counts":
            counted = replace(source, votes="counts")
            return counted, tally_columns(cells.assign(**wide), list(wide.columns), in_use, counted, known)
    image = items.index.to_numpy(dtype=np.intp)
    return replace(source, votes="raters"), _tally_votes(items, image, None, in_use[image], source, known)


def with_histogram_noise(labels: ParsedLabels, cells: pd.DataFrame, source: Source) -> Tally:
    """A published mean that sits beside its histogram keeps its value, and takes its noise from the votes."""
    others = cells.drop(columns=source.label_column)
    for run in find_runs(sample_of(others)):
        names = columns_of_run(run, list(others.columns))
        if labels.scale.words or kind_of_run(cells[names], replace(source, votes=None)) != "counts":
            continue
        ballots = _histogram_ballots(cells, names, np.arange(len(names), dtype=float), source)
        consensus = find_consensus(ballots, tolerance=0)
        pairs = pd.DataFrame({"votes": consensus.value, "label": labels.values}).dropna()
        if pairs.nunique().min() > 2 and pairs["votes"].corr(pairs["label"]) > 0.9:
            slope, offset = np.polyfit(pairs["votes"], pairs["label"], 1)
            images = consensus.votes.images
            images[["mean", "spread", "need"]] *= slope
            images["mean"] += offset
            images["tally"] = replace(ballots, value=(slope * ballots.value + offset).round(2)).tallies()
            return Tally(labels, consensus.standard_error * slope, consensus.votes)
    return Tally(labels)


def _histogram_ballots(
    cells: pd.DataFrame, names: list[str], scores: NDArray[np.float64], source: Source
) -> Ballots:
    counts = vote_counts(cells, names, source.decimal)
    image, column = np.nonzero(counts)
    if not len(image):
        raise AuditError(f"The columns {names[0]} to {names[-1]} hold no votes.", "label_column")
    return Ballots(len(cells), image, scores[column], counts[image, column])


def _tally_votes(
    column: pd.Series,
    image: NDArray[np.intp],
    raters: pd.Series | None,
    in_use: NDArray[np.bool_],
    source: Source,
    known: KnownLabels | None,
) -> Tally:
    votes = read_labels(column, in_use, source, known)
    valid = np.isfinite(votes.values) & in_use
    ballots = Ballots(int(image.max()) + 1, image[valid], votes.values[valid], np.ones(valid.sum()))
    cast = np.bincount(ballots.image)
    if np.mean(cast[cast > 0] > 1) < _FEW_SECOND_VOTES:
        return _tally_of_few(ballots, votes)
    note = f"Each label is the consensus of an image's votes ({valid.sum():,} in all)"
    if raters is not None:
        rater, names = pd.factorize(raters[valid], sort=True)
        ballots = replace(ballots, rater=rater, rater_names=tuple(names))
        note += f", allowing for the bias of {len(names):,} raters"
    unusable = (~valid & (votes.given != "")).sum()
    note += f"; {unusable:,} could not be used." if unusable else "."
    return _tally(ballots, votes.scale, (note, *votes.notes))


def _tally_of_few(ballots: Ballots, votes: ParsedLabels) -> Tally:
    """So few second votes show no rater's bias. Each label is the plain mean, on the scale of the votes."""
    consensus, scale = find_consensus(ballots, votes.scale.tolerance), votes.scale
    values = scale.snap(consensus.value.round(9)) if scale.words else consensus.value.round(9)
    problems = np.where(np.isnan(values), _NO_VOTE, "").astype(object)
    several = (consensus.votes.images["votes"] > 1).sum()
    notes = [f"Where an image has several votes ({several:,} do), its label is their mean."] * bool(several)
    labels = ParsedLabels(scale.format_all(values), values, problems, scale, (*notes, *votes.notes))
    return Tally(labels, votes=consensus.votes)


def _tally(ballots: Ballots, vote_scale: Scale, notes: tuple[str, ...]) -> Tally:
    consensus = find_consensus(ballots, vote_scale.tolerance)
    if vote_scale.words:
        values, scale = vote_scale.snap(consensus.value.round(9)), vote_scale
    else:
        values = consensus.value.round(3 - math.floor(math.log10(vote_scale.high - vote_scale.low)))
        extent = np.concatenate([values, [vote_scale.low, vote_scale.high]])
        scale = Scale.of_values(extent, vote_scale.tolerance, continuous=True)
    problems = np.where(np.isnan(values), _NO_VOTE, "").astype(object)
    labels = ParsedLabels(scale.format_all(values), values, problems, scale, notes)
    return Tally(labels, consensus.standard_error.round(9), consensus.votes)
