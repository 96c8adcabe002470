"""A new batch of labelled images, judged by the audit's model. Nothing is stored but their features."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from core.dataset.batch import read_batch
from core.dataset.dataset import Dataset
from core.dataset.images.embeddings import load_embeddings, vector_names
from core.dataset.labels.spelling import as_number
from core.dataset.source import Source
from core.errors import AuditError
from core.findings.inputs import Given
from core.findings.totals.batch import score_batch
from core.findings.totals.checks import ENOUGH_CHECKS
from core.findings.totals.draws import Estimate
from core.findings.wording import counted
from core.predict.labels import predictor_for
from core.predict.looks import REMOTE_SHARE, Onlooker
from core.snapshots.columns import beside, label_texts
from core.snapshots.snapshot import Snapshot
from core.support.progress import Progress

UNLIKE_FROM = 0.15
"""Beyond chance, this share of a batch must be unlike the audited images for the batch to be."""


@dataclass(frozen=True)
class BatchCheck:
    rows: pd.DataFrame
    """Her own columns and the `audit_` columns. On a numeric scale those labels are numbers."""
    as_text: tuple[pd.DataFrame, pd.DataFrame]
    """The same two parts as an export writes them."""
    wrong_share: Estimate
    """Of the labels that could be judged."""
    max_wrong: float
    judged: int
    unlike: bool
    """The batch doesn't look like the audited images."""
    notes: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return self.wrong_share.estimate <= self.max_wrong

    def summary(self) -> str:
        share, limit = self.wrong_share, f"the limit of {100 * self.max_wrong:g}%"
        low, high = f"{share.low:.1%}", f"{share.high:.1%}"
        interval = f" (90% interval {low} to {high})" * (low != high)
        text = f"About {share.estimate:.1%} of {counted(self.judged, 'label')} should be wrong{interval}: "
        if not self.passed:
            return f"{text}over {limit}."
        unsure = ", though the interval doesn't rule out more" if share.high > self.max_wrong else ""
        return f"{text}within {limit}{unsure}."


def check_batch(
    workspace: Path,
    snapshot: Snapshot,
    new: Source,
    frame: pd.DataFrame | None,
    max_wrong: float | str,
    progress: Progress,
) -> BatchCheck:
    limit, scale = share_of(max_wrong), snapshot.scale
    if not snapshot.scores.informative:
        raise AuditError("The audited images hardly predict their labels, so the model can't judge new ones.")
    onlooker = predictor_for(Onlooker, workspace, snapshot, new.embeddings is not None, "embeddings")
    batch = read_batch(new, frame, snapshot.dataset)
    looks = _looks(onlooker, snapshot, batch, progress)
    problems = batch.rows["problem"].mask(batch.usable, looks["problem"])
    if not (judged := (problems == "").to_numpy()).any():
        raise AuditError(f"No row of the batch can be judged. In the first, {problems.iloc[0]}.")

    given, label_sd = (batch.rows[name].to_numpy() for name in ("value", "label_sd"))
    centres = looks["centre"].to_numpy(float)[judged]
    scores = score_batch(
        snapshot.learned(for_new_images=True), centres, Given(given[judged], label_sd[judged])
    )
    found = pd.DataFrame(scores.summary._asdict() | {"p_wrong": scores.p_wrong}, np.flatnonzero(judged))
    stray = scale.is_stray(given[judged])
    found.loc[stray, ["low", "suggested", "high"]] = scale.snap(snapshot.scores.from_evidence(centres[stray]))
    found = found.reindex(batch.rows.index)
    unusual = looks["unusual"].fillna("")
    labels = {
        "audit_label": given,
        "audit_suggested": found["suggested"].where(judged & (unusual == ""), given).to_numpy(),
        "audit_low": found["low"].to_numpy(),
        "audit_high": found["high"].to_numpy(),
    }
    audit = pd.DataFrame(label_texts(labels, batch.rows, scale)).assign(
        audit_p_wrong=found["p_wrong"],
        audit_flagged=found["p_wrong"] > 0.5,
        audit_unusual=unusual,
        audit_problem=problems,
    )
    n_judged, n_remote = int(judged.sum()), int((looks["remote"].eq(True) | (unusual != ""))[judged].sum())
    unlike = n_remote >= max(UNLIKE_FROM * n_judged, _by_chance(n_judged))
    return BatchCheck(
        beside(batch.own_columns(batch.rows.index), audit if scale.words else audit.assign(**labels)),
        (batch.table, audit),
        scores.wrong_share,
        limit,
        n_judged,
        unlike,
        _notes(batch, snapshot, problems, n_remote * unlike, int(looks["known"].eq(True).sum())),
    )


