"""A workspace folder: what is in it, and the one way in which each part changes."""

import json
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

from core.dataset.dataset import Dataset
from core.errors import AuditError
from core.settings import Settings
from core.support.files import PARTIAL_SUFFIX, remove, written_whole
from core.workspace.jobs.slot import JobSlot
from core.workspace.store.database import FILE_NAME, Database, get_meta, set_meta
from core.workspace.store.label_columns import note_label_column
from core.workspace.store.log import DecisionLog
from core.workspace.store.origin import Origin
from core.workspace.store.rounds import Rounds
from core.workspace.store.table import load_table, numbered, save_table

_LEFT_BY_A_KILLED_CREATION = ("tables", "vectors", "jobs", "lost+found")
_KEEP_OLD_TABLES_S = 600


@dataclass(frozen=True)
class Imported:
    """The data set as it was last read."""

    version: str
    dataset: Dataset
    origin: Origin


class Workspace:
    """Files are written whole under a fresh name first; one SQLite transaction then makes them current."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().resolve()
        if not self.exists(self.folder):
            raise AuditError(f"There is no workspace at {folder}. Check the path.", remedy="create")
        self.database = Database(self.folder / FILE_NAME)
        self.database.check_format()
        with self.database.reading() as connection:
            self.name, self.uid = get_meta(connection, "name"), get_meta(connection, "uid")
        self.log = DecisionLog(self.database)
        self.rounds = Rounds(self.database, self.folder / "rounds")
        self.round_job, self.map_job = JobSlot(self.folder, "round"), JobSlot(self.folder, "map")
        self.self_check_job = JobSlot(self.folder, "self-check")
        self.cache = self.folder / "cache"
        self.unpacked = self.cache / "images"
        self._imported: tuple[tuple[str, str], Imported] | None = None

    @staticmethod
    def exists(folder: Path) -> bool:
        try:
            return (folder.expanduser() / FILE_NAME).is_file()
        except OSError as error:
            raise AuditError(f"{folder} can't be read: {error.strerror}. Check its permissions.") from None

    @staticmethod
    def require_vacant(folder: Path) -> None:
        folder = folder.expanduser()
        if folder.exists() and (
            not folder.is_dir()
            or any(p.name not in _LEFT_BY_A_KILLED_CREATION and p.name[0] != "." for p in folder.iterdir())
        ):
            raise AuditError(f"{folder} is in use and is not a workspace. Name a new or an empty folder.")

    @classmethod
    def create(
        cls, folder: Path, name: str, dataset: Dataset, origin: Origin, settings: Settings
    ) -> "Workspace":
        folder = folder.expanduser().resolve()
        with JobSlot(folder, "round").locked():
            cls.require_vacant(folder)
            meta = {
                "name": name,
                "uid": uuid.uuid4().hex,
                "table": _write_table(folder, numbered(dataset)),
                "origin": origin.to_json(folder),
                "settings": json.dumps(settings.to_dict()),
            }
            with (
                written_whole(folder / FILE_NAME) as partial,
                Database.create(partial).writing() as connection,
            ):
                for key, value in meta.items():
                    set_meta(connection, key, value)
        return cls(folder)

    def outside_own_files(self, out: Path) -> Path:
        """`out`, unless writing there would harm the workspace."""
        out = out.expanduser()
        if any(
            out.resolve().is_relative_to(self.folder / name)
            for name in (FILE_NAME, "tables", "vectors", "rounds", "tuning")
        ):
            raise AuditError(f"{out} is one of the workspace's own files. Choose another name.")
        return out

    @property
    def settings(self) -> Settings:
        with self.database.reading() as connection:
            return Settings.from_dict(json.loads(get_meta(connection, "settings")))

    def save_settings(self, settings: Settings) -> None:
        with self.database.writing() as connection:
            set_meta(connection, "settings", json.dumps(settings.to_dict()))

    def rename(self, name: str) -> None:
        if not (name := name.strip()):
            raise AuditError("An audit's name can't be empty.")
        with self.database.writing() as connection:
            set_meta(connection, "name", name)
        self.name = name

    def origin(self) -> Origin:
        with self.database.reading() as connection:
            return Origin.from_json(get_meta(connection, "origin"), self.folder)

    def imported(self) -> Imported:
        with self.database.reading() as connection:
            version, origin_json = saved = get_meta(connection, "table"), get_meta(connection, "origin")
        if self._imported is None or self._imported[0] != saved:
            origin = Origin.from_json(origin_json, self.folder)
            try:
                dataset = load_table(
                    self.folder / "tables" / Path(version).name, origin.source, self.unpacked
                )
            except (OSError, ValueError) as error:
                raise AuditError(
                    f"The workspace's copy of the table can't be read: {error}. "
                    f"Restore {self.folder / 'tables'} from a backup; only the cache folder may be deleted."
                ) from error
            self._imported = saved, Imported(version, dataset, origin)
        return self._imported[1]

    def replace_import(self, old: Imported, origin: Origin, dataset: Dataset | None) -> bool:
        """Make `origin` current, and `dataset` if it is new. False if another process got there first."""
        version = old.version if dataset is None else _write_table(self.folder, dataset)
        with self.database.writing() as connection:
            if get_meta(connection, "table") != old.version:
                return False
            # Labels in the file names go by their pattern, which unlike a column is never renamed.
            before, now = (
                each.label_pattern or each.label_column or "" for each in (old.origin.source, origin.source)
            )
            columns = [*(dataset or old.dataset).table.columns, old.origin.source.label_pattern or ""]
            note_label_column(connection, before, now, columns)
            set_meta(connection, "table", version)
            set_meta(connection, "origin", origin.to_json(self.folder))
        return True

    def sweep(self) -> None:
        """Delete what crashes and edits left behind. Call it only while holding the round job."""
        self.rounds.sweep()
        imported = self.imported()
        vectors = imported.origin.source.vectors
        current = (imported.version, vectors and vectors.name)
        # Another process may be writing a table, or about to read the one just replaced.
        for path in [
            *(self.folder / "tables").iterdir(),
            *self.folder.glob("vectors/*.npy"),
            *self.folder.glob(f".*{PARTIAL_SUFFIX}*"),
        ]:
            if path.name not in current and time.time() - path.stat().st_mtime > _KEEP_OLD_TABLES_S:
                remove(path)


def _write_table(workspace: Path, dataset: Dataset) -> str:
    version = uuid.uuid4().hex
    with written_whole(workspace / "tables" / version) as partial:
        save_table(dataset, partial)
    return version
