import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from core import Audit, AuditError, Decision
from core.evidence import round as pipeline
from core.workspace.jobs.slot import Cancelled, StageClock


def finished(audit):
    deadline = time.monotonic() + 300
    while (job := audit.job()).running:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return job


def test_a_background_round_outlives_its_starter_and_blocks_only_other_rounds(audit):
    script = (
        f"from core import Audit; Audit.open({str(audit.folder)!r}).start_round(); print(flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
    ) as starter:
        starter.stdout.readline()
        starter.kill() if os.name == "nt" else os.killpg(starter.pid, signal.SIGKILL)
    assert audit.job().running
    audit.decide(Decision(0, "set", 5))
    assert finished(audit).state == "done"
    assert audit.snapshot().round.number == 2
    assert audit.findings()["audit_label"][0] == 5


def test_a_second_round_is_refused_and_a_cancelled_one_leaves_no_trace(audit, toy):
    with audit._workspace.round_job.claim():
        for again in (audit.start_round, audit.run, toy.create):
            with pytest.raises(AuditError, match="is busy"):
                again()
        assert audit.job().running
    assert audit.start_round().running
    audit.cancel()
    assert audit.job().state == "cancelled"
    assert [each.number for each in audit.rounds()] == [1]


def test_a_round_in_the_foreground_can_be_watched_and_cancelled_from_outside(audit, monkeypatch):
    def compute_round(inputs, progress, on_preview):
        progress("Training", 3, 10)
        watcher = Audit.open(audit.folder)
        assert (watcher.job().stage, watcher.job().done, watcher.job().total) == ("Training", 3, 10)
        watcher._workspace.round_job.cancel(wait_s=0)
        for _ in range(3000):
            progress("Training", 4, 10)
            time.sleep(0.02)

    monkeypatch.setattr(pipeline, "compute_round", compute_round)
    with pytest.raises(Cancelled):
        audit.run()
    assert audit.job().state == "cancelled"


def test_a_background_failure_is_told_in_the_users_words(audit, toy):
    toy.embeddings.write_text("not vectors")
    audit.start_round()
    job = finished(audit)
    assert job.state == "failed" and "vectors.npy" in job.error


def test_the_estimate_follows_the_pace_and_adds_the_stages_to_come():
    clock = StageClock()
    assert clock.tick("Encoding", 0, 100, now=0) is None
    assert clock.tick("Encoding", 10, 100, now=30) is None, "loading the model is no measure of the pace"
    assert clock.tick("Encoding", 20, 100, now=31) == pytest.approx(8)
    clock.expected = {"Encoding": 99, "Training": 6, "Saving": 1}
    assert clock.tick("Encoding", 60, 100, now=35) == pytest.approx(4 + 7)
    assert clock.tick("Training", 0, 10, now=40) == pytest.approx(7)
    assert clock.seconds == {"Encoding": 40}


def test_the_self_check_is_a_job_that_another_process_can_follow(audit):
    audit.start_self_check()
    watcher = Audit.open(audit.folder)
    with pytest.raises(AuditError, match="already running"):
        watcher.start_self_check()
    while watcher.self_check_job().running:
        time.sleep(0.1)
    assert "Planted 10 wrong labels" in watcher.self_check_job().outcome
    assert len(watcher.rounds()) == 1


def test_a_killed_run_shows_as_failed_and_frees_the_workspace(audit):
    command = [sys.executable, "-m", "core.cli", "run", "-w", str(audit.folder)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        assert "Getting ready" in run.stderr.readline()
        run.kill()
    assert audit.job().state == "failed"
    shutil.rmtree(audit.folder / "cache", ignore_errors=True)
    assert audit.run().number == 2
