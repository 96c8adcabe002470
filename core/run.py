"""One round on a workspace: the data set and the decisions go in, and a finished round is added."""

from dataclasses import replace
from functools import partial

import numpy as np

from core.dataset.images.embeddings import load_embeddings
from core.evidence.forecast import FAST_LOOK, expected_stages
from core.evidence.result import RoundInput, RoundResult
from core.features.backbone import ENCODING
from core.features.hardware import may_have_gpu
from core.settings import Settings
from core.snapshots.training import training_labels
from core.support.distributed import from_first_process, is_first_process, join_world, wait_for_all
from core.support.progress import Progress
from core.workspace.jobs.slot import Runner
from core.workspace.store.rounds import StoredRound
from core.workspace.sync.importing import catch_up
from core.workspace.workspace import Workspace

_DONE_ONCE = (FAST_LOOK, "Reading images", "Downloading", ENCODING, "Checking image quality")


def round_input(workspace: Workspace, revision: int, settings: Settings | None = None) -> RoundInput:
    """The labels as the decisions up to `revision` leave them."""
    dataset = workspace.imported().dataset
    rows, source = dataset.rows, dataset.source
    labels = training_labels(workspace, revision)
    has_images = source.images is not None and (rows["path"] != "").any()
    return RoundInput(
        values=labels.values,
        verified=labels.verified,
        excluded=labels.excluded,
        label_sd=rows["label_sd"].to_numpy(),
        groups=rows["group"].to_numpy(dtype=object),
        scale=dataset.scale,
        settings=settings or workspace.settings,
        folder=workspace.folder,
        paths=dataset.image_files() if has_images else None,
        vectors=None if source.embeddings is None else load_embeddings(source.embeddings),
        vector_rows=rows["vector"].to_numpy(),
        extra_vectors=None if source.extra_embeddings is None else load_embeddings(source.extra_embeddings),
        predictions=rows["predicted"].to_numpy() if "predicted" in rows else None,
        given=labels.given,
        last_backbones=workspace.rounds.last_backbones(),
    )


def run_round(workspace: Workspace, settings: Settings | None, progress: Progress) -> StoredRound:
    """Run in this process. Under torchrun every process calls this, and only the first writes."""
    if not is_first_process():
        from core.evidence.round import compute_round

        compute_round(round_input(workspace, from_first_process(0), settings))
    else:
        with workspace.round_job.claim() as runner:
            lead_round(workspace, runner, settings, _both(runner.report, progress))
    wait_for_all()
    return workspace.rounds.get(None)


def lead_round(workspace: Workspace, runner: Runner, settings: Settings | None, progress: Progress) -> None:
    """Run the round, in the process that holds the job."""
    previous = workspace.rounds.latest()
    number = 1 if previous is None else previous.number + 1
    runner.clock.expected = _expected_stages(workspace, settings or workspace.settings, previous)
    progress("Getting ready", 0, 1)
    workspace.sweep()
    catch_up(workspace, progress)
    revision = from_first_process(workspace.log.revision())
    inputs = round_input(workspace, revision, settings)

    def add(number: int, result: RoundResult) -> None:
        workspace.rounds.add(number, result, revision, inputs.settings, inputs.scale, runner.clock.seconds)

    from core.evidence.round import compute_round

    wants_preview = previous is None and join_world()[1] == 1
    result = compute_round(inputs, progress, partial(add, 0) if wants_preview else None)
    progress("Saving the round", 0, 1)
    if previous is not None:
        # An image that is missing today is still known by its content when it turns up under another name.
        known = workspace.rounds.digests(previous, len(inputs.values))
        result = replace(result, digests=np.where(result.digests == b"", known, result.digests))
    add(number, result)
    if settings is not None:  # Only now, so that settings which fail are not kept.
        workspace.save_settings(settings)


def _expected_stages(
    workspace: Workspace, settings: Settings, previous: StoredRound | None
) -> dict[str, float]:
    """The last round's times without the work that is now cached, or else a forecast for this processor."""
    if previous is not None and not previous.provisional and previous.settings == settings:
        return {
            stage: seconds for stage, seconds in previous.stage_seconds if not stage.startswith(_DONE_ONCE)
        }
    if may_have_gpu():
        return {}
    dataset = workspace.imported().dataset
    return expected_stages(settings, int(dataset.usable.sum()), dataset.source.embeddings is not None)


def _both(first: Progress, second: Progress) -> Progress:
    def report(stage: str, done: int, total: int) -> None:
        first(stage, done, total)
        second(stage, done, total)

    return report
