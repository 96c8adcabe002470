"""What Windows and macOS do to files and processes, injected on any system."""

import errno
import json
import os
import stat
import subprocess
import sys
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import numpy as np
import pytest

from core import Audit, AuditError
from core.cli import wording
from core.dataset.source import PATH_OPTIONS
from core.features.backbone import Backbone
from core.features.cache import FeatureCache
from core.support import files
from core.workspace.jobs import background
from core.workspace.jobs.slot import JobSlot
from core.workspace.store.database import Database, get_meta, set_meta
from tests.toy import Toy


@pytest.fixture
def in_use(monkeypatch) -> dict[str, float]:
    """For a file's name, how many more times it refuses to be replaced, deleted or read, as on Windows."""
    refusals: dict[str, float] = {}
    monkeypatch.setattr(files, "LOCKS_OPEN_FILES", True)
    now = [0.0]
    clock = SimpleNamespace(monotonic=lambda: now[0], sleep=lambda seconds: now.insert(0, now[0] + seconds))
    monkeypatch.setattr(files, "time", clock)

    def refusing(method):
        def attempt(*paths, **options):
            if refusals.get(paths[-1].name):
                refusals[paths[-1].name] -= 1
                raise PermissionError(13, "Access is denied")
            return method(*paths, **options)

        return attempt

    for name in ("replace", "unlink", "read_bytes"):
        monkeypatch.setattr(Path, name, refusing(getattr(Path, name)))
    return refusals


@pytest.fixture
def unrun(tmp_path) -> Toy:
    toy = Toy.write(tmp_path)
    toy.create()
    return toy


def test_a_job_outlasts_a_watcher_who_holds_its_status_open(in_use, tmp_path):
    slot = JobSlot(tmp_path, "round")
    in_use.update({"round.json": 3, "round.cancel": 3})
    with slot.claim() as runner:
        in_use["round.json"] = np.inf
        runner.report("Encoding", 1, 2)
        in_use["round.json"] = 3
        assert slot.status().running
        runner.report("Training", 1, 2)
        assert slot.status().stage == "Training"
        in_use["round.json"] = 100
    assert slot.status().state == "done"


