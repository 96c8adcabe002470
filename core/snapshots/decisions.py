"""New decisions: reading them, and checking them before they go into the log."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from core.dataset.dataset import Dataset
from core.dataset.scale import Scale
from core.errors import NOTHING_SAVED, AuditError, Question
from core.snapshots import columns
from core.snapshots.decided import applied, parsed
from core.snapshots.snapshot import Snapshot
from core.support.arrays import Bools
from core.workspace.records import ACTIONS, Decision
from core.workspace.store.log import Entry
from core.workspace.workspace import Workspace


def entries_of(
    decisions: Decision | Iterable[Decision] | pd.DataFrame,
    workspace: Workspace,
    now: Callable[[], Snapshot],
    bulk: bool,
    confirm: bool,
) -> list[Entry]:
    """What the log is to record of these decisions. `now` is asked only where they depend on findings."""
    log = workspace.log
    if isinstance(decisions, pd.DataFrame):
        sheet, decisions = decisions, decisions_of_table(decisions)
        if "audit_label" in sheet and log.has_other_columns():
            snapshot = now()
            _require_sheet_of_this_column(sheet, snapshot.rows[["value", "label"]], snapshot.scale)
    listed = [decisions] if isinstance(decisions, Decision) else list(decisions)
    listed = [replace(each, confirmed=True) for each in listed] if confirm else listed
    if not bulk:
        dataset = workspace.imported().dataset
        entries = _checked(listed, dataset, log.offered(each.audit_id for each in listed))
        if any(each.action == "unsure" for each in entries):
            asked_again = applied(log.standing(log.revision()), dataset).reviews.clash
            asked_again[[each.audit_id for each in listed if each.second_opinion]] = True
            return _sparing_decisions(entries, asked_again)
        return entries
    if any(each.action == "rate" for each in listed):
        raise AuditError(f"A rating is someone's opinion, so it can't be given in bulk. {NOTHING_SAVED}")
    # Nobody looked, so the suggestion of the moment is the one meant.
    listed = [each if each.shown is None else replace(each, shown=None) for each in listed]
    bare = [each.audit_id for each in listed if each.needs_offer]
    offered = columns.suggestions(now(), bare) if bare else {}
    return _checked(listed, workspace.imported().dataset, offered)


def decisions_of_table(table: pd.DataFrame) -> list[Decision]:
    """The decisions in the columns audit_id, action and (optionally) value. Blank lines are passed over.

    In a sheet from the queue, `audit_suggested` is what she saw, whatever has been suggested since.
    """
    table = table.rename(columns=lambda name: str(name).strip().lower())
    table = table.loc[:, ~table.columns.duplicated(keep="last")]
    if not {"audit_id", "action"} <= set(table.columns):
        found = ", ".join(table.columns[:8])
        raise AuditError(f"Decisions need the columns audit_id,action,value, but found: {found}.")
    cells = (
        table.reindex(columns=["audit_id", "action", "value", "audit_suggested"]).astype("string").fillna("")
    )
    decisions = []
    for audit_id, action, value, shown in zip(
        *(cells[name].str.strip().tolist() for name in cells), strict=True
    ):
        if not action and not value:
            continue
        number = audit_id.removesuffix(".0")
        if not number.isdecimal() or len(number) > 18:
            raise AuditError(f"{audit_id!r} is not an audit_id. Take ids from the queue. {NOTHING_SAVED}")
        decisions.append(Decision(int(number), action.lower(), value or None, shown or None))
    return decisions


def _require_sheet_of_this_column(sheet: pd.DataFrame, labels: pd.DataFrame, scale: Scale) -> None:
    """Refuse a sheet whose `audit_label` is mostly none of today's `labels`, which are by audit id."""
    if not {"audit_id", "audit_label"} <= set(sheet.columns):
        return
    today = labels.reindex(pd.to_numeric(sheet["audit_id"], errors="coerce")).to_numpy()
    printed = parsed(sheet["audit_label"].astype("str").fillna(""), scale)
    if len(sheet) and np.isclose(today, printed[:, None], equal_nan=True).any(1).mean() < 0.5:
        raise AuditError(
            "This sheet was printed for another label column: its audit_label is not this column's. "
            f"Audit that column again, or take a new sheet from the queue. {NOTHING_SAVED}"
        )