def share_of(limit: float | str) -> float:
    """3% or 0.03. A bare 3 or 1 could be meant either way."""
    text = str(limit).strip()
    number = as_number(text.removesuffix("%"), "comma" if "," in text else "point")
    if math.isnan(number) or not 0 <= number <= 100:
        raise AuditError(f"The limit must be a share such as 3% or 0.03, not {text!r}.", "max_wrong")
    if text.endswith("%"):
        return number / 100
    if number >= 1:
        cause = f"A limit of {text} is ambiguous: write a percentage with its sign, or a share below 1."
        raise AuditError(cause, "max_wrong", [f"{number:g}%"])
    return number


def _looks(onlooker: Onlooker, snapshot: Snapshot, batch: Dataset, progress: Progress) -> pd.DataFrame:
    """An image that is `known` was trained on, so it takes the evidence of the models that left it out."""
    usable, evidence = np.flatnonzero(batch.usable), snapshot.image_centres
    if batch.source.embeddings and snapshot.source.embeddings:
        places = batch.rows["vector"].to_numpy()[usable]
        looks = onlooker.of_vectors(load_embeddings(batch.source.embeddings)).iloc[places]
        contents = vector_names(batch.source.embeddings).to_numpy()[places]
        audited = vector_names(snapshot.source.embeddings).reindex(snapshot.rows["vector"]).to_numpy()
    else:
        looks = onlooker.of_images(batch.image_files(usable).tolist(), progress)
        contents, audited = looks["digest"].to_numpy(), snapshot.result.digests.astype(object)
    held_out = pd.Series(evidence, audited).dropna()
    known = held_out[~held_out.index.duplicated()].reindex(contents).to_numpy()
    looks = looks.assign(centre=np.where(np.isnan(known), looks["centre"], known), known=np.isfinite(known))
    return looks.set_axis(usable).reindex(batch.rows.index)


def _by_chance(n: int) -> float:
    """More remote images than so many of the audited kind would hold, or else all of them."""
    expected = 2 * REMOTE_SHARE * n
    return min(expected + 3 * math.sqrt(expected) + 1, n)


def _notes(
    batch: Dataset, snapshot: Snapshot, problems: pd.Series, remote: int, known: int
) -> tuple[str, ...]:
    notes, aside = [], problems[problems != ""]
    if remote:
        notes.append(
            f"This batch doesn't look like the audited images: {remote:,} of {len(problems) - len(aside):,} "
            "are unlike any of them. The model may misjudge it, so look for yourself."
        )
    if snapshot.scores.noise.opinions < ENOUGH_CHECKS:
        notes.append(
            "The audit has too few reviews to tell if its own labels are all a little off. If they are, a "
            "batch that is just as far off passes too."
        )
    if len(aside):
        notes.append(
            f"{len(aside):,} of {counted(len(problems), 'row')} could not be judged and aren't counted "
            f"(most often: {aside.value_counts().index[0]})."
        )
    if known:
        notes.append(f"{known:,} of the images are in the audit. Models that never saw them judged those.")
    if batch.source.label_column != snapshot.source.label_column:
        notes.append(f"The labels were read from {batch.source.label_column!r}.")
    return tuple(notes)
