"""Where an audit stands, for a person and for a script."""

import math
from dataclasses import asdict, fields
from typing import Any

from core.analysis.agreement import agreement_in_words
from core.audit import Audit
from core.cli.wording import explained
from core.findings import wording
from core.findings.totals.draws import Estimate
from core.findings.totals.outcome import Figures
from core.findings.wording import counted
from core.snapshots.outcome import SplitOutcome
from core.snapshots.outcome_wording import OutcomeWording

_FIGURES = ("error_before", "error_now", "wrong_before", "wrong_left")
_OF_FINDINGS = (
    "round",
    "counts",
    *_FIGURES,
    "splits",
    "groups_across_splits",
    "group_names_across_splits",
    "copies_across_splits",
    "moved_in_bulk",
    "random_checks",
    "reviewers",
    "advice",
    "notes",
)


def status_lines(audit: Audit) -> list[str]:
    job, rounds, lines = audit.job(), audit.rounds(), []
    if job is not None and job.running:
        left = "" if job.seconds_left is None else f", about {job.seconds_left:.0f} s left"
        lines.append(f"A round is running. {job.stage}: {job.done:,} of {job.total:,}{left}.")
    elif job is not None and job.state == "failed":
        lines.append(f"The last round failed. {job.error}")
    if not rounds:
        return [*lines, "There are no findings yet."]
    which = "First findings, from a fast look." if rounds[-1].provisional else f"Round {rounds[-1].number}."
    return [*lines, which, *standing(audit), *_outcome_lines(OutcomeWording(audit.snapshot()))]


def _outcome_lines(words: OutcomeWording) -> list[str]:
    lines = ["", *words.summary(), *words.caveats()]
    if words.outcome.splits:
        lines += ["", *words.table().rename_axis(None).to_string().splitlines(), ""]
        lines += [
            line for name in words.tests for line in (words.verdict(name), words.model_score(name)) if line
        ]
        lines += [*words.leaks(), *words.other_splits()]
    return [*lines, ""]


def standing(audit: Audit) -> list[str]:
    snapshot = audit.snapshot()
    overview, scores = snapshot.overview, snapshot.scores
    lines = [
        f"{counted(overview.images, 'image')}: {counted(overview.suspects, 'suspect')} waiting "
        f"({overview.flagged:,} flagged as probably wrong), "
        f"{overview.reviewed:,} reviewed, {overview.changed:,} changed, {overview.excluded:,} excluded."
    ]
    if overview.set_aside:
        lines.append(f"{counted(overview.set_aside, 'row')} set aside; the export's audit_problem says why.")
    if unusual := int(scores.unusual.sum()):
        lines.append(f"{counted(unusual, 'unusual image')}; the export's audit_unusual says why.")
    lines += wording.reviewer_summaries(scores.reviewers, snapshot.scale)
    if len(scores.reviewers.names) > 1:
        lines.append(agreement_in_words(snapshot.opinions, snapshot.scale))
    return [
        *lines,
        wording.left_summary(scores.left),
        snapshot.advice.text,
        *snapshot.result.notes,
        *cautions(audit),
    ]


def cautions(audit: Audit) -> list[str]:
    found = [explained(problem) for problem in audit.problems()]
    if conflicts := audit.snapshot(wait=False).overview.conflicts:
        found.append(
            f"{counted(conflicts, 'conflict')}: a label changed in the file after it was decided. "
            "The file's label stands until you decide again; the export's audit_problem shows both."
        )
    return found


def status_record(audit: Audit) -> dict[str, Any]:
    """Before the first findings, all but `job` is None."""
    job = audit.job()
    record: dict[str, Any] = {"job": job and {"state": job.state, "stage": job.stage, "error": job.error}}
    if not audit.rounds():
        return record | dict.fromkeys(_OF_FINDINGS)
    snapshot = audit.snapshot()
    left, reviewers, outcome = snapshot.scores.left, snapshot.scores.reviewers, snapshot.outcome
    compared = snapshot.agreement.set_index("reviewer")[["shared", "within", "agreement", "with_voters"]]
    agreement = compared.astype(object).where(compared.notna(), None).to_dict("index")
    return record | {
        "round": snapshot.round.number,
        "counts": asdict(snapshot.overview),
        **_figures(outcome.whole),
        "splits": {name: _split_record(split) for name, split in outcome.splits.items()},
        "groups_across_splits": len(outcome.groups_across_splits),
        "group_names_across_splits": outcome.groups_across_splits if outcome.has_groups else None,
        "copies_across_splits": outcome.copies_across_splits,
        "moved_in_bulk": {"unseen": outcome.moved, "tested_by": outcome.tests_of_moves},
        "random_checks": {
            "made": left.random_checks,
            "differed": left.wrong_in_checks,
            "outrank_model": left.outranked,
        },
        "reviewers": {
            name: {each.name: getattr(reviewers, each.name)[place].item() for each in fields(reviewers)[1:]}
            | agreement[name]
            for place, name in enumerate(reviewers.names.tolist())
        },
        "advice": asdict(snapshot.advice),
        "notes": [*snapshot.result.notes, *cautions(audit)],
    }


def _figures(figures: Figures) -> dict[str, Any]:
    return {
        name: {each.name: getattr(getattr(figures, name), each.name) for each in fields(Estimate)}
        for name in _FIGURES
    }


def _split_record(split: SplitOutcome) -> dict[str, Any]:
    return {
        "images": split.figures.images,
        **_figures(split.figures),
        "is_test": split.is_test,
        "trust": split.trust,
        "signed_off": split.trust == "signed off",
        "random_checks": asdict(split.checks) | {"narrow": split.checks.narrow},
        "model_error": {
            name: None if math.isnan(size) else size for name, size in asdict(split.model).items()
        },
    }
