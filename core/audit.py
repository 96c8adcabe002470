"""The one way in: an audit of one data set, kept in one workspace folder."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import pandas as pd
from numpy.typing import ArrayLike

from core import maps
from core.analysis.layout import Layout
from core.dataset.dataset import Dataset
from core.dataset.formats.frame import LabelsInMemory, as_frame
from core.dataset.scale import Scale
from core.dataset.source import Source, split_list
from core.errors import AuditError
from core.findings.queue import Purpose
from core.run import round_input, run_round
from core.settings import Settings
from core.snapshots import columns
from core.snapshots.decisions import entries_of
from core.snapshots.outcome import Outcome
from core.snapshots.scoring import Snapshots
from core.snapshots.snapshot import Snapshot, changes_between
from core.snapshots.suggestions import Suggestions
from core.support.arrays import Bools, Ints
from core.support.progress import Progress, silent
from core.workspace import recent
from core.workspace.jobs import background
from core.workspace.people import Author
from core.workspace.records import Decision, Job, Receipt, RecentWorkspace
from core.workspace.store.origin import absolute
from core.workspace.store.rounds import StoredRound
from core.workspace.store.table import image_path
from core.workspace.sync import importing
from core.workspace.sync.follower import Follower
from core.workspace.workspace import Workspace

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from core.export import ExportKind
    from core.figures.embedding_map import Colouring
    from core.predict.check import BatchCheck
    from core.self_check import SelfCheck
    from core.snapshots.exchange.sending import SentOut
    from core.snapshots.exchange.taken import TakenBack

PathLike = str | os.PathLike[str]


class Audit:
    """Create or open one, then `run`, look at the `findings`, `decide`, run again and `export`.

    It may be shared between threads, and several processes may have one workspace open at once.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._snapshots = Snapshots(workspace)
        self._follower = Follower(workspace)
        self.folder, self.uid = workspace.folder, workspace.uid

    def __repr__(self) -> str:
        return f"Audit.open({str(self.folder)!r})"

    @classmethod
    def create(
        cls,
        labels: PathLike | LabelsInMemory,
        workspace: PathLike,
        *,
        images: PathLike | None = None,
        path_column: str | None = None,
        label_column: str | None = None,
        group_column: str | None = None,
        order: Sequence[str] = (),
        tolerance: float | None = None,
        labelled_by: str | None = None,
        embeddings: PathLike | ArrayLike | None = None,
        settings: Settings | None = None,
    ) -> Self:
        """Start an audit of a label file, a DataFrame or a dict. `from_source` takes the rarer options."""
        file, frame = _file_or_frame(labels)
        if not isinstance(embeddings, str | os.PathLike | None):
            embeddings = importing.keep_vectors(Path(workspace), embeddings)
        source = Source(
            labels=file,
            images=_path(images),
            path_column=path_column,
            label_column=label_column,
            group_column=group_column,
            order=split_list(order) if isinstance(order, str) else tuple(order),
            tolerance=tolerance,
            labelled_by=labelled_by,
            embeddings=_path(embeddings),
        )
        return cls.from_source(source, workspace, settings, frame)

    @classmethod
    def from_source(
        cls,
        source: Source,
        workspace: PathLike,
        settings: Settings | None = None,
        frame: pd.DataFrame | None = None,
        name: str | None = None,
    ) -> Self:
        """Start an audit. A workspace that exists takes today's labels and keeps its decisions."""
        return cls(importing.create_or_update(Path(workspace), source, frame, settings, name))._remembered()

    @classmethod
    def open(cls, workspace: PathLike) -> Self:
        return cls(Workspace(Path(workspace)))._remembered()

    @classmethod
    def sample(cls, workspace: PathLike | None = None, progress: Progress = silent) -> Self:
        """The sample that ships with the package, with its first round done. It needs no download."""
        from core.sample import sample_workspace

        return cls(sample_workspace(_path(workspace), progress))._remembered()

    @staticmethod
    def preview(source: Source, frame: pd.DataFrame | None = None) -> Dataset:
        """How a source would be read. Nothing is written."""
        from core.dataset.reader import read_dataset

        return read_dataset(source, frame)

    @staticmethod
    def recent() -> list[RecentWorkspace]:
        return recent.recent_workspaces()

    @staticmethod
    def default_folder(name: str) -> Path:
        return recent.unused_folder(name)

    @property
    def name(self) -> str:
        return self._workspace.name

    def rename(self, name: str) -> None:
        self._workspace.rename(name)
        self._remembered()

    def reconfigure(self, source: Source) -> None:
        """Read the label file anew with exactly these options. Decisions follow their images."""
        importing.reconfigure(self._workspace, source)

    def dataset(self) -> Dataset:
        """The label file as last read, indexed by audit id."""
        return self._workspace.imported().dataset

    @property
    def source(self) -> Source:
        return self.dataset().source

    @property
    def scale(self) -> Scale:
        return self.dataset().scale

    @property
    def settings(self) -> Settings:
        return self._workspace.settings

    @property
    def revision(self) -> int:
        """Rises with every decision and every undo, whoever made it."""
        return self._workspace.log.revision()

    def image_path(self, audit_id: int) -> Path | None:
        return image_path(self.dataset(), audit_id)

    def relink(self, labels: PathLike | None = None, images: PathLike | None = None) -> None:
        """Say where the label file or the images have moved to."""
        source = Source(_path(labels), _path(images))
        importing.update(self._workspace, source, None, None)

    def problems(self) -> list[AuditError]:
        """What is wrong with her files, gone or no longer readable, each with what would settle it."""
        return self._follower.problems()

    def warnings(self) -> list[str]:
        return [problem.cause for problem in self.problems()]

    def run(self, progress: Progress | None = None, settings: Settings | None = None) -> StoredRound:
        """Run the next round here, with all decisions so far. If it succeeds, new `settings` are kept."""
        return run_round(self._workspace, settings, progress or silent)

    def start_round(self, settings: Settings | None = None) -> Job:
        """Run the next round in a process of its own, which goes on if this one ends."""
        background.start(
            self._workspace.round_job, "" if settings is None else json.dumps(settings.to_dict())
        )
        job = self.job()
        assert job is not None
        return job

    def job(self) -> Job | None:
        """The round that is running, or how the last one ended, whichever process ran it."""
        return self._workspace.round_job.status()

    def cancel(self) -> None:
        """Stop the running round, the self-check and the drawing of maps."""
        self.cancel_self_check()
        self._workspace.round_job.cancel()
        self._workspace.map_job.cancel()

    def rounds(self) -> list[StoredRound]:
        return self._workspace.rounds.all()

    def snapshot(self, round: int | None = None, wait: bool = True) -> Snapshot:
        """The latest round with all decisions, or an earlier round as it appeared.

        Unless `wait`, the newest decisions are shown at once with the last scores, while a thread rescores.
        """
        self._follower.follow()
        rounds = self._workspace.rounds
        if round is None or (stored := rounds.get(round)) == rounds.latest():
            return self._snapshots.current(wait)
        return self._snapshots.as_it_appeared(stored)

    def findings(self) -> pd.DataFrame:
        """Every row of the label file in its order, with the `audit_` columns."""
        return columns.findings(self.snapshot())

    def queue(self, n: int = 20, split: str | None = None) -> pd.DataFrame:
        """The next `n` images to review, of any or one `split`. A bare accept takes this suggestion.

        Where `audit_blind`, show neither the given nor the suggested label, and answer with `rate`.
        """
        snapshot = self.snapshot()
        audit_ids, blind = self._offer(snapshot, n, split)
        return columns.findings(snapshot, audit_ids).assign(audit_blind=blind)

    def queue_csv(self, n: int = 20, split: str | None = None) -> str:
        """The same, written as an export is."""
        snapshot = self.snapshot()
        audit_ids, blind = self._offer(snapshot, n, split)
        return self.rows_csv(audit_ids, snapshot, audit_blind=blind)

    def rows_csv(self, audit_ids: Ints, snapshot: Snapshot | None = None, **more: Bools) -> str:
        """These images' rows of the audit export."""
        from core.export import audit_csv

        table, audit = columns.as_text(snapshot or self.snapshot(), audit_ids)
        return audit_csv(table, audit.assign(**more))

    def changes(self, before: int | None = None, after: int | None = None) -> pd.DataFrame:
        """How the undecided images' findings differ between two rounds; by default, the last two."""
        later = self.snapshot(after)
        if before is None:
            before = later.round.number - 1 if later.round.number > 1 else later.round.number
        return changes_between(self.snapshot(before), later)

    def layout(self, round: int | None = None, wait: bool = False) -> Layout:
        """A round's map. Unless `wait`, a provisional one serves while UMAP runs in the background."""
        return maps.map_of(self._workspace, self._workspace.rounds.get(round), wait)

    def map(self, colour_by: "Colouring" = "given", round: int | None = None) -> "Figure":
        """The map as a Plotly figure, coloured by the `given` or `suggested` label or by `suspicion`."""
        from core.figures.embedding_map import embedding_map

        return embedding_map(self.snapshot(round), self.layout(round, wait=True), colour_by)

    def decide(
        self,
        decisions: Decision | Iterable[Decision] | pd.DataFrame,
        *,
        bulk: bool = False,
        who: str | None = None,
        session: str = "",
        confirm: bool = False,
    ) -> Receipt:
        """Save decisions, all or none. A DataFrame has the columns audit_id, action and value.

        `bulk` says that nobody looked at them, so they are no one's opinion. `session` names a browser tab,
        whose own earlier decisions are not reported as overwritten. `confirm` allows far-off values.
        """
        entries = entries_of(decisions, self._workspace, self.snapshot, bulk, confirm)
        return self._workspace.log.append(entries, Author.named(who, session), bulk)

    def send_out(
        self, path: PathLike, n: int = 20, split: str | None = None, image_url: str | None = None
    ) -> "SentOut":
        """Write the next `n` images as Label Studio tasks with their config, to a folder or a .zip file."""
        from core.snapshots.exchange.sending import send_out

        snapshot, out = self.snapshot(), self._workspace.outside_own_files(Path(path))
        return send_out(snapshot.dataset, snapshot.next_reviews(n, split=split)[0], out, image_url)

    def take_back(
        self,
        file: PathLike | LabelsInMemory | Source,
        *,
        who: str | None = None,
        rate: bool = False,
        annotator: str | None = None,
        unnamed: str | None = None,
        bulk: bool = False,
        confirm: bool = False,
    ) -> "TakenBack":
        """Save a sheet of decisions, or any label file's labels as `who`'s `set` decisions or ratings.

        Without `who`, the file's annotators keep their names, and labels of no one's are `unnamed`'s.
        `annotator` takes only that one's labels.
        """
        from core.snapshots.exchange.taken import Taking
        from core.snapshots.exchange.taking_back import take_back

        self._follower.follow()
        taking = Taking((who or "").strip(), annotator, unnamed, rate, bulk, confirm)
        return take_back(*_source_or_frame(file), taking, self._workspace, self.snapshot)

    def suggestions(self, include_test: bool = False) -> Suggestions:
        """What taking every suggestion would do, for reviewed images too. Nothing is changed."""
        return Suggestions.of(self.snapshot(), include_test)

    def take_suggestions(
        self, plan: Suggestions | None = None, *, who: str | None = None, session: str = ""
    ) -> Receipt:
        """Carry out that plan, or today's, as one bulk batch that one undo takes back. Opinions are kept."""
        now = self.snapshot()
        decisions = (Suggestions.of(now) if plan is None else plan).decisions(now)
        entries = entries_of(decisions, self._workspace, self.snapshot, bulk=True, confirm=False)
        return self._workspace.log.append(entries, Author.named(who, session), bulk=True, spare=False)

    def outcome(self) -> Outcome:
        """The label error before and now, by split too, and whether the test set can be trusted."""
        return self.snapshot().outcome

    def undo(
        self,
        *,
        entries: Iterable[int] | None = None,
        client_ids: Iterable[str] | None = None,
        batch: int | None = None,
        back_to: int | None = None,
        who: str | None = None,
    ) -> list[int]:
        """Take back the named decisions, a batch, all after revision `back_to`, or by default the last batch.

        That is `who`'s own last batch, and is never one that a colleague made in the app.
        Returns the audit ids concerned. Each image goes back to its earlier decision, if it has one.
        """
        log, author = self._workspace.log, Author.named(who)
        if entries is not None:
            return log.undo_entries(entries, author)
        if client_ids is not None:
            return log.undo_client_ids(client_ids, author)
        if batch is not None:
            return log.undo_batch(batch, author)
        return log.undo_last_batch(author, bool(who)) if back_to is None else log.undo_after(back_to, author)

    def history(self, limit: int | None = 200, audit_id: int | None = None) -> pd.DataFrame:
        """Who decided what and when, newest first. A bulk batch is one line, with its `count`."""
        lines = self._workspace.log.history(limit, None if audit_id is None else int(audit_id))
        return lines.assign(path=self.dataset().rows["path"].iloc[lines["audit_id"]].array)

    def export(self, path: PathLike, kind: "ExportKind" = "audit") -> Path:
        """Write the full `audit`, the `changes`, a `clean` file like the input, or `training` targets."""
        from core.export import export_snapshot

        out = self._workspace.outside_own_files(Path(path))
        export_snapshot(self._to_export(), out, kind)
        return out

    def clean(self) -> pd.DataFrame:
        """The clean export without a file. A DataFrame comes back with its own index and types."""
        from core.export import clean_frame

        return clean_frame(self._to_export())

    def training(self) -> pd.DataFrame:
        """The training export, in the same way."""
        return columns.training(self._to_export())

    def report(self, path: PathLike, compare_column: str | None = None, images: bool = True) -> Path:
        """Write one self-contained HTML file of evidence."""
        from core.report.document import write_report

        out = self._workspace.outside_own_files(Path(path))
        if out.suffix.lower() not in (".html", ".htm"):  # Which also keeps it off the labels and images.
            raise AuditError(f"A report can't be named {out.name!r}. End its name with .html.")
        write_report(self.snapshot(), self.name, out, compare_column, images)
        return out

    def predict(
        self,
        new: PathLike | pd.DataFrame,
        images: PathLike | None = None,
        path_column: str | None = None,
        progress: Progress = silent,
    ) -> pd.DataFrame:
        """`audit_predicted` and its 90% interval, for a folder, an image, a table of paths or a .npy."""
        from core.predict.labels import predict

        labels, frame = _file_or_frame(new)
        source = absolute(Source(labels, _path(images), path_column))
        return predict(self.folder, self.snapshot(), source, frame, progress)

    def check(
        self,
        new: PathLike | LabelsInMemory | Source,
        images: PathLike | None = None,
        max_wrong: float | str = "3%",
        embeddings: PathLike | None = None,
        progress: Progress = silent,
    ) -> "BatchCheck":
        """Judge a new batch of labelled images, and change nothing. A `Source` takes the rarer options."""
        from core.predict.check import check_batch

        source, frame = _source_or_frame(new)
        source = replace(
            source, images=_path(images) or source.images, embeddings=_path(embeddings) or source.embeddings
        )
        return check_batch(self.folder, self.snapshot(), source, frame, max_wrong, progress)

    def self_check(self, progress: Progress = silent) -> "SelfCheck":
        """Plant errors in a copy of the labels, and count how many are found. Nothing is stored."""
        from core.self_check import self_check

        self._follower.follow()
        return self_check(round_input(self._workspace, self.revision), progress)

    def start_self_check(self) -> None:
        """The same in a process of its own. `self_check_job` follows it, and then has its `outcome`."""
        self._follower.follow()
        background.start(self._workspace.self_check_job)

    def self_check_job(self) -> Job | None:
        return self._workspace.self_check_job.status()

    def cancel_self_check(self) -> None:
        self._workspace.self_check_job.cancel()

    def _to_export(self) -> Snapshot:
        self._follower.require_current()
        return self.snapshot()

    def _offer(self, snapshot: Snapshot, n: int, split: str | None) -> tuple[Ints, Bools]:
        audit_ids, purposes = snapshot.next_reviews(n, split=split)
        self._workspace.log.offer(columns.suggestions(snapshot, audit_ids))
        return audit_ids, purposes != Purpose.SUSPECT

    def _remembered(self) -> Self:
        recent.remember(self.folder, self.name)
        return self


def _path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)


def _file_or_frame(table: PathLike | LabelsInMemory) -> tuple[Path | None, pd.DataFrame | None]:
    return (Path(table), None) if isinstance(table, str | os.PathLike) else (None, as_frame(table))


def _source_or_frame(table: PathLike | LabelsInMemory | Source) -> tuple[Source, pd.DataFrame | None]:
    if isinstance(table, Source):
        return table, None
    labels, frame = _file_or_frame(table)
    return Source(labels), frame
