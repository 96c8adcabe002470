"""Where an audit stands, for a person and for a script."""

from dataclasses import asdict, fields
from typing import Any

from core.audit import Audit
from core.cli.wording import explained
from core.findings import wording
from core.findings.wording import counted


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
    return [*lines, which, *standing(audit)]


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
        return record | dict.fromkeys(
            ("round", "counts", "wrong_left", "random_checks", "reviewers", "advice", "notes")
        )
    snapshot = audit.snapshot()
    left, reviewers = snapshot.scores.left, snapshot.scores.reviewers
    return record | {
        "round": snapshot.round.number,
        "counts": asdict(snapshot.overview),
        "wrong_left": {"estimate": left.estimate, "low": left.low, "high": left.high, "known": left.known},
        "random_checks": {
            "made": left.random_checks,
            "differed": left.wrong_in_checks,
            "outrank_model": left.outranked,
        },
        "reviewers": {
            name: {each.name: getattr(reviewers, each.name)[place].item() for each in fields(reviewers)[1:]}
            for place, name in enumerate(reviewers.names.tolist())
        },
        "advice": asdict(snapshot.advice),
        "notes": [*snapshot.result.notes, *cautions(audit)],
    }
