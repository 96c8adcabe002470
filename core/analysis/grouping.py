"""The user's own columns as groups of images."""

import numpy as np
import pandas as pd

from core.dataset.source import Source

MAX_GROUPS = 12
NUMERIC_BANDS = 5
BLANK, OTHERS = "(blank)", "(all others)"


def columns_to_compare(table: pd.DataFrame, source: Source) -> list[str]:
    """The user's columns beside the path and the label, those that look most like a few groups first."""
    taken = (source.path_column, source.label_column, source.rater_column, source.predictions_column)
    others = [name for name in table.columns if name not in taken]
    glance = table.iloc[:: max(1, len(table) // 2000)]
    return sorted(others, key=lambda name: not 2 <= glance[name].nunique() <= MAX_GROUPS)


def split_into_groups(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's group and the groups' names: the values, bands of numbers, or the commonest values."""
    codes, distinct = pd.factorize(column)
    texts = pd.Series(distinct, dtype=str).str.strip().replace("", BLANK)
    sizes = np.bincount(codes, minlength=len(texts))
    # The first values settle the usual case, text, without parsing half a million file names.
    numbers = None if _numbers(texts[:100]) is None else _numbers(texts)
    if numbers is not None and len(texts) > MAX_GROUPS:
        bands = numbers.groupby(
            np.searchsorted(band_cuts(numbers.dropna().to_numpy(), NUMERIC_BANDS), numbers)
        )
        spans = bands.agg(["min", "max"]).apply(lambda span: "{:.12g} to {:.12g}".format(*span), axis=1)
        texts = texts.where(numbers.isna(), pd.Series(spans.to_numpy()[bands.ngroup()]))
    elif len(texts) > MAX_GROUPS:
        commonest = np.zeros(len(texts), bool)
        commonest[np.argsort(-sizes, kind="stable")[: MAX_GROUPS - 1]] = True
        texts = texts.where(commonest, OTHERS)
    merged, names = pd.factorize(texts)
    ranking = pd.DataFrame({"last": names.isin([BLANK, OTHERS]), "name": names})
    ranking.insert(1, "number", 0 if numbers is None else numbers.groupby(merged).min())
    order = ranking.sort_values(list(ranking.columns)).index.to_numpy()
    return np.argsort(order)[merged[codes]], list(names[order])


def band_cuts(values: np.ndarray, bands: int) -> np.ndarray:
    """Upper edges that split `values` into at most `bands` bands of similar size."""
    distinct = np.unique(values)
    if len(distinct) <= bands:
        return distinct[:-1]
    return np.unique(np.quantile(values, np.arange(1, bands) / bands, method="lower"))


def _numbers(texts: pd.Series) -> pd.Series | None:
    numbers = pd.to_numeric(texts, errors="coerce")
    return numbers if numbers.notna().any() and (numbers.notna() | (texts == BLANK)).all() else None
