"""Folds that keep copies and groups together, and an order of rows that depends on their content alone."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from core.errors import AuditError
from core.support.arrays import Floats, Ints

PROBE_FOLDS = 10
PROBE_FOLDS_PER_NETWORK = 2
"""The probe is cheap to refit, so it holds out half as much as a network does."""


@dataclass(frozen=True)
class Folds:
    units: Ints
    """The same id for rows that must stay together."""
    probe: Ints
    networks: Ints

    def take(self, rows: Ints) -> "Folds":
        return Folds(self.units[rows], *map(_renumbered, (self.probe[rows], self.networks[rows])))


def draw_lottery(contents: Iterable[bytes], values: Floats, seed: int) -> Floats:
    """A uniform number per row, fixed by its content and the seed. Identical images get different ones."""
    key = seed.to_bytes(8)
    digests = b"".join(hashlib.blake2b(content, digest_size=8, key=key).digest() for content in contents)
    hashes = np.frombuffer(digests, "<u8")
    order = np.lexsort((values, hashes))
    repeat = np.empty(len(hashes))
    repeat[order] = np.arange(len(hashes)) - np.searchsorted(hashes[order], hashes[order])
    return (hashes / 2.0**64 + repeat * (np.sqrt(5) - 1) / 2) % 1


def linked_units(groups: np.ndarray, copies: Ints) -> Ints:
    """The same id for rows joined by a group, by being copies, or by a chain of both."""
    n_rows = len(copies)
    rows, hubs = [], []
    for offset, ids in ((n_rows, np.where(groups == "", -1, pd.factorize(groups)[0])), (2 * n_rows, copies)):
        rows.append(np.flatnonzero(ids >= 0))
        hubs.append(offset + pd.factorize(ids[rows[-1]])[0])
    edges = np.concatenate(rows), np.concatenate(hubs)
    graph = coo_array((np.ones(len(edges[0]), bool), edges), shape=(3 * n_rows, 3 * n_rows))
    return pd.factorize(connected_components(graph, directed=False)[1][:n_rows])[0]


def assign_folds(units: Ints, lottery: Floats) -> Folds:
    """Folds of nearly equal sizes. Labels play no part."""
    sizes = np.bincount(units)
    if len(sizes) < 2:
        raise AuditError(
            "Every image is in one group or a copy of the others, so none can be judged by a model that "
            "never saw its group. Check the group column, or leave it out."
        )
    # Summed, because the smallest draw of a unit would put the large ones first.
    order = np.argsort(np.bincount(units, lottery) % 1)
    middle = np.empty(len(sizes))
    middle[order] = (np.cumsum(sizes[order]) - sizes[order] / 2) / len(units)
    fine = (middle * PROBE_FOLDS).astype(int)[units]
    coarse = fine // PROBE_FOLDS_PER_NETWORK
    return Folds(units, *map(_renumbered, (fine, coarse)))


def _renumbered(folds: Ints) -> Ints:
    return np.unique(folds, return_inverse=True)[1]
