"""One round on a workspace: the data set and the decisions go in, and a finished round is added."""

from dataclasses import replace
from functools import partial

import numpy as np

from core.dataset.images.embeddings import load_embeddings
from core.evidence.forecast import expected_seconds, has_nvidia_driver
from core.evidence.result import RoundInput, RoundResult
from core.findings.inputs import Verdict
from core.settings import Settings
from core.snapshots.decisions import applied
from core.support.distributed import from_first_process, is_first_process, join_world, wait_for_all
from core.support.progress import Progress
from core.workspace.jobs.slot import Runner
from core.workspace.store.rounds import StoredRound
from core.workspace.sync.importing import catch_up
from core.workspace.workspace import Workspace

_ENCODING = "Encoding images"
_DONE_ONCE = ("First findings", "Reading images", _ENCODING)


def round_input(workspace: Workspace, revision: int) -> RoundInput:
    """The labels as the decisions up to `revision` leave them."""
    dataset = workspace.imported().dataset
    rows, source = dataset.rows, dataset.source
    decided = applied(workspace.log.standing(revision), dataset)
    verified = decided.reviews.verified
    # A label changed in bulk is the model's own guess: training on it would let the model confirm itself.
    values = np.where(verified, decided.reviews.value, decided.original)
    # A label that a person set makes up for one that the file lacks.
    trainable = dataset.usable | (verified & (rows["position"].to_numpy() >= 0))
    paths = None
    if source.images is not None and source.embeddings is None:
        paths = (f"{source.images}/" + rows["path"]).to_numpy(dtype=object)
    return RoundInput(
        values=np.where(trainable, values, np.nan),
        verified=verified,
        excluded=decided.reviews.verdict == Verdict.EXCLUDE,
        label_sd=rows["label_sd"].to_numpy(),
        groups=rows["group"].to_numpy(dtype=object),
        scale=dataset.scale,
        settings=workspace.settings,
        folder=workspace.folder,
        paths=paths,
        vectors=None if source.embeddings is None else load_embeddings(source.embeddings),
        vector_rows=rows["vector"].to_numpy(),
    )


def run_round(workspace: Workspace, settings: Settings | None, progress: Progress) -> StoredRound:
    """Run in this process. Under torchrun every process calls this, and only the first writes."""
    if not is_first_process():
        from core.evidence.round import compute_round

        compute_round(round_input(workspace, from_first_process(0)))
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
    if settings is not None:
        workspace.save_settings(settings)
    revision = from_first_process(workspace.log.revision())
    inputs = round_input(workspace, revision)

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


def _expected_stages(
    workspace: Workspace, settings: Settings, previous: StoredRound | None
) -> dict[str, float]:
    """The last round's times without the work that is now cached, or else a forecast for this processor."""
    if previous is not None and not previous.provisional and previous.settings == settings:
        return {
            stage: seconds for stage, seconds in previous.stage_seconds if not stage.startswith(_DONE_ONCE)
        }
    if has_nvidia_driver():
        return {}
    dataset, effort = workspace.imported().dataset, settings.effort or "standard"
    rows, from_embeddings = int(dataset.usable.sum()), dataset.source.embeddings is not None
    training = expected_seconds(effort, rows, from_embeddings, cached=True)
    return {_ENCODING: expected_seconds(effort, rows, from_embeddings) - training, "Training": training}


def _both(first: Progress, second: Progress) -> Progress:
    def report(stage: str, done: int, total: int) -> None:
        first(stage, done, total)
        second(stage, done, total)

    return report