def _checked(decisions: Sequence[Decision], dataset: Dataset, offered: Mapping[int, str]) -> list[Entry]:
    """The decisions as log entries, or an AuditError about the first that makes no sense."""
    count = len(dataset.rows)
    for decision in decisions:
        if not isinstance(decision.audit_id, int | np.integer) or not 0 <= decision.audit_id < count:
            raise AuditError(
                f"There is no image with audit_id {decision.audit_id}: ids run from 0 to {count - 1}. "
                f"{NOTHING_SAVED}"
            )
    rows = dataset.rows[["given", "value"]].iloc[[decision.audit_id for decision in decisions]]
    as_text = cache(lambda label: _as_text(label, dataset.scale))
    value_of = cache(dataset.scale.parse)
    is_stray = cache(lambda label: dataset.scale.is_stray(value_of(label)))
    entries = []
    for decision, given, value in zip(decisions, rows["given"].tolist(), rows["value"].tolist(), strict=True):
        try:
            entries.append(_entry(decision, given, value, offered.get(decision.audit_id), as_text))
        except AuditError as error:
            raise AuditError(f"audit_id {decision.audit_id}: {error} {NOTHING_SAVED}") from None
        label = entries[-1].label
        if label in ("", given, decision.given):
            continue
        if value_of(label) == value:  # She typed 54 where her file says 54.00.
            entries[-1] = entries[-1]._replace(label=given)
        elif not decision.confirmed and is_stray(label):
            raise Question(
                f"audit_id {decision.audit_id}: {label} is far outside the scale, which runs "
                f"{dataset.scale.describe()}. {NOTHING_SAVED} Correct it, or confirm that you mean it.",
                "confirm",
            )
    return entries


def _entry(
    decision: Decision, given: str, value: float, offered: str | None, as_text: Callable[[str | float], str]
) -> Entry:
    def text(label: str | float) -> str:
        return given if label in (given, value) and not math.isnan(value) else as_text(label)

    # A row that is set aside shows its own unusable label as the suggestion.
    unshown = (
        pd.isna(decision.shown) or decision.shown == "" or (decision.shown == given and math.isnan(value))
    )
    shown = "" if unshown or decision.shown is None else text(decision.shown)
    match decision.action:
        case "set" | "rate" if decision.value is None:
            raise AuditError(f"{decision.action} needs a value.")
        case "set" | "rate" | "accept" if decision.value is not None:
            label = text(decision.value)
        case "accept" if shown or offered:
            label = shown or offered or ""
        case "accept":
            raise AuditError("the queue has shown no suggestion for it, so say which value you accept.")
        case "reject" if math.isnan(value):
            raise AuditError(f"its label {given!r} can't be used, so it can't be kept. Set one, or exclude.")
        case "reject":
            label = given
        case "exclude" | "unsure":
            label = ""
        case _:
            raise AuditError(f"{decision.action!r} is not an action. Use one of: {', '.join(ACTIONS)}.")
    shown = {"accept": label, "rate": ""}.get(decision.action, shown or offered or "")
    audit_id, seen = int(decision.audit_id), given if decision.given is None else decision.given
    label = seen if decision.action == "reject" else label
    return Entry(audit_id, decision.action, label, seen, shown, decision.client_id, decision.seen_revision)


def _as_text(label: str | float, scale: Scale) -> str:
    value = scale.parse(label) if isinstance(label, str) else float(label)
    if not math.isfinite(value):
        raise AuditError(f"{label!r} is not a label. The labels run {scale.describe()}.")
    if scale.words and value not in scale.codes:
        raise AuditError(f"{label!r} is not on the scale. Use one of: {', '.join(scale.words)}.")
    text = scale.format(value)
    scale.parse(text)  # What could not be read back from the log must not get into it.
    return text


def _sparing_decisions(entries: list[Entry], asked_again: Bools) -> list[Entry]:
    """Asked for another opinion, one who is unsure gives an empty rating, so that the decision stands."""
    return [
        each._replace(action="rate") if each.action == "unsure" and asked_again[each.audit_id] else each
        for each in entries
    ]
