"""Rounds, rescoring and every command, on a small and a large workspace."""

import os
from collections.abc import Iterator
from functools import partial
from statistics import median

import pandas as pd

from benchmarks.speed import inputs
from benchmarks.speed.bench import Bench, Row, command, duration, seconds_of, timing
from core.audit import Audit
from core.features.encode import SHARED_CACHE_VARIABLE
from core.workspace.records import Decision

REPEATS = 3
REVIEWED = 20
SENT_OUT = 200


def on_images(bench: Bench) -> Iterator[Row]:
    first, size = bench.on_images, f"{bench.images:,} images"
    workspace = ("-w", first.audit.folder)
    cache = "features at hand" if os.environ.get(SHARED_CACHE_VARIABLE) else "cold cache"
    yield timing(f"Round 1 on {size}, {cache}", first.run.seconds)
    yield timing("`--help`", median(command("--help").seconds for _ in range(REPEATS)))
    yield from _commands(first.audit, bench, size)
    yield timing(f"The next round, {size}", command("run", *workspace).seconds)
    new = inputs.write_labels(inputs.faces(bench.data, 100), bench.scratch / "new")
    yield timing("`predict`, 100 cached images", command("predict", new, *workspace).seconds)
    yield timing(f"`self-check`, {size}", command("self-check", *workspace).seconds)


def on_embeddings(bench: Bench) -> Iterator[Row]:
    tenth, whole, size = bench.on_a_tenth_of_the_rows.run, bench.on_all_rows.run, f"{bench.rows:,} rows"
    yield timing(
        f"Round 1 on {bench.rows // 10:,} rows of {inputs.VECTOR_WIDTH}-wide embeddings", tenth.seconds
    )
    yield timing(f"Round 1 on {size}", whole.seconds)
    yield Row("Its peak memory", f"{whole.peak_gigabytes:.2f} GB")
    growth = whole.seconds / tenth.seconds
    yield Row("Its time over that of a tenth of the rows", f"{growth:.1f}x")
    yield from _commands(bench.on_all_rows.audit, bench, size)


def _commands(audit: Audit, bench: Bench, size: str) -> Iterator[Row]:
    workspace, file = ("-w", audit.folder), bench.scratch / "decisions.csv"
    yield timing(f"`queue`, {size}", median(command("queue", *workspace).seconds for _ in range(REPEATS)))

    deciding, queueing = [], []
    for _ in range(REPEATS):
        pd.DataFrame({"audit_id": audit.queue(REVIEWED)["audit_id"], "action": "accept", "value": ""}).to_csv(
            file, index=False
        )
        deciding.append(command("decide", file, *workspace).seconds)
        queueing.append(command("queue", *workspace).seconds)
    yield timing(f"`decide`, {REVIEWED} decisions", median(deciding))
    yield timing("`queue` straight after, which rescores", median(queueing))

    saving, rescoring = [], []
    for audit_id in audit.queue(REPEATS)["audit_id"]:
        saving.append(seconds_of(partial(audit.decide, Decision(int(audit_id), "reject"))))
        rescoring.append(seconds_of(audit.snapshot))
    yield Row("API: saving one decision", duration(median(saving)))
    yield timing("API: rescoring after it", median(rescoring))

    yield timing(
        f"`status --json`, with the outcome, {size}", command("status", "--json", *workspace).seconds
    )
    yield timing(f"`queue --split test`, {size}", command("queue", "--split", "test", *workspace).seconds)
    out = bench.scratch / f"training-{audit.uid}.csv"
    yield timing(
        f"`export --kind training`, {size}", command("export", out, "--kind", "training", *workspace).seconds
    )
    vectors = ("--embeddings", audit.source.embeddings) if audit.source.embeddings else ()
    check = command("check", audit.source.labels, *vectors, "--max-wrong", "100%", *workspace)
    yield timing(f"`check` of {size}, features at hand", check.seconds)

    yield from _exchange(audit, bench)

    for suffix in ("csv", "parquet"):
        out = bench.scratch / f"export-{audit.uid}.{suffix}"
        yield timing(f"`export` to .{suffix}, {size}", command("export", out, *workspace).seconds)
    yield timing(
        f"`report`, {size}", command("report", bench.scratch / f"{audit.uid}.html", *workspace).seconds
    )


def _exchange(audit: Audit, bench: Bench) -> Iterator[Row]:
    workspace, answers = ("-w", audit.folder), bench.scratch / "answers.csv"
    sent = command("queue", "-n", SENT_OUT, "--label-studio", bench.scratch / audit.uid, *workspace)
    yield timing(f"`queue --label-studio`, {SENT_OUT} tasks", sent.seconds)
    audit.queue(SENT_OUT)[["path", "label"]].to_csv(answers, index=False)
    taken = command("decide", answers, "--who", "colleague", "--rate", *workspace)
    yield timing(f"`decide --rate`, a label file of {SENT_OUT} rows", taken.seconds)
    command("undo", "--who", "colleague", *workspace)
