"""The commands and their options."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn, get_args

from core.cli.wording import flag
from core.dataset.source import ANSWER_OPTIONS, BATCH_OPTIONS, OPTIONS
from core.features.hardware import DEVICES
from core.settings import Effort, Method, Preset

_USUAL_OPTIONS = (
    "images",
    "path_column",
    "label_column",
    "group_column",
    "order",
    "tolerance",
    "tolerance_growth",
    "labelled_by",
    "embeddings",
)
_SEE_IMAGES = ("run", "app", "predict", "check", "self-check")
_EXAMPLE = """\
a first audit:
  ordinal-audit run labels.csv -w my-audit     find the suspects
  ordinal-audit app -w my-audit                review them
  ordinal-audit export fixed.csv -w my-audit   take the result"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}. See `{self.prog} --help`.\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *unused: object) -> None:
        from importlib.metadata import version

        print(f"ordinal-audit {version('ordinal-audit')}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="ordinal-audit",
        description="Find and fix wrong ordered image labels: ages, scores, grades.",
        epilog=_EXAMPLE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        added.add_argument("-w", "--workspace", type=Path, required=name != "app", help="the audit's folder")
        if name in _SEE_IMAGES:
            added.add_argument("--device", choices=DEVICES, help="default: auto, a GPU if one works")
        return added

    _add_run_options(command("run", "create a workspace and run round 1, or run the next round"))

    app = command("app", "open the app in the browser")
    app.add_argument("--port", type=_port, help="the port on 127.0.0.1 (default: the first free from 8501)")
    app.add_argument("--no-browser", action="store_true", help="only print the address")

    queue = command("queue", "print the next images to review, as CSV")
    queue.add_argument("-n", type=_count, default=20, metavar="K", help="how many (default: 20)")
    queue.add_argument(
        "--split", metavar="NAME", help="review this split alone, such as test, to sign it off"
    )
    queue.add_argument(
        "--label-studio", type=Path, metavar="DIR", help="write Label Studio tasks and their config instead"
    )
    queue.add_argument(
        "--image-url", metavar="URL", help="where DIR/task-images will be served (default: inside the tasks)"
    )

    decide = command("decide", "save decisions, or a person's labels, all or none")
    decide.add_argument(
        "file",
        metavar="FILE",
        help="a label file, a Label Studio export or a table of audit_id,action,value; - is standard input",
    )
    decide.add_argument("--rate", action="store_true", help="the labels are opinions, and change no label")
    decide.add_argument("--annotator", metavar="A", help="take only this one's labels from the file")
    decide.add_argument("--bulk", action="store_true", help="nobody looked, so they are no one's opinion")
    decide.add_argument("--who", help="whose they are (default: the file's annotators, or your user name)")
    decide.add_argument(
        "--confirm", action="store_true", help="labels off the scale and doubtful names are meant"
    )
    reading = decide.add_argument_group("answers, for when a label file can be read in several ways")
    for option in ANSWER_OPTIONS:
        _add_option(reading, option)

    suggestions = command("suggestions", "say what taking all suggestions would do")
    suggestions.add_argument("--compare-column", metavar="C", help="say if one group would be moved more")
    suggestions.add_argument("--take", action="store_true", help="take them, as one batch that can be undone")
    suggestions.add_argument("--include-test", action="store_true", help="move the test split's labels too")
    suggestions.add_argument("--who", help="the name in the history (default: your user name)")

    undo = command("undo", "take back the last batch of decisions").add_mutually_exclusive_group()
    undo.add_argument("--who", metavar="NAME", help="this person's last batch instead")
    undo.add_argument("--batch", type=_count, help="this batch instead")
    undo.add_argument("--back-to", type=_count, metavar="ENTRY", help="all decisions after this entry")

    history = command("history", "print who decided what and when, as CSV, newest first")
    history.add_argument("-n", type=_count, metavar="K", help="how many lines (default: all)")

    status = command("status", "say where the audit stands and what to do next")
    status.add_argument("--json", action="store_true", help="print it as JSON")
    command("cancel", "stop the round that is running")

    export = command("export", "write the labels with the findings and decisions")
    export.add_argument("out", type=Path, metavar="OUT", help="a .csv, .xlsx, .parquet or .jsonl file")
    export.add_argument(
        "--kind",
        choices=("audit", "changes", "clean", "training"),
        default="audit",
        help="every row with the audit_ columns (default), the changes alone, your own file corrected, "
        "or targets and weights to train on",
    )

    report = command("report", "write one HTML file of evidence for a colleague")
    report.add_argument("out", type=Path, metavar="OUT.html")
    report.add_argument("--compare-column", metavar="C", help="compare the findings across this column")
    report.add_argument("--no-images", action="store_true", help="leave the example images out")

    predict = command("predict", "print predicted labels for new images, as CSV")
    predict.add_argument("new", type=Path, metavar="FILE_OR_FOLDER", help="images, a table of paths, or .npy")
    predict.add_argument("--images", type=Path, metavar="DIR", help="the folder that paths are relative to")
    predict.add_argument("--path-column", metavar="C", help=OPTIONS["path_column"])

    check = command("check", "judge a new batch of labelled images; exit with 3 if too many are wrong")
    check.add_argument("labels", metavar="NEW", help=OPTIONS["labels"])
    check.add_argument("--max-wrong", default="3%", metavar="SHARE", help="as in 3%% (the default) or 0.03")
    for option in BATCH_OPTIONS:
        _add_option(check, option)

    command("self-check", "plant errors in a copy of the labels, and say how many are found")
    return parser


def _add_run_options(run: argparse.ArgumentParser) -> None:
    run.add_argument("labels", nargs="?", metavar="LABELS", help=OPTIONS["labels"])
    data, training = run.add_argument_group("the data set"), run.add_argument_group("training")
    answers = run.add_argument_group("answers, for when the label file can be read in several ways")
    for option in OPTIONS:
        if option != "labels":
            _add_option(data if option in _USUAL_OPTIONS else answers, option)
    training.add_argument("--effort", choices=get_args(Effort), help="default: standard")
    training.add_argument("--seed", type=_count, metavar="N", help="the same seed gives the same findings")
    training.add_argument("--method", choices=get_args(Method), help="default: both")
    training.add_argument("--backbone", metavar="NAME", help="any timm model (default: DINOv2-S)")
    training.add_argument("--weights", metavar="FILE", help="the backbone's weights, in place of a download")
    training.add_argument("--preset", choices=get_args(Preset), help="SOL's published VGG16 set-up")
    training.add_argument("--reset-settings", action="store_true", help="forget the earlier training options")


def _add_option(group: argparse._ActionsContainer, option: str) -> None:
    meaning = OPTIONS[option].replace("%", "%%")
    group.add_argument(flag(option), help=meaning, metavar=option.split("_")[-1].upper())


def _count(text: str) -> int:
    if not text.isdecimal() or len(text) > 18:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def _port(text: str) -> int:
    if not 0 < _count(text) < 2**16:
        raise argparse.ArgumentTypeError(f"{text} is not a port from 1 to 65535")
    return int(text)


def with_lists_attached(arguments: Sequence[str]) -> list[str]:
    """argparse takes the value in `--missing -1,999` for another option, unless it is joined on with =."""
    attached: list[str] = []
    for argument in arguments:
        if attached and attached[-1] in (flag("order"), flag("missing"), flag("vote_values")):
            attached[-1] += f"={argument}"
        else:
            attached.append(argument)
    return attached
