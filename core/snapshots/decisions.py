"""What decisions mean: checking new ones, and applying the standing ones to the labels of today."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from core.dataset.dataset import Dataset
from core.dataset.scale import Scale
from core.errors import AuditError, Question
from core.findings.inputs import Reviews, Verdict
from core.snapshots.opinions import opinions_of
from core.support.arrays import Bools
from core.workspace.records import ACTIONS, Decision
from core.workspace.store.log import Entry

_VERDICTS = {action: Verdict[action.upper()] for action in ACTIONS}
_GIVING_A_LABEL = ("accept", "reject", "set")
_NOTHING_SAVED = "No decision was saved."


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
            raise AuditError(f"{audit_id!r} is not an audit_id. Take ids from the queue. {_NOTHING_SAVED}")
        decisions.append(Decision(int(number), action.lower(), value or None, shown or None))
    return decisions


def require_sheet_of_this_column(sheet: pd.DataFrame, labels: pd.DataFrame, scale: Scale) -> None:
    """Refuse a sheet whose `audit_label` is mostly none of today's `labels`, which are by audit id."""
    if not {"audit_id", "audit_label"} <= set(sheet.columns):
        return
    today = labels.reindex(pd.to_numeric(sheet["audit_id"], errors="coerce")).to_numpy()
    printed = _parsed(sheet["audit_label"].astype("str").fillna(""), scale)
    if len(sheet) and np.isclose(today, printed[:, None], equal_nan=True).any(1).mean() < 0.5:
        raise AuditError(
            "This sheet was printed for another label column: its audit_label is not this column's. "
            f"Audit that column again, or take a new sheet from the queue. {_NOTHING_SAVED}"
        )