def test_a_job_can_be_watched_without_pause(tmp_path):
    """Only Windows, or Wine, makes this hard."""
    watch = (
        "import sys\nprint(flush=True)\nwhile True:\n try: open(sys.argv[1]).read()\n except OSError: pass"
    )
    slot = JobSlot(tmp_path, "round")
    command = [sys.executable, "-c", watch, tmp_path / "jobs" / "round.json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as watcher:
        try:
            watcher.stdout.readline()
            with slot.claim() as runner:
                for step in range(50):
                    runner.report(f"Stage {step}", 0, 1)
        finally:
            watcher.kill()
    assert slot.status().state == "done"


def test_an_export_that_is_open_in_excel_says_so_and_stays_whole(in_use, tmp_path):
    out = tmp_path / "fixed.csv"
    out.write_text("old")
    in_use[out.name] = np.inf
    with pytest.raises(AuditError, match="open in another program"), files.written_whole(out) as partial:
        partial.write_text("new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_old_vectors_that_are_still_mapped_wait_for_a_later_sweep(in_use, unrun):
    old = unrun.workspace / "vectors" / "old.npy"
    old.parent.mkdir()
    old.touch()
    os.utime(old, (1e9, 1e9))
    in_use[old.name] = 1
    for is_left in (True, False):
        Audit.open(unrun.workspace)._workspace.sweep()
        assert old.exists() == is_left


@pytest.mark.skipif(os.name == "nt", reason="only POSIX reads //tmp/a as a local folder")
def test_a_database_opens_by_a_network_path(tmp_path):
    folder = tmp_path / "50% of #1?"
    folder.mkdir()
    Database.create(folder / "file").check_format()
    on_server = PureWindowsPath(f"/{folder}/file")
    assert on_server.drive.startswith("\\\\")
    Database(on_server).check_format()


@pytest.mark.parametrize(
    "there", [PureWindowsPath("C:/Users/Zoë"), PureWindowsPath("//nas/share"), PurePosixPath("/home/zoë")]
)
def test_a_workspace_from_another_system_finds_the_files_beside_it(unrun, there):
    with Database(unrun.workspace / "workspace.sqlite").writing() as connection:
        origin = json.loads(get_meta(connection, "origin"))
        for option in filter(origin["source"].get, PATH_OPTIONS):
            origin["source"][option] = str(there / Path(origin["source"][option]).relative_to(unrun.folder))
        set_meta(connection, "origin", json.dumps(origin | {"seen_from": str(there / "workspace")}))
    source = Audit.open(unrun.workspace).dataset().source
    assert (source.labels, source.embeddings) == (unrun.labels, unrun.embeddings)


def test_the_cache_leaves_room_in_a_path_of_260_characters(tmp_path, monkeypatch):
    names, replace = [], Path.replace
    monkeypatch.setattr(Path, "replace", lambda *paths: names.extend(paths) or replace(*paths))
    FeatureCache(tmp_path / "cache", Backbone()).add([bytes(16)], [np.ones((1, 2))] * 3)
    assert max(len(str(name.relative_to(tmp_path))) for name in names) < 64


def test_a_background_job_on_windows_gets_a_console_of_its_own(tmp_path, monkeypatch):
    def popen(command, creationflags=0, **unused):
        raise OSError(0, f"flags {creationflags:#x}")

    monkeypatch.setattr(subprocess, "CREATE_NO_WINDOW", 0x8000000, raising=False)
    monkeypatch.setattr(subprocess, "Popen", popen)
    with pytest.raises(AuditError, match="flags 0x8000000"):
        background.start(JobSlot(tmp_path, "round"))


@pytest.mark.parametrize("has_full_sync", [True, False])
def test_a_mac_flushes_past_the_drives_cache(has_full_sync, tmp_path, monkeypatch):
    calls = []

    def fcntl(descriptor, command):
        if not has_full_sync:
            raise OSError(45, "Operation not supported")
        calls.append(command)

    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setitem(sys.modules, "fcntl", SimpleNamespace(fcntl=fcntl, F_FULLFSYNC="full"))
    monkeypatch.setattr(os, "fsync", lambda descriptor: calls.append("plain"))
    with files.written_whole(tmp_path / "file") as partial, Database.create(partial).reading() as connection:
        assert connection.execute("PRAGMA fullfsync").fetchone() == (1,)
    assert set(calls) == {"full" if has_full_sync else "plain"}


def test_a_drive_that_cannot_flush_a_folder_is_written_to_but_a_failing_one_is_not(tmp_path, monkeypatch):
    def sync(descriptor):
        if is_failing or stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EIO if is_failing else errno.EINVAL, "refused")

    monkeypatch.setattr(files, "_sync", sync)
    is_failing = False
    with files.written_whole(tmp_path / "file") as partial:
        partial.write_text("old")
    is_failing = True
    with pytest.raises(AuditError, match="refused"), files.written_whole(tmp_path / "file") as partial:
        partial.write_text("new")
    assert (tmp_path / "file").read_text() == "old"


TYPED_ON_WINDOWS = {
    "C:\\audits\\faces": "C:\\audits\\faces",
    "C:\\my audits\\": '"C:\\my audits\\\\"',
    "none,mild": '"none,mild"',
    "R&D": '"R&D"',
    "it's": '"it\'s"',
    '"a, b",c': '"""a, b"",c"',
}


def test_printed_arguments_are_quoted_for_windows(monkeypatch):
    monkeypatch.setattr(wording, "sys", SimpleNamespace(platform="win32"))
    assert {word: wording.quoted(word) for word in TYPED_ON_WINDOWS} == TYPED_ON_WINDOWS
    assert wording.explained(AuditError("Which?", "sheet", ["Sheet 1"])) == 'Which? Use --sheet "Sheet 1".'


def test_this_systems_shell_reads_printed_arguments_back():
    words = [sys.executable, "-c", "import sys, json; print(json.dumps(sys.argv[1:]))", *TYPED_ON_WINDOWS]
    heard = subprocess.check_output(" ".join(map(wording.quoted, words)), shell=True)
    assert json.loads(heard) == list(TYPED_ON_WINDOWS)
