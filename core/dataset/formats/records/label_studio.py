"""Label Studio's tasks. Each annotation that counts is a row; one marked as ground truth counts alone."""

from collections.abc import Collection, Iterable, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

from core.dataset.formats.records.layouts import Slots, innermost, leaves
from core.dataset.formats.table import Table

Json = dict[str, Any]

ANNOTATOR, ANNOTATION_ID = "annotator", "annotation_id"
BOOKKEEPING = (ANNOTATOR, ANNOTATION_ID, "id", "created_at", "updated_at", "lead_time")
_VALUES = ("choices", "rating", "number", "taxonomy", "text")


def is_task(record: Any) -> bool:
    return isinstance(record, dict) and isinstance(record.get("data"), dict) and "annotations" in record


def is_export(table: Table) -> bool:
    return table.of_tasks or ANNOTATION_ID in table.cells


def with_plain_answers(table: Table) -> Table:
    """Its CSV export writes a number or a rating as `[{"number": 34}]`."""
    if ANNOTATION_ID not in table.cells:
        return table
    wrapped = r'^\[\{"(?:number|rating)": ?([^,{}]+)\}\]$'
    return replace(
        table, cells=table.cells.apply(lambda cells: cells.str.replace(wrapped, r"\1", regex=True))
    )


def task_rows(task: Json) -> list[Slots]:
    own = ({"id": (task, "id")} if "id" in task else {}) | leaves(task["data"])
    return [own | _answers(annotation) for annotation in _counted(task)] or [own]


def example_result(tasks: Iterable[Json], column: str) -> Json | None:
    """How this project's annotations answer `column`, to model a new answer on."""
    results = (result for task in tasks for annotation in _counted(task) for result in annotation["result"])
    return next((result for result in results if column in _answer(result)), None)


def edit_task(
    task: Json, column: str, labels: Mapping[int, str], dropped: Collection[int], example: Json | None
) -> list[tuple[Any, Any, str]]:
    """Drop some of a task's rows, and say where to write the labels of others.

    Several people's votes are kept as they are: the decision on them is added as the task's ground truth.
    """
    counted, rows = _counted(task), task_rows(task)
    if example is None:  # The labels are a part of the task's data.
        places = [(*rows[row].get(column, (task["data"], column)), label) for row, label in labels.items()]
    else:
        targets = dict(enumerate(counted))
        if labels and (not counted or (len(labels) == len(counted) > 1 and len(set(labels.values())) == 1)):
            for annotation in counted:
                if annotation.get("ground_truth"):
                    annotation["ground_truth"] = False
            results = deepcopy(counted[0]["result"]) if counted else []
            targets, labels = {0: {"result": results, "ground_truth": bool(counted)}}, {0: labels[0]}
            task["annotations"].append(targets[0])
        for row in labels:
            if column not in _answers(targets[row]):
                targets[row]["result"].append({key: deepcopy(example[key]) for key in example if key != "id"})
        places = [(*_answers(targets[row])[column], label) for row, label in labels.items()]
    gone = {id(counted[row]) for row in dropped}
    task["annotations"][:] = [annotation for annotation in task["annotations"] if id(annotation) not in gone]
    return places


def _counted(task: Json) -> list[Json]:
    made = [each for each in task["annotations"] if not each.get("was_cancelled") and _answers(each)]
    return [annotation for annotation in made if annotation.get("ground_truth")] or made


def _answers(annotation: Json) -> Slots:
    """What one annotator said of one task."""
    slots = {name: slot for result in annotation["result"] for name, slot in _answer(result).items()}
    who = annotation.get("completed_by")
    if slots and who is not None:
        slots[ANNOTATOR] = ([who.get("email", who.get("id")) if isinstance(who, dict) else who], 0)
    return slots


def _answer(result: Json) -> Slots:
    value = result.get("value", ())
    return {result.get("from_name", "label"): innermost(value, kind) for kind in _VALUES if kind in value}
