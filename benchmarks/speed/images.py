"""From images to findings: against the peer, on older processors, on large photographs, and per operation."""

import io
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch.nn import functional

from benchmarks.speed import inputs
from benchmarks.speed.bench import Bench, FirstRound, Row, Run, duration, first_round, run_module, seconds_of
from core.audit import Audit
from core.dataset.images.decode import load_image
from core.evidence.forecast import operations
from core.features.backbone import ENCODING, Backbone
from core.features.encode import encode_images
from core.features.int8_vit import Int8Linear
from core.features.network import load_model, normalised, pooled, to_pixels
from core.lab.metrics import error_removed
from core.settings import Effort, Settings
from core.workspace.records import Decision

EFFORTS: tuple[Effort, ...] = ("standard", "quick")
REVIEWED_SHARE = 0.05
AVX2_ONLY = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}
COMPARED_IMAGES = 16


def against_the_peer(bench: Bench) -> Iterator[Row]:
    peer = run_module("benchmarks.peer", bench.peer_labels)
    yield Row(f"The peer on {bench.peer_images:,} images", duration(peer.seconds))
    table = inputs.faces(bench.data, bench.peer_images)
    given, truth = table["label"].to_numpy(float), table["reference"].to_numpy(float)
    on_siglip = run_module("benchmarks.peer", bench.peer_labels, "--siglip")
    yield Row("The peer on SigLIP 2 at 160 px", duration(on_siglip.seconds))
    removed = {
        name: _removed_by_the_peer(pd.read_csv(io.StringIO(run.output)), given, truth)
        for name, run in (("the peer", peer), ("the peer on SigLIP 2", on_siglip))
    }
    for effort in EFFORTS:
        ours = first_round(bench.peer_labels, "--effort", effort)
        yield from _race(peer, ours, effort)
        removed[f"`{effort}`"] = _removed_by_us(ours.audit, given, truth)
    for name, share in removed.items():
        yield Row(f"Error removed by one batch of {REVIEWED_SHARE:.0%} reviewed: {name}", f"{share:.0%}")


def avx2_only(bench: Bench) -> Iterator[Row]:
    """The peer is held to the same instructions."""
    peer = run_module("benchmarks.peer", bench.peer_labels, environment=AVX2_ONLY)
    yield Row(f"The peer on {bench.peer_images:,} images", duration(peer.seconds))
    for effort in EFFORTS:
        yield from _race(
            peer, first_round(bench.peer_labels, "--effort", effort, environment=AVX2_ONLY), effort
        )


def _race(peer: Run, ours: FirstRound, effort: Effort) -> Iterator[Row]:
    times = {"first cards": ours.seconds_to_first_cards} if effort == "standard" else {}
    for what, seconds in (times | {"the whole round": ours.run.seconds}).items():
        ratio = peer.seconds / seconds
        yield Row(f"`{effort}`, cold cache: {what}", f"{duration(seconds)}, {ratio:.1f}x the peer's speed")


def _removed_by_us(audit: Audit, given: np.ndarray, truth: np.ndarray) -> float:
    reviewed = audit.queue(round(REVIEWED_SHARE * len(given)))["audit_id"].astype(int).tolist()
    audit.decide(Decision(row, "set", f"{truth[row]:g}") for row in reviewed)
    after = audit.findings()["audit_suggested"].to_numpy(float, copy=True)
    after[reviewed] = truth[reviewed]
    return error_removed(given, after, truth)


def _removed_by_the_peer(issues: pd.DataFrame, given: np.ndarray, truth: np.ndarray) -> float:
    """With its own fix for the rows not reviewed, or without, whichever is better."""
    reviewed = issues["label_quality"].rank(method="first") <= round(REVIEWED_SHARE * len(given))
    fixed = np.where(issues["is_label_issue"], issues["predicted_label"], given)
    return max(error_removed(given, np.where(reviewed, truth, rest), truth) for rest in (given, fixed))


def photographs(bench: Bench) -> Iterator[Row]:
    faces, folder = inputs.faces(bench.data, bench.photos), bench.scratch / "photos"
    photos = inputs.enlarged(faces, folder)
    small, large = (first_round(inputs.write_labels(table, folder)).run.seconds for table in (faces, photos))
    megabytes = np.mean([Path(path).stat().st_size for path in photos["path"]]) / 1e6
    what = f"Round 1 on {len(faces):,} JPEGs of 12 megapixels and {megabytes:.1f} MB"
    yield Row(what, f"{duration(large)}, {large / small:.2f}x small ones")
    yield Row("The time that each adds", duration((large - small) / len(faces)))


def encoding(bench: Bench) -> Iterator[Row]:
    rates = _product_rates()
    yield Row(
        "Matrix products, 10⁹ operations a second",
        ", ".join(f"{kind} {rate / 1e9:,.0f}" for kind, rate in rates.items()),
    )
    paths = inputs.faces(bench.data, bench.photos)["path"].tolist()
    for backbone in Settings().backbones():
        per_second, features = _encoding_rate(paths, backbone, bench.scratch / "encoding")
        model = load_model(backbone).requires_grad_(False)
        pixels = torch.stack(
            [to_pixels(load_image(path), backbone.pixels) for path in paths[:COMPARED_IMAGES]]
        )
        exact = pooled(model, normalised(model, pixels), backbone)
        cosine = functional.cosine_similarity(exact, torch.tensor(features[:COMPARED_IMAGES]).float()).min()
        shares = (
            f"{per_second * operations(backbone) / rates[kind]:.0%} of the {kind} rate" for kind in rates
        )
        yield Row(
            f"Decoding and encoding: {backbone.title}",
            f"{per_second:.0f} images/s: {', '.join(shares)}",
        )
        yield Row("Its lowest cosine to timm's float32 features", f"{cosine:.4f}")


def _encoding_rate(paths: list[str], backbone: Backbone, cache: Path) -> tuple[float, np.ndarray]:
    """Images a second from the first finished batch on, which leaves out loading the model."""
    marks: list[tuple[float, int]] = []

    def mark(stage: str, done: int, total: int) -> None:
        if stage.startswith(ENCODING) and done:
            marks.append((time.perf_counter(), done))

    features = encode_images(paths, backbone, cache, mark).features
    moments, counts = np.transpose(marks)
    return float(np.polyfit(moments, counts, 1)[0]), features


def _product_rates() -> dict[str, float]:
    """Operations a second of one large product on all cores, through oneDNN, at its best of several."""
    size = 2048
    matrix = torch.rand(size, size)
    as_bytes, as_bfloat16, linear = (matrix * 255).byte(), matrix.bfloat16(), Int8Linear(matrix, None)
    reordered = matrix.to_mkldnn()
    products = {
        "int8": lambda: linear(as_bytes, 1.0, 0),
        "bfloat16": lambda: functional.linear(as_bfloat16, as_bfloat16),
        "float32": lambda: functional.linear(reordered, reordered),
    }
    return {kind: 2 * size**3 / min(seconds_of(work) for _ in range(8)) for kind, work in products.items()}