def checked(decisions: Sequence[Decision], dataset: Dataset, offered: Mapping[int, str]) -> list[Entry]:
    """The decisions as log entries, or an AuditError about the first that makes no sense."""
    count = len(dataset.rows)
    for decision in decisions:
        if not isinstance(decision.audit_id, int | np.integer) or not 0 <= decision.audit_id < count:
            raise AuditError(
                f"There is no image with audit_id {decision.audit_id}: ids run from 0 to {count - 1}. "
                f"{_NOTHING_SAVED}"
            )
    rows = dataset.rows[["given", "value"]].iloc[[decision.audit_id for decision in decisions]]
    as_text = cache(lambda label: _as_text(label, dataset.scale))
    is_stray = cache(lambda label: dataset.scale.is_stray(dataset.scale.parse(label)))
    entries = []
    for decision, given, value in zip(decisions, rows["given"].tolist(), rows["value"].tolist(), strict=True):
        try:
            entries.append(_entry(decision, given, value, offered.get(decision.audit_id), as_text))
        except AuditError as error:
            raise AuditError(f"audit_id {decision.audit_id}: {error} {_NOTHING_SAVED}") from None
        label = entries[-1].label
        if label not in ("", given, decision.given) and not decision.confirmed and is_stray(label):
            raise Question(
                f"audit_id {decision.audit_id}: {label} is far outside the scale, which runs "
                f"{dataset.scale.describe()}. {_NOTHING_SAVED} Correct it, or confirm that you mean it.",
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


def sparing_clashes(entries: list[Entry], clash: Bools) -> list[Entry]:
    """Asked for a third opinion, one who is unsure gives an empty rating, so that the decision stands."""
    return [
        each._replace(action="rate") if each.action == "unsure" and clash[each.audit_id] else each
        for each in entries
    ]


@dataclass(frozen=True)
class Decided:
    """The standing decisions, applied to the data set."""

    table: pd.DataFrame
    """By audit id, oldest first: each image's last decision, or else its last rating, and `conflict`."""
    reviews: Reviews
    original: NDArray[np.floating]
    """Each image's given value; where the file has since taken a decided label, the value before that."""

    def labels(self, given: NDArray[np.floating]) -> NDArray[np.floating]:
        """Each image's value after the decisions."""
        return np.where(np.isnan(self.reviews.value), given, self.reviews.value)

    def column(self, name: str, default: float | bool) -> NDArray:
        """One of the table's numeric columns, for every image."""
        values = np.full(len(self.reviews.verdict), default)
        values[self.table.index] = self.table[name]
        return values

    def text_column(self, name: str) -> pd.Series:
        return self.table[name].reindex(pd.RangeIndex(len(self.reviews.verdict)), fill_value="")


def applied(standing: pd.DataFrame, dataset: Dataset) -> Decided:
    """A decision whose given label has since changed in the file is a conflict, and changes no label.

    If the file now says what the decision said (a clean export replaced it, say), the two agree.
    """
    is_rating = standing["action"] == "rate"
    undecided = ~standing["audit_id"].isin(standing["audit_id"][~is_rating])
    table = standing[~is_rating | undecided].drop_duplicates("audit_id", keep="last").set_index("audit_id")
    rows = dataset.rows[["given", "value", "position"]].iloc[table.index]
    given_text, given = rows["given"].array, rows["value"].to_numpy()

    def values_of(column: str) -> NDArray[np.float64]:
        return np.where(table[column].array == given_text, given, _parsed(table[column], dataset.scale))

    def same(values: NDArray[np.float64]) -> NDArray[np.bool_]:
        return np.isclose(values, given, rtol=1e-9, atol=0)

    decided, decided_on = values_of("label"), values_of("given")
    edited = (table["given"].array != given_text) & ~same(decided_on)
    if dataset.votes is not None:  # Every consensus shifts a little when votes are added.
        edited &= dataset.scale.differs(decided_on, given) | np.isnan(decided_on - given)
    labelled = table["action"].isin(_GIVING_A_LABEL).to_numpy()
    kept = labelled & (table["label"] == table["given"]).to_numpy()
    off_the_scale = labelled & ~kept & np.isnan(decided)
    conflict = ((edited & ~same(decided)) | off_the_scale) & (rows["position"].to_numpy() >= 0)
    conflict &= ~table["action"].isin(("exclude", "rate")).to_numpy()  # These are about the image alone.
    value = np.where(labelled & ~kept & ~conflict, decided, given)

    verdict = table["action"].map(_VERDICTS).to_numpy(dtype=np.int8, copy=True)
    verdict[labelled & table["bulk"].to_numpy()] = Verdict.BULK
    verdict[conflict | (labelled & np.isnan(value))] = Verdict.NONE
    n_rows = len(dataset.rows)
    verdicts, values = np.zeros(n_rows, np.int8), np.full(n_rows, np.nan)
    verdicts[table.index], values[table.index] = verdict, np.where(labelled & ~conflict, value, np.nan)
    void = table.index[conflict | (table["action"] == "exclude").to_numpy()]
    looks = _with_values(standing[~standing["bulk"] & ~standing["audit_id"].isin(void)], dataset)
    reviews = Reviews(verdicts, values, *opinions_of(looks, n_rows, dataset.scale))
    original = dataset.rows["value"].to_numpy(copy=True)
    taken_over = labelled & edited & ~conflict & np.isfinite(decided_on)
    original[table.index[taken_over]] = decided_on[taken_over]
    return Decided(table.assign(conflict=conflict), reviews, original)


def _with_values(entries: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """With each entry's `verdict` and `value`. A label spelt as in her file has that one's value."""
    rows = dataset.rows[["given", "value"]].iloc[entries["audit_id"]]
    as_given = entries["label"].array == rows["given"].array
    values = np.where(as_given, rows["value"], _parsed(entries["label"], dataset.scale))
    return entries.assign(verdict=entries["action"].map(_VERDICTS).astype(np.int8), value=values)


def _parsed(texts: Iterable[str], scale: Scale) -> NDArray[np.float64]:
    def value_of(text: str) -> float:
        try:
            return scale.parse(text)
        except AuditError:
            return math.nan

    codes, distinct = pd.factorize(pd.Series(texts))
    return np.array([value_of(text) for text in distinct], dtype=float)[codes]
