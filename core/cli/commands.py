"""What each command does. Data goes to standard output; progress and messages go to standard error."""

import shlex
import sys
from argparse import Namespace
from dataclasses import fields, replace
from importlib import import_module

import pandas as pd

from core.audit import Audit
from core.bars import progress_bars
from core.dataset.source import OPTIONS, Source
from core.errors import AuditError
from core.findings import wording
from core.settings import Settings
from core.support.distributed import is_first_process
from core.workspace.workspace import Workspace


def run(options: Namespace) -> None:
    source = Source.from_dict({option: getattr(options, option) for option in OPTIONS})
    exists = Workspace.exists(options.workspace)
    before = Audit.open(options.workspace).settings if exists or source.labels is None else Settings()
    before = Settings() if options.reset_settings else before
    given = {field.name: getattr(options, field.name) for field in fields(Settings)}
    settings = replace(before, **{name: value for name, value in given.items() if value is not None})
    if source == Source():
        audit = Audit.open(options.workspace)
    else:
        audit = Audit.from_source(source, options.workspace)
        dataset = audit.dataset()
        _say(
            f"Auditing {int(dataset.usable.sum()):,} labels {audit.scale.describe()}. "
            f"One counts as wrong if it is off by at least {audit.scale.describe_tolerance()} (--tolerance).",
            *dataset.notes,
        )
    with progress_bars(is_first_process()) as progress:
        finished = audit.run(progress, settings)
    _say(f"Round {finished.number} took {finished.seconds:.0f} s.")
    if is_first_process():
        _say(*_standing(audit), f"Review with: ordinal-audit app -w {shlex.quote(str(options.workspace))}")


def app(options: Namespace) -> None:
    if options.workspace is not None:
        Audit.open(options.workspace)
    # By name, because the engine must not depend on the app, or on Streamlit.
    import_module("audit_app.server").launch(options.workspace, options.port, not options.no_browser)


def queue(options: Namespace) -> None:
    audit = Audit.open(options.workspace)
    sys.stdout.write(audit.queue_csv(options.n))
    _say(*_cautions(audit))


def decide(options: Namespace) -> None:
    audit = Audit.open(options.workspace)
    try:
        file = sys.stdin.buffer if options.file == "-" else options.file
        table = pd.read_csv(
            file, dtype=str, keep_default_na=False, encoding="utf-8-sig", on_bad_lines="error"
        )
    except FileNotFoundError:
        raise AuditError(f"There is no file of decisions at {options.file}. Check the path.") from None
    except ValueError as error:
        raise AuditError(
            f"{options.file} can't be read: {str(error).strip()}. "
            "It should be UTF-8 CSV of audit_id,action,value."
        ) from error
    if not isinstance(table.index, pd.RangeIndex):  # pandas' reading of lines longer than the header
        raise AuditError(f"{options.file} has more cells than columns. Put a value with a comma in quotes.")
    receipt = audit.decide(table, bulk=options.bulk, who=options.who)
    how = " in bulk" if options.bulk else ""
    _say(
        f"Saved {_counted(receipt.written, 'decision')}{how}"
        + (f" as batch {receipt.batch}." if receipt.batch else ".")
    )
    if receipt.spared:
        _say(
            f"Left {_counted(receipt.spared, 'image')} as already decided by someone who looked. "
            "To replace such a decision, decide without --bulk."
        )


def undo(options: Namespace) -> None:
    audit_ids = Audit.open(options.workspace).undo(batch=options.batch, back_to=options.back_to)
    if not audit_ids:
        raise AuditError("There is nothing to undo there. `ordinal-audit history` lists the decisions.")
    _say(f"Took back the decisions on {_counted(len(audit_ids), 'image')}.")


def history(options: Namespace) -> None:
    lines = Audit.open(options.workspace).history(options.n)
    _print_csv(lines.assign(when=lines["when"].dt.floor("s")))


def status(options: Namespace) -> None:
    audit = Audit.open(options.workspace)
    job, rounds = audit.job(), audit.rounds()
    if job is not None and job.running:
        left = "" if job.seconds_left is None else f", about {job.seconds_left:.0f} s left"
        print(f"A round is running. {job.stage}: {job.done:,} of {job.total:,}{left}.")
    elif job is not None and job.state == "failed":
        print(f"The last round failed. {job.error}")
    if rounds:
        print(
            "First findings, on a part of the set."
            if rounds[-1].provisional
            else f"Round {rounds[-1].number}."
        )
        print(*_standing(audit), sep="\n")
    else:
        print("There are no findings yet.")


def cancel(options: Namespace) -> None:
    audit = Audit.open(options.workspace)
    before = audit.job()
    audit.cancel()
    after = audit.job()
    if after is not None and after.running:
        _say("The round will stop at its next step.")
    else:
        _say("Cancelled." if before is not None and before.running else "No round is running.")


def export(options: Namespace) -> None:
    audit = Audit.open(options.workspace)
    out = audit.export(options.out, options.kind)
    overview = audit.snapshot(wait=False).overview
    _say(f"Wrote {out}: {_counted(overview.changed, 'label')} changed, {overview.excluded:,} excluded.")
    _say(*_cautions(audit))


def report(options: Namespace) -> None:
    out = Audit.open(options.workspace).report(options.out, options.compare_column, not options.no_images)
    _say(f"Wrote {out}.")


def predict(options: Namespace) -> None:
    audit = Audit.open(options.workspace)
    with progress_bars(is_first_process()) as progress:
        predicted = audit.predict(options.new, options.images, options.path_column, progress)
    if not audit.scale.words:  # 31, as she writes it, and not 31.0
        for column in ("audit_predicted", "audit_low", "audit_high"):
            predicted[column] = audit.scale.format_all(predicted[column])
    _print_csv(predicted)


def self_check(options: Namespace) -> None:
    with progress_bars(is_first_process()) as progress:
        outcome = Audit.open(options.workspace).self_check(progress)
    print(outcome.summary())


def _standing(audit: Audit) -> list[str]:
    snapshot = audit.snapshot()
    overview = snapshot.overview
    lines = [
        f"{_counted(overview.images, 'image')}: {_counted(overview.suspects, 'suspect')} waiting "
        f"({overview.flagged:,} flagged as probably wrong), "
        f"{overview.reviewed:,} reviewed, {overview.changed:,} changed, {overview.excluded:,} excluded."
    ]
    if overview.set_aside:
        lines.append(f"{_counted(overview.set_aside, 'row')} set aside; the export's audit_problem says why.")
    return [*lines, wording.left_summary(snapshot.scores.left), snapshot.advice.text, *_cautions(audit)]


def _cautions(audit: Audit) -> list[str]:
    conflicts = audit.snapshot(wait=False).overview.conflicts
    note = (
        f"{_counted(conflicts, 'conflict')}: a label changed in the file after it was decided. "
        "The file's label stands until you decide again; the export's audit_problem shows both."
    )
    return [*audit.warnings(), note] if conflicts else audit.warnings()


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _print_csv(table: pd.DataFrame) -> None:
    from core.export import audit_csv

    if is_first_process():
        sys.stdout.write(audit_csv(table.reset_index(drop=True), pd.DataFrame(index=range(len(table)))))


def _say(*lines: str) -> None:
    if lines and is_first_process():
        print(*lines, sep="\n", file=sys.stderr)
