"""What each command does. Data goes to standard output; progress and messages go to standard error."""

import json
import sys
from argparse import Namespace
from contextlib import suppress
from dataclasses import fields, replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from core.audit import Audit
from core.bars import progress_bars
from core.cli.status import cautions, standing, status_lines, status_record
from core.cli.wording import quoted
from core.dataset.source import ANSWER_OPTIONS, BATCH_OPTIONS, OPTIONS, Source
from core.errors import AuditError
from core.findings.wording import counted, distance_in_words
from core.settings import Settings
from core.snapshots.outcome_wording import checks_summary
from core.support.distributed import is_first_process
from core.workspace.workspace import Workspace

EXAMPLES = 5
OVER_THE_LIMIT = 3
_COMMAND_OF_STEP = {
    "review": "app",
    "check": "app",
    "retrain": "run",
    "suggest": "suggestions",
    "stop": "export OUT --kind clean",
}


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
        _say(*standing(audit), *_next_command(audit, options))


def app(options: Namespace) -> None:
    if options.workspace is not None:
        Audit.open(options.workspace)
    # By name, because the engine must not depend on the app, or on Streamlit.
    import_module("audit_app.server").launch(options.workspace, options.port, not options.no_browser)


def queue(options: Namespace) -> None:
    audit = Audit.open(options.workspace)
    if options.label_studio:
        sent = audit.send_out(options.label_studio, options.n, options.split, options.image_url)
        _say(sent.summary(), *sent.notes)
        _say(f"Take its export back with: {_command('decide FILE --who NAME', options)}")
    elif options.image_url:
        raise AuditError("An address of images is only for Label Studio's tasks.", "label_studio")
    else:
        sys.stdout.write(audit.queue_csv(options.n, options.split))
    if options.split is not None:
        snapshot = audit.snapshot()
        split = snapshot.splits.named(options.split)
        _say(f"Split “{split}”. {checks_summary(snapshot.checks_of(split))}")
    _say(*cautions(audit))


def decide(options: Namespace) -> None:
    audit = Audit.open(options.workspace)
    how = {name: getattr(options, name) for name in ("who", "rate", "annotator", "bulk", "confirm")}
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "standard input") if options.file == "-" else Path(options.file)
        if options.file == "-":
            path.write_bytes(sys.stdin.buffer.read())
        source = Source.from_dict(
            {"labels": path} | {name: getattr(options, name) for name in ANSWER_OPTIONS}
        )
        taken = audit.take_back(source, **how)
    _say(taken.summary(), *taken.notes)
    if spared := sum(receipt.spared for receipt in taken.receipts.values()) - taken.excluded:
        _say(
            f"Left {counted(spared, 'image')} as already decided by someone who looked. "
            "To replace such a decision, decide without --bulk."
        )


def suggestions(options: Namespace) -> None:
    from core.views.suggestions import SuggestionView

    audit = Audit.open(options.workspace)
    view, scale = SuggestionView(audit.snapshot(), options.include_test), audit.scale
    if held_back := view.plan.held_back:
        _say(
            f"Leaving out {counted(held_back, 'test label')}, since a model's guesses would flatter "
            "that model. --include-test moves them too."
        )
    if not len(plan := view.plan):
        print("There is no suggestion to take.")
        return
    by_group = view.by_group(options.compare_column)[0].sentences if options.compare_column else []
    before, after = (distance_in_words(error, scale) for error in (plan.error_before, plan.error_after))
    print(
        f"{counted(len(plan), 'label')} would move, {plan.reviewed:,} of them reviewed.",
        f"Expected mean error: from {before} to {after}.",
        f"Expected wrong labels: from {plan.wrong_before:,.0f} to {plan.wrong_after:,.0f}.",
        *by_group,
        sep="\n",
    )
    if options.take:
        _say(
            f"Taken as batch {audit.take_suggestions(plan, who=options.who).batch}, which `undo` takes back."
        )
        return
    paths = audit.dataset().rows["path"]
    for each in np.unique(np.linspace(0, len(plan) - 1, EXAMPLES).astype(int)).tolist():
        name = paths[plan.audit_ids[each]] or f"audit_id {plan.audit_ids[each]}"
        print(f"  {name}: {scale.show(plan.labels[each])} -> {scale.show(plan.suggested[each])}")
    taking = "suggestions --take" + " --include-test" * options.include_test
    _say(f"Take them with: {_command(taking, options)}")


def undo(options: Namespace) -> None:
    audit_ids = Audit.open(options.workspace).undo(
        batch=options.batch, back_to=options.back_to, who=options.who
    )
    if not audit_ids:
        raise AuditError("There is nothing to undo there. `ordinal-audit history` lists the decisions.")
    _say(f"Took back the decisions on {counted(len(audit_ids), 'image')}.")


def history(options: Namespace) -> None:
    lines = Audit.open(options.workspace).history(options.n)
    _print_csv(lines.assign(when=lines["when"].dt.floor("s")))


def status(options: Namespace) -> None:
    audit = Audit.open(options.workspace)
    if options.json:
        print(json.dumps(status_record(audit), indent=2))
    else:
        print(*status_lines(audit), *_next_command(audit, options), sep="\n")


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
    _say(f"Wrote {out}: {counted(overview.changed, 'label')} changed, {overview.excluded:,} excluded.")
    _say(*cautions(audit))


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


def check(options: Namespace) -> int:
    from core.export import audit_csv

    source = Source.from_dict({option: getattr(options, option) for option in ("labels", *BATCH_OPTIONS)})
    with progress_bars(is_first_process()) as progress:
        found = Audit.open(options.workspace).check(source, max_wrong=options.max_wrong, progress=progress)
    with suppress(BrokenPipeError):  # A reader that stops early must not turn a failed check into a pass.
        print(audit_csv(*found.as_text), end="", flush=True)
    _say(found.summary(), *found.notes)
    return 0 if found.passed else OVER_THE_LIMIT


def self_check(options: Namespace) -> None:
    with progress_bars(is_first_process()) as progress:
        outcome = Audit.open(options.workspace).self_check(progress)
    print(outcome.summary())


def _next_command(audit: Audit, options: Namespace) -> list[str]:
    step = audit.snapshot().advice.step if audit.rounds() else "retrain"
    return [f"Next: {_command(_COMMAND_OF_STEP[step], options)}"]


def _command(words: str, options: Namespace) -> str:
    return f"ordinal-audit {words} -w {quoted(str(options.workspace))}"


def _print_csv(table: pd.DataFrame) -> None:
    from core.export import audit_csv

    if is_first_process():
        sys.stdout.write(audit_csv(table.reset_index(drop=True), pd.DataFrame(index=range(len(table)))))


def _say(*lines: str) -> None:
    if lines and is_first_process():
        print(*lines, sep="\n", file=sys.stderr)
